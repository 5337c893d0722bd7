"""make_file and /export."""

import docx
import pytest

from exf_weixin.base.errors import UserError
from exf_weixin.engine.core.outgoing import shown_name
from exf_weixin.model import Answer
from exf_weixin.model.documents import Hindrance
from exf_weixin.phrases import about_writing
from tests.engine.chat import GUEST, OWNER

pytestmark = pytest.mark.anyio

NO_FONT_HAS = "\U00031350"  # a Chinese character too rare for the fonts that systems come with


def files(chat):
    return [reply for reply in chat.replies if reply.file]


def text_of(chat, reply):
    return "\n".join(each.text for each in docx.Document(chat.home.outbox / reply.file).paragraphs)


async def export(chat, argument="", **how):
    await chat.say(f"/export {argument}", **how)
    await chat.until(lambda: not chat.store.slow_commands.lanes())
    await chat.pause()
    return chat.replies[-1]


async def make(chat, *calls):
    """Returns what the model was told."""
    chat.raw["agents"]["m"] = {"kind": "openai", "baseUrl": "http://127.0.0.1:1/v1", "model": "m"}
    told = []

    async def script(host):
        for name, content in calls:
            try:
                told.append(await chat.call(host, "make_file", name=name, content=content))
            except UserError as error:
                told.append(str(error))
        return "finished"

    chat.script = script
    await chat.say("@m do it")
    await chat.until(lambda: any("finished" in reply.text for reply in chat.replies))
    return told


async def test_the_last_or_the_quoted_answer_is_exported(chat):
    chat.answers["one"] = Answer("# 3/4月 **汇总**\n\nfirst")
    await chat.say("@项项 one")
    await chat.say("@红红 two")
    assert text_of(chat, await export(chat)) == "echo: two"
    quoted = await export(chat, "Word", quote=chat.quote_of("first"))
    assert shown_name(quoted.file) == "3 4月 汇总.docx" and text_of(chat, quoted).endswith("first")


async def test_a_guest_exports_only_their_own(chat):
    await chat.say("@项项 secret", contact=OWNER)
    for argument in ("", "项项 word"):
        assert (await export(chat, argument, contact=GUEST)).text == about_writing.NOTHING_TO_EXPORT
    await chat.say("@项项 mine", contact=GUEST)
    reply = await export(chat, contact=GUEST)
    assert (reply.contact, text_of(chat, reply)) == (GUEST, "echo: mine")


async def test_export_says_why_it_sends_nothing(chat):
    await chat.say("@项项 hello")
    assert "word" in (await export(chat, "ppt")).text
    assert "没有表格" in (await export(chat, "excel")).text
    assert (await export(chat, quote=chat.quote_of("没有表格"))).text == about_writing.NOT_AN_ANSWER
    assert not files(chat)


async def test_a_preview_is_not_exported_as_the_whole_answer(chat):
    chat.answers["long"] = Answer("word " * 200_001)
    await chat.say("@项项 long")
    await chat.until(lambda: files(chat))
    assert (await export(chat)).text == about_writing.NOT_EXPORTED[Hindrance.TOO_BIG]


async def test_word_stands_in_for_a_pdf_of_boxes_and_that_is_said(chat):
    said = about_writing.WORD_INSTEAD[Hindrance.NO_CHINESE_FONT]
    await make(chat, ("a.pdf", NO_FONT_HAS))
    assert shown_name(files(chat)[0].file) == "a.docx" and said in chat.replies[-1].text
    await chat.say(f"@项项 {NO_FONT_HAS}")
    assert (await export(chat, "pdf")).file.endswith(".docx") and chat.replies[-2].text == said


async def test_a_bad_name_is_refused_with_its_cause(chat):
    causes = {"../a.txt": "path", "C:\\a.txt": "path", "a.exe": "must end", "a": "must end", ".txt": "needs a name"}
    told = await make(chat, *((name, "text") for name in causes))
    assert all(cause in words for cause, words in zip(causes.values(), told, strict=True))
    assert not files(chat) and not list(chat.home.outbox.glob("*"))


async def test_a_file_is_sent_once_and_a_turn_sends_twenty(chat):
    told = await make(chat, ("0.txt", "你好"), *((f"{number}.txt", "你好") for number in range(21)))
    assert [shown_name(reply.file) for reply in files(chat)] == [f"{number}.txt" for number in range(20)]
    assert "20 个" in told[-1] and (chat.home.outbox / files(chat)[0].file).read_bytes() == "你好".encode("utf-8-sig")
