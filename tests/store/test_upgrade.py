"""A home that 1.0.0 left in the middle of its work goes on under this release."""

import re
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from tests.support.bridge import until

DUMP = Path(__file__).with_name("released") / "home-1.0.0.sql"
TIMES = re.compile(r"\d\.\d+e\+09")


def restore(bridge):
    """As if it had been left a minute ago, in this test's project, with a WeChat that has forgotten its ids."""
    dump = DUMP.read_text(encoding="utf-8")
    shift = time.time() - 60 - max(map(float, TIMES.findall(dump)))
    dump = TIMES.sub(lambda found: str(float(found[0]) + shift), dump)
    dump = dump.replace("/code/shop", str(bridge.project)).replace("'75000", "'74000").replace("'OA=='", "''")
    with closing(sqlite3.connect(bridge.home / "state.db")) as db:
        db.executescript(dump)


def test_nothing_is_lost_or_runs_twice(bridge, wechat, exflower):
    bridge.add_acp_agent()
    restore(bridge)
    bridge.start()
    listed = bridge.cli("pending")
    assert [(job["agentId"], job["blocked"]) for job in listed["pending"]].count(("dev", True)) == 1
    assert len(listed["pending"]) == 3 and len(listed["deadLetters"]) == 1
    assert bridge.cli("status")["questions"] == [] and not exflower.tasks and not bridge.acp("prompt")

    wechat.say("/done")
    bridge.reads("echo: 草稿第一段")
    assert wechat.transcript().count("echo: 没发出的") == 1
    assert [entry["content"] for entry in exflower.tasks[0].history[::2]] == ["记住郁金香", "没发出的"]

    wechat.say("@项项 /skip")
    until(lambda: len(exflower.tasks) == 2, "the message behind the held one")
    bridge.reads("echo: 等着的")
    wechat.say("@dev /retry")
    bridge.reads("权限请求 #2")
    assert len(exflower.tasks) == 2 and len(bridge.acp("prompt")) == 1
