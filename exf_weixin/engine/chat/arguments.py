"""Reading what follows a command."""

import re

from exf_weixin.base.text import fold
from exf_weixin.engine.chat.message import Message
from exf_weixin.model import Lane

ALL = ("all", "全部")

_CLOSING = "。.!！?？~～,，;；… \t\r\n"


def plain(argument: str) -> str:
    """An argument that is a keyword or a number, in one spelling."""
    return fold(argument).strip(_CLOSING)


def number(word: str) -> int | None:
    found = re.fullmatch(r"#?([0-9]{1,15})", plain(word))
    return int(found[1]) if found else None


def name_before_number(message: Message, argument: str) -> tuple[Lane | None, str]:
    """The conversation named, if any, and the rest. A number alone picks from a list, even if it is also a name."""
    return (None, argument) if number(argument) is not None and not message.addressed else message.leading(argument)


def unquoted(path: str) -> str:
    """A path as people paste it or as a phone's keyboard or voice input types it."""
    path = path.strip().rstrip("。").strip("\"'“”‘’「」《》`")
    return "~" + path[1:] if path.startswith("～") else path
