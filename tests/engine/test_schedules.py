"""Reminders, and schedules whose time has been missed."""

import time

import pytest

from exf_weixin.admin import repair
from exf_weixin.base.errors import AgentError, Cause, Outcome, UserError
from exf_weixin.engine.schedules import book
from exf_weixin.engine.schedules.ticker import Ticker
from exf_weixin.model import Media, Reason
from exf_weixin.phrases import about_schedules, for_agents
from tests.engine.chat import OWNER

HOUR = 3600


async def after(chat, seconds):
    """What the phone is shown when the daemon next looks, that much later."""
    shown, core = len(chat.replies), chat.engine.core
    core.now = lambda: time.time() + seconds
    (ticker := Ticker(core)).look()
    await chat.pause()
    await ticker.close()
    return "\n".join(reply.text for reply in chat.replies[shown:])


@pytest.mark.parametrize(
    "command", ["/at 5 分钟后 提醒我交房租", "/at 提醒我五分钟后交房租", "/every 每 5 分钟 提醒我交房租"]
)
@pytest.mark.parametrize(("seconds", "is_late"), [(301, False), (48 * HOUR + 200, True)])
async def test_a_reminder_is_delivered_once_with_no_agent(chat, command, seconds, is_late):
    assert "提醒「交房租」" in await chat.say(command)
    shown = await after(chat, seconds)
    assert shown.count("提醒：交房租") == 1 and ("晚了" in shown) is is_late and chat.calls == []
    assert ("可能" in shown) is is_late  # nothing knows why it is late
    assert await after(chat, seconds + 1) == ""


async def test_reminders_that_cannot_be_delivered_do_not_pile_up(chat):
    await chat.say("/every 每 1 小时 提醒我喝水", "/at 390 分钟后 提醒我关门")
    chat.reachable = False
    for hours in range(1, 8):
        await after(chat, hours * HOUR + 1)
    closing, drinking = (reply.text for reply in chat.store.outbox.uncut(OWNER))
    assert "关门" in closing and about_schedules.moment(chat.store.schedules.earliest() - HOUR) in drinking


async def test_a_missed_single_time_becomes_a_dead_letter(chat):
    await chat.say("/at 5 分钟后 @dev deploy")
    assert "/retry" in await after(chat, 3 * HOUR) and chat.dead_reasons == [Reason.MISSED] and chat.calls == []
    await chat.say("/retry", age=-3 * HOUR)
    assert chat.calls == [("dev", "deploy")] and chat.last_turn.context == for_agents.SCHEDULED


async def test_a_span_counts_from_when_it_was_written(chat):
    await chat.say("/at 20 分钟后 提醒我关火", age=15 * 60)
    assert chat.store.schedules.all()[0].next_at == pytest.approx(time.time() + 5 * 60, abs=30)


async def test_a_handed_over_answer_brings_the_files_that_it_was_about(chat):
    await chat.say("@dev 看合同", media=(Media("合同.pdf", {}),))
    chat.store.attachments.save(chat.store.attachments.get(1)._replace(path="/inbox/合同.pdf"))
    chat.engine.refresh()
    await chat.say("/later 第三条呢")
    assert "合同.pdf" in await chat.say("/pass ops 审一下")
    assert [path.name for path in chat.last_turn.files] == ["合同.pdf"] and chat.calls[-1] == ("ops", "审一下")


async def test_a_guest_is_not_pointed_to_the_owners_command(chat):
    assert await chat.say("/schedules", contact="guest") == "还没有提醒。"


@pytest.fixture
async def two_failed_runs(chat):
    """A run takes until `chat.released`. The first two fail at once."""
    failures = [Outcome.UNCERTAIN] * 2

    async def script(host):
        host.step("copying")
        if failures:
            raise AgentError(failures.pop(), Cause.CRASHED)
        await chat.released.wait()

    chat.script = script
    await chat.say("/every 每 1 小时 @dev do backup")
    for hours in (1, 2):
        await after(chat, hours * HOUR + 1)
    assert len(chat.calls) == 2


async def test_a_run_is_not_retried_while_the_next_is_under_way(chat, two_failed_runs):
    await after(chat, 3 * HOUR + 1)
    assert "另一次还没结束" in await chat.say("/retry 1", age=-4 * HOUR) and len(chat.calls) == 3
    with pytest.raises(UserError, match="Another run"), chat.engine.core.transaction() as tx:
        repair.retry(tx, chat.store.jobs.dead()[0].key, force=True, daemon_runs=True)
    await chat.release()
    await chat.say("/retry 1", age=-5 * HOUR)
    assert len(chat.calls) == 4


async def test_two_runs_of_a_schedule_are_not_retried_together(chat, two_failed_runs):
    await chat.say("/retry 1", age=-2 * HOUR - 60)
    assert "另一次还没结束" in await chat.say("/retry 2", age=-2 * HOUR - 120) and len(chat.calls) == 3


async def test_the_word_still_counts_after_a_run_was_not_retried(chat, two_failed_runs):
    await after(chat, 3 * HOUR + 1)
    assert "另一次还没结束" in await chat.say("/retry 1", age=-4 * HOUR)
    assert "backup" in await chat.say("重试", age=-5 * HOUR) and len(chat.calls) == 3


async def test_a_run_that_cannot_go_on_yet_is_not_advised_to_start_over(chat):
    await chat.say("/every 每 1 小时 @dev ask send")
    for hours in (1, 2):
        await after(chat, hours * HOUR + 1)
    refusal = await chat.say("/continue", quote=chat.quote_of("「继续」"), age=-2 * HOUR - 60)
    assert "另一次还没结束" in refusal and "「继续」" in refusal and "/retry" not in refusal


@pytest.fixture
async def broken_run(chat):
    await chat.say("/every 每 1 小时 @dev hold upgrade", "@ops hello")
    await chat.engine.core.commit(lambda tx: book.run(tx, tx.store.schedules.all()[0], "1"))
    await chat.pause()
    await chat.restart()


async def test_an_agents_name_goes_on_with_its_broken_run_once(chat, broken_run):
    assert "upgrade" in await chat.say("/continue dev", "/continue dev")
    assert len(chat.calls) == 3 and chat.last_turn.conversation.lane.track and chat.store.jobs.count_held() == 0


async def test_an_agents_name_goes_on_with_a_run_whose_request_lapsed(chat):
    await chat.say("/every 每 1 小时 @dev ask send")
    await after(chat, HOUR + 1)
    await chat.engine.core.commit(lambda tx: book.lapse_its_requests(tx, tx.store.schedules.all()[0]))
    await chat.pause()
    assert "接着做「ask send」" in await chat.say("/continue dev", age=-HOUR - 60) and len(chat.calls) == 2


async def test_the_word_with_an_agents_name_is_for_its_chat_and_not_for_its_run(chat, broken_run):
    assert await chat.say("@dev 继续") == "echo: 继续" and chat.store.jobs.count_held() == 1


async def test_going_on_with_a_yes_does_not_go_to_the_chat_in_place_of_its_broken_run(chat, broken_run):
    assert "没有执行" in await chat.say("@dev /auto 继续") and len(chat.calls) == 2
    assert "接着做「hold upgrade」" in await chat.say("/auto 继续", quote=chat.quote_of("upgrade」中断"))


async def test_a_bare_word_below_a_broken_run_is_not_kept_as_words_for_it(chat):
    await chat.say("/every 每 1 小时 @dev ask upgrade", "@ops hello")
    await chat.engine.core.commit(lambda tx: book.run(tx, tx.store.schedules.all()[0], "1"))
    await chat.pause()
    await chat.restart()
    assert "@dev·定时 继续" in await chat.say("继续") and len(chat.calls) == 2 and chat.dead_reasons == []


@pytest.mark.parametrize("command", ["/continue", "/continue dev"])
async def test_a_run_is_not_revived_for_an_agent_that_has_worked_since(chat, command):
    await chat.say("/every 每 1 小时 @dev ask send")
    await after(chat, HOUR + 1)
    await chat.engine.core.commit(lambda tx: book.lapse_its_requests(tx, tx.store.schedules.all()[0]))
    await chat.pause()
    await chat.say("@dev hold refactor", age=-HOUR - 30)
    await chat.say("停", age=-HOUR - 40)
    assert "send" not in await chat.say(command, age=-HOUR - 60) and len(chat.calls) == 2


@pytest.mark.parametrize("said", ["/continue dev", "@dev /continue", "@dev 继续"])
async def test_a_quoted_run_goes_on_also_under_its_agents_name(chat, broken_run, said):
    await chat.say("@dev hello")
    assert "引用" in await chat.say("/continue dev")
    assert "接着做「hold upgrade」" in await chat.say(said, quote=chat.quote_of("upgrade」中断"))
    assert chat.last_turn.conversation.lane.track and chat.store.jobs.count_held() == 0


async def test_a_run_whose_notice_has_not_arrived_does_not_go_on_for_its_agents_name(chat):
    await chat.say("/every 每 1 小时 @dev hold upgrade", "@dev hello")
    await chat.engine.core.commit(lambda tx: book.run(tx, tx.store.schedules.all()[0], "1"))
    await chat.pause()
    chat.reachable = False
    await chat.restart()
    await chat.say("/continue")
    assert len(chat.calls) == 2 and chat.store.jobs.count_held() == 1
