"""重试 for a job that is tried again by itself."""

import asyncio
import time

import pytest

from exf_weixin.base.errors import AgentError, Cause, Outcome
from tests.engine.test_unattended import later

pytestmark = pytest.mark.anyio


async def fails_to_start(chat, message="@dev do it"):
    async def script(host):
        raise AgentError(Outcome.NOT_STARTED, Cause.START_FAILED, retry_after=600)

    chat.script = script
    await chat.say(message)
    await chat.until(lambda: "会自动重试" in chat.replies[-1].text)


async def next_attempt(chat, script):
    chat.script = script
    chat.engine.core.now = lambda: time.time() + 601
    chat.engine.lanes.look_at_the_clock()
    await chat.until(lambda: len(chat.turns) == 2)
    await chat.pause()


@pytest.mark.parametrize("word", ["重试", "@dev 重试", "/retry"])
async def test_asking_to_retry_what_is_tried_again_anyway_is_not_a_second_task(chat, word):
    await fails_to_start(chat)
    assert "「do it」还在自动重试" in await chat.say(word)
    assert [job.text for job in chat.store.jobs.live()] == ["do it"]
    assert "已取消" in await chat.say("取消") and not chat.store.jobs.live()


async def test_nor_is_it_once_the_next_attempt_has_begun(chat):
    await fails_to_start(chat)
    await next_attempt(chat, lambda host: chat.released.wait())
    assert "还在自动重试" in await chat.say("重试", age=-601)
    assert [job.text for job in chat.store.jobs.live()] == ["do it"]


@pytest.mark.parametrize("word", ["重试", "@dev 重试"])
async def test_nor_is_it_when_it_arrives_after_that_attempt_has_been_answered(chat, word):
    await chat.say("@dev lose it")
    await chat.say("/skip")  # which the word must not bring back either
    await fails_to_start(chat)
    written_at = time.time()
    await asyncio.sleep(0.05)  # for a clock that ticks coarsely
    chat.script = lambda host: asyncio.sleep(0, "done")
    chat.engine.core.now = lambda: time.time() + 601
    chat.engine.lanes.look_at_the_clock()
    await chat.until(lambda: "done" in chat.replies[-1].text)
    shown = await chat.say(word, age=time.time() - written_at - 0.02)
    assert "没有需要重试" in shown and ("dev", "重试") not in chat.calls


async def test_nor_is_it_when_the_name_stands_for_a_scheduled_run(chat):
    await fails_to_start(chat)
    await chat.say("取消", "/at 10分钟后 do it again")
    await later(chat, 601)
    await chat.until(lambda: "定时" in chat.replies[-1].text and "会自动重试" in chat.replies[-1].text)
    assert "还在自动重试" in await chat.say("@dev 重试", age=-602) and ("dev", "重试") not in chat.calls


async def test_nor_does_it_go_to_the_current_agent_from_below_anothers_notice(chat):
    async def script(host):
        await chat.released.wait()
        raise AgentError(Outcome.NOT_STARTED, Cause.START_FAILED, retry_after=600)

    chat.script = script
    await chat.say("@dev do it", "@ops deploy")
    chat.released.set()
    await chat.until(lambda: chat.replies and "会自动重试" in chat.replies[-1].text)
    assert "【dev】的「do it」还在自动重试" in await chat.say("重试") and ("ops", "重试") not in chat.calls


@pytest.mark.parametrize("words", ["全部重试", "@ops @dev 重试"])
async def test_what_is_tried_again_anyway_does_not_keep_a_held_job_from_its_retry(chat, words):
    await chat.say("@ops lose it")
    await fails_to_start(chat)
    shown = await chat.say(words)
    assert "lose it" in shown and "还在自动重试" not in shown


async def test_it_does_not_pick_a_skipped_job_because_another_agents_was_offered(chat):
    await chat.say("@dev lose it")
    await chat.say("/skip")
    await fails_to_start(chat)
    await chat.say("@ops lose mine")
    assert "还在自动重试" in await chat.say("重试", quote=chat.quote_of("会自动重试"))


async def test_a_quoted_answer_to_the_agents_own_question_still_reaches_it(chat):
    await chat.say("@dev 推送失败，要重试吗？")
    question = chat.quote_of("推送失败")
    await fails_to_start(chat)
    await chat.say("重试", quote=question)
    assert [job.text for job in chat.store.jobs.live()] == ["do it", "重试"]


async def test_a_bare_slash_retry_picks_no_skipped_job_either_but_one_that_names_it_does(chat):
    await chat.say("@ops lose it")
    await chat.say("/skip")
    await fails_to_start(chat)
    assert "「do it」还在自动重试" in await chat.say("/retry")
    assert "「do it」还在自动重试" in await chat.say("/retry dev")
    assert "好，重试「lose it」" in await chat.say("/retry ops")


@pytest.mark.parametrize("word", ["重试", "@dev 重试"])
async def test_it_is_needless_while_the_answer_waits_to_be_sent(chat, word):
    await fails_to_start(chat)
    chat.reachable = False
    await next_attempt(chat, lambda host: asyncio.sleep(0, "done"))
    await chat.until(lambda: not chat.store.jobs.live())
    await chat.say(word, age=-601)
    chat.reachable = True
    assert "没有需要重试" in await chat.say("/status", age=-601) and ("dev", "重试") not in chat.calls


async def test_it_is_needless_once_the_agent_has_accepted_the_task(chat):
    async def accept_and_work(host):
        await host.accepted("task-1")
        await chat.released.wait()

    await fails_to_start(chat)
    await next_attempt(chat, accept_and_work)
    for seconds in (601, 700):
        assert "已经收到「do it」" in await chat.say("重试", age=-seconds)
    assert [job.text for job in chat.store.jobs.live()] == ["do it"]


async def test_the_word_reaches_the_agent_once_its_answer_has_been_read(chat):
    await fails_to_start(chat)
    await next_attempt(chat, lambda host: asyncio.sleep(0, "推送失败，要重试吗？"))
    await chat.until(lambda: "推送失败" in chat.replies[-1].text)
    await chat.say("重试", age=-610)
    assert ("dev", "重试") in chat.calls
