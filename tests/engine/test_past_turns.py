"""/search, search_history, and how long turns are kept."""

import pytest

from exf_weixin.daemon.housekeeping import DAY, tidy
from exf_weixin.model import Answer, Lane, ToolCall
from exf_weixin.phrases import about_history
from tests.engine.chat import GUEST, OWNER

pytestmark = pytest.mark.anyio
MODEL = {"kind": "openai", "baseUrl": "http://127.0.0.1:1", "model": "m"}
KEY = "sk-" + "0123456789abcdef" * 2


async def ask(chat, text, **parts):
    seen = len(chat.replies)
    await chat.say(text, **parts)
    await chat.until(lambda: not chat.store.slow_commands.lanes())
    return "\n".join(reply.text for reply in chat.replies[seen:])


def entries(chat):
    chat.store._db.execute("CREATE VIRTUAL TABLE IF NOT EXISTS temp.terms USING fts5vocab(main, turn_words, row)")
    return {term for term, *_ in chat.store._db.execute("SELECT * FROM terms")}


@pytest.mark.parametrize("indexed", [False, True])
@pytest.mark.parametrize(
    "words",
    ["税率", "税", "小规模，税率", "ＶＡＴ", "token", "1234", "3%", "c++", "x", "“税率”", "的税", "a*b", "🍎"],
)
async def test_words_are_found_with_and_without_the_index(chat, words, indexed):
    chat.answers["问"] = Answer("小规模的税率是3%，VAT accessToken 13800001234 C++ x a*b 🍎")
    await chat.say("@红红 问", "@项项 别的")
    await chat.say("/new 红红")
    if indexed:
        await tidy(chat.engine.core)
        assert "税率" in entries(chat)
    shown = await ask(chat, f"/search {words}")
    assert "1. 【红红】" in shown and "2. " not in shown
    for missing in ("率税", "税率 别的", "a_b", "NOT OR", "税率%"):
        assert "没有找到" in await ask(chat, f"/search {missing}")


@pytest.mark.parametrize("word", ["c", "7", "++"])
async def test_the_index_narrows_down_a_single_letter_digit_or_sign(chat, word):
    chat.answers["别的"] = Answer("没有")
    await chat.say("@红红 维生素C 7片 a++", "@红红 别的")
    await tidy(chat.engine.core)
    (found,) = chat.store.turn_index.candidates(OWNER, (), [word], 10**9, 10)
    assert "维生素" in chat.store.turns.texts(found)[0]


async def test_the_newest_come_first_and_a_quote_goes_on_from_one(chat):
    await chat.say("@红红 房租 一月")
    await tidy(chat.engine.core)
    await chat.say("@项项 房租 二月")
    shown = await ask(chat, "/search 房租")
    assert shown.index("二月") < shown.index("一月")
    assert "1 到 2" in await ask(chat, "3")
    assert "二月" in await ask(chat, "1") and "一月" in await ask(chat, "2")
    await chat.say("多少钱", quote=chat.quote_of("一月"))
    assert chat.calls[-1] == ("hong", "多少钱") and "房租 一月" in chat.last_turn.context
    assert "没有找到「3000」" in await ask(chat, "/search 3000")


async def test_a_long_turn_shows_the_place_and_no_secret(chat):
    chat.answers["问"] = Answer("…长" * 30_000 + f"钥匙在这 {KEY} 完")
    await chat.say("@红红 问")
    await tidy(chat.engine.core)
    for text in ("/search 钥匙", "1"):
        shown = await ask(chat, text)
        assert "钥匙在这 ***" in shown and "0123" not in shown


async def test_everybody_finds_only_their_own(chat):
    await chat.say("@红红 房租 主人的")
    await chat.say("@红红 房租 客人的", contact=GUEST)
    for _ in ("before", "after"):
        assert "主人的" not in (shown := await ask(chat, "/search 房租", contact=GUEST)) and "客人的" in shown
        assert "客人的" not in await ask(chat, "/search 房租")
        await tidy(chat.engine.core)


async def test_old_turns_leave_the_store_and_the_index(chat):
    await chat.say("@红红 房租")
    await chat.say("/new")
    await tidy(chat.engine.core)
    chat.store._db.execute("UPDATE turns SET ended_at = ended_at - ?", (8 * DAY,))
    assert "1. " in await ask(chat, "/search 房租")
    chat.raw["keepTurnsDays"] = 7
    await tidy(chat.engine.core)
    assert await ask(chat, "1") == about_history.GONE
    assert not entries(chat) and not chat.store.turns.latest(Lane(OWNER, "hong"))


async def test_a_model_finds_its_own_and_its_personas_turns_and_knows_foreign_text(chat):
    async def script(host):
        job, record = host.scope.calls.job, ToolCall("", "search_history")
        results.append((await chat.engine.tools.make(host.scope, job, record, {"words": "房租"}, None))[0])
        return "done"

    chat.raw["agents"] |= {"m": MODEL, "cook": MODEL | {"keyOf": "m"}, "other": MODEL}
    chat.script, results = script, []
    await chat.say("@m 房租 甲", "@cook 房租 乙", "@other 房租 丙", "@dev 房租 丁")
    await chat.say("@m 房租 戊", contact=GUEST)
    await tidy(chat.engine.core)
    await chat.say("@m do it")
    await chat.say("@dev do it")
    chat.store._db.execute("UPDATE turns SET took_in_text = 1 WHERE agent_id = 'cook'")
    await chat.say("@m do it")
    assert [("".join(filter(each.text.count, "甲乙丙丁戊")), each.is_untrusted) for each in results] == [
        ("甲乙", False),
        ("丁", False),
        ("甲乙", True),
    ]
