"""Reading what follows a command."""

import re

from exf_weixin.base.text import NUMERALS, fold, spoken_number, without_fillers
from exf_weixin.engine.chat.message import Message
from exf_weixin.model import Lane

ALL = ("all", "全部")

_CLOSING = "。.!！?？~～,，;；… \t\r\n"
_FIGURES = rf"[0-9]{{1,3}}|[{NUMERALS}]{{1,3}}"
# 两个 is how many, and not which.
_POSITION = re.compile(rf"(?:发?给|选)?\s*(?:第\s*({_FIGURES})\s*[个条号]?|#?\s*({_FIGURES})\s*号?)")


def plain(argument: str) -> str:
    """An argument that is a keyword or a number, in one spelling."""
    return fold(argument).strip(_CLOSING)


def number(word: str) -> int | None:
    found = re.fullmatch(r"#?([0-9]{1,15})", plain(word))
    return int(found[1]) if found else None


def position_in(text: str) -> int | None:
    """The entry of a list that a whole message picks, typed or spoken: 2, 二, 第二个."""
    found = _POSITION.fullmatch(without_fillers(plain(text[:20])))
    return spoken_number(found[1] or found[2]) if found else number(text)


def name_before_number(message: Message, argument: str) -> tuple[Lane | None, str]:
    """The conversation named, if any, and the rest. A number alone picks from a list, even if it is also a name."""
    return (None, argument) if number(argument) is not None and not message.addressed else message.leading(argument)


def unquoted(path: str) -> str:
    """A path as people paste it or as a phone's keyboard or voice input types it."""
    path = path.strip().rstrip("。").strip("\"'“”‘’「」《》`")
    return "~" + path[1:] if path.startswith("～") else path
