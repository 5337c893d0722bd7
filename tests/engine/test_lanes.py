"""Failures, restarts and the agents' sessions."""

import errno

import pytest

from exf_weixin.admin import repair
from exf_weixin.base.errors import UserError
from exf_weixin.engine.core import context as core
from exf_weixin.model import Answer, Invoke, Reason, Status
from tests.engine.chat import GUEST, OWNER

pytestmark = pytest.mark.anyio


def operate(chat, action, *arguments, **options):
    with chat.engine.core.transaction() as tx:
        result = action(tx, *arguments, **options)
    chat.engine.refresh()
    return result


def refusal(chat, action, *arguments, **options):
    before = chat.store.jobs.live(), chat.store.jobs.dead()
    with pytest.raises(UserError) as caught:
        operate(chat, action, *arguments, **options)
    assert (chat.store.jobs.live(), chat.store.jobs.dead()) == before
    return caught.value.code


async def test_a_restart_holds_the_running_turn_and_its_lane_and_says_so_once(chat):
    await chat.say("@dev hold", "behind")
    await chat.restart()
    await chat.restart()
    assert [(job.status, job.invoke) for job in chat.store.jobs.live()] == [
        (Status.HELD, Invoke.UNCERTAIN),
        (Status.QUEUED, Invoke.NEW),
    ]
    assert len(chat.turns) == len(chat.replies) == 1 and "/skip" in chat.replies[0].text


async def test_what_was_removed_meanwhile_does_not_run(chat):
    await chat.say("@项项 hold", "mine")
    await chat.say("@红红 hold", "theirs", contact=GUEST)
    del chat.raw["agents"]["xiang"], chat.raw["allowFrom"]
    await chat.release()
    assert len(chat.turns) == 2 and set(chat.dead_reasons) == {Reason.AGENT_REMOVED, Reason.CONTACT_REMOVED}
    assert refusal(chat, repair.retry, "m1", force=True, daemon_runs=True) == "agent_removed"
    assert refusal(chat, repair.retry, "m3", force=True, daemon_runs=True) == "contact_removed"


async def test_an_answer_that_cannot_be_stored_is_kept_until_it_can(chat, monkeypatch):
    monkeypatch.setattr(core, "_COMMIT_RETRY_SECONDS", 0.001)
    troubles, post = [], chat.store.outbox.post

    def disk_full(reply):
        if len(troubles) < 3:
            raise OSError(errno.ENOSPC, "No space left on device")
        return post(reply)

    chat.storage_trouble, chat.store.outbox.post = troubles.append, disk_full
    await chat.say("@项项 once")
    await chat.until(lambda: chat.replies)
    assert len(chat.turns) == len(chat.store.turns.history(chat.last_turn.conversation)) == 1 and troubles[-1] is None


async def test_half_a_character_in_an_answer_is_no_obstacle(chat):
    chat.answers["q"] = Answer("a \ud83d b \ud83d\ude00", thinking="\udc00")
    assert await chat.say("@项项 q") == "a \ufffd b 😀"


async def test_the_operators_refusals_change_nothing(chat):
    await chat.say("@项项 lose", "@dev lose", "@红红 hold", "@ops fine")
    flags = {"force": False, "daemon_runs": True}
    assert refusal(chat, repair.retry, "m0", **flags) == refusal(chat, repair.discard, "m0", **flags) == "needs_force"
    assert refusal(chat, repair.retry, "m2", **flags) == "running"
    assert refusal(chat, repair.retry, "m2", force=False, daemon_runs=False) == "needs_force"
    assert refusal(chat, repair.retry, "m3", **flags) == "finished"
    assert refusal(chat, repair.retry, "m9", **flags) == "unknown_key"
    assert refusal(chat, repair.recover, "m1", "task", daemon_runs=True) == "not_exflower"
    operate(chat, repair.discard, "m0", force=True, daemon_runs=True)
    assert refusal(chat, repair.recover, "m0", "task", daemon_runs=True) == "discarded"


async def test_an_injection_is_never_a_command_and_switches_nothing(chat):
    assert refusal(chat, repair.inject, OWNER, "hello") == "no_agent"
    assert refusal(chat, repair.inject, GUEST, "@ops hello") == "unknown_agent"
    await chat.say("@项项")
    operate(chat, repair.inject, OWNER, "@红红 /new")
    operate(chat, repair.inject, OWNER, "/cancel all")
    await chat.say("typed")
    assert sorted(chat.calls) == [("hong", "/new"), ("xiang", "/cancel all"), ("xiang", "typed")]


async def test_a_warm_session_is_reused_until_its_command_changes(chat):
    await chat.say("@dev one", "two")
    chat.raw["agents"]["dev"]["aliases"] = ["开发"]
    await chat.say("three")
    assert len(chat.sessions) == 1
    chat.raw["agents"]["dev"]["command"] = ["other"]
    await chat.say("four")
    assert [session.closed for session in chat.sessions] == [True, False]


async def test_past_max_sessions_the_longest_idle_ends_and_never_a_working_one(chat):
    chat.raw["maxSessions"] = 3
    for text in ("@dev hold", "@ops one", "@codex one", "@ops two"):
        await chat.say(text)
    await chat.say("@dev theirs", contact=GUEST)
    assert [session.spec.id for session in chat.sessions if session.closed] == ["codex"]


async def test_an_idle_session_ends_and_the_next_turn_resumes_it(chat):
    chat.raw["idleTimeoutMinutes"] = 0.0005
    await chat.say("@dev one")
    await chat.until(lambda: chat.sessions[0].closed)
    await chat.say("two")
    assert chat.last_turn.conversation.session_id == "session-1"


async def test_an_owner_who_becomes_a_guest_keeps_no_session_with_its_standing_grants(chat):
    await chat.say("@dev one")
    chat.owner, chat.raw["allowFrom"] = "successor", [OWNER]
    await chat.say("two")
    assert [session.closed for session in chat.sessions] == [True, False]


async def test_waiting_for_a_turn_that_cannot_reach_its_model_ends(chat, monkeypatch):
    monkeypatch.setattr("exf_weixin.engine.assembly.STALL_SECONDS", 0.01)
    assert "连不上模型" in await chat.say("@codex stall")
    assert (await chat.engine.settle()).cause.code == "model_unreachable"
