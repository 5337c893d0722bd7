"""What holds in all four terminal UIs. A start is slow, so each test is a whole scene."""

import pytest

from tests.support.bridge import settle, until
from tests.support.desk import DIALOGS, agent_in, question, relays, terminals
from tests.support.fakes.anthropic import call
from tests.support.real_agents import asks_to_run

pytestmark = pytest.mark.parametrize("name", terminals())

OPTIONS = [{"label": "sqlite", "description": "one file"}, {"label": "postgres", "description": "a server"}]
WHICH = {"question": "Which database?", "header": "Database", "options": OPTIONS}
QUESTIONS = {
    "claude": call("AskUserQuestion", questions=[WHICH | {"multiSelect": False}]),
    "codex": "/plan " + call("request_user_input", questions=[WHICH | {"id": "db"}]),
    "opencode": call("question", questions=[WHICH]),
    "opencode2": call("question", questions=[WHICH]),
}


def test_the_phone_answers_a_request_and_a_question_and_replies(name, window, bridge, wechat):
    window.type(asks_to_run(name, "touch made-it; echo FIRST$((1+1))"))
    window.shows(DIALOGS[name])
    wechat.say(f"同意 {question(bridge, 'touch made-it')}")
    answer = bridge.bubble("FIRST2")
    assert "project" in answer.text and (bridge.project / "made-it").exists()
    until(lambda: DIALOGS[name] not in window.screen, "the window to be redrawn")

    wechat.say("now the docs", quote=answer)
    window.shows("now the docs")
    bridge.reads("echo: ")
    window.type(QUESTIONS[name])
    wechat.say(f"/answer {question(bridge, 'Which database?')} B")
    until(lambda: "tool said" in wechat.bubbles[-1].text and "postgres" in wechat.bubbles[-1].text, "the choice")
    assert wechat.transcript().count("echo: ") == 1 and "只能在电脑上" not in wechat.transcript()

    bridge.exchange("我走了")
    window.type("[[fail 400]]")
    assert "中途断了" in bridge.bubble("error 400").text


def test_a_yes_after_the_desk_has_answered_lands_on_nothing(name, window, bridge, wechat):
    window.type(asks_to_run(name, "touch first"))
    first = question(bridge, "touch first")
    window.press("Enter")
    bridge.reads("电脑上")
    window.shows("tool said")
    window.type(asks_to_run(name, "touch second"))
    second = question(bridge, "touch second")
    bridge.exchange(f"同意 {first}")
    assert DIALOGS[name] in window.screen
    window.press("Escape")
    until(lambda: not bridge.cli("status")["questions"], "Esc to end the question")
    bridge.exchange(f"同意 {second}")
    settle()
    assert [path.name for path in bridge.project.iterdir()] == ["first"]


def test_the_desk_outlives_the_daemon_and_no_relay_outlives_the_desk(name, window, bridge, wechat):
    window.type(asks_to_run(name, "touch first"))
    question(bridge, "touch first")
    bridge.crash()
    window.press("Enter")
    window.shows("tool said")
    window.type(asks_to_run(name, "touch second"))
    window.shows(DIALOGS[name])
    assert "error" not in window.screen.lower() and "failed" not in window.screen

    bridge.start()
    if name == "claude":  # its hook found no daemon
        bridge.reads("只能在电脑上答")
        until(lambda: "在电脑上等你答复" in bridge.exchange("/status"), "the board")
        window.press("Enter")
    else:
        wechat.say(f"同意 {question(bridge, 'touch second')}")
    until((bridge.project / "second").exists, "the command")
    settle()
    window.type(asks_to_run(name, "touch third"))
    question(bridge, "touch third")

    if name in ("claude", "opencode"):  # the others work in a server that outlives the window
        bridge.exchange("我走了")
        assert relays(bridge)
        agent_in(window).kill()
        until(lambda: not relays(bridge), "the relays to end")
        bridge.reads("终端关闭了")
        assert not bridge.cli("status")["questions"]
