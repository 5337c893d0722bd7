"""The words that stop work."""

import re

from exf_weixin.base.text import fold, without_fillers
from exf_weixin.engine.conversations.mentions import Address, Names
from exf_weixin.model import Lane

MILD = ("取消", "算了")  # also said in passing, so they reach no work that the chat is not about
FIRM = ("停", "停止", "停下", "停一下", "停停", "停停停", "先停", "别改了", "别做了", "stop")
EVERYWHERE = ("全部停", "全部停止", "全部停下", "全停", "都停", "都停下")
ALL = (*FIRM, *EVERYWHERE, *MILD)

_LONGEST = 100
_AROUND_THE_WORDS = re.compile(r"^\s+|[\s。.!~]+$")  # with a question mark, it asks


def after_a_bare_name(text: str, names: Names[Lane]) -> Address[Lane] | None:
    """In a hurry, people write blog停 with no @ and no pause. As words for the current agent, it would stop nothing."""
    if len(text) > _LONGEST:
        return None
    text = without_fillers(_AROUND_THE_WORDS.sub("", fold(text)))
    for spelling in (text, text.lstrip("让叫 ")):
        if (found := names.match(spelling)) and (word := spelling[found[1] :].lstrip(" ,")) in FIRM:
            return Address((found[0],), word)
    return None
