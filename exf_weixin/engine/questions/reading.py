"""What a person's words would mean as the answer to a question. No I/O."""

import re
from collections.abc import Container
from enum import Enum, auto
from typing import NamedTuple

from exf_weixin.base.text import NUMERALS, fold, spoken_number, without_fillers
from exf_weixin.model import Question

_LONGEST = 60
_CLOSING = "。.!！~～,，;；… \t\r\n"
_QUOTES = "「」“”\"'"  # copied along with the words that a bubble suggests
_NODS = re.compile(r"(?:\s*(?:[👌👍✅🙂😊][\U0001f3fb-\U0001f3ff\ufe0f]?|\[(?:ok|好的|强|微笑|抱拳)]))+$")
_PAUSE = r"[\s,，。.!！、:：;；]"
_FIGURES = rf"\d{{1,15}}+|[{NUMERALS}]{{1,5}}+"
_ENDS_THERE = r"(?![.:]\d|：\d\d(?!\d))"  # 4.0 and 2:30 are no request's number
_ONE_NUMBER = rf"(?:第|#)?\s*(?:{_FIGURES})(?:\s*(?:号|个|条))?(?:请求)?"
_NUMBER = rf"(?P<number>{_ONE_NUMBER}(?:(?:[\s,、和跟]++|(?=[#第])|(?<=号)){_ONE_NUMBER})*)"
_YES = "我?同意[了吧的啊]?"
_SOFT_YES = "好[的啊呀吧滴嘞]?|可以[的啊]?|行[啊吧]?|没问题|批准|允许|确认|ok(?:ay)?|yes"
_NO = "我?(?:全?都|全部)?(?:拒绝|不同意)[了吧啊呀]?"
_SOFT_NO = "不行|不可以|不要|no"
_GRUNTS = r"嗯+|恩+|哦+|是[的啊]?|对[的啊]?|要|不|不用了?|别|确定|收到|[yn]|👌|👍|\[(?:ok|好的|强)]"
_LETTERS = re.compile(r"(?:我?选[择项]?\s*)?([a-z](?:[\s,、和/+]+[a-z])*)(?:\s*吧)?")
_UNMARKED = re.compile(r"(?P<word>\D+?)[\s,]+(?P<number>\d{1,15})号?|#?(?P<first>\d{1,15})号?[\s,:]*(?P<letters>\D+)")


class Act(Enum):
    YES = auto()
    YES_FOR_TURN = auto()
    ALWAYS = auto()
    NO = auto()
    PICK = auto()  # letters, the name of a choice, or free text
    HEDGE = auto()  # 同意 and then words that may take it back, such as 但先备份


class Form(Enum):
    EXPLICIT = auto()  # 同意, 都同意, 拒绝 or a slash command
    LETTER = auto()
    SOFT = auto()  # 好的 and the like, or free text: words that could be meant for any bubble


class Said(NamedTuple):
    act: Act
    form: Form
    numbers: tuple[int, ...] = ()
    text: str = ""  # the reason for a no, or what is picked
    then: str = ""  # a message that follows a yes


def _repeated(words: str) -> str:
    return f"(?:{words})(?:{_PAUSE}*(?:{words}))*"


_EXPLICIT_YES = rf"(?:(?:嗯+|{_SOFT_YES}){_PAUSE}*)?{_repeated(_YES)}"
_WHOLE_MESSAGE = [
    (
        re.compile(rf"(?:(?:{_SOFT_YES}){_PAUSE}*)?(?:这一?轮)?(?:全?都|全部)同意[了吧]?(?:{_PAUSE}*{_NUMBER})?"),
        Act.YES_FOR_TURN,
        Form.EXPLICIT,
    ),
    (re.compile(rf"{_EXPLICIT_YES}(?:{_PAUSE}*{_NUMBER})?"), Act.YES, Form.EXPLICIT),
    (re.compile(rf"{_NUMBER}{_PAUSE}*{_YES}"), Act.YES, Form.EXPLICIT),
    (
        re.compile(rf"(?:嗯+{_PAUSE}*)?{_repeated(_SOFT_YES)}(?:{_PAUSE}*#\s*(?P<number>\d{{1,15}}))?"),
        Act.YES,
        Form.SOFT,
    ),
    (re.compile(rf"{_repeated(_NO)}(?:{_PAUSE}*{_NUMBER})?"), Act.NO, Form.EXPLICIT),
    (re.compile(rf"{_NUMBER}{_PAUSE}*(?:{_NO})"), Act.NO, Form.EXPLICIT),
    (re.compile(rf"{_repeated(_SOFT_NO)}(?:{_PAUSE}*#\s*(?P<number>\d{{1,15}}))?"), Act.NO, Form.SOFT),
]
# 我不同意这个观点 and 拒绝了他的邀请 are sentences about something else.
_NO_BEFORE_A_REASON = rf"我?(?:拒绝|不同意)(?:[了吧啊呀](?={_PAUSE})|(?={_PAUSE}|[#＃\d]))|(?:拒绝|不同意)(?![了过])"
_WITH_REASON = [
    (
        re.compile(
            rf"(?s)(?:{_NO_BEFORE_A_REASON})"
            rf"(?:\s*(?P<mark>[#＃])?(?P<number>\d{{1,15}}|[{NUMERALS}]{{1,5}})(?(mark)|{_ENDS_THERE})"
            rf"(?:号|(?={_PAUSE})|(?(mark)(?!\d)|(?!))))?{_PAUSE}*(?P<reason>.+)"
        ),
        Form.EXPLICIT,
    ),
    (re.compile(rf"(?s)(?:不行|不可以|(?i:no)(?=[,，])){_PAUSE}+(?P<reason>.+)"), Form.SOFT),
]
_LISTED = rf"(?:[#＃]\d{{1,15}}+|\d{{1,15}}+{_ENDS_THERE})号?"
# In 拒绝 5，6 张表还在用 and 拒绝 1，2 同意, the second figure belongs to the words after it.
_SEVERAL = re.compile(
    rf"(?:{_LISTED}(?:[\s、和跟]+{_LISTED})++|{_LISTED}(?:[\s,，、和跟]+{_LISTED})++(?=\s*[^\w\s]))"
    rf"{_PAUSE}++(?!{_YES}|{_SOFT_YES})"
)
_AND_THEN = re.compile(r"顺便|另外|然后")
_BEGINS_WITH_A_YES = re.compile(
    rf"(?:(?:嗯+|{_SOFT_YES}){_PAUSE}*)?(?:{_NUMBER}{_PAUSE}*)?(?:我|这一?轮)?(?:全?都|全部)?同意"
)
_NUMBERED_HEDGE = re.compile(r"同意\s*#?(?P<number>\d{1,15})\s*(?:[,;。]|但|不过)")  # not 同意 15 分钟后
_SLIGHT = [
    (re.compile(_repeated(f"[嗯恩]|[是对要][的啊呀]?|没错|确定|{_SOFT_YES}")), Act.YES),
    (re.compile(rf"(?:[嗯哎]{_PAUSE}*)?{_repeated('(?:不[用要对是]?|算)了?吧?')}(?:{_PAUSE}*谢谢)?"), Act.NO),
]
_BARE = re.compile(_repeated(f"{_YES}|{_SOFT_YES}|{_NO}|{_SOFT_NO}|{_GRUNTS}|都同意"))
_NEGATION = re.compile(r"[不别]|拒绝|\bno?\b")


def read(text: str, open_numbers: Container[int] = ()) -> Said:
    """Whatever is no yes or no could still be a pick. A question mark makes a yes a question."""
    text = re.sub("^[/／](?=都?同意|拒绝)", "", text.strip())
    if (numbered := _with_number(text)) and numbered.numbers[0] in open_numbers:
        return numbered
    if said := _whole_message(text) or _yes_and_then(text):
        return said
    for pattern, form in _WITH_REASON:
        if (found := pattern.fullmatch(text)) and found["reason"].strip("?？吗" + _CLOSING):
            several = several_first(re.sub(rf"^(?:{_NO})\s*", "", text), open_numbers)[0]
            # Passed on whole: without its first word, 不同意 删表 would say the opposite.
            return Said(Act.NO, form, several or _numbers(found.groupdict().get("number")), text)
    if found := re.fullmatch(r"(?s)[#＃](\d{1,15})[\s:：,，]+(.+)", text):
        return Said(Act.PICK, Form.SOFT, (int(found[1]),), found[2])
    if _BEGINS_WITH_A_YES.match(fold(text[:_LONGEST]).lstrip(_QUOTES)):
        found = _NUMBERED_HEDGE.match(fold(text[:_LONGEST]))
        return Said(Act.HEDGE, Form.EXPLICIT, _numbers(found["number"] if found else None), text)
    return Said(Act.PICK, Form.LETTER if letters(text) else Form.SOFT, text=text)


def several_first(text: str, open_numbers: Container[int]) -> tuple[tuple[int, ...], str]:
    """The numbers that `3、4，太危险了` lists, and the words after them. None unless the further ones are open."""
    found = _SEVERAL.match(text[:_LONGEST])
    numbers = _numbers(found[0]) if found else ()
    if found and all(each in open_numbers for each in numbers[1:]):
        return numbers, text[found.end() :]
    return (), text


def figures_in(text: str) -> tuple[int, ...]:
    """Those near its start."""
    return tuple(dict.fromkeys(map(int, re.findall(r"\d+", text[:_LONGEST]))))


def as_a_nod(text: str) -> Said | None:
    """A yes or a no that is too slight for a permission."""
    short = _short(text)
    return next((Said(act, Form.SOFT) for pattern, act in _SLIGHT if pattern.fullmatch(short)), None)


def _whole_message(text: str) -> Said | None:
    short = _short(text)
    for pattern, act, form in _WHOLE_MESSAGE if short else ():
        if found := pattern.fullmatch(short):
            return Said(act, form, _numbers(found["number"]))
    return None


def _yes_and_then(text: str) -> Said | None:
    if not (found := _AND_THEN.search(text[:_LONGEST])) or not text[found.end() :].strip(_CLOSING):
        return None
    said = _whole_message(text[: found.start()])
    if said and said.form is Form.EXPLICIT and said.act is not Act.NO:
        return said._replace(then=text[found.start() :])
    return None


def _with_number(text: str) -> Said | None:
    """`好的 7` or `7 B`. Such words are an answer only while that number is open: `ok 200` is just a remark."""
    if not (found := _UNMARKED.fullmatch(_short(text))):
        return None
    if picked := found["letters"]:
        return Said(Act.PICK, Form.LETTER, (int(found["first"]),), picked) if letters(picked) else None
    said = _whole_message(found["word"])
    return said._replace(numbers=(int(found["number"]),)) if said and said.act in (Act.YES, Act.NO) else None


def could_answer(text: str) -> bool:
    """With no question open, any other words are certainly an ordinary message."""
    said = read(text)
    return said.act is not Act.PICK or said.form is not Form.SOFT or is_bare(text)


def is_bare(text: str) -> bool:
    """A yes, a no or a grunt, which means nothing without the question that it answers."""
    return bool(_BARE.fullmatch(_short(text)))


def is_a_bare_no(text: str) -> bool:
    """Also one too slight to answer a request, such as 别 or 不对."""
    return is_bare(text) and bool(_NEGATION.search(_short(text)))


def letters(text: str) -> list[int]:
    """The positions that `text` picks, if it is nothing but letters."""
    found = _LETTERS.fullmatch(_short(text))
    return list(dict.fromkeys(ord(char) - ord("a") for char in found[1] if "a" <= char <= "z")) if found else []


def picked(text: str, question: Question) -> list[int]:
    """The same, where a choice may also be given by its name, and several as `AC`."""
    names = [_short(choice.name) for choice in question.choices]
    for name in (short := _short(text), re.sub(r"^我?选择?\s*", "", short), without_fillers(short)):
        if name and names.count(name) == 1 and not letters(text):
            return [names.index(name)]
    if question.takes_several and re.fullmatch("[a-z]+", short) and list(short) == sorted(set(short)):
        together = letters(" ".join(short))
        return together if max(together) < len(names) else letters(text)
    return letters(text) if names else []


def _short(text: str) -> str:
    short = fold(text).strip(_CLOSING + _QUOTES) if len(text) <= _LONGEST else ""
    return _NODS.sub("", short).strip(_CLOSING) or short


def _numbers(written: str | None) -> tuple[int, ...]:
    return tuple(dict.fromkeys(map(spoken_number, re.findall(_FIGURES, written or ""))))
