"""Who a message is for."""

import re
import unicodedata
from collections.abc import Hashable, Iterable
from functools import lru_cache
from typing import Generic, NamedTuple, TypeVar

from exf_weixin.base.text import fold

Whom = TypeVar("Whom", bound=Hashable)

_USUAL_NAME_CHARS = 4  # in Chinese
_LEADING = re.compile(r"[\s\u200b\ufeff]*")
_AT = re.compile(r"[\s\u200b\ufeff]*[@＠﹫][^\S\n]*")
# What parts a mention from the words. The first line of the words keeps its indentation.
_SEPARATOR = re.compile(r"(?:[:。！；;]|[^\S\n]*(?:[,，、：]|:(?=\s)))?(?:\s*\n|\s*)")
_BETWEEN_MENTIONS = re.compile(r"[\s,，、]*(?:(?:和|跟|与|and|&)\s*)?(?=[@＠﹫])")
# Anywhere in a text, but not inside an address such as me@dev. Voice input writes the sign as a word.
_AT_INSIDE = re.compile(r"(?<![A-Za-z0-9_.+/-])[@＠﹫][^\S\n]*")
_AT_SPOKEN = re.compile(rf"{_AT_INSIDE.pattern}|艾特\s*")
_AT_AS_A_WORD = re.compile(r"\s*艾特\s*")
_PAUSE = re.compile(r"[,，、。.:：!！?？]|\s|$")
_SOME_NAME = re.compile(r"([A-Za-zÀ-ɏ0-9_.-]{1,30}+|[^\s,，:：]{0,8}(?=\s)|[^\s,，:：]{0,4}(?=[,，:：]))[\s,，:：]*")
_ONLY_PUNCTUATION = re.compile(r"[\s。.]*")


class Address(NamedTuple, Generic[Whom]):
    """With nobody `mentioned`, `text` is as typed."""

    mentioned: tuple[Whom, ...]
    text: str


class Unknown(NamedTuple):
    name: str
    text: str  # what follows it


class Names(Generic[Whom]):
    def __init__(self, meanings: Iterable[tuple[str, Whom]]) -> None:
        """Where a name comes twice, the later meaning wins."""
        self._ids = {fold(name): whom for name, whom in meanings}
        self._beginnings = {_unmarked(name[:end]) for name in self._ids for end in range(1, len(name) + 1)}
        self._longest = 3 * max(map(len, self._ids), default=0)

    def match(self, text: str, start: int = 0) -> tuple[Whom, int] | None:
        """Whoever has the longest name at `start`, and where that name ends."""
        # Folding can change a text's length, so each candidate is folded by itself and `text` is cut as typed.
        found = None
        for end in range(start + 1, min(len(text), start + self._longest) + 1):
            folded, unmarked = _forms(text[start:end])
            if unmarked not in self._beginnings:
                break
            if (id := self._ids.get(folded)) and not _inside_word(text[end - 1 : end + 2]):
                found = id, end
        return found

    def leading(self, argument: str) -> tuple[Whom | None, str]:
        """An optional name at the start of a command's argument, and the rest. Without @, it must be a whole word."""
        at = _AT.match(argument)
        found = self.match(argument, at.end() if at else 0)
        if found and (at or not argument[found[1] : found[1] + 1].strip()):
            return found[0], argument[found[1] :].strip()
        return None, argument


@lru_cache(maxsize=8)
def names_of(meanings: tuple[tuple[str, Whom], ...]) -> Names[Whom]:
    return Names(meanings)


def address(text: str, names: Names[Whom], *, spoken: bool = False) -> Address[Whom] | Unknown:
    if at := _AT.match(text):
        first = names.match(text, at.end())
        if not first:
            return _unknown(text[at.end() :])
    elif not (spoken and (at := _AT_AS_A_WORD.match(text)) and (first := names.match(text, at.end()))):
        at = None
        first = names.match(text, _end(_LEADING, text, 0)) if spoken else None
        if not first or not _PAUSE.match(text, first[1]):
            return Address((), text)
    ids, end = {first[0]: None}, first[1]
    while (gap := _BETWEEN_MENTIONS.match(text, end)) and (another := names.match(text, _end(_AT, text, gap.end()))):
        ids[another[0]], end = None, another[1]
    if not at:
        end = _end(_PAUSE, text, end)
    words = text[_end(_SEPARATOR, text, end) :]
    return Address(tuple(ids), "" if _ONLY_PUNCTUATION.fullmatch(words) else words)


def starts_with_at(text: str) -> bool:
    return bool(_AT.match(text))


def named_in(text: str, names: Names[Whom], *, spoken: bool = False) -> tuple[Whom, ...]:
    """Everyone whom `text` names with @, wherever it does."""
    found = (names.match(text, at.end()) for at in (_AT_SPOKEN if spoken else _AT_INSIDE).finditer(text))
    return tuple(dict.fromkeys(match[0] for match in found if match))


def _unknown(text: str) -> Unknown:
    """Where nothing parts the name from the words, nobody can tell where it ends, so they keep all of it."""
    if found := _SOME_NAME.match(text):
        return Unknown(found[1], text[found.end() :])
    return Unknown(text[:30], text if len(text) > _USUAL_NAME_CHARS else "")


@lru_cache(maxsize=1024)
def _forms(candidate: str) -> tuple[str, str]:
    return (folded := fold(candidate)), _unmarked(folded)


def _unmarked(text: str) -> str:
    """Without accents, which may be typed as characters of their own after their letter."""
    return (
        text
        if text.isascii()
        else "".join(c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c))
    )


def _end(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start


@lru_cache(maxsize=1024)
def _inside_word(around: str) -> bool:
    """Whether a Latin word or a number goes on after the first character, as in `Coco|a`, `dev|-ops` or `2.0|.1`."""
    last, following = fold(around[0])[-1], fold(around[1:])
    if not following:
        return False
    if unicodedata.combining(following[0]):
        return True
    if not _is_latin(last):
        return False
    joiners = "-_/." if last.isdigit() and following[1:2].isdigit() else "-_/"
    return _is_latin(following[0]) or (following[0] in joiners and _is_latin(following[1:2]))


def _is_latin(char: str) -> bool:
    return char.isalnum() and (char.isascii() or unicodedata.name(char, "").startswith("LATIN"))
