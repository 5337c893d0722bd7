"""The one table of chat commands. Parsing, /help, usage errors and the manual all read it."""

from collections.abc import Callable
from typing import NamedTuple

from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.phrases import about_commands

Handler = Callable[[Message, str, Services], None]


class Command(NamedTuple):
    name: str
    run: Handler
    arguments: str
    help: str
    manual: str
    slashes: tuple[str, ...]
    words: tuple[str, ...]
    when: Callable[[Message, Services], bool] | None
    owner_only: bool
    daily: bool

    @property
    def usage(self) -> str:
        return about_commands.usage(self.name, self.arguments)

    @property
    def is_for_one_agent(self) -> bool:
        return self.arguments.startswith("[ALIAS]")


COMMANDS: dict[str, Command] = {}  # filled by importing `chat.commands`
SLASHES: dict[str, Command] = {}  # by every spelling that starts with a slash
WORDS: dict[str, Command] = {}


def command(
    name: str,
    arguments: str = "",
    *,
    help: str,
    manual: str,
    slashes: tuple[str, ...] = (),
    words: tuple[str, ...] = (),
    when: Callable[[Message, Services], bool] | None = None,
    owner_only: bool = False,
    daily: bool = False,
) -> Callable[[Handler], Handler]:
    """Declares `/name`. Its handler runs inside the transaction that receives the message, and so answers at once.

    `arguments` are written as in the manual, and the phone shows their placeholders in Chinese. `help` is the line on
    the phone, which the short /help has if the command is `daily`; `manual` is the English one. `slashes` are further
    spellings. Each of `words` means the command when it is the whole message, and `when`, if given, is true.
    """

    def declare(run: Handler) -> Handler:
        declared = Command(name, run, arguments, help, manual, slashes, words, when, owner_only, daily)
        for table, spellings in ((COMMANDS, [name]), (SLASHES, [f"/{name}", *slashes]), (WORDS, words)):
            assert table.keys().isdisjoint(spellings), f"/{name} repeats another command's spelling"
            table.update(dict.fromkeys(spellings, declared))
        return run

    return declare


def misuse(name: str) -> Refused:
    return Refused("usage", about_commands.misused(COMMANDS[name].usage, COMMANDS[name].help))
