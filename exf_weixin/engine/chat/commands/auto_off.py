"""Telling `/auto off [NAME]`, however it is put, from a task that begins with a word like it."""

import re
from typing import NamedTuple

from exf_weixin.engine.chat.arguments import plain
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.conversations.mentions import Unknown
from exf_weixin.model import Lane

_EVERYONE = re.compile(r"全部|所有|全?都|all\b")
_OFF = re.compile(
    rf"(?P<all>{_EVERYONE.pattern})? ?"
    r"(?P<word>(?:off|stop|cancel|no)(?![a-z0-9_-])|关[闭掉]?|取消|停[止下]?|收回|撤[销回]|不要)[吧了]?"
)
_EMOJI = r"\[[\w !]+]|[\u2300-\u23ff\u2600-\u27bf\u2b00-\u2bff\ufe0f\U0001f000-\U0001faff]"
_PAUSE = re.compile(rf"[,。;!?、~—(\r\n]|[.:](?![a-z0-9])|{_EMOJI}")  # none in api.py or api:8080
_FILLER = r"[\s和跟的吧了啊呀]|and\b|please\b|一下|谢谢|自动|预先|模式|都?同意"
_BETWEEN_NAMES = re.compile(rf"^(?:{_PAUSE.pattern}|{_FILLER})+")


class Off(NamedTuple):
    lanes: tuple[Lane, ...] = ()  # none stands for all
    has_more_words: bool = False


def read(message: Message, text: str) -> Off | None:
    """None for a task, such as 取消 过期的订单.

    In doubt all are meant: other words may name more, and a name that is unknown may be anybody's.
    """
    named_first, words = message.names_at_the_start(text)
    if not (off := _OFF.match(words := plain(words))):
        return None
    after = words[off.end() :].lstrip(" ")
    named_last, rest, is_for_all = _names_after_off(message, after)
    if rest:
        is_another_sentence = any(pause.start() < len(after) - len(rest) for pause in _PAUSE.finditer(after))
        ends_with_a_dot = off["word"].isascii() and words.startswith(".", off.end())  # stop.Ask me first
        return Off(has_more_words=True) if off["word"] == "off" or is_another_sentence or ends_with_a_dot else None
    if is_for_all or off["all"] or isinstance(message.read_mentions(text), Unknown):
        return Off()
    return Off(tuple(dict.fromkeys((*named_first, *named_last, *message.singled_out))))


def _names_after_off(message: Message, text: str) -> tuple[list[Lane], str, bool]:
    """Those that `text` begins with, the rest, and whether all are meant."""
    lanes: list[Lane] = []
    is_for_all = False
    while text := _BETWEEN_NAMES.sub("", text):
        if everyone := _EVERYONE.match(text):
            is_for_all, text = True, text[everyone.end() :]
            continue
        named, rest = message.after_any_names(text)
        if rest == text:
            break
        lanes, text, is_for_all = [*lanes, *named], rest, is_for_all or not named
    return lanes, text, is_for_all
