"""The words that stop work."""

import re

from exf_weixin.base.text import fold, without_fillers
from exf_weixin.engine.conversations.mentions import Address, Names
from exf_weixin.model import Lane

_LEAVE_IT = ("别改了", "别做了")
MILD = ("取消", "算了")  # also said in passing, so they reach no work that the chat is not about
FIRM = ("停", "停止", "停下", "停一下", "停停", "停停停", "先停", "stop", *_LEAVE_IT)
EVERYWHERE = (
    *("全部停", "全部停止", "全部停下", "全部停一下", "全停", "全都停"),
    *("都停", "都停止", "都停下", "都停一下", "都先停"),
)
ALL = (*FIRM, *EVERYWHERE, *MILD)

_LONGEST = 100
_AROUND_THE_WORDS = re.compile(r"^\s+|[\s。.!~]+$")  # with a question mark, it asks


def after_a_bare_name(text: str, names: Names[Lane], listener: Lane | None) -> Address[Lane] | None:
    """In a hurry, people write blog停 with no @ and no pause. The `listener` is who would get it as mere words."""
    if len(text) > _LONGEST:
        return None
    text = without_fillers(_AROUND_THE_WORDS.sub("", fold(text)))
    for spelling in (text, text.lstrip("让叫 ")):
        named, word = _split(spelling, names)
        is_its_own_name = bool(listener and named in ((listener,), (listener.chat,)))
        is_about_a_thing = word in _LEAVE_IT and not is_its_own_name  # api别改了 may mean to leave the api alone
        if named and word in (*FIRM, *EVERYWHERE) and not is_about_a_thing:
            return Address(named, word)
    return None


def _split(text: str, names: Names[Lane]) -> tuple[tuple[Lane, ...], str]:
    named = []
    while found := names.match(text):
        named.append(found[0])
        text = text[found[1] :].lstrip(" ,:、和跟")
    return tuple(dict.fromkeys(named)), text.replace(" ", "")
