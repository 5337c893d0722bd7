"""The real agents, started by us and driven from the phone alone."""

import pytest

from tests.support.bridge import settle, until
from tests.support.desk import question
from tests.support.fakes.anthropic import call
from tests.support.real_agents import add_real_agent, each_agent, needs

CLAUDE, CODEX, _ = each_agent()
PREFIXES = {"claude": "mcp__weixin__", "codex": "", "opencode": "weixin_"}


@pytest.mark.parametrize("name", each_agent())
def test_a_turn_is_steered_and_stopped_and_a_file_is_sent_unasked(name, agent, bridge, wechat):
    wechat.say("[[sleep 3]] use MySQL")
    until(lambda: "use MySQL" in str(agent[-1]), "the turn")
    assert "插进" in bridge.exchange("说错了，是 PostgreSQL")
    bridge.reads("echo: 说错了，是 PostgreSQL")

    wechat.say("[[sleep 100]] dig")
    until(lambda: "100]] dig" in str(agent[-1]), "the turn")
    bridge.exchange("停")
    (bridge.project / "report.csv").write_text("inside,1")
    wechat.say(call(f"{PREFIXES[name]}send_file", path="report.csv"))
    bridge.reads("tool said")
    assert until(lambda: [bubble.data for bubble in wechat.bubbles if bubble.name], "the file") == [b"inside,1"]
    assert "权限请求" not in wechat.transcript() and wechat.transcript().count("echo: 说错了") == 1


@pytest.mark.parametrize("name", [pytest.param("claude", marks=needs("claude", "claude-agent-acp", "codex"))])
def test_claude_hands_a_review_to_codex(name, bridge, wechat, model, anthropic):
    for each in (name, "codex"):
        add_real_agent(bridge, each, model, anthropic)
    bridge.start()
    wechat.say("@claude 改完让 @codex 审一下 " + call("mcp__weixin__ask_agent", agent="codex", text="review login.py"))
    bridge.reads("tool said", seconds=90)
    settle()
    *_, who_asked_whom, answer = (bubble.text for bubble in wechat.bubbles)
    assert "codex" in who_asked_whom and "echo:" in answer and "review login.py" in answer
    assert len(wechat.bubbles) == 2 and str(bridge.project) in str(model.requests[-1].body["input"][-1])


@pytest.mark.parametrize("name", [CLAUDE])
def test_claudes_commands_question_and_plan(agent, bridge, wechat):
    assert "压缩" in bridge.exchange("/compact")
    assert "$" in bridge.exchange("/usage")
    assert "haiku" in bridge.exchange("/model") and "haiku" in bridge.exchange("/model haiku")
    options = [{"label": "Postgres", "description": "a server"}, {"label": "SQLite", "description": "a file"}]
    wechat.say(
        call(
            "AskUserQuestion",
            questions=[{"question": "Which?", "header": "DB", "multiSelect": False, "options": options}],
        )
    )
    wechat.say(f"/answer {question(bridge, 'Which?')} B")
    assert "SQLite" in bridge.bubble("tool said").text and "haiku" in agent[-1].body["model"]

    assert "plan" in bridge.exchange("/mode plan")
    bridge.exchange("think it over")
    planning = until(lambda: [str(each) for each in agent if "create your plan at " in str(each)], "the plan's path")
    path = planning[-1].split("create your plan at ")[1].split(" ")[0]
    wechat.say(call("Write", file_path=path, content="# Plan\n1. dig\n2. plant") + call("ExitPlanMode"))
    wechat.say("同意 " + question(bridge, "1. dig\n2. plant"))
    assert "个文件" not in bridge.bubble("approved").text
    assert "现在的模式：default" in bridge.exchange("/mode")


@pytest.mark.parametrize("name", [CLAUDE])
def test_claude_still_does_the_undocumented_things_that_we_rely_on(agent, bridge, wechat):
    (bridge.root / ".claude" / "settings.json").write_text("{}")
    bridge.crash()
    bridge.start()
    wechat.say("again")
    assert bridge.bubble("echo: again").text.endswith("echo: again")
    assert "现在的模式：default" in bridge.exchange("/mode")
    assert [check["ok"] for check in bridge.cli("doctor")["checks"] if check["name"] == "agent claude"] == [True]


@pytest.mark.parametrize("name", [CODEX])
def test_a_background_command_holds_codexs_chat_and_the_phone_is_told(agent, bridge, wechat):
    wechat.say(call("exec_command", cmd="sleep 321", yield_time_ms=250))
    bridge.reads("后台还在运行「sleep 321」")
    assert "echo: next" in bridge.exchange("next")
    wechat.say("/new")
    bridge.reads("「sleep 321」也一并结束了")


@pytest.mark.parametrize("name", [CLAUDE])
def test_words_that_waited_for_an_answer_reach_the_model_in_order(name, agent, bridge, wechat):
    wechat.say("[[shell touch db]]")
    number = question(bridge, "touch db")
    bridge.exchange("use MySQL")
    bridge.exchange("rather PostgreSQL")
    settle(0.6)  # a turn cannot be steered in its first half second
    wechat.say(f"同意 {number}")
    until(lambda: "use MySQL" in str(agent) and "rather PostgreSQL" in str(agent), "both", 30)
    assert str(agent).index("use MySQL") < str(agent).index("rather PostgreSQL")
