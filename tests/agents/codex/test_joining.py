"""A chat that is open in Codex's terminal UI, with a scripted shared server."""

import asyncio
import logging
import os
import sys
import tempfile
from pathlib import Path

import pytest
import websockets.asyncio.server

from exf_weixin.agents.codex.driver import list_chats
from exf_weixin.agents.codex.kind import SHARED_SOCKET
from exf_weixin.base.errors import Cause, Outcome
from tests.agents.codex.kit import (
    CHAT,
    COMMAND_APPROVAL,
    PINNED,
    TURN,
    Script,
    around,
    cancel,
    ended,
    eventually,
    item,
    opened,
    refusal,
    request,
    result,
    run,
    said,
    thread,
)
from tests.agents.codex.scripted_server import replies
from tests.support.host import YES, RecordingHost, failure

pytestmark = [pytest.mark.anyio, pytest.mark.skipif(sys.platform == "win32", reason="needs a Unix socket")]


def began(turn=TURN, message_id="$MESSAGE_ID"):
    started = {"method": "turn/started", "params": {"threadId": CHAT, "turn": {"id": turn}}}
    return started, item("userMessage", "started", turn=turn, clientId=message_id)


def queue_plays(desk, *events):
    desk.on("thread/queue/add", result(queuedSubmission={"id": "queued"}), *events)


@pytest.fixture
async def desk(script, tmp_path):
    """The shared server: it has the chat open and idle."""
    script.on("thread/resume", refusal(f"thread {CHAT} already has an active writer"))
    shared = Script(tmp_path / "shared", script.project)
    shared.on("thread/loaded/list", result(data=[CHAT]))
    shared.on("thread/queue/list", result(data=[]))
    shared.on("thread/queue/start", refusal("queued submission not found"))
    shared.on("thread/queue/delete", result(deleted=False))
    shared.on("thread/settings/update", result())
    queue_plays(shared, *began(), said("joined"), ended())

    async def play(socket):
        try:
            async for line in socket:
                for reply in replies(shared.folder, line):
                    await socket.send(reply)
        except SystemExit:
            await socket.close()

    silent = logging.Logger("desk", logging.CRITICAL)
    with tempfile.TemporaryDirectory() as short:
        address, link = Path(short, "socket"), script.folder / SHARED_SOCKET
        link.parent.mkdir()
        link.symlink_to(address)
        async with websockets.asyncio.server.unix_serve(play, str(address), logger=silent):
            yield shared


async def is_busy(script):
    error = await failure(run(script.spec, conversation=PINNED))
    return (error.outcome, error.cause) == (Outcome.NOT_STARTED, Cause.WRITER_BUSY)


async def test_an_open_chat_is_joined_and_its_words_stay_out_of_the_log(script, desk, caplog):
    caplog.set_level(logging.DEBUG)
    assert (await run(script.spec, "a secret", PINNED)).text == "joined"
    assert desk.calls("thread/queue/add")[0]["input"] == [{"type": "text", "text": "a secret"}]
    assert not desk.calls("turn/start") and not desk.calls("thread/settings/update")
    assert "threadId" not in caplog.text and "secret" not in caplog.text


async def test_a_queue_that_an_interrupt_paused_is_started(script, desk):
    queue_plays(desk)
    desk.on("thread/queue/start", result(turn={"id": TURN}), said("started"), ended())
    assert (await run(script.spec, conversation=PINNED)).text == "started"


async def test_a_working_chat_is_busy(script, desk):
    desk.on("thread/resume", opened(script.project, status="active"))
    assert await is_busy(script) and not desk.calls("thread/queue/add")


@pytest.mark.parametrize(
    ("method", "reply"),
    [
        ("initialize", "exit"),
        ("thread/loaded/list", result(data=[])),
        ("thread/queue/list", result(data=[{"id": "typed at the desk"}])),
        ("thread/queue/list", refusal("unknown variant `thread/queue/list`")),
    ],
)
async def test_a_chat_that_cannot_be_joined_is_busy(script, desk, method, reply):
    desk.on(method, reply)
    assert await is_busy(script) and not desk.calls("thread/resume")


async def test_another_users_socket_is_not_spoken_to(script, desk, monkeypatch):
    someone_else = os.getuid() + 1
    monkeypatch.setattr(os, "getuid", lambda: someone_else)
    assert await is_busy(script) and not desk.received()


async def test_a_turn_that_begins_at_the_desk_first_is_left_alone(script, desk):
    queue_plays(desk, *began("desk", None))
    desk.on("thread/queue/delete", result(deleted=True))
    assert await is_busy(script) and not desk.calls("turn/interrupt")


async def test_only_our_own_turn_is_followed_and_answered_for(script, desk):
    queue_plays(
        desk,
        *began("desk", None),
        request(COMMAND_APPROVAL, "desk", turn="desk", command="at the desk"),
        said("for the desk", turn="desk"),
        ended(turn="desk"),
        *began(),
        request("item/tool/requestUserInput", "other", chat="another window"),
        item("subAgentActivity", agentThreadId="helper"),
        request(COMMAND_APPROVAL, "helper", chat="helper", turn="its own", command="for us"),
    )
    desk.on("answer", said("for the phone"), ended())
    host = RecordingHost(YES)
    assert (await run(script.spec, conversation=PINNED, host=host)).text == "for the phone"
    assert [permission.detail for permission in host.asked] == ["for us"]
    assert list(desk.answers()) == ["helper"]


async def test_a_turn_that_fails_before_its_message_is_recorded_still_ends(script, desk):
    queue_plays(desk, began()[0], ended("failed", error={"message": "blocked by a hook"}))
    assert (await failure(run(script.spec, conversation=PINNED))).detail == "blocked by a hook"


async def test_settings_are_applied_before_the_message(script, desk):
    desk.on("thread/resume", opened(script.project, approvalPolicy="never"))
    await run(script.spec, conversation=PINNED._replace(options={"model": "big"}))
    assert desk.calls("thread/settings/update") == [{"threadId": CHAT, "approvalPolicy": "on-request", "model": "big"}]
    methods = [message["method"] for message in desk.received()]
    assert methods.index("thread/settings/update") < methods.index("thread/queue/add")


async def test_cancelling_during_the_handover_still_interrupts_the_turn(script, desk):
    class Impatient(RecordingHost):
        async def starting(self, session_id=None):
            asyncio.current_task().cancel()

    queue_plays(desk, *began())
    with pytest.raises(asyncio.CancelledError):
        await asyncio.create_task(run(script.spec, conversation=PINNED, host=Impatient()))
    assert desk.calls("turn/interrupt") == [{"threadId": CHAT, "turnId": TURN}]


async def test_cancelling_leaves_the_server_running(script, desk):
    queue_plays(desk, *began(), said("working", "commentary"))
    host = RecordingHost()
    task = asyncio.create_task(run(script.spec, conversation=PINNED, host=host))
    await eventually(lambda: host.steps)
    await cancel(task)
    assert desk.calls("turn/interrupt")
    queue_plays(desk, *began(), said("again"), ended())
    assert (await run(script.spec, conversation=PINNED)).text == "again"


async def test_losing_the_server_in_the_turn_is_uncertain(script, desk):
    queue_plays(desk, *began(), "exit")
    assert (await failure(run(script.spec, conversation=PINNED))).outcome is Outcome.UNCERTAIN


async def test_the_list_shows_the_live_status(script, desk):
    desk.on("thread/read", result(thread=thread(script.project, status="active")))
    assert [chat.status for chat in await list_chats(script.spec, around(script.spec))] == ["active"]
