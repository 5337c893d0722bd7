"""The real agents go on in the same session after a kill or a limit, once, on the owner's word."""

import time

import pytest

from exf_weixin.phrases.about_schedules import moment
from tests.support.bridge import alive, settle, until
from tests.support.desk import question
from tests.support.kit import movable_clock
from tests.support.real_agents import (
    add_real_agent,
    asks_to_run,
    each_agent,
    each_opencode,
    give_claude_a_subscription,
)

CLAUDE, CODEX, _ = each_agent()
HOUR = 3600


def said_by_the_user(request):
    items = request.body.get("input") or request.body["messages"]
    return [str(item["content"]) for item in items if item.get("role") == "user"]


@pytest.mark.parametrize("name", [CLAUDE, CODEX, *each_opencode()])
def test_after_a_kill_its_command_is_ended_and_the_order_is_not_repeated(name, agent, bridge, wechat):
    (bridge.project / "migrate.sh").write_text("echo $$ >> runs\nexec sleep 300\n")
    wechat.say("ORDER-7 " + asks_to_run(name, "sh migrate.sh"))
    wechat.say("同意 " + question(bridge, "migrate.sh"))
    runs = bridge.project / "runs"
    pid = int(until(lambda: runs.exists() and runs.read_text(), "the command"))
    bridge.crash()
    bridge.start()
    bridge.reads("继续")
    asked = len(agent)
    settle()
    assert len(agent) == asked

    wechat.say("继续")
    until(lambda: agent[asked:], "the next turn", 90)
    assert not alive(pid)
    until(lambda: not bridge.cli("pending")["pending"], "its end", 30)
    said = said_by_the_user([request for request in agent if request.body.get("tools")][-1])
    assert "hello" in str(said[:3]) and str(said).count("ORDER-7") == 1 and runs.read_text().split() == [str(pid)]


@pytest.mark.parametrize("name", [CLAUDE, CODEX])
def test_a_limit_is_a_question_and_a_goes_on_when_it_ends(name, bridge, wechat, model, anthropic):
    add_real_agent(bridge, name, model, anthropic)
    if name == "claude":
        give_claude_a_subscription(bridge)
    server, move = anthropic if name == "claude" else model, movable_clock(bridge)
    server.limited_until = int(time.time()) + 2 * HOUR
    bridge.start()
    wechat.say(f"@{name} ORDER-7 translate the manual")
    bridge.reads(f"{moment(server.limited_until)} 恢复", seconds=90)
    assert "自动继续" in bridge.exchange(f"/answer {question(bridge, '用量已到上限')} A")
    assert not any("hit your" in bubble.text for bubble in wechat.bubbles)
    server.limited_until, asked = 0, len(server.requests)

    move(HOUR)
    bridge.exchange("/status")
    settle()
    assert len(server.requests) == asked
    move(2.5 * HOUR)
    wechat.say("/status")
    bridge.reads("echo: ", seconds=30)
    (turn,) = [request for request in server.requests[asked:] if request.body.get("tools")]
    assert str(said_by_the_user(turn)).count("ORDER-7") == 1
