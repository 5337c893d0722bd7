"""A model's tools, called as its loop calls them."""

import json
import time
from datetime import datetime
from functools import partial

import pytest

from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.engine.core.outgoing import NotSent
from exf_weixin.engine.queue import lifecycle
from exf_weixin.engine.schedules import book
from exf_weixin.model import TERMINAL, Answer, Media
from exf_weixin.phrases import about_files, about_schedules
from tests.engine.chat import GUEST, OWNER, ScriptedSession


class Model:
    """It makes `calls`, fails as often as there are `failures`, and then answers."""

    def __init__(self):
        self.calls, self.failures, self.results, self.notes = [], [], [], ""
        self.answer, self.cause, self.prompt = "好的", Cause.CONNECTION_LOST, ""

    async def run(self, turn, host):
        self.prompt = turn.content
        self.notes, self.results = host.toolbox.notes(), []
        for position, (name, arguments) in enumerate(self.calls):
            text = arguments if isinstance(arguments, str) else json.dumps(arguments)
            self.results.append(await host.toolbox.call(position, name, text))
        if self.failures:
            raise AgentError(self.failures.pop(), self.cause)
        return Answer(self.answer)


@pytest.fixture
def model(chat, monkeypatch):
    chat.raw["agents"] |= {
        id: {"kind": "openai", "baseUrl": "http://127.0.0.1:9", "model": "m"} for id in ("m", "cook")
    }
    scripted, usual = Model(), ScriptedSession.run
    monkeypatch.setattr(lifecycle, "backoff", lambda failures: 0)
    monkeypatch.setattr(
        ScriptedSession,
        "run",
        lambda self, turn, host: scripted.run(turn, host) if self.spec.is_model else usual(self, turn, host),
    )
    return scripted


REMIND = ("remind", {"text": "交房租", "at": "20 分钟后"})
DAILY = ("remind", {"text": "吃药", "cron": "0 9 * * *"})
REMEMBER = ("remember", {"text": "对花生过敏"})


async def send_a_document(chat, contact=OWNER):
    await chat.say("@m 看看", contact=contact, media=(Media("发票.pdf", {}),))
    (id,) = chat.store.attachments.unsettled()
    chat.store.attachments.save(chat.store.attachments.get(id)._replace(path="/inbox/发票.pdf"))
    chat.engine.refresh()
    await chat.pause()


async def test_a_reminder_is_set_once_and_confirmed_in_the_answer_though_the_model_is_retried(chat, model):
    model.calls, model.failures = [REMIND, REMIND], [Outcome.NOT_STARTED]
    await chat.say("@m 提醒我交房租")
    assert len(chat.store.schedules.all()) == 1 and "not been repeated" in model.results[1]
    assert chat.replies[-1].text.startswith("好的") and chat.replies[-1].text.count("已设好提醒「交房租」") == 1


async def test_what_was_set_is_told_though_no_answer_comes_and_a_retry_does_not_repeat_it(chat, model):
    model.calls, model.failures = [REMIND], [Outcome.REJECTED]
    assert "已设好提醒" in await chat.say("@m 提醒我交房租")
    assert "提醒" not in (await chat.say("/retry")).partition("好的")[2] and len(chat.store.schedules.all()) == 1


@pytest.mark.parametrize(
    ("words", "is_told"),
    [
        *(
            (words, True)
            for words in ("明天八点提醒我交房租", "八点叫我起床", "明天八点提醒交房租", "明天记得叫我起床")
        ),
        *((words, True) for words in ("昨天忘了，明天提醒我交房租", "我没空八点提醒我", "取消会议的事明天提醒我")),
        *((words, True) for words in ("提醒下我八点开会", "别忘了提醒我", "八点提醒我取消订单")),
        *((words, False) for words in ("谢谢你提醒我", "你好", "不用提醒我了", "取消八点提醒", "明天不用叫我起床")),
    ],
)
async def test_a_reminder_that_was_only_promised_is_said_not_to_be_set(chat, model, words, is_told):
    assert ("没有设置提醒" in await chat.say(f"@m {words}")) is is_told


@pytest.mark.parametrize(
    "words",
    [
        "苹果手机怎么设置闹钟",
        "如何在日历里添加提醒？",
        "我设了几个提醒",
        "医生提醒我少吃盐，有什么菜谱",
        "帮我写一段话，提醒我的客户付款",
        "写个通知，三点提醒大家开会",
        "帮我写一份会员到期后提醒的短信",
        "翻译：Please remind me tomorrow",
        "如果有错请提醒我",
        "You remind me of my dad",
    ],
)
async def test_other_talk_of_reminders_gets_our_line_only_below_a_promise(chat, model, words):
    assert "没有设置提醒" not in await chat.say(f"@m {words}")
    model.answer = "好的，我会在三点提醒你。"
    assert "没有设置提醒" in await chat.say(words)


async def test_at_the_computer_a_reminder_is_said_to_need_wechat(chat, model):
    model.calls = [REMIND]
    shown = await chat.say("@m 明天八点提醒我交房租", contact=TERMINAL)
    assert "请在微信里设置" in shown and "再说一遍" not in shown


async def test_notes_reach_every_model_of_their_contact_alone(chat, model):
    model.calls = [REMEMBER]
    assert "已记住" in await chat.say("@m 记住")
    model.calls = []
    await chat.say("/new", "@cook 晚饭")
    assert "花生" in model.notes and "花生" in await chat.say("/memory")
    await chat.say("@m 你好", contact=GUEST)
    assert model.notes == "" and "没有第 1 条" in await chat.say("/forget 1", contact=GUEST)
    assert "花生" in await chat.say("/forget 1") and chat.store.notes.of(OWNER) == {}


async def test_a_note_past_the_limit_is_refused_and_none_is_dropped(chat, model):
    model.calls = [REMEMBER, ("remember", {"text": "长" * 3999})]
    assert "没有记下" in await chat.say("@m 记住") and list(chat.store.notes.of(OWNER).values()) == ["对花生过敏"]


@pytest.mark.parametrize("call", [REMEMBER, DAILY, ("ask_agent", {"agent": "红红", "text": "pay"})])
async def test_a_document_in_the_conversation_orders_nothing_unasked(chat, model, call):
    await send_a_document(chat)
    await send_a_document(chat, GUEST)
    model.calls = [call]
    await chat.say("让 @红红 办", contact=GUEST)
    assert model.results[0].startswith("Error")
    assert "确认 #1" in await chat.say("让 @红红 办")
    await chat.say("拒绝")
    assert not (chat.store.notes.of(OWNER) or chat.store.notes.of(GUEST) or chat.store.schedules.all() or chat.calls)


@pytest.mark.parametrize(
    ("words", "is_yes"),
    [("对。", True), ("嗯嗯", True), ("嗯，是的。", True), ("不用了，谢谢。", False), ("不对", False)],
)
async def test_a_nod_answers_whether_a_reminder_was_meant(chat, model, words, is_yes):
    await send_a_document(chat)
    model.calls = [DAILY]
    await chat.say("每天九点提醒我吃药")
    shown = await chat.say(words)
    assert bool(chat.store.schedules.all()) is is_yes and not chat.store.questions.open()
    assert "再说一遍" not in shown and "/schedules" not in shown


async def test_a_nod_gives_no_teammate_a_task(chat, model):
    model.calls = [("ask_agent", {"agent": "红红", "text": "pay"})]
    await chat.say("@m 办一下", "对。", "嗯")
    assert chat.store.questions.open() and not chat.calls


async def test_a_guest_in_doubt_is_told_what_helps(chat, model):
    await send_a_document(chat, GUEST)
    model.calls = [DAILY]
    shown = await chat.say("每天九点提醒我吃药", contact=GUEST)
    assert "「新对话」" in shown and "带上时间" not in shown
    assert "已设好" in await chat.say("嗯，新对话吧。", "每天九点提醒我吃药", contact=GUEST)


async def test_only_with_a_model_do_the_words_for_starting_over_start_a_new_conversation(chat, model):
    assert "开始新对话" in await chat.say("@m 你好", "那个，重新开始吧。")
    await chat.say("@dev hi", "重新开始")
    assert chat.calls[-1] == ("dev", "重新开始")


@pytest.mark.parametrize(("answer", "is_told"), [("好的，文件已发给你。", True), ("要哪几列？", False)])
async def test_a_file_that_was_only_promised_is_said_not_to_be_made(chat, model, answer, is_told):
    model.answer = answer
    assert ("没有做出文件" in await chat.say("@m 再来个 Word 的")) is is_told


async def test_an_answer_about_a_document_brings_the_doubt_along_and_a_new_conversation_ends_it(chat, model):
    await send_a_document(chat)
    quote, model.calls = chat.quote_of("好的"), [REMEMBER]
    await chat.say("/new")
    assert "确认 #1" in await chat.say("照办", quote=quote)
    await chat.say("拒绝")
    assert "已记住" in await chat.say("/new", "记住")


@pytest.mark.parametrize(("quoting", "then"), [(["/begin", "照办"], ["/done"]), (["/at 20 分钟后 照办"], [])])
@pytest.mark.parametrize("is_about_a_document", [True, False])
async def test_a_quote_that_is_kept_for_later_keeps_its_doubt(chat, model, quoting, then, is_about_a_document):
    await (send_a_document(chat) if is_about_a_document else chat.say("@m 你好"))
    quote, model.calls = chat.quote_of("好的"), [REMEMBER]
    await chat.say("/new")
    await chat.say(*quoting, quote=quote)
    await chat.say(*then)
    for schedule in chat.store.schedules.all():
        await chat.engine.core.commit(partial(book.run, schedule=schedule, occasion="now"))
    await chat.until(lambda: chat.store.questions.open() or chat.store.notes.of(OWNER))
    assert bool(chat.store.questions.open()) is is_about_a_document


async def test_a_later_turn_about_a_document_is_in_doubt_when_the_history_gives_it(chat, model):
    await send_a_document(chat)
    await chat.say("念一遍原文")
    model.calls = [("search_history", {"words": "原文"}), REMEMBER]
    await chat.say("/new", "上次说了什么")
    await chat.until(lambda: chat.store.questions.open() or chat.store.notes.of(OWNER))
    assert "念一遍" in model.results[0] and not chat.store.notes.of(OWNER)


async def test_a_guest_reaches_only_their_own_reminders(chat, model):
    model.calls = [REMIND]
    await chat.say("@m 提醒我")
    model.calls = [("list_schedules", {}), ("unschedule", {"id": "1"}), DAILY]
    await chat.say("@m 取消", contact=GUEST)
    assert model.results[0] == "[]" and [each.contact for each in chat.store.schedules.all()] == [OWNER, GUEST]
    assert "交房租" not in await chat.say("/schedules", contact=GUEST)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (("remember", "{text"), "not valid JSON"),
        (("remember", "[]"), "JSON object"),
        (("remember", {"text": 3}), "must be a string"),
        (("forget", {}), "`id` is missing"),
        (("send_file", {"path": "a"}), "no tool"),
        (("remind", {"text": "a", "at": "2020-01-01T09:00"}), "has passed"),
    ],
)
async def test_a_bad_call_names_its_cause(chat, model, call, cause):
    model.calls = [call]
    await chat.say("@m go")
    assert cause in model.results[0]


async def test_a_turn_makes_at_most_twenty_calls(chat, model):
    model.calls = [("remember", {"text": f"note {number}"}) for number in range(22)]
    await chat.say("@m go")
    assert len(chat.store.notes.of(OWNER)) == 20 and "limit" in model.results[-1]


@pytest.mark.parametrize(
    ("words", "calls", "answer", "line"),
    [
        ("提醒我交房租", [], "已经设好了", "之前设的「交房租」还在"),
        ("改到九点吧", [], "好的，已改到九点。", "没有改动"),
        ("房租那个提醒不要了", [], "好的，已取消。", "没有改动"),
        ("不要了", [("unschedule", {"id": 9})], "好的", "没有改动"),
        (
            "改到七点",
            [("unschedule", {"id": 1}), ("remind", {"text": "a", "at": "2020-01-01T07:00"})],
            "好",
            "没有设置",
        ),
        ("改到一小时后", [("remind", {"text": "交房租", "at": "60 分钟后"})], "改好了", "也还在"),
        ("说错了，是十点", [], "好的，已改到十点。", "没有改动"),
        ("十点吧", [], "好的，提醒已改到十点。", "没有改动"),
        ("那个不用了", [], "好的，已取消。", "没有改动"),
        ("改到九点。", [], "好的，明天早上九点提醒你交房租。", "没有改动"),
        ("改到九点。", [], "好的，改到明天 9:00 了。", "没有改动"),
        ("还是九点吧。", [], "好的，已改到九点。", "没有改动"),
        ("不用提醒了。", [], "好的，不提醒了。", "没有改动"),
        ("不用提醒了。", [], "好的。", "没有改动"),
        ("记住老王欠300。", [], "好的，已保存。", "没有新记下"),
        ("帮我记个账，老王欠300。", [], "好的，已记下：老王欠300元。", "没有新记下"),
        ("明天早上八点", [], "好的，明天早上八点会提醒你买菜。", "没有新设提醒"),
        ("明天早上十点", [], "好的，明天十点会提醒你交房租。", "之前设的「交房租」还在"),
        ("记住老王的电话，再提醒我吃药", [DAILY], "都记住了。", "没有新记下"),
        ("记住老王的电话", [], "好的，记住了。", "没有新记下"),
        ("忘掉老王的电话", [], "已忘掉。", "没有忘掉"),
        ("做成表格", [("make_file", {"name": "1/2.xlsx", "content": "a"})], "已发给你", "没有做出文件"),
    ],
)
async def test_what_a_model_only_claims_is_put_right(chat, model, words, calls, answer, line):
    model.calls = [REMIND]
    await chat.say("@m 提醒我交房租")
    model.calls, model.answer = calls, answer
    assert line in await chat.say(words)


@pytest.mark.parametrize("words", ["明天早上八点", "好啊"])
@pytest.mark.parametrize(
    "answer",
    [
        "已设好提醒：明早八点交房租。还有别的吗？",
        "没问题，我会在明早八点提醒你。",
        "好的，提醒已经设好了",
        "到时提醒你",
        "设置好了，明天 9:00 提醒你订货。",
    ],
)
async def test_a_claim_is_put_right_though_the_request_was_in_an_earlier_message(chat, model, words, answer):
    model.answer = answer
    assert "没有设置提醒" in await chat.say(f"@m {words}")


@pytest.mark.parametrize(
    ("words", "answer"),
    [("你好", "你好！我能记事，也会按时提醒你。"), ("介绍下这款手表", "心率异常时它会提醒你。")],
)
async def test_what_can_remind_is_no_claim(chat, model, words, answer):
    model.answer = answer
    assert (await chat.say(f"@m {words}")).endswith(answer)


@pytest.mark.parametrize(
    "words",
    [
        "记一下，二十分钟后交房租",
        "帮我记一下明天下午交房租",
        "明天八点交房租，帮我记一下这件事",
        "明天八点去医院，帮我记一下别忘了",
        "记一下，明天八点体检，记着带身份证",
    ],
)
async def test_a_note_that_became_a_reminder_gets_no_line_about_notes(chat, model, words):
    model.calls, model.answer = [REMIND], "记下了。"
    assert "没有新记下" not in await chat.say(f"@m {words}")


@pytest.mark.parametrize(
    ("words", "answer"),
    [
        ("标题改成红色", "已改成红色。"),
        ("怎么记住单词", "多读几遍。"),
        ("改到下午", "下午几点提醒你？"),
        ("帮我记一下", "要记什么？"),
        ("交房租不用现金吧", "转账就行。"),
        ("我想提前了解一下体检流程", "先抽血。提醒一下，要空腹。"),
        ("把这句里的逗号删掉", "今天全场八折欢迎光临"),
        ("谢谢", "不客气，八点会提醒你交房租。"),
        ("谢谢", "不客气，到时候会提醒你的。"),
        ("说说放假的新闻", "政府已发布相关安排，提醒大家错峰出行。"),
        ("说说今天的新闻", "航班已取消，机场提醒旅客改签。"),
        ("设好了吗", "已经设好了提醒。"),
        ("明天要进货", "需要我到时八点提醒你吗？"),
        ("明天要进货", "告诉我时间，我会在比如八点提醒你。"),
    ],
)
async def test_other_talk_gets_no_line_of_ours(chat, model, words, answer):
    model.calls = [REMIND]
    await chat.say("@m 提醒我交房租")
    model.calls, model.answer = [], answer
    assert (await chat.say(words)).endswith(answer)


async def test_an_empty_balance_hides_no_reminder_and_leaves_no_message_unanswered(chat, model, monkeypatch):
    monkeypatch.setattr(lifecycle, "backoff", lambda failures: 300)
    model.calls, model.failures, model.cause = [REMIND], [Outcome.NOT_STARTED], Cause.NO_BALANCE
    shown = await chat.say("@m 提醒我交房租")
    assert "已设好提醒" in shown and "还没答完" in shown and "没收到" not in shown
    assert "余额" in await chat.say("在吗")


@pytest.mark.parametrize("calls", [[REMIND], []])
async def test_cancelling_a_message_says_that_the_reminder_which_it_has_set_stays(chat, model, monkeypatch, calls):
    monkeypatch.setattr(lifecycle, "backoff", lambda failures: 300)
    model.calls, model.failures, model.cause = calls, [Outcome.NOT_STARTED], Cause.NO_BALANCE
    await chat.say("@m 提醒我交房租")
    shown = await chat.say("取消")
    assert "已取消" in shown and ("提醒仍然有效" in shown) == bool(calls)


async def test_a_message_that_has_waited_comes_with_its_time(chat, model):
    model.failures = [Outcome.REJECTED]
    await chat.say("@m 明天八点叫我")
    assert "发的" not in model.prompt
    chat.store.jobs._run("UPDATE jobs SET written_at = ?", datetime(2020, 1, 1, 23, 50).timestamp())
    await chat.say("/retry")
    assert "2020-01-01 23:50" in model.prompt


@pytest.mark.parametrize(
    ("cron", "words"),
    [
        ("0 9 * * 1-6", "周一到周六 9:00"),
        ("0 9 * * 2-4", "每周二、三、四 9:00"),
        ("0 8-12/2 * * *", "每天 8:00、10:00、12:00"),
        ("0 9 1-3 * *", "每月 1、2、3 号 9:00"),
        ("0 9 1 */3 *", "每年 1、4、7、10 月 1 日 9:00"),
        ("*/30 * * * *", "每天 0:00 到 23:30 每 30 分钟一次"),
        ("0 9 1 * 1", "按 cron `0 9 1 * 1`"),
    ],
)
def test_a_models_cron_is_said_in_words(cron, words):
    assert about_schedules.rhythm(cron, None) == words


async def test_help_names_search_only_where_there_is_one(chat, model):
    chat.raw["agents"] = {"m": chat.raw["agents"]["m"]}
    assert "上网查" not in await chat.say("帮助")
    chat.raw["agents"] = {"ds": {"kind": "openai", "provider": "deepseek", "baseUrl": "http://[::1]:9", "model": "m"}}
    assert "上网查" in await chat.say("帮助")


async def test_a_late_message_does_not_get_its_twenty_minutes_counted_from_now(chat, model):
    meant = datetime.fromtimestamp(int(time.time()) + 600)
    model.calls = [REMIND, ("remind", {"text": "交房租", "at": meant.isoformat()})]
    await chat.say("@m 20 分钟后提醒我交房租", age=600)
    assert "Nothing was set" in model.results[0]
    assert [each.next_at for each in chat.store.schedules.all()] == [meant.timestamp()]


async def test_a_change_to_what_is_there_already_does_not_remove_it(chat, model):
    removals = [("unschedule", {"id": 1}), ("forget", {"id": 1})]
    for model.calls in ([DAILY, REMEMBER], [DAILY, REMEMBER, *removals]):
        assert "已删除" not in await chat.say("@m 改到九点")
        assert chat.store.schedules.all() and chat.store.notes.of(OWNER)
    model.calls = removals
    await chat.say("@m 都不要了")
    assert not chat.store.schedules.all() and not chat.store.notes.of(OWNER)


async def test_a_file_that_the_disk_has_no_room_for_is_said_to_be_that(chat, model, monkeypatch):
    def stage(*_):
        raise NotSent(about_files.file_not_stored("账.txt", full=True))

    monkeypatch.setattr("exf_weixin.engine.tools.files.stage", stage)
    model.calls = [("make_file", {"name": "账.txt", "content": "三百"})]
    await chat.say("@m 做成文件")
    await chat.until(lambda: chat.replies and not chat.store.jobs.live())
    shown = "\n".join(reply.text for reply in chat.replies)
    assert "磁盘空间不够" in shown and "再说一遍" not in shown


async def test_a_models_dead_letters_can_be_retried_by_voice_after_other_talk(chat, model):
    model.failures = [Outcome.REJECTED]
    await chat.say("@m 写个菜单")
    await chat.say("在吗")
    assert "写个菜单" in await chat.say("重试") and model.prompt.endswith("在吗")
    await chat.say("第一个")
    assert model.prompt.endswith("写个菜单")
    await chat.say("重试", age=-60)
    assert model.prompt.endswith("重试")


async def test_a_claim_that_names_none_of_several_reminders_is_not_answered_as_if_none_were_set(chat, model):
    model.calls = [REMIND, DAILY]
    await chat.say("@m 提醒我交房租和吃药")
    model.calls, model.answer = [], "不客气！提醒已经设好了。"
    assert "之前设的 2 个都还在" in await chat.say("好的谢谢")


async def test_the_word_said_again_below_a_list_picks_none_of_it(chat, model):
    model.failures = [Outcome.REJECTED]
    await chat.say("@m 写首诗")
    chat.engine.core.now = lambda: time.time() + 7200
    await chat.say("@dev lose deploy", age=-7200)
    await chat.say("@m 起个名字", age=-7210)
    assert "要重试哪一条" in await chat.say("重试", age=-7220)
    assert "要重试哪一条" in await chat.say("重试", age=-7260) and chat.calls.count(("dev", "lose deploy")) == 1


async def test_a_reminder_that_was_removed_gets_no_line_about_new_ones(chat, model):
    model.calls = [REMIND, DAILY]
    await chat.say("@m 提醒我交房租和吃药")
    model.calls, model.answer = [("unschedule", {"id": chat.store.schedules.all()[0].id})], "已取消您设置的提醒。"
    assert "没有新设" not in await chat.say("房租那个不要了") and len(chat.store.schedules.all()) == 1


async def test_a_change_of_which_only_the_removal_was_made_is_put_right(chat, model):
    model.calls = [REMIND]
    await chat.say("@m 提醒我交房租")
    model.calls, model.answer = [("unschedule", {"id": chat.store.schedules.all()[0].id})], "好的，已改到九点。"
    assert "还没有设置提醒" in await chat.say("改到九点") and chat.store.schedules.all() == []
    model.calls = [REMEMBER]
    await chat.say("@m 记住这个")
    model.calls, model.answer = [("forget", {"id": next(iter(chat.store.notes.of(OWNER)))})], "好的，已记住还欠 100。"
    assert "没有新记下" in await chat.say("李姐还了 200，记住还差 100") and not chat.store.notes.of(OWNER)


@pytest.mark.parametrize("word", ["重试", "跳过"])
async def test_the_word_below_a_list_of_one_leaves_alone_what_is_not_on_it(chat, model, word):
    model.failures = [Outcome.REJECTED]
    await chat.say("@m 写首诗")
    chat.engine.core.now = lambda: time.time() + 7200
    await chat.say("@dev lose deploy", age=-7200)
    await chat.say("@m 起个名字", age=-7210)
    assert "deploy" not in await chat.say("@m 重试", age=-7220)
    assert "哪一条" in await chat.say(word, age=-7260)
    assert chat.calls.count(("dev", "lose deploy")) == 1 and chat.store.jobs.count_held() == 1


@pytest.mark.parametrize(
    ("words", "answer", "wants_another"),
    [
        ("说错了，是九点", "好的，已为您设置明天九点的提醒。", True),
        ("改到九点", "好的，已改好，明天九点会提醒你。", True),
        ("改成九点", "好的，已为您把提醒调整为明天九点。", True),
        ("还是九点吧", "好的。", True),
        ("八点的不要了，改到后天", "好的。", True),
        ("会议推迟了，把提醒取消吧", "好的，会议推迟，提醒已取消。", False),
        ("取消八点的提醒", "好的。", False),
        ("不用八点了，九点吧", "已改到明天九点提醒你。", True),
        ("八点的不要了，换成九点", "好的。", True),
        ("九点吧", "已取消八点的提醒，改为明天九点提醒你。", True),
        ("我已经提前交了，不用提醒了", "好的。", False),
        ("会议推迟到下个月了，把提醒取消吧", "好的，已取消。", False),
        ("八点的会不开了", "好的，到时就不提醒你了。", False),
        ("八点的会开完了", "好的，提醒已删除。", False),
    ],
)
async def test_a_removal_is_not_left_to_pass_for_a_move(chat, model, words, answer, wants_another):
    model.calls = [REMIND]
    await chat.say("@m 提醒我交房租")
    model.calls, model.answer = [("unschedule", {"id": chat.store.schedules.all()[0].id})], answer
    assert ("还没有设置提醒" in await chat.say(words)) is wants_another


@pytest.mark.parametrize("words", ["记一下明天八点交房租，另外记住我对花生过敏", "八点交房租，记住我对花生过敏"])
async def test_a_reminder_does_not_pass_for_the_note_beside_it(chat, model, words):
    model.calls, model.answer = [REMIND], "好的，都记住了。"
    assert "没有新记下" in await chat.say(f"@m {words}")


async def test_half_of_a_change_to_a_note_is_put_right(chat, model):
    model.calls = [REMEMBER]
    await chat.say("@m 记住这个")
    model.calls, model.answer = [("remember", {"text": "住在上海"})], "已忘掉北京，也记住了上海。"
    assert "没有忘掉" in await chat.say("忘掉我住北京，记住我现在住上海")
    model.calls = [("forget", {"id": next(iter(chat.store.notes.of(OWNER)))})]
    assert "没有新记下" in await chat.say("忘掉我住北京，记住我现在住杭州")


@pytest.mark.parametrize("words", ["改到九点", "说错了是九点"])
async def test_a_move_over_two_turns_says_each_time_which_reminders_stand(chat, model, words):
    model.calls = [("remind", {"text": "进货", "at": "明天 8:00"})]
    await chat.say("@m 明天八点提醒我进货")
    model.calls = [("remind", {"text": "去进货", "at": "明天 9:00"})]
    assert "也还在" in await chat.say(words)
    model.calls = [("unschedule", {"id": min(each.id for each in chat.store.schedules.all())})]
    shown = await chat.say("对，改到九点，八点的不要了")
    assert "「去进货」还在" in shown and "还没有设置" not in shown


async def test_a_reminder_does_not_pass_for_the_forgetting_beside_it(chat, model):
    model.calls, model.answer = [REMIND], "已忘掉你住北京，到时提醒你。"
    assert "没有忘掉" in await chat.say("@m 忘掉我住北京，明天八点提醒我搬家")
