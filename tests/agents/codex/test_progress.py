"""What Codex's listener hears while it works, in a turn and between turns."""

from contextlib import asynccontextmanager

import pytest

from exf_weixin.agents.base import Turn
from exf_weixin.agents.codex.driver import open_session
from tests.agents.codex.kit import CHAT, COMMAND_APPROVAL, around, ended, event, eventually, item, request, run, said
from tests.support.host import YES, RecordingHost

pytestmark = pytest.mark.anyio

SERVER = {"id": "server", "command": "npm run dev", "processId": "7"}


def work(**where):
    plan = [{"step": "备份", "status": "completed"}, {"step": "迁移", "status": "inProgress"}]
    changes = [{"path": "a.py", "kind": {"type": "update"}, "diff": "-a\n+b"}]
    return (
        event("turn/plan/updated", plan=plan, **where),
        item("fileChange", status="completed", changes=changes, **where),
        item("fileChange", status="declined", changes=[changes[0] | {"path": "b.py"}], **where),
    )


@asynccontextmanager
async def after_a_turn_that_left_a_server(script, *events, decision=YES):
    script.turn(item("commandExecution", "started", **SERVER), ended(), *events)
    later = RecordingHost(decision)
    session = open_session(script.spec, around(script.spec)._replace(listener=later))
    try:
        await session.run(Turn("serve"), RecordingHost())
        yield session, later
    finally:
        await session.close()


async def test_the_plan_and_edits_are_heard_in_a_turn(script):
    script.turn(*work(), ended())
    await run(script.spec, host=(host := RecordingHost()))
    assert (host.plans, host.edits) == ([(2, 2, "迁移")], ["a.py"])


async def test_a_request_between_turns_ends_with_an_empty_delivery(script):
    async with after_a_turn_that_left_a_server(script, request(COMMAND_APPROVAL, command="make")) as (session, later):
        assert await eventually(lambda: later.delivered) == [""]
        assert len(later.asked) == 1 and session.left_running == ["npm run dev"]


async def test_a_request_that_is_withdrawn_between_turns_ends_with_one_too(script):
    asked = request(COMMAND_APPROVAL, command="make")
    async with after_a_turn_that_left_a_server(script, asked, decision=None) as (_, later):
        await eventually(lambda: later.asked)
        assert not later.delivered
    assert later.withdrawn and later.delivered == [""]


async def test_a_turn_that_codex_begins_by_itself_is_heard_and_delivered(script):
    began = {"method": "turn/started", "params": {"threadId": CHAT, "turn": {"id": "own"}}}
    stopped = item("commandExecution", **SERVER)
    events = (began, stopped, *work(turn="own"), said("it is down", turn="own"), ended(turn="own"))
    async with after_a_turn_that_left_a_server(script, *events) as (session, later):
        assert await eventually(lambda: later.delivered) == ["it is down"]
        assert (later.plans, later.edits, session.left_running) == ([(2, 2, "迁移")], ["a.py"], [])
