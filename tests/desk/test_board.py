"""A real terminal as a conversation: its name, its line on the board, and its answer over a restart."""

import pytest

from tests.support.bridge import settle, until
from tests.support.desk import question, terminals
from tests.support.real_agents import asks_to_run

pytestmark = pytest.mark.parametrize("name", terminals())


def states(bridge):
    return {row["name"]: row["state"] for row in bridge.cli("status")["conversations"]}


def test_a_terminal_is_watched_and_stopped_by_name_and_answers_once_over_restarts(name, window, bridge, wechat):
    window.type("dig " + asks_to_run(name, "touch began; sleep 8; echo ALL$((1+1))"))
    wechat.say(f"同意 {question(bridge, 'touch began')}")
    until((bridge.project / "began").exists, "the command")
    bridge.reads("已同意")
    board = bridge.exchange("/status")
    assert "【project】" in board and "dig" in board
    bridge.crash()
    window.shows("tool said")
    settle()
    bridge.start()
    bridge.reads("ALL2")
    settle()
    bridge.stop()
    bridge.start()
    settle(4)
    assert wechat.transcript().count("ALL2") == 1 and "中途" not in wechat.transcript()

    wechat.say("@project [[sleep 100]] roses")
    window.shows("roses")
    until(lambda: states(bridge).get("project") == "working", "the turn")
    wechat.say("@project 停")
    until(lambda: states(bridge).get("project") != "working", "the turn to end")
    wechat.say("@project lilies")
    bridge.reads("lilies")
