"""What snapshots add to a turn."""

import subprocess
import time
from random import Random

from tests.bench import rig

SIZES = {5_000: 150, 50_000: 1000}  # files: the most milliseconds


def fill(project, count):
    chance = Random(count)
    for number in range(count):
        path = project / f"package{number // 8 % 37}" / f"part{number // 8}" / f"module{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(chance.randbytes(chance.randint(100, 2000)).hex("\n", 30))
    (project / ".gitignore").write_text("*.jsonl\n*.log\nbuild/\n")
    for command in (["init", "-q"], ["-c", "core.bigFileThreshold=1", "add", "."]):
        subprocess.run(["git", *command], cwd=project, check=True)


def snapshots():
    for count, target in SIZES.items():

        def prepare(bridge, count=count):
            fill(bridge.project, count)
            bridge.add_acp_agent()
            bridge.add_acp_agent("off", snapshots=False)

        with rig.running_bridge(prepare) as bridge:
            rig.round_trip(bridge.wechat, "@off hi")
            first = rig.round_trip(bridge.wechat, "@dev hi")
            time.sleep(count / 2000)
            files = sorted(bridge.project.glob("package1/*/*.py"))[:10]

            def after_edits(agent, bridge=bridge, files=files):
                for path in files:
                    path.write_text(str(time.time()))
                return rig.spaced(bridge.wechat, f"@{agent} hi")()

            took = rig.medians({agent: lambda agent=agent: after_edits(agent) for agent in ("off", "dev")}, 15)
        yield rig.added(f"Snapshots in a warm turn, {count:,} files, ten edited", took["dev"], took["off"], target)
        yield f"The first answer, with the agent's start, {count:,} files", f"{first:.0f} ms", "", None


MEASURES = [snapshots]
