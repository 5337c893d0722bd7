"""Whether a message is a chat command."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from exf_weixin.base.text import fold
from exf_weixin.engine.chat.arguments import plain
from exf_weixin.engine.chat.commands import COMMANDS, SLASHES, WORDS
from exf_weixin.engine.chat.table import Command, Start, as_a_word
from exf_weixin.engine.conversations.mentions import Address, Unknown
from exf_weixin.model import Lane

_SLASHED = re.compile(r"([/／][^\s@＠]*)\s*(.*)", re.DOTALL)
# A Chinese keyboard leaves out the space after a command.
_UNSPACED = re.compile(r"([/／][A-Za-zＡ-Ｚａ-ｚ]+)([:：,，]*)\s*(.+)", re.DOTALL)
_SPOKEN_SLASH = re.compile(r"^斜[杠线][\s,，]*(?=[A-Za-z])")
_FOR_THE_SHELL = re.compile(r"![A-Za-z./]")
_LONGEST_WORD = 200


class Call(NamedTuple):
    command: Command
    argument: str = ""  # as typed
    mentioned: tuple[Lane, ...] = ()  # before it
    word: str = ""  # if it was given by one of its own words


def parse_command(
    text: str, aliases: Mapping[str, str], opening: Address[Lane] | Unknown, *, spoken: bool = False
) -> Call | None:
    """`aliases` are the user's own spellings, which win over ours. `opening` is the mentions in `text`."""
    if call := _call(text, aliases, spoken):
        return call
    match opening:
        case Address(_, rest) if _FOR_THE_SHELL.match(rest) and not text.removesuffix(rest)[-1:].isspace():
            return None  # as in "@shop!hurry up"
        case Address(mentioned, rest) if mentioned and (call := _call(rest, aliases, spoken)):
            return call._replace(mentioned=mentioned)
    return None


def _call(text: str, aliases: Mapping[str, str], spoken: bool) -> Call | None:
    text = text.strip().lstrip("\u200b\ufeff")
    if spoken:
        text = _SPOKEN_SLASH.sub("/", text)
    elif _FOR_THE_SHELL.match(text) and fold(text) not in aliases:
        return Call(COMMANDS["sh"], text[1:], word="!")
    if len(text) <= _LONGEST_WORD:
        if name := aliases.get(fold(text)) or aliases.get(plain(text)):
            return Call(COMMANDS[name])
        if command := WORDS.get(word := as_a_word(text)):
            return Call(command, word="" if plain(text) in SLASHES else word)
    if found := _SLASHED.match(text):
        word = plain(found[1][:_LONGEST_WORD])
        if command := _slashed(word, aliases):
            return Call(command, found[2].strip())
    if (found := _UNSPACED.match(text)) and (command := _slashed(fold(found[1]), aliases)):
        meant = found[2] or (spoken and not found[3][0].isascii()) or _needs_no_space(command, found[3])
        return Call(command, found[3]) if command.arguments and meant else None
    return None


def _slashed(word: str, aliases: Mapping[str, str]) -> Command | None:
    return COMMANDS[aliases[word]] if word in aliases else SLASHES.get(word)


def _needs_no_space(command: Command, argument: str) -> bool:
    """/approve7 and /at明天… are commands, while /new页面打不开 is more likely about a path."""
    start = fold(argument[:20])
    if command.unspaced is Start.NUMBER:
        return bool(re.match(r"#?\d+(?![\w/.-])", start, re.ASCII))
    if command.unspaced is Start.TIME and start[0].isdigit():
        return True
    return command.unspaced is not None and not start[0].isascii()
