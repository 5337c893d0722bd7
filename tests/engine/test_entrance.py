"""The one way into the queue: keys, lanes apart, and whom an answer goes to."""

import asyncio

import pytest

from exf_weixin.engine.queue import entrance
from exf_weixin.model import Conversation, ConversationKind, Lane, Origin, Quote, Status
from tests.engine.chat import OWNER

pytestmark = pytest.mark.anyio


async def submit(chat, key, text, track="", origin=Origin.SCHEDULE, agent="dev", **more):
    def add(tx):
        kind = ConversationKind.SCHEDULE if origin is Origin.SCHEDULE else ConversationKind.TASK
        conversation = tx.store.conversations.open(Conversation(lane=Lane(OWNER, agent, track), kind=kind))
        return entrance.submit(tx, key, conversation, text, origin, **more)

    job = await chat.engine.core.commit(add)
    await chat.pause()
    return job


async def test_a_key_runs_once(chat):
    assert await submit(chat, "tick", "news", "schedule:1")
    assert await submit(chat, "tick", "news", "schedule:1") is None
    assert chat.calls == [("dev", "news")]


async def test_a_lane_apart_holds_up_nothing_and_never_becomes_the_chat(chat):
    await chat.say("@dev tulips")
    before = chat.store.conversations.current(Lane(OWNER, "dev"))
    await submit(chat, "one", "hold one", "schedule:1")
    await submit(chat, "two", "two", "schedule:2")
    assert chat.last_turn.history == [] and chat.last_turn.conversation.id != before.id
    assert "echo: roses" in await chat.say("roses")
    assert chat.last_turn.conversation == before and [turn.user for turn in chat.last_turn.history] == ["tulips"]
    assert "hold one" in await chat.say("/status")
    await chat.release()
    assert [session.closed for session in chat.sessions] == [False, True, True]


async def test_a_tasks_answer_goes_to_its_asker_and_not_to_the_phone(chat):
    await submit(chat, "task", "review", "task", Origin.DELEGATION, asker="asker")
    job, answer = await chat.engine.results.of("task")
    assert (job.status, answer, chat.replies) == (Status.DONE, "echo: review", [])


@pytest.mark.parametrize("gone", ["while it ran", "by a restart"])
async def test_a_tasks_answer_goes_to_the_phone_when_its_asker_is_gone(chat, gone):
    await submit(chat, "task", "hold on", "task", Origin.DELEGATION, asker="asker")
    if gone == "while it ran":
        waiting = asyncio.create_task(chat.engine.results.of("task"))
        await chat.pause()
        waiting.cancel()
        await chat.pause()
    await chat.release()
    if gone == "by a restart":
        await chat.restart()
    assert [reply.text for reply in chat.replies] == ["echo: hold on"]


async def test_cancelling_a_job_cancels_its_tasks(chat):
    await chat.say("@dev hold on")
    await submit(chat, "task", "hold too", "task", Origin.DELEGATION, "ops", asker="m0")
    await chat.engine.core.commit(lambda tx: entrance.cancel(tx, chat.store.jobs.get("m0")))
    job, answer = await chat.engine.results.of("task")
    assert (job.status, answer) == (Status.CANCELLED, None)


@pytest.mark.parametrize(
    ("text", "spoken", "named"),
    [
        ("@dev 改完让@红红审一下，再问 ＠ops", False, ("dev", "hong", "ops")),
        ("@dev write to me@ops or ask ops", False, ("dev",)),
        ("dev，改完艾特红红", True, ("hong",)),
    ],
)
async def test_a_job_records_whom_its_own_words_name(chat, text, spoken, named):
    await chat.say(text, spoken=spoken, quote=Quote(text="ask @项项"))
    assert chat.store.jobs.get("m0").named == named
