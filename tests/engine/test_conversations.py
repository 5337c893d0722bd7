"""Where words go when several conversations could be meant, and what commands make of their turns."""

import asyncio
import time

import pytest

from exf_weixin.daemon.housekeeping import DAY, tidy
from exf_weixin.engine.chat import attachments
from exf_weixin.engine.schedules import book
from exf_weixin.model import (
    Answer,
    Chat,
    Choice,
    Lane,
    Media,
    Question,
    Quote,
    Reason,
    Reply,
    ReplyKind,
    Topic,
    Verdict,
)
from tests.engine.chat import GUEST, OWNER
from tests.engine.desk import Terminal

pytestmark = pytest.mark.anyio


@pytest.fixture
async def admin(chat):
    """A terminal that has answered since the owner turned to `dev`."""
    await chat.say("/away", "@dev")
    terminal = await Terminal(chat).open()
    await terminal.turn("clean up", "可以删吗？")
    return terminal


async def run_the_schedule(chat):
    await chat.engine.core.commit(lambda tx: book.run(tx, tx.store.schedules.all()[0], str(len(chat.turns))))
    await chat.pause()


@pytest.mark.parametrize("choice", ["1", "１。", "第一个", "admin", "@admin", "发给 admin", "ADMIN。"])
async def test_a_bare_message_after_anothers_answer_is_kept_until_the_owner_says_which(chat, admin, choice):
    asked = await chat.say("删吧")
    assert "admin" in asked and "dev" in asked and chat.calls == admin.entered == []
    await chat.restart()
    await admin.open()
    await chat.say(choice)
    await chat.say("再跑测试")
    assert admin.entered == ["删吧", "再跑测试"] and chat.calls == chat.dead_reasons == []


@pytest.mark.parametrize("neither", ["3", "同意", "嗯", "删吧"])
async def test_an_answer_that_is_neither_gets_the_question_again(chat, admin, neither):
    await chat.say("删吧")
    assert "是发给谁的" in await chat.say(neither)
    await chat.say("2")
    assert chat.calls == [("dev", "删吧")] and admin.entered == []


async def test_a_number_below_a_later_answer_sends_no_kept_words(chat, admin):
    await chat.say("删吧")
    await admin.turn("list them", "1. 日志\n2. 缓存\n删哪个？")
    assert "是发给谁的" in await chat.say("2") and chat.calls == admin.entered == []
    await chat.say("2")
    assert chat.calls == [("dev", "删吧")]


async def test_a_number_that_quotes_a_scripts_question_sends_no_kept_words(chat, admin):
    await chat.ask_as_a_script("how many workers?")
    await chat.say("删吧")
    await chat.say("2", quote=chat.quote_of("how many workers?"))
    assert ("dev", "删吧") not in chat.calls and Reason.UNADDRESSED in chat.dead_reasons


async def test_a_burst_is_kept_whole_and_in_order(chat, admin):
    await chat.say("删吧", "日志留着")
    await chat.say("/status")
    await chat.say("admin")
    assert admin.entered == ["删吧", "日志留着"]


async def test_words_that_are_written_again_with_a_name_run_once(chat, admin):
    await chat.say("删吧")
    await chat.say("@admin 删吧")
    await chat.say("/retry all")
    assert admin.entered == ["删吧"] and chat.dead_reasons == []


async def test_kept_words_can_be_dropped_and_are_never_retried_blindly(chat, admin):
    await chat.say("删吧")
    assert "不发了" in await chat.say("算了") and chat.dead_reasons == []
    await chat.say("@admn 删吧")
    await chat.say("/retry all")
    assert "是发给谁的" in await chat.say("/retry") and chat.dead_reasons == [Reason.UNADDRESSED]
    await chat.say("admin")
    assert admin.entered == ["删吧"] and chat.calls == []


async def test_nobody_is_asked_about_an_answer_that_they_cannot_have_read(chat, admin):
    chat.longest_lag = 5
    assert await chat.say("hello") == "echo: hello"


async def test_a_yes_that_is_said_twice_around_anothers_answer_leaves_the_doubt(chat, admin):
    await chat.ask_as_a_script("go on?")
    await chat.say("同意")
    await admin.turn("look", "删哪个？")
    chat.longest_lag = 5
    await chat.say("同意")
    assert "是发给谁的" in await chat.say("删吧", age=-9) and chat.calls == []


@pytest.mark.parametrize("kept", ["按这个改", "@dve 按这个改"])
@pytest.mark.parametrize("then", ["算了", "@dev 别的事"])
async def test_a_file_that_stays_with_kept_words_is_mentioned(chat, admin, kept, then):
    await chat.say(kept, media=(Media("a.txt", {}),))
    assert "「按这个改」连同 1 个附件" in await chat.say(then)


async def test_a_file_that_has_only_just_followed_kept_words_shares_their_fate(chat, admin):
    for choice, reply in (("算了", "连同 1 个附件"), ("dev", "dev")):
        await chat.say("@dve hold this")
        await chat.say("", media=(Media("a.txt", {}),))
        assert reply in await chat.say(choice)
    assert [(job.text, len(job.attachments)) for job in chat.store.jobs.live()] == [("hold this", 1)]


@pytest.mark.parametrize("command", ["/at 明天 8:30 发布", "/auto 发布", "/later 发布", "/new", "停", "!ls"])
@pytest.mark.parametrize("names", ["@dve", "@ops @dve", "@dve @ops"])
async def test_a_command_after_a_mistyped_name_is_not_kept_as_words_for_an_agent(chat, names, command):
    assert "没有叫「dve」的助手，这条消息没有发出" in await chat.say(f"{names} {command}")
    await chat.say("@dev")
    assert chat.calls == chat.dead_reasons == []


@pytest.mark.parametrize("then", [["@dve 再跑测试"], ["/agents", "@dev"], ["/use dev"], ["删吧"]])
async def test_kept_words_whose_question_gives_way_are_told_of_with_their_file(chat, then):
    await chat.say("/away", "@dev")
    await chat.say("@dve 按这个改", media=(Media("a.txt", {}),))
    await (await Terminal(chat).open()).turn("clean up", "可以删吗？")
    assert (await chat.say(*then)).count("「按这个改」连同 1 个附件没有发出") == 1


async def test_words_that_are_mistyped_twice_run_once_with_their_file(chat):
    await chat.say("@dve hold this", media=(Media("a.txt", {}),))
    await chat.say("@dvv hold this")
    await chat.say("dev")
    assert [(job.text, len(job.attachments)) for job in chat.store.jobs.live()] == [("hold this", 1)]
    assert chat.dead_reasons == []


async def test_a_file_that_is_mentioned_to_an_agent_is_no_mistyped_name(chat):
    assert await chat.say("@dev @README.md 继续") == "echo: @README.md 继续"


@pytest.mark.parametrize(
    ("said", "objects"),
    [
        *((said, True) for said in ("@dve 停", "/cancel dve", "@dve /deny", "@dve /auto off")),
        *((said, True) for said in ("@dve 拒绝", "@dve 拒绝，先备份", "@ops @dve 拒绝")),
        *((said, False) for said in ("@dve /diff", "@dve 写篇文章")),
    ],
)
async def test_an_objection_with_a_mistyped_name_ends_the_yes_for_the_turn(chat, said, objects):
    await chat.say("/auto @dev hold on", "@ops")
    assert ("已收回「都同意」" in await chat.say(said)) == objects
    assert bool(chat.store.jobs.with_auto(OWNER)) != objects


@pytest.mark.parametrize("answer", ["同意", "同意 1", "好的 1", "A", "拒绝", "拒绝 1", "拒绝 先备份"])
async def test_an_answer_to_a_mistyped_name_is_not_kept_for_the_agent_that_asks(chat, answer):
    await chat.say("/auto @ops hold on", "@dev ask deploy")
    assert "这条消息没有发出" in await chat.say(f"@dve {answer}")
    assert chat.dead_reasons == chat.verdicts == [] and bool(chat.store.jobs.with_auto(OWNER)) != ("拒绝" in answer)


async def test_nobody_is_asked_where_neither_has_a_directory(chat):
    await chat.say("@项项 hold", "@红红")
    await chat.release()
    await chat.say("hello")
    assert chat.calls[-1] == ("hong", "hello")


async def test_a_guest_is_never_asked(chat):
    await chat.say("@dev hold", "@红红", contact=GUEST)
    await chat.release()
    assert await chat.say("hello", contact=GUEST) == "echo: hello"


async def test_looking_commands_mean_the_conversation_that_has_just_answered(chat, admin):
    assert "【admin】" in await chat.say("/log")
    await chat.say("@dev")
    assert "【dev】" in await chat.say("/log")


async def test_an_agents_own_command_is_not_the_last_answer(chat):
    await chat.say("@dev real work")
    await chat.say("/cost")
    assert "real work" in await chat.say("/log")
    await chat.say("/pass 红红")
    assert "echo: real work" in chat.last_turn.context


async def test_a_session_from_another_directory_gets_a_name_and_one_from_the_same_joins_the_chat(chat):
    (other := chat.project.parent / "blog").mkdir()
    chat.stored_chats = [Chat("there", "", str(other), updated_at=2), Chat("here", "", str(chat.project), updated_at=1)]
    for position, name, session in (("1", "blog", "there"), ("2", "dev", "here")):
        await chat.say("/sessions dev")
        assert f"【{name}】已接上" in await chat.say(position)
        await chat.say("hello")
        assert chat.last_turn.conversation.session_id == session
    await chat.say("@blog again")
    assert chat.last_turn.conversation.cwd == str(other)


async def test_a_session_whose_turn_broke_off_is_not_listed_as_working(chat):
    await chat.say("@dev lose it")
    chat.stored_chats = [Chat("session-1", "lose it", str(chat.project), updated_at=1)]
    shown = await chat.say("/sessions dev")
    assert "在等你决定" in shown and "正在工作" not in shown


async def test_a_schedule_keeps_what_it_was_set_with(chat):
    (other := chat.project.parent / "other").mkdir()
    await chat.say("@dev the plan", f"/cwd {other}", "/model Large")
    await chat.say("", media=(Media("list.csv", {}),))
    chat.store.attachments.save(chat.store.attachments.get(1)._replace(path="/inbox/list.csv"))
    said = await chat.say("/every 每天 9:00 照这个做", quote=chat.quote_of("the plan"))
    assert all(part in said for part in (str(other), "模型 Large", "引用", "list.csv"))
    await chat.say(f"/cwd {chat.project}", "/model small")
    await run_the_schedule(chat)
    turn = chat.last_turn
    assert (turn.conversation.cwd, turn.conversation.options) == (str(other), {"model": "Large"})
    assert "echo: the plan" in turn.context and [path.name for path in turn.files] == ["list.csv"]


async def test_what_a_run_said_is_told_once_to_its_agents_chat(chat):
    await chat.say("@dev", "/every 每天 9:00 咖啡涨价")
    await run_the_schedule(chat)
    await chat.say("展开说说")
    assert "echo: 咖啡涨价" in chat.last_turn.context and not chat.last_turn.conversation.lane.track
    await chat.say("还有呢")
    assert chat.last_turn.context == ""


async def test_a_file_follows_words_whose_turn_has_ended(chat, monkeypatch):
    monkeypatch.setattr(attachments, "QUIET_SECONDS", 0)
    await chat.say("@dev 看这个报错")
    await chat.say("", media=(Media("shot.png", {}),))
    assert [(job.agent_id, job.attachments) for job in chat.store.jobs.live()] == [("dev", (1,))]


async def test_asking_for_progress_neither_steers_nor_ends_a_yes_for_the_turn(chat):
    async def script(host):
        chat.sessions[0].steerable = True
        host.open_to_steering()
        for _ in range(2):
            chat.decisions.append(await host.ask(Question(Topic.PERMISSION, "run", "make")))
            await chat.released.wait()

    chat.script = script
    await chat.say("@dev do")
    await chat.say("都同意")
    assert "正在处理" in await chat.say("到哪了？")
    await chat.release()
    assert chat.verdicts == [Verdict.YES] * 2 and chat.steered == []
    assert await chat.say("进度") == "echo: 进度"


async def test_a_yes_for_the_turn_counts_once_for_work_between_turns(chat):
    await chat.say("@dev build")
    listener, question = chat.sessions[0].listener, Question(Topic.PERMISSION, "run", "make")
    asking = asyncio.create_task(listener.ask(question))
    await chat.pause()
    await chat.say("都同意")
    assert (await asking).verdict is Verdict.YES
    asking = asyncio.create_task(listener.ask(question))
    await chat.pause()
    assert not asking.done() and "已拒绝" in await chat.say("停") and (await asking).verdict is Verdict.NO


async def test_a_yes_and_then_a_message_go_to_the_one_that_asked(chat):
    await chat.say("@dev ask make", "@ops")
    await chat.say("同意 1，顺便更新文档")
    assert chat.verdicts == [Verdict.YES] and chat.calls[-1] == ("dev", "顺便更新文档")


async def test_a_yes_with_a_condition_grants_nothing_and_goes_nowhere(chat):
    await chat.say("@dev ask make", "@ops")
    assert "#1" in await chat.say("同意，但先备份")
    assert chat.decisions == [] and len(chat.calls) == 1 and chat.dead_reasons == [Reason.SET_ASIDE]


@pytest.mark.parametrize(("word", "decided"), [("拒绝", ("no", "第二步换成迁移")), ("同意", ("yes", ""))])
async def test_plain_words_about_a_plan_wait_for_a_yes_or_a_no(chat, word, decided):
    chat.questions["it"] = Question(Topic.PLAN, "", "1. do it", takes_reason=True)
    await chat.say("@dev ask it")
    assert "理由" in await chat.say("第二步换成迁移") and chat.decisions == []
    await chat.say(word)
    assert [(each.verdict, each.text) for each in chat.decisions] == [decided] and len(chat.calls) == 1
    assert "搁置" not in await chat.say("/status")


async def test_turns_are_kept_for_a_year_and_a_chats_history_for_good(chat):
    await chat.say("@dev before", "/new", *(f"turn {number}" for number in range(13)))
    await chat.until(lambda: not chat.store.jobs.live())
    terminal = await Terminal(chat).open()
    await terminal.turn("at the desk", "done")
    await terminal.close()
    counts, counting = [], "SELECT count(*), (SELECT count(*) FROM conversations) FROM turns"
    for days in (364, 366):
        chat.engine.core.now = lambda days=days: time.time() + days * DAY
        await tidy(chat.engine.core)
        counts.append(chat.store._db.execute(counting).fetchone())
    assert counts == [(15, 3), (12, 2)]
    assert len(chat.store.turns.history(chat.store.conversations.current(Lane(OWNER, "dev")))) == 12


async def test_a_repeated_stop_leaves_the_next_message_alone(chat):
    await chat.say("@dev hold on", "/later next")
    assert "刚才已经停了" in await chat.say("停", "别改了")
    assert chat.calls[-1] == ("dev", "next")


async def test_a_drafts_file_stays_with_the_draft(chat):
    await chat.say("@ops ask make", "/begin @dev 看这份合同")
    await chat.say("", media=(Media("contract.txt", {}),))
    await chat.say("同意 1，顺便更新文档", "/done")
    assert chat.calls[-1] == ("ops", "顺便更新文档") and chat.store.jobs.head(Lane(OWNER, "dev")).attachments


@pytest.fixture
async def in_doubt(chat):
    """`ops` has answered last, while `dev` is the current one."""
    await chat.say("@ops hold it", "@dev")
    await chat.release()
    return chat


async def test_a_look_at_the_one_that_answered_last_leaves_the_doubt(in_doubt):
    await in_doubt.say("/log")
    await in_doubt.say("删吧")
    assert in_doubt.dead_reasons == [Reason.UNADDRESSED] and len(in_doubt.calls) == 1


@pytest.mark.parametrize(("text", "seconds_later"), [("1", 2000), ("/use ops", 0)])
async def test_words_that_a_late_or_other_choice_leaves_unsent_are_mentioned(in_doubt, text, seconds_later):
    await in_doubt.say("删吧")
    assert "没有发出" in await in_doubt.say(text, age=-seconds_later) and len(in_doubt.calls) == 1


async def test_each_run_of_a_schedule_is_a_conversation_of_its_own(chat):
    await chat.say("/every 每天 9:00 @dev report")
    (schedule,) = chat.store.schedules.all()
    for occasion in "ab":
        chat.answers["report"] = Answer(f"run {occasion}")
        await chat.engine.core.commit(lambda tx, occasion=occasion: book.run(tx, schedule, occasion))
        await chat.pause()
    assert (await chat.say("/status")).count("report") == 1
    await chat.say("go on", quote=chat.quote_of("run a"))
    assert [each.assistant for each in chat.last_turn.history] == ["run a"]


@pytest.mark.parametrize("name", ["blog", "@blog", "Blog。"])
async def test_a_name_says_which_one_to_stop(chat, name):
    terminals = [await Terminal(chat, folder).open() for folder in ("admin", "blog")]
    for terminal in terminals:
        await terminal.type("work")
    await chat.say("@dev")
    assert "要停哪一个" in await chat.say("停")
    await chat.say(name)
    assert [terminal.aborts for terminal in terminals] == [0, 1] and chat.calls == []


async def test_a_second_stop_that_crosses_the_reply_to_the_first_starts_no_turn(chat):
    chat.longest_lag = 5
    await chat.say("@dev hold on")
    await chat.say("停")
    assert "刚才已经停了" in await chat.say("停") and len(chat.calls) == 1


async def test_an_open_terminal_gets_its_folders_name_from_one_that_has_closed(chat):
    closed = await Terminal(chat).open()
    await chat.say("@admin one")
    await closed.finish("its answer")
    await closed.close()
    await chat.say("two", quote=chat.quote_of("its answer"))
    opened = await Terminal(chat).open()
    await chat.say("@admin three")
    assert opened.entered == ["three"]
    assert "【admin】" in await chat.say("/at 5 分钟后 跑测试")


async def test_soft_words_after_the_list_of_open_questions_go_to_no_agent(chat):
    await chat.say("@ops ask make", "@dev hi")
    await chat.say("/agents")
    await chat.say("同意")
    assert "#1" in await chat.say("好的") and len(chat.calls) == 2 and chat.decisions == []


async def test_a_stop_after_new_words_is_no_repeat(chat):
    await chat.say("@dev hold on")
    await chat.say("停", "hold more", "停")
    assert chat.store.jobs.live() == []


async def test_a_terminal_that_goes_on_working_is_not_said_to_have_stopped(chat):
    chat.longest_lag, terminal = 5, await Terminal(chat).open()
    await terminal.type("work")
    await chat.say("@admin 停")
    assert "已经停了" not in await chat.say("停") and terminal.aborts == 2


async def test_a_terminal_in_another_directory_does_not_take_a_name_that_is_in_use(chat):
    closed = await Terminal(chat, "web").open()
    await chat.say("@web one")
    await closed.finish("its answer")
    await closed.close()
    await chat.say("two", quote=chat.quote_of("its answer"))
    opened = await Terminal(chat, "project/web").open()
    await chat.say("@web three")
    assert opened.entered == [] and chat.last_turn.conversation.cwd == str(closed.directory)


async def test_a_run_that_broke_off_gives_way_to_the_next(chat):
    await chat.say("/every 每天 9:00 @dev lose it")
    (schedule,) = chat.store.schedules.all()
    for occasion in "abc":
        await chat.engine.core.commit(lambda tx, occasion=occasion: book.run(tx, schedule, occasion))
        await chat.pause()
    await chat.release()
    await chat.say("/retry all")
    assert len(chat.calls) == 4 and chat.dead_reasons == [Reason.SKIPPED] * 2


async def test_each_stop_in_a_backlog_ends_the_work_before_it(chat):
    await chat.say("@dev hold one", "停", "@ops hold wipe", "停", age=60)
    assert chat.store.jobs.live() == []


async def test_a_stop_written_before_a_restart_is_no_prompt_and_spares_a_later_run(chat):
    await chat.say("/every 每天 9:00 @dev hold nightly", "@dev hold one")
    await chat.restart()
    await chat.engine.core.commit(lambda tx: book.run(tx, tx.store.schedules.all()[0], "now"))
    assert "/retry" in await chat.say("停", age=60)
    assert [job.text for job in chat.store.jobs.live()] == ["hold one", "hold nightly"]


@pytest.fixture
async def broken_run(chat):
    await chat.say("@dev", "/every 每天 9:00 hold nightly")
    chat.engine.core.now = lambda: time.time() - 60
    await chat.engine.core.commit(lambda tx: book.run(tx, tx.store.schedules.all()[0], "now"))
    await chat.pause()
    chat.engine.core.now = time.time
    return chat


async def test_a_stop_for_a_run_that_has_broken_off_since_is_no_prompt(broken_run):
    await broken_run.restart()
    assert "/retry" in await broken_run.say("停", age=30) and len(broken_run.calls) == 1


@pytest.mark.parametrize("stop", ["停", "/cancel all"])
async def test_a_stop_right_after_a_retry_ends_that_run(broken_run, stop):
    await broken_run.restart()
    await broken_run.say("/retry", stop)
    assert broken_run.store.jobs.live() == [] and len(broken_run.calls) == 1


@pytest.mark.parametrize(("word", "calls"), [("重试", ["lose it", "lose it", "next"]), ("跳过", ["lose it", "next"])])
async def test_the_words_that_are_offered_count_after_a_choice_of_a_held_conversation(chat, word, calls):
    await chat.say("@dev lose it")
    await chat.release()
    await chat.say("@nobody next")
    assert f"「{word}」" in await chat.say("dev")
    await chat.say(word)
    assert [text for _, text in chat.calls] == calls


@pytest.mark.parametrize(("word", "calls"), [("重试", ["lose it", "lose it"]), ("跳过", ["lose it"])])
async def test_those_words_count_for_as_long_as_the_conversation_is_held(chat, word, calls):
    await chat.say("@dev lose it")
    await chat.release()
    await chat.say("查状态")
    await chat.say(word)
    assert [text for _, text in chat.calls] == calls and chat.store.jobs.live() == []


@pytest.mark.parametrize(("word", "calls"), [("重试", ["lose it", "lose it"]), ("跳过", ["lose it"])])
async def test_those_words_do_not_reach_the_agent_when_they_are_said_again(chat, word, calls):
    await chat.say("@dev lose it")
    await chat.release()
    for _ in range(3):
        await chat.say(word)
    await chat.release()
    assert [text for _, text in chat.calls] == calls


async def test_a_minute_after_a_retry_the_word_is_for_the_agent(chat, monkeypatch):
    await chat.say("@dev lose it")
    await chat.release()
    await chat.say("重试")
    await chat.release()
    later = time.time() + 60
    monkeypatch.setattr(time, "time", lambda: later)
    await chat.say("重试")
    assert [text for _, text in chat.calls] == ["lose it", "lose it", "重试"]


async def ops_speaks_while_dev_is_held(chat, speak):
    goes_on = asyncio.Event()

    async def script(host):
        await goes_on.wait()
        return await speak(host)

    chat.script = script
    await chat.say("@dev hold on")
    await chat.restart()
    await chat.say("@ops do it")
    await chat.say("@dev")
    goes_on.set()
    await chat.pause()


@pytest.mark.parametrize("word", ["重试", "跳过", "继续", "撤销"])
@pytest.mark.parametrize(("said", "quotes"), [("{}", False), ("{}", True), ("嗯，{}吧", False)])
async def test_the_name_of_a_choice_answers_its_question_and_leaves_what_is_held(chat, word, said, quotes):
    async def ask(host):
        choices = (Choice("it", word), Choice("no", "放弃"))
        chat.decisions.append(await host.ask(Question(Topic.CHOICE, "What now?", choices=choices)))

    await ops_speaks_while_dev_is_held(chat, ask)
    await chat.say(said.format(word), quote=chat.quote_of("What now?") if quotes else None)
    assert chat.verdicts == [("it",)] and chat.calls == [("dev", "hold on"), ("ops", "do it")]
    assert [job.text for job in chat.store.jobs.live()] == ["hold on"]


@pytest.mark.parametrize("word", ["重试", "跳过"])
@pytest.mark.parametrize("quote", [None, Quote(reply_ids=(9999,))])
async def test_a_word_that_may_be_for_another_conversation_only_lists_what_is_held(chat, word, quote):
    async def answer(host):
        return f"要{word}吗？"

    await ops_speaks_while_dev_is_held(chat, answer)
    if quote:
        await chat.say("@dev")
    assert "1. 【dev】「hold on」" in await chat.say(word, quote=quote)
    assert len(chat.calls) == 2 and [job.text for job in chat.store.jobs.live()] == ["hold on"]
    assert "hold on" in await chat.say("1") and len(chat.calls) == (3 if word == "重试" else 2)


@pytest.mark.parametrize("said", ["重试一下", "重试？", "跳过？", "继续"])
@pytest.mark.parametrize("names", [("重试", "跳过"), ("重试备份", "跳过这一步"), ("Retry", "Skip")])
async def test_nearly_the_name_of_a_choice_leaves_what_has_just_failed(chat, said, names):
    goes_on = asyncio.Event()

    async def script(host):
        await goes_on.wait()
        await host.ask(Question(Topic.CHOICE, "What now?", choices=tuple(Choice(name, name) for name in names)))

    chat.script = script
    await chat.say("@ops do it", "@dev lose it")
    await chat.release()
    goes_on.set()
    await chat.pause()
    assert "是不是在答 #1" in await chat.say(said)
    for again in (said, said.rstrip("一下？")):
        assert "是不是在答 #1" in await chat.say(again)
    for name, kind in (("", ReplyKind.NOTE), ("ops", ReplyKind.ANSWER), ("ops", ReplyKind.NOTICE)):
        with chat.engine.core.transaction() as tx:
            tx.post(Reply.of(Lane(OWNER, name), kind, "build done"))
        await chat.pause()
        assert "是不是在答 #1" in await chat.say(said)
    assert len(chat.calls) == 2 and chat.store.jobs.is_held(Lane(OWNER, "dev"))
    await chat.say("@dev 重试")
    assert chat.calls[2:] == [("dev", "lose it")]


@pytest.mark.parametrize("word", ["重试", "跳过", "继续"])
@pytest.mark.parametrize(("asker", "name"), [(GUEST, "dev"), (OWNER, "ops")])
async def test_neither_a_guests_question_nor_a_quote_of_no_conversation_ends_the_doubt(chat, word, asker, name):
    goes_on = asyncio.Event()

    async def script(host):
        await goes_on.wait()
        await host.ask(Question(Topic.CHOICE, "What now?", choices=(Choice("a", f"{word}备份"), Choice("b", "放弃"))))

    chat.script = script
    await chat.say(f"@{name} do it", contact=asker)
    await chat.say("@dev lose it")
    await chat.release()
    goes_on.set()
    await chat.pause()
    assert "是不是在答 #1" in await chat.say(word)
    assert "是不是在答 #1" in await chat.say(word, quote=chat.quote_of("是不是在答"))
    assert len(chat.calls) == 2 and chat.store.jobs.is_held(Lane(OWNER, "dev"))


@pytest.mark.parametrize("word", ["重试", "跳过", "继续"])
@pytest.mark.parametrize("quotes", [False, True])
async def test_a_guests_question_that_has_ended_is_not_taken_for_that_of_the_held_turn(chat, word, quotes):
    goes_on = asyncio.Event()

    async def script(host):
        await goes_on.wait()
        await host.ask(Question(Topic.CHOICE, "What now?", choices=(Choice("a", f"{word}备份"), Choice("b", "放弃"))))

    chat.script = script
    await chat.say("@dev do it", contact=GUEST)
    await chat.say("@dev lose it")
    await chat.release()
    goes_on.set()
    await chat.pause()
    await chat.say("/cancel", contact=GUEST)
    await chat.pause()
    assert not chat.store.questions.open()
    assert "是不是在答 #1" in await chat.say(word, quote=chat.quote_of("What now?") if quotes else None)
    assert len(chat.calls) == 2 and chat.store.jobs.is_held(Lane(OWNER, "dev"))


async def test_a_word_after_a_question_leaves_the_dead_letters_counted(chat):
    goes_on = asyncio.Event()

    async def script(host):
        await goes_on.wait()
        await host.ask(Question(Topic.CHOICE, "What now?", choices=(Choice("a", "跳过这一步"), Choice("b", "放弃"))))

    chat.script = script
    await chat.say("@ops do it", "@dev lose it")
    await chat.release()
    await chat.say("/skip")
    await chat.say("/retry 9")
    goes_on.set()
    await chat.pause()
    await chat.say("跳过")
    assert chat.store.jobs.count_set_aside(OWNER) == 1


@pytest.mark.parametrize("word", ["重试", "跳过", "重试吧", "嗯，跳过", "重试 一下"])
async def test_a_word_that_is_said_again_leaves_what_another_conversation_holds(chat, word):
    await chat.say("@ops lose that", "@dev lose it")
    await chat.release()
    await chat.say(f"@dev {word}")
    await chat.say(word)
    assert chat.calls.count(("ops", "lose that")) == 1 and chat.store.jobs.is_held(Lane(OWNER, "ops"))


@pytest.mark.parametrize("word", ["重试", "跳过"])
@pytest.mark.parametrize("ages", [(0, 0, 0), (90, 60, 30)])
async def test_repeats_that_no_reply_has_come_between_settle_nothing_else(chat, monkeypatch, word, ages):
    await chat.say("@ops lose that", "@dev lose it")
    await chat.release()
    later = time.time() + 120
    monkeypatch.setattr(time, "time", lambda: later)
    monkeypatch.setattr(chat.engine.core, "now", time.time)
    for text, age in zip((f"@dev {word}", word, word), ages, strict=True):
        await chat.say(text, age=age)
    await chat.release()
    assert chat.calls.count(("ops", "lose that")) == 1 and chat.store.jobs.is_held(Lane(OWNER, "ops"))
    assert word not in [job.text for job in chat.store.jobs.live()] and ("dev", word) not in chat.calls


async def test_a_number_that_quotes_the_question_picks_from_it_below_a_later_answer(chat, admin):
    await chat.say("删吧")
    await admin.turn("list them", "删哪个？")
    await chat.say("2", quote=chat.quote_of("是发给谁的"))
    assert chat.calls == [("dev", "删吧")]


async def test_a_number_that_no_longer_picks_a_name_says_that_the_kept_words_were_not_sent(chat):
    await chat.say("@项项 hold", "@nobody 删吧")
    await chat.release()
    assert "之前的「删吧」没有发出" in await chat.say("1")
    assert chat.calls == [("xiang", "hold"), ("xiang", "1")]


async def test_words_behind_a_question_are_said_to_wait_for_its_answer(chat):
    await chat.say("@dev ask")
    assert "要等你答复之后才会处理" in await chat.say("再跑一下测试") and len(chat.calls) == 1


async def test_words_that_one_of_their_recipients_takes_up_at_once_are_not_said_to_wait(chat):
    await chat.say("@dev ask")
    assert "按普通消息处理" in await chat.say("@dev @红红 看看日志") and ("hong", "看看日志") in chat.calls
