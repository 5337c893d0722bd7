"""Long waits, a yes in advance, going on, and usage limits."""

import asyncio
import errno
import time
from itertools import product

import pytest

from exf_weixin.admin.idleness import _under_way
from exf_weixin.base.errors import AgentError, Cause, Outcome, UserError
from exf_weixin.channels.weixin.budget import UNASKED
from exf_weixin.engine.core import context
from exf_weixin.engine.questions import asking
from exf_weixin.engine.queue import going_on
from exf_weixin.engine.schedules import book
from exf_weixin.engine.schedules.ticker import Ticker
from exf_weixin.model import TERMINAL, Answer, Incoming, Lane, Question, Quote, Reason, Reply, ReplyKind, Report, Topic
from exf_weixin.phrases import about_schedules
from exf_weixin.phrases.about_going_on import done_so_far
from exf_weixin.phrases.for_agents import GO_ON, NO_REPLY
from tests.engine.chat import OWNER
from tests.engine.desk import Terminal

HOUR = 3600


def asks(chat, *commands, topic=Topic.PERMISSION):
    async def script(host):
        for command in commands:
            chat.decisions.append(await host.ask(Question(topic, "run", command)))

    chat.script = script


async def later(chat, seconds):
    chat.engine.core.now = lambda: time.time() + seconds
    (ticker := Ticker(chat.engine.core)).look()
    chat.engine.lanes.look_at_the_clock()
    await chat.pause()
    await ticker.close()


async def test_a_request_that_lapses_stops_the_turn_without_a_no_and_can_be_taken_up(chat, monkeypatch):
    monkeypatch.setattr(asking, "PATIENT_SECONDS", 0.01)
    await chat.say("@dev ask migrate")
    await chat.until(lambda: chat.dead_reasons == [Reason.LAPSED])
    assert chat.decisions == [] and "继续" in chat.replies[-1].text
    await chat.say("继续")
    assert chat.calls[-1] == ("dev", GO_ON) and "肯定没有执行" in chat.last_turn.context and chat.dead_reasons == []


async def test_asking_how_far_a_lapsed_turn_got_shows_it_and_leaves_it_to_go_on(chat, monkeypatch):
    monkeypatch.setattr(asking, "PATIENT_SECONDS", 0.01)
    await chat.say("@dev ask migrate")
    await chat.until(lambda: chat.dead_reasons == [Reason.LAPSED] and not chat.store.turns.running(OWNER))
    for word in ("好了没", "进度", "/status"):
        assert "「ask migrate」没做完，发「@dev 继续」" in await chat.say(word)
    await chat.say("@dev 继续")
    assert chat.calls == [("dev", "ask migrate"), ("dev", GO_ON)]


async def test_asking_how_far_after_a_crash_queues_nothing(chat):
    await chat.say("@dev hold on")
    await chat.restart()
    assert "/continue" in await chat.say("进度") and len(chat.store.jobs.live()) == 1


@pytest.mark.parametrize("word", ["继续", "/retry", "/skip", "停"])
@pytest.mark.parametrize("was_shown", [False, True])
async def test_what_settles_a_failure_does_not_pass_its_unread_notice(chat, word, was_shown):
    await chat.say("@dev hold on")
    chat.reachable = was_shown
    await chat.restart()
    chat.reachable = True
    await chat.say(word)
    notice = next(reply for reply in chat.replies if "中断了" in reply.text)
    settled = chat.replies[chat.replies.index(notice) + 1]
    assert "hold on" in settled.text and settled.kind is (ReplyKind.COMMAND if was_shown else ReplyKind.NOTICE)


def test_a_step_that_never_got_its_yes_is_not_said_to_have_begun():
    text = done_so_far(Report(("make", "deploy"), 2, not_granted=("deploy",)))
    assert "开始了 1 步" in text and text.count("deploy") == 1


async def test_the_board_teaches_an_answer_that_the_question_takes(limited):
    await limited.say("@dev do")
    assert "/answer 1" in (board := await limited.say("/status")) and "同意 1" not in board


async def test_a_yes_that_was_long_on_its_way_asks_again(chat):
    chat.raw["staleAfterMinutes"] = 1
    await chat.say("@dev ask make")
    chat.engine.core.now = lambda: time.time() + HOUR
    assert "权限请求 #1" in await chat.say("同意 1") and chat.decisions == []


async def test_a_runs_request_lapses_at_the_next_time(chat):
    await chat.say("/every 每 1 小时 @dev ask make")
    for hours in (1, 2):
        await later(chat, hours * HOUR + 1)
    assert len(chat.calls) == 2 and chat.decisions == [] and chat.dead_reasons == [Reason.LAPSED]
    # The name is the next run's by now.
    assert any("引用这条回复「继续」" in reply.text for reply in chat.replies)
    assert "继续" not in await chat.say("/status", age=-2 * HOUR)


async def test_a_yes_in_advance_covers_one_turns_requests_and_no_plan(chat):
    asks(chat, "a", "b")
    assert "2 个" in await chat.say("@dev /auto do") and chat.verdicts == ["yes"] * 2
    asks(chat, "the plan", topic=Topic.PLAN)
    assert "计划 #" in await chat.say("/auto do")


@pytest.mark.parametrize("how", [{"spoken": True}, {"contact": TERMINAL}, {"contact": "guest"}])
async def test_only_the_owners_typing_gives_a_yes_in_advance(chat, how):
    assert await chat.say("@dev /auto ask make", **how)
    assert "yes" not in chat.verdicts and not any(job.auto for job in chat.store.jobs.live())


async def test_a_schedule_can_have_a_yes_in_advance(chat):
    assert "预先同意" in await chat.say("/at 1 小时后 /auto @dev ask make")
    await later(chat, HOUR + 1)
    assert chat.verdicts == ["yes"]


@pytest.mark.parametrize("way", ["继续", "/retry"])
async def test_a_yes_in_advance_does_not_outlast_a_crash(chat, way):
    await chat.say("@dev /auto hold on")
    await chat.restart()
    await chat.say(way, way)
    assert len(chat.calls) == 2 and not any(job.auto for job in chat.store.jobs.live())


async def test_going_on_tells_the_agent_what_was_granted_and_sends_no_words_again(chat):
    asks(chat, "ran it", "never ran")
    await chat.say("@dev do")
    await chat.say("同意 1")
    await chat.restart()
    await chat.say("继续")
    (_, first), (_, second) = chat.turns
    assert second.text == GO_ON and second.conversation.session_id == f"session-{first.conversation.id}"
    assert second.context.index("ran it") < second.context.index("没有得到同意") < second.context.index("never ran")


async def test_words_that_were_steered_in_go_on_with_their_turn(chat):
    chat.steering = True
    await chat.say("@dev hold on")
    await chat.say("and this")
    await chat.restart()
    await chat.say("继续")
    assert chat.calls == [("dev", "hold on"), ("dev", GO_ON)] and chat.store.jobs.live() == []


async def test_the_word_below_another_agents_answer_needs_a_name(chat):
    await chat.say("@dev hold on")
    await chat.restart()
    await chat.engine.core.commit(lambda tx: tx.post(Reply(OWNER, ReplyKind.ANSWER, "要继续吗？", "ops")))
    await chat.until(lambda: not chat.store.outbox.count_waiting())
    for seconds_later in (0, 0, 60):
        assert "「@dev 继续」或「@ops 继续」" in await chat.say("继续", age=-seconds_later) and len(chat.calls) == 1
    await chat.say("@dev 继续")
    assert chat.calls[1:] == [("dev", GO_ON)]


async def test_otherwise_the_word_is_an_ordinary_message(chat):
    await chat.say("@ops lose it", "@dev hi")
    assert await chat.say("继续") == "echo: 继续"


@pytest.fixture
def limited(chat):
    async def script(host):
        raise AgentError(Outcome.REJECTED, Cause.USAGE_LIMIT, retry_after=2 * HOUR)

    chat.script = script
    return chat


@pytest.mark.parametrize("order", [["@dev do", "A"], ["@dev /auto do"]])
async def test_a_turn_goes_on_once_after_its_limit_also_over_a_restart(limited, order):
    for text in order:
        await limited.say(text)
    await limited.restart()
    await later(limited, HOUR)
    assert len(limited.calls) == 1 and "自动继续" in await limited.say("/status", age=-HOUR)
    for hours in (2.1, 5):
        await later(limited, hours * HOUR)
    assert limited.calls == [("dev", "do"), ("dev", GO_ON)]


@pytest.mark.parametrize(("word", "calls"), [("继续", 2), ("停", 1), ("/skip", 1)])
async def test_another_decision_cancels_the_wait_for_a_limit(limited, word, calls):
    await limited.say("@dev /auto do")
    await limited.say(word)
    await later(limited, 3 * HOUR)
    assert len(limited.calls) == calls and limited.store.jobs.live() == []


async def test_a_teammate_takes_over_in_the_same_directory(limited, tmp_path):
    limited.raw["agents"]["codex"]["cwd"] = str(tmp_path)
    assert "B. 交给 codex" in await limited.say("@dev do")
    limited.script = lambda host: limited.pause()
    await limited.say("B")
    assert limited.calls[-1] == ("codex", "do") and limited.last_turn.conversation.cwd == str(limited.project)
    assert "没有" in await limited.say("/continue dev") and "没有" in await limited.say("/retry")


async def test_a_run_with_nothing_to_say_is_only_listed(chat):
    chat.answers["check"] = Answer(NO_REPLY)
    await chat.say("/every 每 1 小时 @dev check")
    shown = len(chat.replies)
    await later(chat, HOUR + 1)
    assert len(chat.replies) == shown and "没有要报告的" in await chat.say("/schedules", age=-HOUR)


@pytest.mark.parametrize(("last", "is_quiet"), [(NO_REPLY, True), (f"It is down, so no {NO_REPLY}", False)])
async def test_a_runs_last_message_says_whether_it_is_quiet(chat, last, is_quiet):
    chat.answers["check"] = Answer(f"Let me have a look at the site.\n\n{last}", last_message=last)
    await chat.say("/every 每 1 小时 @dev check")
    shown = len(chat.replies)
    await later(chat, HOUR + 1)
    assert (len(chat.replies) == shown) == is_quiet
    assert ("没有要报告的" in await chat.say("/schedules", age=-HOUR)) == is_quiet


async def test_going_on_in_a_terminal_does_not_repeat_the_order(chat):
    await chat.say("@dev lose it")
    terminal = await Terminal(chat, "project", session_id="session-1").open()
    await chat.say("/continue dev")
    (entered,) = terminal.entered
    assert entered.endswith(GO_ON) and "lose it" not in entered


@pytest.mark.parametrize("was_used", [True, False])
async def test_going_on_at_the_desk_cancels_the_wait_for_a_limit(limited, was_used):
    await limited.say("@dev /auto do")
    terminal = await Terminal(limited, "project", session_id="session-1").open()
    if was_used:
        await terminal.turn("go on", "all done")
    await terminal.close()
    await later(limited, 3 * HOUR)
    assert limited.calls[1:] == ([] if was_used else [("dev", GO_ON)])
    assert ("没有自动继续" in limited.replies[-1].text) == was_used


async def test_a_question_about_a_limit_holds_up_a_schedule_only_while_that_lasts(limited):
    await limited.say("/every 每 1 小时 @dev do")
    for hours in (1, 2):
        await later(limited, hours * HOUR + 1)
    assert len(limited.calls) == 1
    await later(limited, 3 * HOUR + 5)
    assert len(limited.calls) == 2 and limited.dead_reasons == [Reason.LAPSED]


async def test_a_restart_need_not_wait_for_a_question_about_a_limit(limited):
    await limited.say("@dev do", "@ops ask make")
    assert len(limited.store.questions.open()) == 2
    assert sum("Question" in cause for cause in _under_way(limited.engine.core)) == 1


async def test_a_yes_after_a_lapse_names_the_way_to_be_asked_again(chat, monkeypatch):
    monkeypatch.setattr(asking, "PATIENT_SECONDS", 0.01)
    await chat.say("@dev ask migrate")
    await chat.until(lambda: chat.dead_reasons == [Reason.LAPSED])
    await chat.pause()
    for yes in ("同意", "同意 1"):
        assert "@dev 继续" in await chat.say(yes)
    assert chat.decisions == []


async def test_a_part_of_a_draft_does_not_run_with_a_yes_in_advance(chat):
    await chat.say("/begin")
    assert "没有执行" in await chat.say("@dev /auto ask rm") and chat.calls == []


async def test_no_yes_in_advance_is_claimed_for_an_agent_that_is_denied_everything(chat):
    chat.raw["agents"]["dev"]["permissions"] = "deny"
    assert "不起作用" in await chat.say("@dev /auto ask rm") and chat.verdicts == ["no"]


async def test_speech_between_turns_and_its_files_leave_the_last_sends(chat):
    await chat.say("@dev build")
    await chat.sessions[0].listener.deliver(Answer("built " * chat.longest_answer))
    await chat.pause()
    assert [reply.kind in UNASKED for reply in chat.replies] == [False, True, True]


@pytest.mark.parametrize(("part", "shown"), [("", "> echo: milk and eggs"), ("eggs", "> eggs")])
async def test_a_reminder_shows_its_quote_as_a_quotation(chat, part, shown):
    await chat.say("@dev milk and eggs")
    await chat.say("/at 1 小时后 提醒我买", quote=chat.quote_of("milk")._replace(part=part))
    await later(chat, HOUR + 1)
    assert shown in chat.replies[-1].text and "[" not in chat.replies[-1].text


async def test_a_stop_after_a_crash_cancels_going_on(chat):
    await chat.say("@dev hold on")
    await chat.restart()
    assert "不再继续" in await chat.say("停") and chat.dead_reasons == [Reason.SKIPPED]
    assert await chat.say("继续") == "echo: 继续"


async def test_a_stop_reaches_a_teammate_that_waits_for_its_limit(chat):
    async def script(host):
        if chat.calls[-1][0] == "ops":
            raise AgentError(Outcome.REJECTED, Cause.USAGE_LIMIT, retry_after=2 * HOUR)
        with pytest.raises(UserError):
            await chat.call(host, "ask_agent", agent="ops", text="do it")
        await chat.released.wait()

    chat.script = script
    await chat.say("@dev do 让 @ops 做")
    assert "自动继续" in await chat.say("/answer 1 A")
    await chat.say("@dev 停")
    await later(chat, 3 * HOUR)
    assert chat.calls[1:] == [("ops", "do it")] and chat.store.jobs.live() == []


async def test_stopping_a_turn_that_waits_for_its_limit_stops_its_teammate(chat):
    async def script(host):
        call = chat.call(host, "ask_agent", agent="ops", text="hold")
        await met_the_limit.wait()
        call.cancel()
        raise AgentError(Outcome.REJECTED, Cause.USAGE_LIMIT, retry_after=2 * HOUR)

    chat.script, met_the_limit = script, asyncio.Event()
    await chat.say("@dev /auto do 让 @ops 做")
    met_the_limit.set()
    await chat.until(lambda: "自动继续" in chat.replies[-1].text)
    assert len(chat.store.jobs.live()) == 2
    assert "不再继续" in await chat.say("@dev 停") and chat.store.jobs.live() == []


async def test_a_teammates_limit_is_asked_about_once_whenever_its_asker_stops_waiting(limited):
    await limited.say("@dev do")
    (held,), (asked,) = limited.store.jobs.live(), limited.store.questions.open()
    await limited.engine.core.commit(lambda tx: tx.store.jobs.set_awaited(held.key, not held.awaited))
    limited.engine.lanes.wake(held.lane)
    await limited.pause()
    assert limited.store.questions.open() == [asked] and "自动继续" in await limited.say("/answer 1 A")
    assert limited.store.jobs.get(held.key).awaited != held.awaited


@pytest.mark.parametrize(("meanwhile", "is_kept"), [("/status", True), ("别动生产库", False)])
async def test_words_written_during_the_wait_for_a_limit_end_the_yes_in_advance(limited, meanwhile, is_kept):
    await limited.say("@dev /auto do")
    await limited.say(meanwhile)
    with limited.engine.core.transaction() as tx:
        going_on.go_on(tx, tx.store.jobs.live()[0], keeps_grant=True)
        assert tx.store.jobs.live()[0].auto is is_kept


@pytest.mark.parametrize("words", ["@dev do", "@dev /auto do"])
async def test_a_new_conversation_ends_the_wait_for_a_limit(limited, words):
    await limited.say(words)
    assert "「do」也不再继续" in await limited.say("/new")
    await limited.say("hello")
    await later(limited, 4 * HOUR)
    assert limited.calls == [("dev", "do"), ("dev", "hello")] and not limited.store.questions.open()


@pytest.mark.parametrize("words", ["@dev do", "@dev /auto do"])
async def test_removing_a_schedule_ends_its_runs_wait_for_a_limit(limited, words):
    await limited.say(f"/every 每 1 小时 {words}")
    await later(limited, HOUR + 1)
    assert "「do」也不再继续" in await limited.say("/unschedule 1")
    await later(limited, 5 * HOUR)
    assert len(limited.calls) == 1 and not limited.store.jobs.live() and not limited.store.questions.open()


async def test_the_word_to_go_on_does_not_wait_behind_a_message_that_cannot(chat):
    await chat.say("@红红 hold on")
    await chat.restart()
    assert "没法接着做" in await chat.say("继续")
    await chat.say("/skip")
    assert len(chat.calls) == 1


async def agreed_for_the_turn(chat, how):
    """An agent that cannot be steered has been granted one request, and makes another when it is released."""

    async def script(host):
        for _ in range(2):
            chat.decisions.append(await host.ask(Question(Topic.PERMISSION, "run", "drop table")))
            await chat.released.wait()

    chat.script = script
    for text in ["@dev /auto do"] if how == "/auto" else ["@dev do", how]:
        await chat.say(text)
    assert chat.verdicts == ["yes"]


@pytest.mark.parametrize("how", ["/auto", "都同意"])
@pytest.mark.parametrize(
    "said",
    [
        "不行",
        "不同意",
        "都不同意",
        "不要不要",
        "别",
        "不对",
        "@dev 拒绝",
        "/deny",
        "先别删表",
        "同意 1，但别删表",
        "@deev 先别删表",
        "/data 别删",
    ],
)
async def test_second_thoughts_end_a_yes_for_the_turn(chat, how, said):
    await agreed_for_the_turn(chat, how)
    shown = await chat.say(said)
    assert "【dev】之后的权限请求会再问你" in shown and "不确定" not in shown
    await chat.release()
    assert chat.verdicts == ["yes"] and "drop table" in chat.replies[-1].text


@pytest.mark.parametrize("how", ["/auto", "都同意"])
@pytest.mark.parametrize("said", ["好的", "/later 再跑测试", "/auto 再跑测试", "@ops 不行", "@ops 你好", "/compact"])
async def test_what_is_no_second_thought_leaves_a_yes_for_the_turn(chat, how, said):
    await agreed_for_the_turn(chat, how)
    await chat.say(said)
    await chat.say("@dev 不行", contact="guest")
    await chat.release()
    assert chat.verdicts == ["yes"] * 2


@pytest.mark.parametrize("said", ["不行", "先别删表"])
async def test_second_thoughts_in_the_same_burst_end_a_yes_in_advance(chat, said):
    asks(chat, "drop table")
    await chat.say("@dev /auto do", said)
    assert chat.verdicts == []


async def test_a_guests_word_does_not_wait_behind_the_turn_that_they_then_skip(chat):
    await chat.say("@dev lose it", contact="guest")
    assert "没法接着做" in await chat.say("继续", contact="guest")
    await chat.say("/skip", contact="guest")
    assert chat.calls == [("dev", "lose it")]


@pytest.mark.parametrize(("said", "age"), [("不行", 0), ("先别部署", 0), ("先别部署", 48 * HOUR)])
async def test_second_thoughts_end_a_yes_in_advance_that_waits_behind_another_turn(chat, said, age):
    await chat.say("@dev hold on", "/auto ask deploy")
    assert "会再问你" in await chat.say(said, age=age)
    await chat.release()
    assert chat.verdicts == [] and ("dev", "ask deploy") in chat.calls


@pytest.mark.parametrize(
    ("whose", "said"),
    [
        *product(["a run", "a task"], ["@dev 不行", "/deny", "不同意", "不行，别删表", "先别删表"]),
        *product(["a task"], ["@ops /auto off", "@ops 不同意", "@ops /deny"]),
    ],
)
async def test_second_thoughts_end_the_yes_for_work_outside_the_chat(chat, whose, said):
    async def script(host):
        if chat.last_turn.text != "do twice":
            return await chat.call(host, "ask_agent", agent="dev", text="do twice")
        for _ in range(2):
            chat.decisions.append(await host.ask(Question(Topic.PERMISSION, "run", "drop table")))
            await chat.released.wait()
        return "done"

    chat.script = script
    if whose == "a run":
        await chat.say("@dev hello", "/every 每 1 小时 @dev do twice")
        await chat.engine.core.commit(lambda tx: book.run(tx, tx.store.schedules.all()[0], "1"))
        await chat.pause()
    else:
        await chat.say("@ops do 让 @dev 做")
    await chat.say("都同意 1")
    assert "会再问你" in await chat.say(said)
    await chat.release()
    assert chat.verdicts == ["yes"]


@pytest.mark.parametrize("said", ["不同意", "不同意，别删表", "@dev 不行"])
async def test_a_no_ends_the_yes_of_a_run_that_has_shown_no_bubble(chat, said):
    await chat.say("@dev hello", "/every 每 1 小时 /auto @dev hold on")
    await later(chat, HOUR + 1)
    assert "【dev·定时】之后的权限请求会再问你" in await chat.say(said, age=-HOUR - 60)
    assert not chat.store.jobs.with_auto(OWNER)


async def test_a_no_in_a_draft_ends_a_yes_for_the_turn(chat):
    await agreed_for_the_turn(chat, "/auto")
    await chat.say("/begin")
    assert "已收回" in await chat.say("不同意")
    await chat.release()
    assert chat.verdicts == ["yes"]


@pytest.mark.parametrize("said", ["/auto off", "/auto off dev"])
async def test_a_yes_in_advance_that_waits_for_a_name_can_be_turned_off(chat, said):
    assert "发给谁" in await chat.say("/auto @deev ask deploy")
    assert "已收回" in await chat.say(said)
    await chat.say("/retry")
    await chat.say("dev")
    assert chat.calls == [("dev", "ask deploy")] and chat.verdicts == []


@pytest.mark.parametrize(
    "task",
    [
        *("关闭旧的端口", "stop the server", "取消 过期的订单", "off-by-one 修一下", "notify me", "不要改接口"),
        *("取消 @Transactional 注解", "停止 ops 的容器", "关闭所有调试日志", "关于缓存的测试"),
        *("停止 ops.service 并清理日志", "停止 ops:8080 的服务", "取消 .env 的跟踪", "关闭自动更新"),
        "取消.env的跟踪",
    ],
)
async def test_a_task_may_begin_with_a_word_for_off(chat, task):
    await chat.say(f"@dev /auto {task}")
    assert chat.calls == [("dev", task)]


async def test_a_no_that_ends_a_yes_is_still_kept_for_the_agent_that_it_may_answer(chat):
    await agreed_for_the_turn(chat, "/auto")
    await chat.say("@ops hold on")
    assert "没有交给【ops】" in await chat.say("不要") and chat.dead_reasons == [Reason.SET_ASIDE]


async def test_anothers_open_question_does_not_keep_a_no_from_ending_the_yes_above_it(chat):
    await chat.say("@ops ask make")
    await agreed_for_the_turn(chat, "都同意 2")
    assert "【dev】之后的权限请求会再问你" in await chat.say("不同意")
    await chat.release()
    assert chat.verdicts == ["yes"]


async def test_a_no_that_is_too_soon_for_anothers_question_ends_the_yes(chat):
    await agreed_for_the_turn(chat, "/auto")
    chat.longest_lag = 5
    await chat.say("@ops ask make")
    assert "【dev】之后的权限请求会再问你" in await chat.say("不同意")
    await chat.release()
    assert chat.verdicts == ["yes"]


@pytest.mark.parametrize("said", ["拒绝", "拒绝 1"])
async def test_a_no_to_anothers_question_leaves_a_yes_for_the_turn(chat, said):
    await agreed_for_the_turn(chat, "/auto")
    await chat.say("@ops ask make")
    await chat.say(said)
    await chat.release()
    assert chat.verdicts == ["yes", "no", "yes"]


async def test_words_in_one_burst_with_a_yes_for_the_turn_end_it(chat):
    asks(chat, "ls", "drop table")
    await chat.say("@dev do")
    await chat.say("都同意", "先别删表")
    assert chat.verdicts == ["yes"]


async def test_a_task_keeps_all_its_words_when_its_yes_in_advance_ends(chat):
    task = "很长的任务" * 500
    await chat.say("@dev hold on", f"/auto {task}", "不行")
    await chat.release()
    assert ("dev", task) in chat.calls


async def test_words_that_wait_for_a_choice_end_a_yes_for_the_turn_and_can_still_be_sent(chat):
    await chat.say("@ops hold on")
    await agreed_for_the_turn(chat, "/auto")
    await chat.engine.core.commit(lambda tx: tx.post(Reply.of(Lane(OWNER, "ops"), ReplyKind.ANSWER, "ready")))
    await chat.pause()
    shown = await chat.say("先别删表", age=-10)
    assert "发给谁" in shown and "会再问你" in shown
    assert "先别删表" in await chat.say("2", age=-15) and chat.dead_reasons == []
    await chat.release()
    assert chat.verdicts == ["yes"]


@pytest.mark.parametrize(
    "said",
    [
        "/auto off",
        "/auto 关",
        "@dev /auto OFF",
        "/auto off dev",
        "/auto off @dev",
        "/auto 关掉吧",
        "/auto off 删表前先问我",
        "/auto off，删表前先问我",
        "/auto off删表前先问我",
        "/auto off\n删表前先问我",
        "/auto 关闭，删表前先问我",
        "/auto 取消\n删表前先问我",
        "/auto @dev off",
        "/auto dev off",
        "/auto @dev：off",
        "/auto @ops @dev off",
        "/auto off @ops @dev",
        "/auto @deev off",
        "/auto 收回",
    ],
)
async def test_turning_a_yes_in_advance_off_is_no_task(chat, said):
    await agreed_for_the_turn(chat, "/auto")
    assert "已收回" in await chat.say(said) and "不用关" in await chat.say(said)
    await chat.release()
    assert chat.verdicts == ["yes"] and chat.store.jobs.count_live() == 1


async def test_turning_off_another_conversation_is_no_all_clear(chat):
    await agreed_for_the_turn(chat, "/auto")
    shown = await chat.say("/auto off ops")
    assert "【ops】正在做的" in shown and "其他对话" in shown


@pytest.mark.parametrize("said", ["@dev /auto on", "/auto @dev on"])
async def test_there_is_no_switch_to_turn_a_yes_in_advance_on(chat, said):
    assert "/auto" in await chat.say(said) and chat.calls == []


async def test_a_request_does_not_overtake_a_no_behind_a_batch_that_waits_for_room_on_the_disk(chat, monkeypatch):
    monkeypatch.setattr(context, "_COMMIT_RETRY_SECONDS", 0.01)
    monkeypatch.setattr(chat, "storage_trouble", lambda error: None)
    await agreed_for_the_turn(chat, "/auto")
    chat.longest_lag, has_room = 3, False

    def receive(tx):
        if not has_room:
            raise OSError(errno.ENOSPC, "No space left on device")

    receiving = asyncio.ensure_future(chat.engine.core.commit(receive))
    await chat.release()
    has_room = True
    await receiving
    await asyncio.sleep(0.05)  # the next poll
    await chat.say("不同意")
    await chat.until(lambda: chat.store.questions.open() or len(chat.verdicts) > 1)
    assert chat.verdicts == ["yes"]


@pytest.mark.parametrize(
    "said",
    [
        "/auto /at 明天 4:00 迁库",
        "/auto @dev /every每天 4:00 迁库",
        "/auto /try 迁库",
        "/auto 重试",
        *(f"/auto {names}/at 明天 4:00 迁库" for names in ("@dev：", "@dev @ops ", "@deev ")),
        "/later /at 明天 4:00 迁库",
        "/later /auto 迁库",
        "/later /undo",
        "/later @dev /every每天 4:00 迁库",
    ],
)
async def test_a_command_after_auto_or_later_is_not_run_at_once_as_a_task(chat, said):
    await chat.say("@dev hello")
    assert "没有执行" in await chat.say(said) and chat.calls == [("dev", "hello")]


async def test_a_task_with_a_yes_in_advance_may_begin_with_a_path(chat):
    await chat.say("@dev /auto /log/app.txt 太大了")
    assert chat.calls == [("dev", "/log/app.txt 太大了")]


@pytest.mark.parametrize("said", ["不同意 1 点迁移，先别删表", "@dev 拒绝 1", "拒绝 7", "不同意两点迁移，先别删表"])
async def test_a_no_with_a_number_of_nothing_open_ends_a_yes_for_the_turn_and_says_so_once(chat, said):
    await chat.say("@ops ask make")
    await chat.say("拒绝 1")
    chat.decisions.clear()
    await agreed_for_the_turn(chat, "/auto")
    assert (await chat.say(said)).count("会再问你") == 1
    await chat.release()
    assert chat.verdicts == ["yes"]


@pytest.mark.parametrize(
    "said", ["/auto 继续", "/auto @dev 继续做。", "@dev /auto 继续", "/auto 嗯，继续啊", "/auto 接着做吧"]
)
async def test_going_on_can_come_with_a_yes_in_advance(chat, said):
    async def run(turn, host):
        await host.starting("session")
        chat.turns.append(("dev", turn))
        chat.decisions.append(await host.ask(Question(Topic.PERMISSION, "run", "drop table")))
        return Answer("done")

    await chat.say("@dev lose it")
    chat.sessions[-1].run = run
    assert "预先同意" in await chat.say(said)
    assert chat.verdicts == ["yes"] and GO_ON in chat.last_turn.text and chat.store.jobs.live() == []


@pytest.mark.parametrize(
    "said",
    ["/auto @dev 继续", "/auto dev 继续", "/auto dev，继续", "/auto 继续 dev", "/auto 继续@dev", "@dev /auto 继续"],
)
async def test_with_nothing_broken_off_the_word_for_going_on_is_a_task(chat, said):
    await chat.say("@ops", said)
    assert chat.calls == [("dev", "继续")]


async def test_a_mistyped_name_lets_nobody_else_go_on_with_a_yes(chat):
    await chat.say("@dev lose it")
    assert "opz" in await chat.say("/auto @opz 继续") and chat.calls == [("dev", "lose it")]
    assert not chat.store.jobs.with_auto(OWNER)


@pytest.mark.parametrize("said", ["@dev @ops 继续", "@ops @dev /auto 继续"])
async def test_one_of_two_goes_on_though_the_other_has_nothing_to_go_on_with(chat, said):
    await chat.say("@ops hello", "@dev lose it")
    assert "【ops】最近的一轮没有中断" in await chat.say(said) and chat.calls[-1] == ("dev", GO_ON)


async def test_a_yes_that_comes_after_the_turn_has_gone_on_is_said_not_to_count(chat):
    async def run(turn, host):
        await chat.released.wait()

    await chat.say("@dev lose it")
    chat.sessions[-1].run = run
    await chat.say("继续")
    assert "没有预先同意" in await chat.say("/auto 继续")


@pytest.mark.parametrize("quotes", [True, False])
async def test_a_stop_for_everything_reaches_what_broke_off_elsewhere(chat, quotes):
    await chat.say("@dev lose it", "@ops hello")
    shown = await chat.say("全部停", quote=chat.quote_of("lose it") if quotes else None)
    assert "不再继续" in shown and chat.store.jobs.live() == []
    assert chat.calls == [("dev", "lose it"), ("ops", "hello")]


@pytest.mark.parametrize(("word", "runs"), [("重试", 2), ("/retry", 2), ("跳过", 1), ("/skip", 1)])
async def test_a_decision_for_two_names_settles_both_and_no_other(chat, word, runs):
    await chat.say("@dev lose one", "@ops lose two", "@红红 lose three")
    shown = await chat.say(f"@dev @ops {word}")
    assert [chat.calls.count(each) for each in (("dev", "lose one"), ("ops", "lose two"))] == [runs, runs]
    assert chat.calls.count(("hong", "lose three")) == 1 and chat.store.jobs.is_held(Lane(OWNER, "hong"))
    assert runs == 2 or ("lose one" in shown and "lose two" in shown and len(chat.store.jobs.live()) == 1)


@pytest.mark.parametrize(
    "task",
    [
        "@dev /auto 继续",
        "继续",
        "全部停",
        "/cancel",
        "/auto /undo",
        "/auto off",
        "@dev /auto 关闭",
        "/auto 继续 ops",
        "@dev /auto 继续 dev",
        "/auto 关闭全部",
    ],
)
async def test_a_command_is_not_taken_for_the_task_of_a_schedule(chat, task):
    await chat.say("@dev hello")
    assert "不能定时" in await chat.say(f"/at 2小时后 {task}")
    assert about_schedules.NONE in await chat.say("/schedules")


@pytest.mark.parametrize(
    "said", ["/auto dev 清理旧文件", "/auto 【dev】清理", "/auto dev清理旧文件", "/at 2小时后 /auto dev：清理旧文件"]
)
async def test_a_yes_in_advance_does_not_go_to_the_current_agent_when_another_is_named(chat, said):
    await chat.say("@ops")
    assert "写成 @dev" in await chat.say(said) and chat.calls == [] and not chat.store.schedules.all()


@pytest.mark.parametrize(("said", "runner"), [("/auto @ops dev 分支删掉", "ops"), ("/auto dev 分支删掉", "dev")])
async def test_a_task_with_a_yes_may_begin_with_a_name_when_it_is_clear_who_is_meant(chat, said, runner):
    await chat.say("@dev", said)
    assert chat.calls == [(runner, "dev 分支删掉")]


@pytest.mark.parametrize("command", ["/retry", "/skip"])
async def test_a_decision_for_two_names_that_fits_only_one_is_shown_as_a_list(chat, command):
    await chat.say("@dev lose one")
    assert "1. 【dev】" in await chat.say(f"@dev @ops {command}")
    assert chat.calls == [("dev", "lose one")] and chat.store.jobs.is_held(Lane(OWNER, "dev"))


@pytest.mark.parametrize("said", ["@dev /skip", "/skip dev", "/skip"])
async def test_a_skip_with_a_name_or_a_quote_leaves_the_failures_of_others(chat, said):
    await chat.say("@dev refuse one")
    await chat.say("@ops refuse two", "@红红 lose three")
    quote = chat.quote_of("refuse one") if said == "/skip" else None
    assert chat.store.jobs.count_set_aside(OWNER) == 2 and "不再提醒" in await chat.say(said, quote=quote)
    left = {job.text for job in chat.store.jobs.retriable(OWNER, 9) if not job.dismissed}
    assert left == {"refuse two", "lose three"}


@pytest.mark.parametrize("said", ["/auto dev关闭", "/auto dev。off", "/auto 《dev》关闭", "/auto off，ops目录别删"])
@pytest.mark.parametrize("current", ["@dev", "@ops"])
async def test_a_yes_in_advance_is_taken_back_however_the_name_is_joined(chat, said, current):
    await chat.say("/auto @dev hold on", current)
    assert chat.store.jobs.with_auto(OWNER)
    await chat.say(said)
    assert not chat.store.jobs.with_auto(OWNER) and [job.text for job in chat.store.jobs.live()] == ["hold on"]


async def test_the_board_offers_no_skip_for_dead_letters_while_it_would_hit_a_held_turn(chat):
    await chat.say("@ops refuse one")
    assert "/skip 不再提醒" in await chat.say("/status")
    await chat.say("@dev lose it")
    assert "有 1 条消息被搁置。先处理" in await chat.say("/status")


async def test_a_name_without_at_does_not_take_the_word_for_going_on_from_the_one_addressed(chat):
    assert "没有执行" in await chat.say("@dev /auto ops继续") and chat.calls == []


@pytest.mark.parametrize("after", [" @deev", "。@deev", " @dev 先跑测试", " dev吧", "，dev ops"])
async def test_going_on_with_an_unclear_name_gives_the_current_agent_no_yes(chat, after):
    await chat.say("@ops")
    assert "没有执行" in await chat.say(f"/auto 继续{after}") and chat.calls == []


async def test_a_quote_does_not_keep_a_named_yes_from_being_taken_back(chat):
    await chat.say("@ops hello", "/auto @dev hold on")
    await chat.say("/auto off dev 先别删", quote=chat.quote_of("echo: hello"))
    assert not chat.store.jobs.with_auto(OWNER)


async def test_a_task_for_a_named_agent_may_mention_a_file_after_the_word_for_going_on(chat):
    await chat.say("@dev /auto 继续做 @src/order.py")
    assert chat.calls == [("dev", "继续做 @src/order.py")]


@pytest.mark.parametrize("said", ["@dev /auto off，还有 @ops", "/auto off，@dev 也是", "/auto off @dev ops"])
async def test_off_with_other_words_after_it_ends_every_yes(chat, said):
    await chat.say("/auto @dev hold one", "/auto @ops hold two")
    shown = await chat.say(said)
    assert not chat.store.jobs.with_auto(OWNER) and "【dev】、【ops】" in shown


async def test_a_task_with_a_yes_behind_a_held_turn_is_not_said_to_follow_by_itself(chat):
    await chat.say("@dev lose it")
    shown = await chat.say("/auto 再跑测试")
    assert "还在等你决定" in shown and "这一轮" not in shown and "做到这一条时" in shown


async def test_a_yes_that_ended_with_its_turn_is_not_said_to_end_at_the_next_words(chat):
    await chat.say("/auto @dev lose it")
    assert "都同意" not in await chat.say("早")


@pytest.mark.parametrize("said", ["@dev /auto off，@ops 也是", "@dev /auto off @ops", "/auto dev off ops"])
async def test_off_reaches_the_names_on_both_of_its_sides(chat, said):
    await chat.say("/auto @dev hold one", "/auto @ops hold two")
    await chat.say(said)
    assert not chat.store.jobs.with_auto(OWNER)


@pytest.mark.parametrize(
    "said",
    [
        "off @opz",
        "@opz off",
        "关闭 dev ops",
        "取消 @ops 的",
        "关闭ops",
        "关闭全部",
        "全部关闭",
        "all off",
        "关闭 所有",
        "关闭 ops，先别删",
        "关闭，所有操作都先问我",
        "取消，都别跑了",
        "关闭，ops目录别删",
        "关闭 dev，ops 继续跑",
        "stop. All commands need my OK",
        "stop dev and ops",
        "关闭 ops 吧",
        "关闭 ops 的自动同意",
        "全部关闭 谢谢",
        "全部关闭🙏",
        "全部关闭[抱拳]",
        "关闭🙏先问我",
        "关掉⭐先问我",
        "stop [Facepalm] ask me first",
        "关闭🆗先问我",
        "stop [Let Down] ask me first",
        "stop.Ask me first",
        "关闭——先问我",
        "关闭（先问我）",
        "关闭 ops？先问我",
        "关闭一下，先问我",
        "关闭所有自动模式",
    ],
)
async def test_off_in_doubt_ends_every_yes_and_is_no_task(chat, said):
    await chat.say("@dev hello", "/auto @dev hold one", "/auto @ops hold two")
    await chat.say(f"/auto {said}", quote=chat.quote_of("echo: hello"))
    assert not chat.store.jobs.with_auto(OWNER) and len(chat.store.jobs.live()) == 2


async def test_a_named_schedule_with_a_yes_may_go_on_with_work_on_another_name(chat):
    assert "已设好" in await chat.say("/at 2小时后 @dev /auto 继续 ops 的重构")


async def test_going_on_right_below_another_agents_notice_asks_who_is_meant(chat):
    await chat.say("@dev hold one", "@ops hello")
    await chat.restart()
    calls = list(chat.calls)
    assert "「@dev 继续」或「@ops 继续」" in await chat.say("继续") and chat.calls == calls


@pytest.mark.parametrize(("lag", "asks_whom"), [(0, False), (5, True)])
async def test_going_on_is_for_the_current_agent_once_its_answer_below_the_notice_can_be_read(chat, lag, asks_whom):
    await chat.say("@dev hold one")
    await chat.restart()
    await chat.say("@ops hello")
    chat.longest_lag = lag
    assert ("@dev 继续" in await chat.say("继续")) == asks_whom
    assert chat.calls[-1] == ("ops", "hello" if asks_whom else "继续")


@pytest.mark.parametrize("word", ["重试", "跳过"])
async def test_a_message_from_before_a_notice_leaves_its_words_on_offer(chat, word):
    await chat.say("@dev hold one", "@ops hello")
    await chat.restart()
    await chat.say("@ops hold two", age=5)
    await chat.say(word)
    assert word not in [job.text for job in chat.store.jobs.live()]


async def set_aside_and_then(chat, text):
    """One batch for `dev`: a message whose quote cannot be found, and another, which runs."""
    await chat.say("@dev hello")
    lost = Incoming("lost", OWNER, time.time(), "delete this", quote=Quote("unknown"))
    batch = [lost, Incoming("next", OWNER, time.time(), text)]
    await chat.engine.core.commit(lambda tx: chat.engine.receive(tx, batch))
    await chat.pause()


async def test_a_message_from_the_same_batch_leaves_a_replys_offer_standing(chat):
    await set_aside_and_then(chat, "hold two")
    assert "好，重试「delete this」" in await chat.say("重试")


async def test_a_late_command_does_not_hide_that_an_agent_may_have_asked_about_a_retry(chat):
    await chat.say("@dev hold one", "@ops hello")
    await chat.restart()
    for late in ("@ops 要重试吗", "/agents"):
        await chat.say(late, age=5)
    await later(chat, 10)
    await chat.say("重试", age=-10)
    assert chat.calls.count(("dev", "hold one")) == 1


@pytest.mark.parametrize(
    ("said", "quotes"), [("重试", False), ("@dev 重试", False), ("重试", True), ("都重试", False), ("都重试", True)]
)
async def test_a_retry_below_a_later_answer_of_the_same_agent_runs_nothing_that_was_set_aside(chat, said, quotes):
    await set_aside_and_then(chat, "要重试吗")
    shown = await chat.say(said, quote=chat.quote_of("echo: 要重试吗") if quotes else None)
    assert "要重试哪一条" in shown and chat.calls[-1] == ("dev", "要重试吗")


async def test_the_question_who_is_to_go_on_names_every_turn_that_broke_off(chat):
    chat.raw["agents"]["web"] = dict(chat.raw["agents"]["dev"], alias="web")
    await chat.say("@dev hold one", "@web hold two", "@ops hello")
    await chat.restart()
    shown = await chat.say("继续")
    assert all(f"「@{name} 继续」" in shown for name in ("dev", "web", "ops"))


@pytest.mark.parametrize("how", ["unknown quote", "name below another answer", "at work again", "another notice"])
async def test_a_retry_that_may_answer_its_agents_later_question_only_shows_the_list(chat, how):
    await set_aside_and_then(chat, "要重试吗")
    if how == "unknown quote":
        shown = await chat.say("重试", quote=Quote("another"))
    else:
        between = {"at work again": "@dev hold on", "another notice": "@ops lose it"}.get(how, "@ops hello")
        await chat.say(between, age=5)
        shown = await chat.say("@dev 重试")
    assert "要重试哪一条" in shown and ("dev", "delete this") not in chat.calls


@pytest.mark.parametrize(("said", "quotes"), [("@dev 跳过", False), ("跳过", True)])
@pytest.mark.parametrize("between", [(), ("@ops ask rm",)])
async def test_a_skip_that_may_answer_the_agent_dismisses_nothing(chat, said, quotes, between):
    await set_aside_and_then(chat, "要跳过吗")
    await chat.say(*between, age=5)
    await chat.say(said, quote=chat.quote_of("echo: 要跳过吗") if quotes else None)
    assert chat.store.jobs.count_set_aside(OWNER) == 1


@pytest.mark.parametrize(("said", "advice"), [("@dev 跳过", "/skip dev。"), ("跳过", "/skip。")])
async def test_a_skip_in_doubt_names_both_ways_and_its_second_copy_is_no_task(chat, said, advice):
    await set_aside_and_then(chat, "要跳过吗")
    for _ in range(2):
        shown = await chat.say(said)
        assert advice in shown and "「@dev 那就跳过」" in shown
    assert chat.calls[-1] == ("dev", "要跳过吗") and chat.store.jobs.count_set_aside(OWNER) == 1


async def test_after_a_skip_in_doubt_the_word_with_a_name_reaches_the_agent_that_asked(chat):
    await chat.say("@dev refuse it")
    await chat.say("@ops 要跳过吗", age=5)
    assert "「@ops 那就跳过」" in await chat.say("跳过")
    await chat.say("@ops 跳过")
    assert chat.calls[-1] == ("ops", "跳过")


async def test_the_second_copy_of_a_skip_dismisses_no_words_that_were_kept(chat):
    await chat.say("@dve sort the invoices", "@dev hold one")
    await chat.restart()
    await chat.say("跳过")
    count = chat.store.jobs.count_set_aside(OWNER)
    await chat.say("跳过")
    assert chat.store.jobs.count_set_aside(OWNER) == count > 0


async def test_a_skip_that_is_repeated_after_a_doubt_leaves_another_agents_held_turn(chat):
    await chat.say("@ops refuse it")
    await chat.say("@dev hold one")
    await chat.restart()
    await chat.say("@ops 要跳过吗", age=5)
    assert "什么都没做" in await chat.say("@ops 跳过")
    await later(chat, 4)
    await chat.say("跳过", age=-4)
    assert [job.text for job in chat.store.jobs.held_of(OWNER)] == ["hold one"]


async def test_a_skip_dismisses_no_failure_that_came_after_it_was_written(chat):
    await chat.say("@ops refuse it")
    assert "什么都没做" in await chat.say("跳过", age=5) and chat.store.jobs.count_set_aside(OWNER) == 1


async def test_a_skip_by_name_is_not_put_in_doubt_by_another_agents_later_failure(chat):
    await chat.say("@dev refuse it", age=9)
    await later(chat, 20)
    await chat.say("@ops refuse it", age=-20)
    await chat.say("/skip dev", age=-10)
    assert chat.store.jobs.count_set_aside(OWNER) == 1


@pytest.mark.parametrize("first", ["@dev 重试", "重试"])
async def test_a_retry_by_name_that_is_sent_again_after_another_agents_notice_is_no_task(chat, first):
    await chat.say("@dev hold one")
    await chat.restart()
    await chat.say(first)
    await chat.say("@ops refuse it")
    await chat.say("@dev 重试")
    assert [job.text for job in chat.store.jobs.live()] == ["hold one"]


async def test_retry_all_answers_the_current_agent_while_only_another_is_held(chat):
    await chat.say("@ops hold one")
    await chat.restart()
    await chat.say("@dev 三个测试失败了，都重试吗")
    await chat.say("/log")
    await chat.say("都重试")
    assert chat.calls[2:] == [("dev", "都重试")]


async def test_a_list_does_not_advise_the_word_that_it_has_just_taken_for_a_repeat(chat):
    await chat.say("@ops hold one", "@dev hold two")
    await chat.restart()
    await chat.say("@项项 hello", age=5)
    assert "或说「全部重试」" in await chat.say("全部重试")
    shown = await chat.say("全部重试")
    assert "可能是发重了" in shown and "全部重试" not in shown
