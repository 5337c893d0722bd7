"""A command with a name that nobody has. It is refused, since as kept words it would reach an agent as text."""

import re

from exf_weixin.engine.chat.answers import withdrawing
from exf_weixin.engine.chat.commands import auto_off
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.parsing import Call, parse_command
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.conversations.mentions import Address, Unknown, starts_with_at
from exf_weixin.model import Lane

_MOST_NAMES = 5
_PATH = re.compile(r"[./\\]")  # as in "@shop @README.md 继续"


def refuse_their_command(message: Message) -> None:
    unknown = next((each for each in _runs_of_names(message) if isinstance(each, Unknown)), None)
    if unknown and message.is_owner and not message.in_draft and _call_behind_the_names(message):
        raise message.unknown(unknown.name)


def withdraw_after_an_objection(message: Message, services: Services, refusal: Refused) -> None:
    """A stop or a no that has missed its name may be about any yes for a whole turn."""
    if refusal.code != "unknown_agent" or not (call := _call_behind_the_names(message)):
        return
    is_auto_off = call.command.name == "auto" and auto_off.read(message, call.argument)
    objects = is_auto_off or call.command.name in ("cancel", "deny")
    if objects and (told := withdrawing.on_request(message, services, ())):
        refusal.phrase += f"\n\n{told}"


def _runs_of_names(message: Message) -> list[Address[Lane] | Unknown]:
    """Each is read from the text that the one before has left."""
    runs = [message.opening]
    while len(runs) < _MOST_NAMES and starts_with_at(runs[-1].text):
        following = message.read_mentions(runs[-1].text)
        if isinstance(following, Unknown) and _PATH.search(following.name):
            break
        runs.append(following)
    return runs


def _call_behind_the_names(message: Message) -> Call | None:
    text, aliases = _runs_of_names(message)[-1].text, message.settings.config.command_aliases
    return parse_command(text, aliases, Address((), text), spoken=message.incoming.spoken)
