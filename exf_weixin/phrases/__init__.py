"""All that the phone shows, in a module for each subject. Each says what happened and what to do next."""

import re
from collections.abc import Iterable

from exf_weixin.base.language import command_line
from exf_weixin.base.masking import masked_excerpt
from exf_weixin.base.text import printable, well_formed


def code(text: str, language: str = "") -> str:
    """`text` in a fence that nothing inside it can close."""
    fence = "`" * max(3, max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def hint(arguments: str) -> str:
    """A command for the computer, as it must be typed there. So a phrase that names one cannot be a constant."""
    return f"`{command_line(arguments)}`"


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.0f} 秒"
    if seconds < 7200:
        return f"{seconds // 60:.0f} 分钟"
    return f"{seconds // 3600:.0f} 小时" if seconds < 2 * 86_400 else f"{seconds // 86_400:.0f} 天"


def ago(seconds: float) -> str:
    return "刚刚" if seconds < 60 else f"{duration(seconds)}前"


def path_on_a_line(path: str) -> str:
    return printable(well_formed(path)).replace("\n", " ")


def label(alias: str) -> str:
    return f"【{alias}】"


def apart(alias: str, *, scheduled: bool) -> str:
    """The name on an answer that is no part of the chat."""
    return f"{alias}·{'定时' if scheduled else '受托'}"


def mention_of(text: str, otherwise: str = "这条消息") -> str:
    return f"「{masked_excerpt(text, 20)}」" if text.strip() else otherwise


def numbered(lines: Iterable[str]) -> str:
    return "\n".join(f"{number}. {line}" for number, line in enumerate(lines, 1))
