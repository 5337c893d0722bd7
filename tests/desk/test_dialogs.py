"""An MCP tool's dialog, and two requests of which the desk answers one."""

import pytest

from tests.support.bridge import settle, until
from tests.support.desk import DIALOGS, connect_the_desk, give_an_asking_tool, open_window, question, terminals
from tests.support.fakes.anthropic import call
from tests.support.real_agents import add_real_agent

QUERIES = {
    "claude": call("mcp__db__query"),
    "codex": call("query"),
    "opencode2": call("execute", code="return await tools.db.query({})"),
}


@pytest.mark.parametrize("name", terminals(*QUERIES))  # OpenCode 1 offers its servers no dialogs
def test_an_mcp_tools_dialog_is_heard_of_and_answered(name, bridge, wechat, model, anthropic):
    add_real_agent(bridge, name, model, anthropic)
    give_an_asking_tool(bridge, name)
    connect_the_desk(bridge)
    window = open_window(bridge, name)
    if name == "claude":  # holding its hook would hide the dialog
        window.type(QUERIES[name])
        window.shows("Which region?")
        assert "只能在电脑上答" in bridge.bubble("Which region?").text
        window.press("Escape")
        window.shows("REGION none")
    bridge.exchange("我走了")
    window.type(QUERIES[name])
    wechat.say(f"/answer {question(bridge, 'Which region?')} B")
    bridge.reads("REGION west")


@pytest.mark.parametrize("name", terminals("claude"))
def test_the_request_that_the_desk_answered_is_withdrawn_though_another_dialog_follows(window, bridge, wechat):
    window.type("[[together all]] " + call("Read", file_path="/etc/hostname") + call("Read", file_path="/etc/hosts"))
    first, second = question(bridge, "/etc/hostname"), question(bridge, "/etc/hosts")
    window.shows(DIALOGS["claude"])
    if "(/etc/hostname)" not in window.screen.split("Read file")[-1]:
        first, second = second, first
    window.press("Enter")
    until(lambda: len(bridge.cli("status")["questions"]) == 1, "one question to end", 5)
    assert "已拒绝" not in bridge.exchange(f"拒绝 {first}")
    assert DIALOGS["claude"] in window.screen
    wechat.say(f"同意 {second}")
    bridge.reads("tool said")
    settle()
    assert "抢先" not in wechat.transcript()
