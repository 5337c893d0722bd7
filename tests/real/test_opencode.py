"""Both versions of OpenCode over ACP."""

import pytest

from exf_weixin.phrases import about_turns
from tests.support.bridge import until
from tests.support.desk import question
from tests.support.fakes.anthropic import call
from tests.support.real_agents import add_real_agent, each_opencode

ONE, TWO = each_opencode()
both = pytest.mark.parametrize("name", [ONE, TWO])


def shell(name, command):
    return call("shell" if name == "opencode2" else "bash", command=command)


def our_tool(name, tool, **arguments):
    """Version 2 offers an MCP server's tools only to code."""
    if name == "opencode2":
        return call("execute", code=f"return await tools.weixin.{tool}({arguments})")
    return call(f"weixin_{tool}", **arguments)


@both
def test_a_denied_command_does_not_run_and_the_session_outlives_a_crash(agent, bridge, wechat):
    wechat.say("[[shell touch made-it]]")
    wechat.say("拒绝 " + question(bridge, "touch made-it\n"))
    bridge.reads("请求被拒绝后")
    bridge.crash()
    bridge.start()
    wechat.say("and now")
    bridge.reads("echo: and now", seconds=90)
    asked = [message["content"] for message in agent[-1].body["messages"] if message["role"] == "user"]
    assert asked[0] == "hello" and not (bridge.project / "made-it").exists()
    assert "中途断了" not in wechat.transcript() and about_turns.SESSION_LOST not in wechat.transcript()


@both
def test_its_steps_are_its_commands_and_its_summary_is_not_recited(name, agent, bridge, wechat):
    wechat.say(shell(name, "touch a") + shell(name, "touch b"))
    number = question(bridge, "```\ntouch a\n```")
    wechat.say(f"都同意 {number}")
    bridge.reads("tool said")
    assert "共 2 步：\n```\ntouch a\ntouch b\n```" in bridge.exchange("/log")
    assert bridge.exchange("/compact").endswith("已压缩对话，腾出了上下文空间。")


@both
def test_its_mode_and_sessions_are_listed_and_a_write_shows_the_loss(name, agent, bridge, wechat):
    assert "plan" in bridge.exchange("/mode plan") and "build" in bridge.exchange("/mode build")
    assert "opencode --session ses_" in bridge.exchange("/sessions")
    (ledger := bridge.project / "ledger.txt").write_text("TEN YEARS\n")
    path = {"path" if name == "opencode2" else "filePath": str(ledger)}
    wechat.say(call("read", **path) + call("write", **path, content="todo\n"))
    wechat.say("同意 " + question(bridge, "-TEN YEARS\n+todo"))
    assert "改了 1 个文件" in bridge.bubble("tool said").text and ledger.read_text() == "todo\n"


@both
def test_our_tools_work_from_the_first_turn(name, bridge, wechat, model, anthropic):
    add_real_agent(bridge, name, model, anthropic)
    (bridge.project / "report.csv").write_text("inside,1")
    bridge.start()
    wechat.say(f"@{name} " + our_tool(name, "send_file", path="report.csv"))
    bridge.reads("tool said", seconds=90)
    assert until(lambda: [bubble.data for bubble in wechat.bubbles if bubble.name], "the file") == [b"inside,1"]
    assert "权限请求" not in wechat.transcript()


@pytest.mark.parametrize("name", [TWO])
def test_further_words_wait_for_the_end_of_the_turn_and_it_can_be_stopped(agent, bridge, wechat):
    wechat.say("[[sleep 3]] use MySQL")
    until(lambda: "use MySQL" in str(agent[-1]), "the turn")
    wechat.say("说错了，是 PostgreSQL")
    bridge.reads("echo: 说错了，是 PostgreSQL")
    assert "echo: [[sleep 3]] use MySQL" in wechat.transcript() and "插进" not in wechat.transcript()

    wechat.say("[[sleep 100]] dig")
    until(lambda: "100]] dig" in str(agent[-1]), "the turn")
    bridge.exchange("停")
    wechat.say("next")
    bridge.reads("echo: next")


@pytest.mark.parametrize("name", [TWO])
def test_its_question_and_a_subagents_request_reach_the_phone(name, agent, bridge, wechat):
    options = [{"label": "Postgres", "description": "a server"}, {"label": "SQLite", "description": "a file"}]
    wechat.say(call("question", questions=[{"question": "Which?", "header": "DB", "options": options}]))
    wechat.say(f"/answer {question(bridge, 'Which?')} B")
    assert "SQLite" in bridge.bubble("tool said").text

    wechat.say(call("subagent", agent="general", description="subtask", prompt=shell(name, "echo dug")))
    wechat.say("同意 " + question(bridge, "echo dug"))
    assert bridge.bubble("completed").text.count("tool said: dug") == 1
    assert "subtask" not in bridge.exchange("/sessions")
