import asyncio
import base64
from dataclasses import replace

import pytest

from exf_weixin.agents.base import Turn
from exf_weixin.agents.codex import connection, transcript, turn
from exf_weixin.agents.codex.driver import TurnInterrupted
from exf_weixin.base.errors import Cause, Outcome
from exf_weixin.model import Conversation, Exchange
from tests.agents.codex.kit import (
    CHAT,
    PINNED,
    TURN,
    cancel,
    ended,
    event,
    eventually,
    item,
    opened,
    opened_session,
    refusal,
    result,
    run,
    said,
)
from tests.support.host import RecordingHost, failure

pytestmark = pytest.mark.anyio

PNG = b"\x89PNG\r\n\x1a\n picture"
HISTORY = [Exchange("plan the garden", "start with the soil")]
GONE = refusal(f"no rollout found for thread id {CHAT}")


async def test_the_reply_is_the_final_message_and_commentary_is_progress(script):
    command = item("commandExecution", "started", command="make test")
    script.turn(said("looking", "commentary"), command, said("all green"), said("tidying up", "commentary"), ended())
    host = RecordingHost()
    assert (await run(script.spec, host=host)).text == "all green"
    assert host.started == [CHAT]
    assert host.steps[:2] == ["looking", "make test"]


async def test_without_phases_no_message_is_dropped(script):
    script.turn(said("let me see", None), said("done", None), ended())
    assert (await run(script.spec)).text == "let me see\n\ndone"


async def test_events_may_come_before_the_answer_to_turn_start(script):
    script.on("turn/start", said("quick"), ended(), result(turn={"id": TURN}))
    assert (await run(script.spec)).text == "quick"


async def test_a_sub_agent_neither_answers_nor_ends_the_turn(script):
    script.turn(said("helper", chat="helper"), ended(chat="helper"), said("main"), ended())
    assert (await run(script.spec)).text == "main"


async def test_the_users_words_come_last_and_unchanged(script):
    picture, notes = script.project / "a.png", script.project / "notes.txt"
    picture.write_bytes(PNG)
    notes.write_text("notes")
    words = ' --help "$(touch x)"\n你好 '
    await run(script.spec, words, context="quoted", files=[picture, notes, script.project / "gone.png"])
    assert script.calls("turn/start")[0]["input"] == [
        {"type": "text", "text": "quoted"},
        {"type": "localImage", "path": str(picture)},
        {"type": "text", "text": words},
    ]


async def test_thoughts_diffs_and_pictures_come_with_the_answer(script):
    saved = script.project / "saved.png"
    saved.write_bytes(PNG + b" saved")
    change = {"path": "a.py", "kind": {"type": "update"}, "diff": "-old\n+new"}
    script.turn(
        item("reasoning", summary=["think"]),
        item("fileChange", status="completed", changes=[change]),
        item("fileChange", status="declined", changes=[change | {"path": "refused.py"}]),
        item("imageGeneration", result=base64.b64encode(PNG).decode()),
        item("imageGeneration", result="", savedPath=str(saved)),
        item("imageGeneration", result="not base64!"),
        ended(),
    )
    answer = await run(script.spec, host=(host := RecordingHost()))
    assert (answer.thinking, answer.diffs, answer.edited) == ("think", "--- a.py\n+++ a.py\n-old\n+new", ("a.py",))
    assert host.kept == [(PNG, "image/png"), (PNG + b" saved", "image/png")]


async def test_what_is_kept_of_a_turn_is_bounded(script, monkeypatch):
    monkeypatch.setattr(transcript, "ASIDE_CHARS", 6)
    script.turn(*[item("reasoning", summary=["abcd"])] * 5, item("reasoning", summary=["last"]), ended())
    assert (await run(script.spec)).thinking == "\n\nlast"


async def test_half_a_surrogate_pair_in_a_reply_is_replaced(script):
    script.turn(said("a\ud83d"), ended())
    assert (await run(script.spec)).text == "a\ufffd"


async def test_a_resumed_chat_gets_no_recap(script):
    await run(script.spec, conversation=PINNED, history=HISTORY)
    assert script.calls("turn/start")[0]["input"] == [{"type": "text", "text": "hello"}]


async def test_a_lost_chat_is_replaced_by_one_that_knows_the_history(script):
    script.on("thread/resume", GONE)
    host = RecordingHost()
    await run(script.spec, conversation=Conversation(session_id="lost"), history=HISTORY, host=host)
    recap, words = script.calls("turn/start")[0]["input"]
    assert "start with the soil" in recap["text"] and words["text"] == "hello"
    assert host.started == [CHAT]


async def test_a_lost_chat_that_the_owner_chose_is_never_replaced(script):
    script.on("thread/resume", GONE)
    error = await failure(run(script.spec, conversation=PINNED))
    assert (error.outcome, error.cause) == (Outcome.REJECTED, Cause.CHAT_MISSING)
    assert not script.calls("thread/start")


async def test_a_chat_that_cannot_be_resumed_for_another_reason_is_not_replaced(script):
    script.on("thread/resume", refusal("its provider is no longer configured"))
    error = await failure(run(script.spec, conversation=Conversation(session_id=CHAT)))
    assert (error.cause, error.detail) == (Cause.REFUSED, "its provider is no longer configured")
    assert not script.calls("thread/start")


@pytest.mark.parametrize(
    ("method", "reply", "cause"),
    [
        ("initialize", "exit", Cause.START_FAILED),
        ("initialize", refusal("bad config"), Cause.START_FAILED),
        ("initialize", result(userAgent="exf_weixin/0.146.1 (Linux)"), Cause.TOO_OLD),
        ("config/read", refusal("config.toml:1:9: extra `=`"), Cause.START_FAILED),
        ("thread/resume", "exit", Cause.START_FAILED),
        ("thread/resume", refusal(f"thread {CHAT} already has an active writer"), Cause.WRITER_BUSY),
        ("account/read", result(requiresOpenaiAuth=True, account=None), Cause.NEEDS_LOGIN),
    ],
)
async def test_a_failure_before_the_prompt_may_be_retried(script, method, reply, cause):
    script.on(method, reply)
    host = RecordingHost()
    error = await failure(run(script.spec, conversation=PINNED, host=host))
    assert (error.outcome, error.cause) == (Outcome.NOT_STARTED, cause)
    assert not host.started and not script.calls("turn/start")


async def test_no_codex_installed(script):
    error = await failure(run(replace(script.spec, command=("no-such-codex",))))
    assert (error.outcome, error.cause) == (Outcome.NOT_STARTED, Cause.MISSING_PROGRAM)


async def test_a_chat_whose_directory_is_gone_runs_nowhere_else(script):
    script.on("thread/resume", opened(script.project / "gone"))
    assert (await failure(run(script.spec, conversation=PINNED))).cause is Cause.MISSING_DIRECTORY


@pytest.mark.parametrize(
    ("method", "outcome"), [("initialize", Outcome.NOT_STARTED), ("turn/start", Outcome.UNCERTAIN)]
)
async def test_a_silent_codex_is_given_up_on(script, monkeypatch, method, outcome):
    call = connection.Connection.call

    async def impatient_for_it(self, called, /, **params):  # only for it, since Python may start slowly
        monkeypatch.setattr(connection, "ANSWER_SECONDS", 1 if called == method else 60)
        return await call(self, called, **params)

    monkeypatch.setattr(connection.Connection, "call", impatient_for_it)
    script.on(method)
    error = await failure(run(script.spec))
    assert (error.outcome, error.detail) == (outcome, f"no answer to {method}")


async def test_a_death_in_the_turn_is_uncertain(script):
    script.turn(said("working", "commentary"), "exit")
    error = await failure(run(script.spec))
    assert (error.outcome, error.cause) == (Outcome.UNCERTAIN, Cause.CRASHED)
    assert "out of memory" in error.detail


async def test_a_failed_turn_gives_the_reason_without_secrets(script):
    script.turn(ended("failed", error={"message": "bad key sk-0123456789"}))
    error = await failure(run(replace(script.spec, env={"MODEL_KEY": "sk-0123456789"})))
    assert (error.outcome, error.cause, error.detail) == (Outcome.REJECTED, Cause.TURN_FAILED, "bad key ***")


@pytest.mark.parametrize(
    "error",
    [
        {"message": "no", "codexErrorInfo": "unauthorized"},
        {"message": "no", "codexErrorInfo": {"httpConnectionFailed": {"httpStatusCode": 401}}},
        {"message": "unexpected status 401 Unauthorized", "codexErrorInfo": "other"},
    ],
)
async def test_a_lost_login_is_named(script, error):
    script.turn(ended("failed", error=error))
    assert (await failure(run(script.spec))).cause is Cause.NEEDS_LOGIN


async def test_a_turn_stopped_in_codex_is_no_answer(script):
    script.turn(said("half"), ended("interrupted"))
    async with opened_session(script.spec) as session:
        assert isinstance(await failure(session.run(Turn("go"), RecordingHost())), TurnInterrupted)
        assert session.unfinished().text == "half"


async def test_the_process_stays_between_turns_and_gives_the_chat_back(script):
    async with opened_session(script.spec) as session:
        await session.run(Turn("one"), RecordingHost())
        await eventually(lambda: script.calls("thread/unsubscribe"))
        assert script.calls("thread/unsubscribe") == [{"threadId": CHAT}]
        assert (await session.run(Turn("two", PINNED), RecordingHost())).text == "hi"
    assert len({message["pid"] for message in script.received()}) == 1


async def test_retries_are_told(script):
    script.turn(event("error", willRetry=True, error={"message": "Reconnecting"}), said("back"), ended())
    host = RecordingHost()
    assert (await run(script.spec, host=host)).text == "back"
    assert host.warnings == [(Cause.MODEL_UNREACHABLE, "Reconnecting")]


@pytest.mark.parametrize("obeys", [True, False])
async def test_cancelling_interrupts_the_turn_and_ends_the_process(script, monkeypatch, obeys):
    script.turn()
    if not obeys:
        monkeypatch.setattr(turn, "CANCEL_SECONDS", 0.2)
        script.on("turn/interrupt")
    task = asyncio.create_task(run(script.spec))
    await eventually(lambda: script.calls("turn/start"))
    await cancel(task)
    assert script.calls("turn/interrupt") == [{"threadId": CHAT, "turnId": TURN}]
