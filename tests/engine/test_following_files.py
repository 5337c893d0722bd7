"""A file that follows its words while those are under way."""

import asyncio

import pytest

from exf_weixin.engine.chat import attachments
from exf_weixin.engine.lanes import copies
from exf_weixin.model import Media
from tests.engine.chat import ScriptedSession
from tests.engine.desk import Terminal

pytestmark = pytest.mark.anyio


@pytest.fixture(autouse=True)
def _no_quiet(monkeypatch):
    monkeypatch.setattr(attachments, "QUIET_SECONDS", 0)


async def send_file(chat, name, words=""):
    await chat.say(words, media=(Media(name, {}),))
    (id,) = chat.store.attachments.unsettled()
    (path := chat.project / name).write_text(name)
    chat.store.attachments.save(chat.store.attachments.get(id)._replace(path=str(path)))
    chat.engine.refresh()
    await chat.pause()


@pytest.mark.usefixtures("pretend_ssh")
async def test_one_that_comes_while_another_is_copied_to_the_host_is_copied_too(chat, monkeypatch):
    steered, link_is_free, copy = [], asyncio.Event(), copies.for_the_host

    async def slowly(context, job, conversation):
        if job.attachments:
            await link_is_free.wait()
        return await copy(context, job, conversation)

    async def steer(self, turn):
        steered.append(turn)
        return True

    monkeypatch.setattr(copies, "for_the_host", slowly)
    monkeypatch.setattr(ScriptedSession, "steer", steer)
    chat.raw["agents"]["dev"]["host"], chat.steering = "box", True
    await chat.say("@dev hold on")
    await chat.until(lambda: chat.calls)
    await send_file(chat, "first.txt", "use these")
    await send_file(chat, "second.txt")
    link_is_free.set()
    await chat.until(lambda: steered)
    (turn,) = steered
    assert [file.name for file in turn.files] == ["first.txt", "second.txt"] and str(chat.project) not in turn.context


@pytest.mark.parametrize("words_between", [False, True])
async def test_one_that_follows_a_yes_in_advance_is_a_part_of_what_was_agreed_to(chat, words_between):
    chat.steering = True
    await chat.say("@dev /auto hold on")
    if words_between:
        await chat.say("but wait")
    await send_file(chat, "spec.txt")
    (scope,), (running, *_) = chat.engine._turns.running.values(), chat.store.jobs.live()
    assert len(chat.steered) == 1 + words_between
    assert scope.consent.yes_for_turn is running.auto is not words_between


async def test_one_that_follows_other_words_ends_a_yes_for_the_turn(chat):
    chat.steering = True
    await chat.say("@dev hold on")
    (scope,) = chat.engine._turns.running.values()
    scope.consent.yes_for_turn = True
    await send_file(chat, "spec.txt")
    assert chat.steered == [""] and not scope.consent.yes_for_turn


@pytest.mark.parametrize("words_between", [False, True])
async def test_in_a_terminal_too_it_is_a_part_of_what_was_agreed_to(chat, words_between):
    terminal = await Terminal(chat).open()
    await chat.say("@admin /auto migrate")
    if words_between:
        await chat.say("but wait")
    await send_file(chat, "spec.txt")
    assert "spec.txt" in terminal.entered[-1]
    asking = await terminal.ask("make")
    assert asking.done() is not words_between
    asking.cancel()
