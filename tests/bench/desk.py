"""What the desk pays for being connected, and /sessions."""

import json
import subprocess
import sys
import time
import uuid

import psutil

from exf_weixin.desk import terminal_side
from exf_weixin.gate.client import bare_python
from tests.bench import rig
from tests.bench.rig import ratio, size, within
from tests.support.bridge import until
from tests.support.fakes.anthropic import FakeAnthropic
from tests.support.real_agents import use_claude


def desk():
    with rig.new_bridge() as bridge:
        (bridge.root / ".claude").mkdir()
        bridge.cli("desk", "install")
        hook, line = ([*bare_python(terminal_side.__file__), mode, "claude", bridge.home] for mode in ("hook", "line"))
        commands = {"python": (sys.executable, "-c", "pass"), "hook": hook}
        took = rig.medians({name: rig.timed_command(bridge, *command) for name, command in commands.items()}, 40)
        yield ratio("A hook with no daemon, to `python -c pass`", took["hook"], took["python"], 2)
        bridge.start()
        with subprocess.Popen(line, env=bridge.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as relay:
            time.sleep(2)
            (rate,), mebibytes = rig.wake_ups([relay.pid], 20), psutil.Process(relay.pid).memory_info().rss / 2**20
            relay.kill()
    yield "Wake-ups of an idle terminal's relay", f"{rate:.2f} a second", "0", not rate
    yield size("An idle terminal's relay", mebibytes, 15)


def sessions():
    def listing():
        seen, began = len(bridge.wechat.bubbles), time.perf_counter()
        bridge.wechat.say("/sessions")
        (bubble,) = until(lambda: bridge.wechat.bubbles[seen:], "the list", 60)
        assert "15. " in bubble.text, bubble.text
        return (bubble.at - began) * 1000

    with FakeAnthropic() as anthropic, rig.new_bridge() as bridge:
        bridge.add_agent("dev", kind="acp", command=use_claude(bridge, anthropic))
        bridge.start()
        rig.round_trip(bridge.wechat, "@dev hi")
        (stored,) = bridge.root.glob(".claude/projects/*/*.jsonl")
        for _ in range(999):
            id = str(uuid.uuid4())
            stored.with_stem(id).write_text(stored.read_text().replace(json.dumps(stored.stem), json.dumps(id)))
        took = rig.medians({"list": listing}, 7)["list"]
    yield within("/sessions with 1,000 of Claude's stored", took, 2000)


MEASURES = (desk, sessions)
