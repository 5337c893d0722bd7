"""Steering, stopping and seeing a turn while it runs."""

import asyncio
from contextlib import suppress

import pytest

from exf_weixin.engine.chat import attachments
from exf_weixin.engine.lanes import waiting
from exf_weixin.engine.turns.files import TurnFiles
from exf_weixin.engine.turns.scope import TurnScope
from exf_weixin.model import Answer, Media, Question, Status, Topic, Verdict
from exf_weixin.phrases import about_commands, about_turns
from tests.engine.chat import GUEST

pytestmark = pytest.mark.anyio


@pytest.fixture
async def busy(chat):
    chat.steering = True
    await chat.say("@dev hold")
    return chat


async def test_a_burst_enters_the_turn_with_one_line_and_ends_with_it(busy):
    assert await busy.say("说错了", "是 PostgreSQL") == about_turns.steered("dev", ["说错了", "是 PostgreSQL"])
    await busy.release()
    assert (busy.steered, busy.calls, busy.store.jobs.live()) == (["说错了", "是 PostgreSQL"], [("dev", "hold")], [])


async def test_later_and_a_new_conversation_wait_for_the_end(busy):
    await busy.say("/later then this", "but this now", "/new", "afresh")
    await busy.release()
    assert busy.steered == ["but this now"] and [text for _, text in busy.calls] == ["hold", "then this", "afresh"]


async def test_words_that_cannot_enter_are_said_to_wait_once(chat, monkeypatch):
    monkeypatch.setattr(waiting, "WAITING_SECONDS", 0)
    chat.steering, chat.raw["agents"]["dev"]["steer"] = True, False
    await chat.say("@dev hold")
    assert await chat.say("one") == about_turns.waits("dev", "hold")
    assert await chat.say("two") == "" and chat.steered == []


async def test_steered_words_are_held_and_retried_with_their_turn(busy):
    await busy.say("more")
    await busy.restart()
    assert [job.status for job in busy.store.jobs.live()] == [Status.HELD] * 2
    await busy.release()
    await busy.say("/retry")
    assert [text for _, text in busy.calls] == ["hold", "hold", "more"]


@pytest.mark.parametrize("words", ["停", "停止。", "@dev 取消", "算了", "/stop"])
async def test_a_stop_word_stops_a_turn_and_its_steered_words(busy, words):
    await busy.say("more")
    assert await busy.say(words)
    assert busy.store.jobs.live() == [] and busy.steered == ["more"]


async def test_with_no_turn_a_stop_word_is_just_a_word(busy):
    assert await busy.say("@ops 算了") == "echo: 算了" and len(busy.store.jobs.live()) == 1


async def test_steering_ends_a_yes_for_the_turn(chat):
    async def script(host):
        for _ in range(2):
            chat.decisions.append(await host.ask(Question(Topic.PERMISSION, "run", "make")))
            chat.sessions[0].steerable = True
            host.open_to_steering()
            await chat.released.wait()

    chat.script = script
    await chat.say("@dev do")
    await chat.say("都同意")
    await chat.say("换个做法")
    await chat.release()
    assert chat.verdicts == [Verdict.YES] and "#2" in chat.replies[-1].text


async def test_a_picture_after_its_words_follows_them(busy, monkeypatch):
    monkeypatch.setattr(attachments, "QUIET_SECONDS", 0)
    await busy.say("", media=(Media("shot.png", {}),))
    assert [job.attachments for job in busy.store.jobs.live()] == [(), (1,)]


async def test_progress_and_the_log_name_the_latest_step(chat):
    chat.raw["progressMinutes"] = 0.0001
    await chat.say("@dev hold")
    await chat.until(lambda: chat.replies)
    assert "reading files" in chat.replies[0].text and "reading files" in await chat.say("/log")


async def test_what_an_agent_says_between_turns_is_delivered_and_remembered(chat):
    await chat.say("@dev build")
    await chat.sessions[0].listener.deliver(Answer("the build has ended"))
    await chat.say("and?")
    assert chat.replies[1].text == chat.last_turn.history[-1].assistant == "the build has ended"


async def test_a_near_miss_is_not_run_until_it_is_sent_again(chat):
    assert "/status" in await chat.say("@dev /stauts") and chat.calls == []
    assert await chat.say("@dev /stauts") == "echo: /stauts"


async def test_the_short_help_fits_one_screen(chat):
    lines = (await chat.say("帮助")).splitlines()
    assert len(lines) <= 18 and sum(map(len, lines)) <= 300


@pytest.mark.parametrize("command", ["/diff", "/get a", "/add /tmp", "/sessions", "/persona a b", "/every 每天 9:00 x"])
async def test_a_guest_sees_and_moves_nothing(chat, command):
    assert await chat.say(command, contact=GUEST) == about_commands.OWNER_ONLY


async def test_the_board_counts_every_message_behind_a_turn_that_is_slow_to_stop(chat):
    async def ignore_the_stop(host):
        with suppress(asyncio.CancelledError):
            await asyncio.Event().wait()
        await chat.released.wait()

    chat.script = ignore_the_stop
    await chat.say("@dev do it")
    await chat.say("/later one", "/later two", "停")
    assert "后面还有 2 条排队" in await chat.say("/status")
    await chat.release()


@pytest.fixture
def slow_to_gather(monkeypatch):
    """The first whole answer waits, as for a large snapshot. The list has it from then on."""
    gather, waiting = TurnScope.gather, []

    async def wait_once(scope, answer, **options):
        if not waiting:
            waiting.append(answer)
            await asyncio.Event().wait()
        return await gather(scope, answer, **options)

    monkeypatch.setattr(TurnScope, "gather", wait_once)
    return waiting


async def test_a_turn_that_had_ended_before_its_stop_is_not_called_unfinished(chat, slow_to_gather):
    await chat.say("@dev deploy")
    await chat.until(lambda: slow_to_gather)
    shown = await chat.say("停")
    assert "echo: deploy" in shown and "这一轮已经结束了" in shown and "没有做完" not in shown


async def test_a_turn_that_had_ended_before_a_restart_is_answered_and_not_held(chat, slow_to_gather):
    await chat.say("@dev deploy")
    await chat.until(lambda: slow_to_gather)
    await chat.restart()
    assert [reply.text for reply in chat.replies] == ["echo: deploy"] and not chat.store.jobs.live()


@pytest.mark.parametrize(
    "interrupt", [lambda chat: chat.say("停"), lambda chat: chat.restart()], ids=["stop", "restart"]
)
@pytest.mark.parametrize("stays_slow", [False, True])
async def test_an_interruption_while_files_are_copied_loses_no_words_and_no_file_unsaid(
    chat, monkeypatch, tmp_path, interrupt, stays_slow
):
    for name in "abc":
        (tmp_path / f"{name}.png").write_text(name)
    await chat.say(f"@dev /cwd {tmp_path}")
    add, begun = TurnFiles._add_extra, []

    async def copy_slowly(files, stage):
        begun.append(stage)
        if len(begun) == 2 or (stays_slow and len(begun) > 2):
            await asyncio.Event().wait()
        await add(files, stage)

    monkeypatch.setattr(TurnFiles, "_add_extra", copy_slowly)
    chat.answers["draw"] = Answer("drawn ![](a.png) ![](b.png) ![](c.png)")
    await chat.say("@dev draw")
    await chat.until(lambda: len(begun) == 2)
    await interrupt(chat)
    await chat.until(lambda: any("drawn" in reply.text for reply in chat.replies))
    assert "".join(reply.file[-5] for reply in chat.replies if reply.file) == ("a" if stays_slow else "abc")
    assert any("`b.png`、`c.png` 没来得及发" in reply.text for reply in chat.replies) == stays_slow
    assert not chat.store.turns.running()
