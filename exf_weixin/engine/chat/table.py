"""The one table of chat commands. Parsing, /help, usage errors and the manual all read it."""

import re
from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from exf_weixin.base.text import without_fillers
from exf_weixin.engine.chat.arguments import plain
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.model.commands import SPELLINGS
from exf_weixin.phrases import about_commands

Handler = Callable[[Message, str, Services], None]
Condition = Callable[[Message, Services], bool]


class Start(Enum):
    """How an argument begins that needs no space before it: /approve7, /at明天, /later再跑一遍."""

    NUMBER = auto()
    TIME = auto()
    CHINESE = auto()


class Command(NamedTuple):
    name: str
    run: Handler
    arguments: str  # as in the manual; the phone shows the placeholders in Chinese
    help: str  # the line on the phone
    manual: str  # the English one
    words: tuple[str, ...] = ()  # each means the command when it is the whole message
    timely_words: tuple[str, ...] = ()  # the same, but only `when` that is true
    when: Condition | None = None
    unspaced: Start | None = None
    for_each: bool = False  # it is about one conversation, so it runs once for each that is mentioned
    owner_only: bool = False
    daily: bool = False  # the short /help has it

    @property
    def usage(self) -> str:
        return about_commands.usage(self.name, self.arguments)

    @property
    def slashes(self) -> tuple[str, ...]:
        return SPELLINGS[self.name]

    @property
    def all_words(self) -> tuple[str, ...]:
        return (*self.words, *self.timely_words)


COMMANDS: dict[str, Command] = {}  # filled by importing `chat.commands`
SLASHES: dict[str, Command] = {}  # by every spelling that starts with a slash
WORDS: dict[str, Command] = {}


def command(
    name: str,
    arguments: str = "",
    *,
    help: str,
    manual: str,
    words: tuple[str, ...] = (),
    timely_words: tuple[str, ...] = (),
    when: Condition | None = None,
    unspaced: Start | None = None,
    for_each: bool = False,
    owner_only: bool = False,
    daily: bool = False,
) -> Callable[[Handler], Handler]:
    """Declares `/name`. Its handler runs inside the transaction that receives the message, and so answers at once."""

    def declare(run: Handler) -> Handler:
        new = Command(
            name, run, arguments, help, manual, words, timely_words, when, unspaced, for_each, owner_only, daily
        )
        for table, spellings in ((COMMANDS, [name]), (SLASHES, [f"/{name}", *new.slashes]), (WORDS, new.all_words)):
            assert table.keys().isdisjoint(spellings), f"/{name} repeats another command's spelling"
            table.update(dict.fromkeys(spellings, new))
        return run

    return declare


def as_a_word(text: str) -> str:
    """As `WORDS` would list it. Voice input puts spaces around Latin words, and fillers around any."""
    word = plain(text).replace(" ", "").removeprefix("/")
    return word if word in WORDS else without_fillers(word)


def leading_slash(text: str) -> str | None:
    """The command of ours that another command's text begins with, as it is spelled there."""
    found = re.match(r"/[a-z]+(?![a-z_/.-])", plain(text))
    return found[0] if found and found[0] in SLASHES else None


def in_order() -> list[Command]:
    return [COMMANDS[name] for name in SPELLINGS]


def misuse(name: str) -> Refused:
    return Refused("usage", about_commands.misused(COMMANDS[name].usage, COMMANDS[name].help))
