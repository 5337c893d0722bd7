"""Personas, /help and pasted keys."""

import json

import pytest

from exf_weixin.base import hints
from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.base.keys import store_key, stored_key
from exf_weixin.config import load_config
from exf_weixin.engine.chat.commands import COMMANDS
from tests.engine.chat import GUEST, OWNER
from tests.engine.test_past_turns import KEY, MODEL

pytestmark = pytest.mark.anyio


@pytest.fixture
def only_a_model(chat):
    chat.raw["agents"] = {"m": MODEL}
    chat.home.config.write_text(json.dumps(chat.raw))


async def say(chat, text, **parts):
    said = await chat.say(text, **parts)
    chat.raw = json.loads(chat.home.config.read_bytes())
    return said


@pytest.mark.usefixtures("only_a_model")
@pytest.mark.parametrize("removal", ["1", "/persona 老师 删除"])
async def test_a_persona_is_changed_shown_and_removed(chat, removal):
    store_key(chat.home, "m", KEY)
    await say(chat, "/persona 老师 教我")
    assert "教我" in await say(chat, "/persona 老师 考我")
    assert load_config(chat.home).agents["老师"].persona == "考我"
    assert "考我" in await say(chat, "/persona 老师") and "老师" in chat.raw["agents"]
    assert "已删除" in await say(chat, removal)
    assert list(chat.raw["agents"]) == ["m"] and stored_key(chat.home, "m") == KEY
    await chat.say("hello")
    assert chat.calls == [("m", "hello")] and "没有叫" in await say(chat, "/persona 老师")


async def test_a_model_with_a_key_of_its_own_is_not_removed_from_the_phone(chat):
    chat.raw["agents"] = {"m": MODEL | {"systemPrompt": "教我"}}
    chat.home.config.write_text(json.dumps(chat.raw))
    assert "删除" not in await say(chat, "/persona m")
    assert "没有删除" in await say(chat, "/persona m 删除") and chat.raw["agents"]["m"]["systemPrompt"] == "教我"


@pytest.mark.usefixtures("only_a_model")
@pytest.mark.parametrize("text", ["帮助", "/help all"])
async def test_help_says_what_a_model_does_and_names_nothing_for_programs(chat, text):
    shown = await chat.say(text)
    assert all(word in shown for word in ("提醒", "笔记", "链接", "Excel", "/new"))
    assert not any(word in shown for word in ("/diff", "/get", "/cwd", "/sessions", "/away", "/codex", "插话"))


async def test_help_offers_no_model_to_somebody_who_has_none(chat):
    shown = await chat.say("/help all")
    assert "/diff" in shown and "/persona" not in shown and "笔记" not in shown
    assert COMMANDS["persona"].help in await chat.say("/help persona")


@pytest.mark.usefixtures("only_a_model")
@pytest.mark.parametrize(
    "texts",
    [
        *([f"{before}{KEY}"] for before in ("", "@m ", "@nobody ", "/later ", "/begin ", "Bearer ")),
        [f"“{KEY}”。"],
        ["/begin", KEY],
        ["/begin", "one", f"/done {KEY}"],
        ["0123456789abcdef" * 2 + ".AbCdEfGh12345678"],
        ["0123456789abcdef-of-no-known-shape"],
    ],
)
@pytest.mark.parametrize("age", [0, 7200])
async def test_a_pasted_key_is_neither_sent_nor_kept(chat, texts, age):
    store_key(chat.home, "m", "0123456789abcdef-of-no-known-shape")
    assert "agents key m" in await chat.say(*texts, age=age) and not chat.calls
    assert not any(b"0123456789abcdef" in path.read_bytes() for path in chat.home.root.glob("state.db*"))


async def test_other_words_and_other_agents_are_let_through(chat):
    chat.raw["agents"]["m"] = MODEL
    texts = ["sk-learn", "0123456789abcdef" * 2, f"{KEY} 是什么格式", "https://example.com/a/long/address"]
    for text in texts:
        await chat.say(f"@m {text}")
    await chat.say(f"@dev {KEY}")
    assert chat.calls == [*(("m", text) for text in texts), ("dev", KEY)]
    assert "exf-weixin" not in await chat.say(f"@m {KEY}", contact=GUEST) and len(chat.calls) == 5


async def failure(chat, cause, detail="", **parts):
    async def fail(host):
        raise AgentError(Outcome.REJECTED, cause, detail)

    chat.script = fail
    return await chat.say("do it", **parts)


@pytest.mark.usefixtures("only_a_model")
async def test_a_guest_is_not_told_where_the_program_is_installed(chat, monkeypatch):
    monkeypatch.setattr(hints, "launcher", lambda: "python3 /home/wang/scripts/exf-weixin")
    assert "wang" in await failure(chat, Cause.INTERNAL)
    shown = await failure(chat, Cause.INTERNAL, contact=GUEST)
    assert "内部出错" in shown and "wang" not in shown


@pytest.mark.usefixtures("only_a_model")
@pytest.mark.parametrize("was_shown", [False, True])
async def test_the_word_that_a_notice_offers_counts_after_the_message_that_fetched_it(chat, was_shown):
    chat.reachable = was_shown
    await chat.say("refuse it")
    chat.reachable = True
    await chat.say("在吗")
    assert ("要重试哪一条" in await chat.say("重试")) is was_shown
    assert chat.calls[-1] == ("m", "在吗" if was_shown else "refuse it")


@pytest.mark.usefixtures("only_a_model")
async def test_a_providers_error_is_told_in_chinese_unless_its_words_are_the_only_clue(chat):
    shown = await failure(chat, Cause.SERVER_ERROR, "HTTP 500 Internal Server Error")
    assert "错误码 500" in shown and "HTTP" not in shown and "Internal" not in shown
    assert "今晚维护" in await failure(chat, Cause.SERVER_ERROR, "HTTP 503 今晚维护")
    assert "bad temperature" in await failure(chat, Cause.REFUSED, "HTTP 400 bad temperature")


@pytest.mark.usefixtures("only_a_model")
@pytest.mark.parametrize("cause", [Cause.UNAUTHORIZED, Cause.MISSING_KEY])
async def test_the_hint_for_a_key_names_the_agent_and_only_to_the_owner(chat, cause):
    assert "agents key m`" in await failure(chat, cause)
    await chat.say("@m", contact=GUEST)
    shown = await failure(chat, cause, contact=GUEST)
    assert "告诉主人" in shown and "agents key" not in shown


@pytest.mark.usefixtures("only_a_model")
@pytest.mark.parametrize("words", ["提醒我开门", "提醒我每月1号交房租", "提醒我逢集进货"])
async def test_every_with_only_a_time_of_day_is_not_guessed_to_be_daily(chat, words):
    shown = await chat.say(f"/every 9:00 {words}")
    assert "没有设置" in shown and "/every 每天 9:00" in shown
    assert chat.store.schedules.all() == []


@pytest.mark.usefixtures("only_a_model")
@pytest.mark.parametrize("quotes", [False, True])
async def test_a_retry_below_the_models_later_answer_does_not_run_what_failed_before(chat, quotes):
    await chat.say("refuse it")
    await chat.say("要重试吗")
    shown = await chat.say("重试", quote=chat.quote_of("echo: 要重试吗") if quotes else None)
    assert "要重试哪一条" in shown and chat.calls[-1] == ("m", "要重试吗")


async def test_another_agents_notice_does_not_offer_a_retry_of_what_a_model_failed_at(chat):
    chat.raw["agents"]["m"] = MODEL
    await chat.say("@m refuse it")
    await chat.say("@m 要重试吗")
    await chat.say("@dev lose it")
    assert "要重试哪一条" in await chat.say("@m 重试") and chat.calls.count(("m", "refuse it")) == 1


@pytest.mark.usefixtures("only_a_model")
@pytest.mark.parametrize(("second", "runs"), [("别忘了啊", 2), ("没查到，要重试吗", 1), ("没查到，要重试吗 谢谢", 1)])
async def test_a_retry_after_a_burst_follows_the_notice_unless_the_model_has_offered_one_too(chat, second, runs):
    await chat.say("refuse it", *second.split())
    await chat.say("重试")
    assert chat.calls.count(("m", "refuse it")) == runs


@pytest.mark.usefixtures("only_a_model")
@pytest.mark.parametrize(("second", "told", "left"), [("不用了我转过了", "不再提醒", 0), ("要跳过吗", "什么都没做", 1)])
async def test_a_skip_after_a_burst_dismisses_what_failed_or_says_that_it_has_not(chat, second, told, left):
    await chat.say("refuse it", second)
    assert told in await chat.say("跳过") and chat.store.jobs.count_set_aside(OWNER) == left


@pytest.mark.usefixtures("only_a_model")
async def test_a_skip_below_a_new_failure_is_no_repeat_of_the_last(chat):
    for task in ("refuse one", "refuse two"):
        await chat.say(task)
        assert "这 1 条搁置的消息不再提醒" in await chat.say("跳过")
