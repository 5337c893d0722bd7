import re

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from exf_weixin.channels.weixin.budget import NOTE_CHARS
from exf_weixin.channels.weixin.markdown import rewrite
from exf_weixin.channels.weixin.shaping import shape
from exf_weixin.channels.weixin.splitting import split
from exf_weixin.phrases import about_delivery, about_files

FAMILY = "👨‍👩‍👧‍👦"


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("a <5 and <b>bold</b>", "a ＜5 and ＜b>bold＜/b>"),
        ("`a < b` < ``c ` <``", "`a < b` ＜ ``c ` <``"),
        ("a lone ` and <", "a lone ` and ＜"),
        ("\\<div\\>", "＜div\\>"),
        ("<https://example.com/a_b>", "https://example.com/a_b"),
        ("![图](a.png) ![](b.png) [![c](c.png)](d)", "[图](a.png) b.png [[c](c.png)](d)"),
        ("##### five\n\n> ###### six", "#### five\n\n> #### six"),
        ("这是*重点*，_另一个_ 和 ***两者***", "这是重点，另一个 和 **两者**"),
        ("| a < b | `c < d` |\n|---|---|\n| *格* | x |", "| a ＜ b | `c < d` |\n|---|---|\n| 格 | x |"),
        ("- 一 <\n\n  ```\n  a < *二*\n  ```", "- 一 ＜\n\n  ```\n  a < *二*\n  ```"),
    ],
)
def test_what_wechat_breaks_is_rewritten(written, shown):
    assert shape(written).texts == [shown]


@pytest.mark.parametrize(
    "text",
    [
        "**粗体** and *italic*, ~~gone~~, [a](b_c), my_test_file.py\n\n#### four\n\n* one\n* 二",
        "a*b 和 c*d, 2*3*4, __init__.py, *.py 和 *.js",
        "```html\n<b>![a](b)</b>\n##### x\n```\n\n    <indented> *代码*",
        "体积是长*宽*高",
        "~~~\n```\n<\n~~~",
    ],
)
def test_all_else_stays_as_written(text):
    assert shape(text).texts == [text]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("## Title\n\n**bold**, *it*, ***both***, ~~no~~, `code`", "Title\n\nbold, it, both, no, code"),
        ("**注意：**这里", "注意：这里"),
        ("[docs](https://example.com) \\*star\\*", "docs (https://example.com) *star*"),
        ("```py\nx = a * b * c\n```\nend", "x = a * b * c\nend"),
        ("`a < b`\n\n```\nif a < b\n```", "`a < b`\n\n```\nif a < b\n```"),
        ("2*3*4, __init__.py, my_test_file.py, C:\\dir", "2*3*4, __init__.py, my_test_file.py, C:\\dir"),
    ],
)
def test_strip_markdown_removes_marks_and_changes_no_meaning(written, shown):
    assert shape(written, strip=True).texts == [shown]


def test_cuts_fall_at_paragraphs_then_lines_then_sentences():
    a, b = "甲" * 150, "乙" * 30
    assert list(split(f"{a}\n\n{b}\n{b}", 200)) == [a, f"{b}\n{b}"]
    assert list(split(f"{a}\n{b}。{b}", 200)) == [a, f"{b}。{b}"]
    assert list(split(f"{a}。{b}，{b}", 200)) == [f"{a}。", f"{b}，{b}"]


def test_a_cut_fence_is_closed_and_reopened_in_its_own_form():
    code = "".join(f"> line {n:02d} ``` x\n" for n in range(40))
    pieces = list(split(f"> ````python title\n{code}> ````\n\nafter", 400))
    assert [piece.split("\n")[0] for piece in pieces] == ["> ````python title", "> ````python"]
    assert pieces[0].endswith("x\n> ````") and pieces[1].endswith("x\n> ````\n\nafter")


def test_four_bubbles_are_sent_and_five_become_a_file():
    paragraph = "字" * 3000
    parts = [f"{paragraph}\n{about_delivery.part(number, 4)}" for number in (1, 2, 3, 4)]
    assert shape("\n\n".join([paragraph] * 4), "项项") == ([f"【项项】\n{parts[0]}", *parts[1:]], True)
    preview = f"{paragraph}\n\n{about_files.after_a_gap('字' * 300)}\n\n{about_files.SEE_FILE}"
    assert shape("\n\n".join([paragraph] * 5)) == ([preview], False)


@pytest.mark.parametrize("chars", [500, 4000])
@pytest.mark.parametrize("lines", [0, 2000])
def test_an_answer_in_a_file_shows_the_start_and_the_end_of_the_last_message(chars, lines):
    narration, last = "looking around\n\n" * 2000, "VERDICT\n```py\n" + "a = 1\n" * lines + "```\nSHALL I?"
    (text,), whole = shape(narration + last, chars=chars, last_message_at=len(narration))
    assert not whole and text.startswith("VERDICT") and text.endswith(f"SHALL I?\n\n{about_files.SEE_FILE}")
    assert len(text) <= chars and text.count("```") == 2 and ("……" in text) == bool(lines)


WORDS = st.sampled_from(["字", "word ", "。", FAMILY, "🇨🇳", "e\u0301", "长" * 90, "\n", "\n\n"])
PROSE = st.lists(WORDS, max_size=60).map("".join)
CODE = st.lists(st.sampled_from(["a < b", "  ", "\n", "码" * 70, FAMILY]), min_size=1, max_size=40).map("".join)
DOCUMENTS = st.lists(PROSE | CODE.map(lambda code: f"\n```py\n{code}x\n```\n"), min_size=1, max_size=6).map("".join)


def characters(text):
    return [found for found in regex.findall(r"\X", re.sub(r"(?m)^```(py)?$", "", text)) if found.strip()]


def code_in(text):
    return "".join(token.content for token in MarkdownIt().parse(text) if token.type == "fence").replace("\n", "")


@given(DOCUMENTS, st.integers(200, 600))
def test_nothing_is_lost_reordered_cut_in_half_or_over_the_limit(text, limit):
    pieces = list(split(text, limit))
    assert all(0 < len(piece) <= limit and piece.count("```") % 2 == 0 for piece in pieces)
    assert [found for piece in pieces for found in characters(piece)] == characters(text)
    assert "".join(map(code_in, pieces)) == code_in(text)


MARKS = [
    "*",
    "**",
    "_",
    "`",
    "```",
    "~~",
    "\n",
    "\n\n",
    "> ",
    "- ",
    "    ",
    "<",
    ">",
    "![",
    "[",
    "](",
    ")",
    "#####",
    " ",
    "|",
    "\\",
]
SOUP = st.lists(st.sampled_from([*MARKS, "a", "字", "7"]), max_size=40).map("".join)


@given(SOUP)
def test_rewriting_any_markup_keeps_every_word_and_never_lengthens(text):
    for strip in (False, True):
        rewritten = rewrite(text, strip=strip)
        assert len(rewritten) <= len(text)
        words = [re.sub(r"[^a字7]", "", version) for version in (text, rewritten)]
        assert words[0] == words[1] or (strip and "```" in text)  # a fence's language goes with the fence


@given(SOUP | st.text(), st.integers(1, 900), st.booleans())
def test_any_text_fits_its_bubbles(text, times, strip):
    texts, whole = shape((text * times)[:9000], "名" * 300, strip=strip)
    assert all(0 < len(text) <= 4000 - NOTE_CHARS for text in texts) and len(texts) <= (4 if whole else 1)
