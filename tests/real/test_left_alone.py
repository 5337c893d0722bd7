"""A real agent that we start shows its steps, and does nothing by itself later."""

import re
import sqlite3
from contextlib import closing

import pytest

from tests.support.bridge import settle, until
from tests.support.fakes.anthropic import call
from tests.support.real_agents import Codex, each_agent, each_opencode

CLAUDE, CODEX, _ = each_agent()
_, OPENCODE_2 = each_opencode()
STATES = {"back up": "completed", "migrate orders": "in_progress", "verify": "pending"}
PLANS = {
    "claude": "".join(call("TaskCreate", subject=step, description=step) for step in STATES)
    + call("TaskUpdate", taskId="2", status="in_progress"),
    "codex": call("update_plan", plan=[{"step": step, "status": state} for step, state in STATES.items()]),
    "opencode": call(
        "todowrite", todos=[{"content": step, "status": state, "priority": "high"} for step, state in STATES.items()]
    ),
}
ASKS = {
    "claude": call("Bash", command="touch made-it"),
    "codex": call("exec_command", cmd="touch made-it", sandbox_permissions="require_escalated", justification="to try"),
    "opencode": call("bash", command="touch made-it", description="to try"),
}
TIMERS = r"(?:'name': '|\\n)(CronCreate|ScheduleWakeup|Monitor|create_goal)(?:'|\\n)"  # offered, or listed as deferred


@pytest.mark.parametrize("name", each_agent())
def test_it_has_a_list_of_steps_and_no_timers(name, agent, bridge, wechat):
    assert not re.findall(TIMERS, str([request.body for request in agent]))
    wechat.say(PLANS[name] + ASKS[name])
    bridge.reads("touch made-it")
    shown = bridge.exchange("/status")
    assert "2/3" in shown and "migrate orders" in shown


@pytest.mark.parametrize("name", [CODEX])
def test_a_goal_does_not_restart_with_its_chat_and_is_kept(name, bridge, wechat, model):
    codex = Codex(bridge, model)
    bridge.add_agent(name, preset=name)
    bridge.start()
    wechat.say("@codex hello")
    bridge.reads("echo: hello", seconds=90)
    bridge.stop()
    (chat,) = codex.chats()
    with codex.open(chat) as server:
        server.call("thread/goal/set", threadId=chat, objective="dig for ever", status="paused", origin="user")
    with codex.connect() as server:  # not in the open chat, where it would start at once
        server.call("thread/goal/set", threadId=chat, status="active")
    asked = len(model.requests)
    bridge.start()
    wechat.say("next")
    bridge.reads("echo: next", seconds=30)
    settle()
    assert len(model.requests) == asked + 1 and 'source="goal"' not in str(model.requests[-1].body)
    with codex.connect() as server:
        assert server.call("thread/goal/get", threadId=chat)["goal"]["status"] == "active"


@pytest.mark.parametrize("name", [OPENCODE_2])
def test_a_killed_turn_is_not_left_for_its_service_to_restart(agent, bridge, wechat):
    wechat.say("[[sleep 100]] dig")
    until(lambda: "100]] dig" in str(agent[-1]), "the turn")
    settle()
    bridge.crash()
    with closing(sqlite3.connect(next(bridge.root.rglob("opencode.db")))) as database:
        assert database.execute("SELECT time_busy > 0, time_suspended FROM session_v2").fetchall() == [(1, None)]
