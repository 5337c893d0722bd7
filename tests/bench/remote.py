"""An agent on another computer, over a real sshd on loopback. Needs root."""

import os
import subprocess
from contextlib import contextmanager

from tests.bench import rig
from tests.support.second_computer import serving

FILE_MEBIBYTES = 99


@contextmanager
def _near_and_far():
    """Both agents work in one directory, which the host sees too."""
    with rig.new_bridge() as bridge, serving(bridge.root) as box:
        bridge.env["PATH"] = f"{box.files / 'bin'}{os.pathsep}{bridge.env['PATH']}"
        bridge.add_acp_agent("far", host="box", snapshots=False)
        bridge.start()
        try:
            yield bridge
        finally:
            bridge.stop()


def remote():
    with _near_and_far() as bridge:
        wechat, agents = bridge.wechat, ("dev", "far")
        took = rig.medians({agent: rig.spaced(wechat, f"@{agent} hi") for agent in agents}, 30)
        yield rig.added("A warm turn over SSH, to a local one", took["far"], took["dev"], 20)

        files = "for n in $(seq 500); do echo echo $n > f$n.sh; done; echo '*.jsonl' > .gitignore"
        commit = "git init -q; git add .; git -c user.name=b -c user.email=b@invalid commit -qm b"
        edits = "for n in 1 2 3 4 5 6 7 8; do echo echo more >> f$n.sh; done; echo echo > new.sh"
        subprocess.run(f"{files}; {commit}; {edits}", shell=True, cwd=bridge.project, check=True)
        took = rig.medians({agent: rig.spaced(wechat, f"/diff {agent}") for agent in agents}, 20)
        yield rig.ratio("/diff over SSH, to a local one", took["far"], took["dev"], 1.5)

        data = os.urandom(FILE_MEBIBYTES * 2**20)
        (bridge.project / "large.bin").write_bytes(data)

        def send():
            wechat.say_file("large.bin", data)
            wechat.say("@far the large one")

        ways = (
            ("to", send, lambda: "echo: the large one" in wechat.transcript()),
            ("from", lambda: wechat.say("/get far large.bin"), lambda: any(each.data for each in wechat.bubbles)),
        )
        for way, begin, has_arrived in ways:
            growth, _ = rig.during(bridge, begin, has_arrived)
            yield rig.size(f"Growth for {FILE_MEBIBYTES} MiB {way} the host", growth, 30)


MEASURES = (remote,)
