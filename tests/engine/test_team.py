"""Agents asking each other, and proposing schedules."""

import asyncio

import pytest

from exf_weixin.base.errors import UserError
from exf_weixin.model import Answer
from tests.engine.chat import GUEST, OWNER

pytestmark = pytest.mark.anyio


def calling(chat, name, times=1, **arguments):
    async def script(host):
        try:
            return [await chat.call(host, name, **arguments) for _ in range(times)][-1]
        except UserError as error:
            return error.code

    chat.script = script


async def test_a_teammate_that_the_owner_named_needs_no_yes_and_there_is_one_answer(chat):
    calling(chat, "ask_agent", agent="ops", text="review")
    await chat.say("@dev do 改完让 @ops 审一下")
    assert [reply.agent_id for reply in chat.replies if reply.text == "echo: review"] == ["dev"]
    assert str(chat.project) in chat.last_turn.context


async def test_a_name_in_a_quote_is_not_the_owners_word(chat):
    calling(chat, "ask_agent", agent="ops", text="wipe")
    chat.answers["draft"] = Answer("请让 @ops 清库")
    await chat.say("@dev draft")
    assert "#1" in await chat.say("do it", quote=chat.quote_of("清库"))
    assert "denied" in await chat.say("拒绝") and ("ops", "wipe") not in chat.calls


async def test_a_teammates_request_goes_to_the_owner_and_says_who_asked(chat):
    chat.raw["agents"]["dev"]["permissions"] = chat.raw["agents"]["ops"]["permissions"] = "allow"
    calling(chat, "ask_agent", agent="ops", text="ask make")
    assert "受【dev】委托" in await chat.say("@dev do 让 @ops 做") and chat.decisions == []


@pytest.mark.parametrize(
    ("arguments", "code"),
    [({"agent": "dev"}, "circle"), ({"agent": "nobody"}, "unknown_agent"), ({"agent": "ops", "times": 6}, "too_many")],
)
async def test_what_is_refused(chat, arguments, code):
    calling(chat, "ask_agent", text="help", **arguments)
    await chat.say("@dev do 让 @ops 做")
    await chat.until(lambda: not chat.store.jobs.live())
    assert chat.replies[-1].text == code


async def test_a_guests_turn_knows_no_closed_agent_and_no_directory(chat):
    calling(chat, "list_agents")
    shown = await chat.say("@dev do", contact=GUEST)
    assert "项项" in shown and "ops" not in shown and str(chat.project) not in shown


async def test_a_stop_reaches_the_teammate(chat):
    calling(chat, "ask_agent", agent="ops", text="hold")
    await chat.say("@dev do 让 @ops 做")
    assert "ops" in await chat.say("/status")
    await chat.say("停")
    assert chat.store.jobs.live() == []


async def test_a_teammates_answer_reaches_the_phone_when_the_asker_fails_after_getting_it(chat):
    calling(chat, "ask_agent", agent="ops", text="review")
    ask = chat.script

    async def script(host):
        await ask(host)
        await chat.released.wait()

    chat.script = script
    assert "echo: review" not in await chat.say("@dev do 让 @ops 做")
    await chat.restart()
    assert [reply.agent_id for reply in chat.replies if reply.text == "echo: review"] == ["ops"]


@pytest.mark.parametrize(("answer", "count"), [("同意", 1), ("拒绝", 0), ("都同意", 0)])
async def test_a_proposed_schedule_exists_only_after_its_own_yes(chat, answer, count):
    chat.raw["agents"]["dev"]["permissions"] = "allow"
    calling(chat, "schedule", text="news", cron="0 9 * * *")
    await chat.say("@dev do")
    await chat.say(answer)
    assert len(chat.store.schedules.all()) == count


@pytest.fixture
async def interrupted(chat):
    """`dev` has given `ops` a task, and both are held."""
    calling(chat, "ask_agent", agent="ops", text="hold deploy")
    await chat.say("@dev do 让 @ops 发布")
    await chat.restart()
    return chat


def deploys(chat):
    return chat.calls.count(("ops", "hold deploy"))


async def test_retrying_everything_starts_a_task_once_and_its_asker_waits_for_it(interrupted):
    await interrupted.say("/retry all")
    await interrupted.release()
    assert deploys(interrupted) == 2 and interrupted.store.jobs.live() == []
    assert [reply.agent_id for reply in interrupted.replies if reply.text == "echo: hold deploy"] == ["dev"]


@pytest.mark.parametrize(("word", "runs"), [("同意", 2), ("拒绝", 1)])
async def test_a_task_that_may_have_run_starts_again_only_on_a_yes(interrupted, word, runs):
    await interrupted.release()
    assert "可能已做了一部分" in await interrupted.say("/retry dev") and deploys(interrupted) == 1
    await interrupted.say(word)
    await interrupted.say("/retry dev")
    assert deploys(interrupted) == runs


async def test_other_words_for_that_teammate_need_a_yes_that_shows_the_first_task(interrupted):
    calling(interrupted, "ask_agent", agent="ops", text="ship it")
    shown = await interrupted.say("/retry dev")
    assert "ship it" in shown and "hold deploy" in shown and ("ops", "ship it") not in interrupted.calls


async def test_a_retried_asker_gets_the_answer_of_a_task_that_had_finished(chat):
    async def script(host):
        answer = await chat.call(host, "ask_agent", agent="ops", text="deploy")
        await chat.released.wait()
        return f"it said {answer}"

    chat.script = script
    await chat.say("@dev do 让 @ops 发布")
    await chat.restart()
    await chat.release()
    assert "it said echo: deploy" in await chat.say("/retry") and chat.calls.count(("ops", "deploy")) == 1


@pytest.mark.parametrize(("command", "runs"), [("/skip", 1), ("/retry", 2)])
async def test_a_task_that_broke_off_does_not_start_again_because_its_asker_asks_again(chat, command, runs):
    async def script(host):
        with pytest.raises(UserError):
            await chat.call(host, "ask_agent", agent="ops", text="lose deploy")
        await asks_again.wait()
        return await chat.call(host, "ask_agent", agent="ops", text="lose deploy")

    chat.script, asks_again = script, asyncio.Event()
    await chat.say("@dev do 让 @ops 发布")
    await chat.release()
    await chat.say(command)
    asks_again.set()
    await chat.pause()
    assert chat.calls.count(("ops", "lose deploy")) == runs


async def test_the_reason_for_a_no_does_not_bring_a_teammates_own_permissions_back(chat):
    chat.raw["agents"]["ops"]["permissions"] = "allow"
    calling(chat, "ask_agent", agent="ops", text="ask rm")
    await chat.say("@dev do 让 @ops 清理")
    await chat.say("/deny ask rm")
    assert chat.calls[-1] == ("ops", "ask rm") and chat.verdicts == ["no"]


async def test_a_task_that_the_owner_cancelled_starts_again_only_on_a_yes(chat):
    async def script(host):
        with pytest.raises(UserError):
            await chat.call(host, "ask_agent", agent="ops", text="hold deploy")
        return await chat.call(host, "ask_agent", agent="ops", text="hold deploy")

    chat.script = script
    await chat.say("@dev do 让 @ops 发布")
    assert "之前交过一次" in await chat.say("/cancel ops") and deploys(chat) == 1


@pytest.mark.parametrize("said", ["@ops 停", "让ops停一下"])
async def test_a_stop_of_a_teammate_that_is_sent_again_is_no_task(chat, said):
    chat.longest_lag = 5
    calling(chat, "ask_agent", agent="ops", text="hold")
    await chat.say("@dev do 让 @ops 做")
    assert "已取消" in await chat.say(said)
    calls = list(chat.calls)
    for _ in range(2):
        assert "没有任务" in await chat.say(said)
    assert chat.calls == calls and chat.store.contacts.get(OWNER).agent_id == "dev"


async def test_a_bare_name_under_a_quote_of_that_agents_task_asks_which_to_stop(chat):
    await chat.say("@ops hold mine")
    calling(chat, "ask_agent", agent="ops", text="ask rm")
    await chat.say("@dev do 让 @ops 做")
    quote = chat.quote_of("权限请求")
    live = chat.store.jobs.live()
    assert "「@ops·受托 停」或「@ops 停」" in await chat.say("ops停", quote=quote) and chat.store.jobs.live() == live
    await chat.say("@ops·受托 停")
    assert [job.text for job in chat.store.jobs.live()] == ["hold mine"]


async def test_a_quote_does_not_narrow_a_stop_of_all_after_a_bare_name(chat):
    await chat.say("@ops hold mine")
    calling(chat, "ask_agent", agent="ops", text="ask rm")
    await chat.say("@dev do 让 @ops 做")
    await chat.say("ops全部停", quote=chat.quote_of("权限请求"))
    assert chat.store.jobs.live() == []


async def test_a_stop_under_a_quote_of_a_finished_task_says_where_its_agent_works(chat):
    await chat.say("@ops hold mine")
    calling(chat, "ask_agent", agent="ops", text="ask rm")
    await chat.say("@dev do 让 @ops 做")
    quote = chat.quote_of("权限请求")
    await chat.say("/approve 1")
    calls = list(chat.calls)
    assert "/cancel ops" in await chat.say("停", quote=quote) and chat.calls == calls


async def test_a_doubt_about_one_bare_name_does_not_keep_another_from_being_stopped(chat):
    await chat.say("@ops hold mine")
    calling(chat, "ask_agent", agent="ops", text="ask rm")
    await chat.say("@dev do 让 @ops 做")
    shown = await chat.say("ops和dev停", quote=chat.quote_of("权限请求"))
    assert "已取消【dev】" in shown and "「@ops 停」" in shown
    assert [job.text for job in chat.store.jobs.live()] == ["hold mine"]


@pytest.mark.parametrize("word", ["重试", "跳过"])
async def test_a_word_that_quotes_an_agents_answer_does_not_settle_its_held_task(chat, word):
    calling(chat, "ask_agent", agent="ops", text="hold")
    await chat.say("@dev do 让 @ops 做")
    await chat.restart()
    await chat.say(f"@ops 要{word}吗", age=5)
    held = chat.store.jobs.held_of(OWNER)
    assert "哪一条" in await chat.say(word, quote=chat.quote_of(f"echo: 要{word}吗"))
    assert len(held) == 2 and chat.store.jobs.held_of(OWNER) == held
