"""A model's tools, called as its loop calls them."""

import json
from functools import partial

import pytest

from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.engine.queue import lifecycle
from exf_weixin.engine.schedules import book
from exf_weixin.model import Answer, Media
from tests.engine.chat import GUEST, OWNER, ScriptedSession


class Model:
    """It makes `calls`, fails as often as there are `failures`, and then answers."""

    def __init__(self):
        self.calls, self.failures, self.results, self.notes = [], [], [], ""

    async def run(self, host):
        self.notes, self.results = host.toolbox.notes(), []
        for position, (name, arguments) in enumerate(self.calls):
            text = arguments if isinstance(arguments, str) else json.dumps(arguments)
            self.results.append(await host.toolbox.call(position, name, text))
        if self.failures:
            raise AgentError(self.failures.pop(), Cause.CONNECTION_LOST)
        return Answer("好的")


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
        lambda self, turn, host: scripted.run(host) if self.spec.is_model else usual(self, turn, host),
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
