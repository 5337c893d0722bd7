"""A command or an answer behind a name that nobody has. As kept words, it would reach an agent as mere text."""

import re

from exf_weixin.engine.chat.answers import withdrawing
from exf_weixin.engine.chat.commands import auto_off
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.parsing import Call, parse_command
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.conversations.mentions import Address, Unknown, starts_with_at
from exf_weixin.engine.questions import reading
from exf_weixin.model import Lane

_MOST_NAMES = 5
_PATH = re.compile(r"[./\\]")  # as in "@shop @README.md 继续"


def refuse_what_is_for_us(message: Message, services: Services) -> None:
    runs = _runs_of_names(message)
    unknown = next((each for each in runs if isinstance(each, Unknown)), None)
    if not unknown or not message.is_owner or message.in_draft:
        return
    is_an_answer = reading.is_bare(runs[-1].text) and services.questions.open_for(message.tx, message.sender)
    if is_an_answer or _call_in(message, runs[-1].text):
        raise message.unknown(unknown.name)


def withdraw_after_an_objection(message: Message, services: Services, refusal: Refused) -> None:
    """A stop or a no that has missed its name may be about any yes for a whole turn."""
    is_in_vain = refusal.code == "unknown_agent" and _objects(message, _runs_of_names(message)[-1].text)
    if is_in_vain and (told := withdrawing.on_request(message, services, ())):
        refusal.phrase += f"\n\n{told}"


def _objects(message: Message, text: str) -> bool:
    if not (call := _call_in(message, text)):
        return reading.is_a_bare_no(text)
    is_auto_off = call.command.name == "auto" and auto_off.read(message, call.argument) is not None
    return is_auto_off or call.command.name in ("cancel", "deny")


def _runs_of_names(message: Message) -> list[Address[Lane] | Unknown]:
    """Each is read from the text that the one before has left."""
    runs = [message.opening]
    while len(runs) < _MOST_NAMES and starts_with_at(runs[-1].text):
        following = message.read_mentions(runs[-1].text)
        if isinstance(following, Unknown) and _PATH.search(following.name):
            break
        runs.append(following)
    return runs


def _call_in(message: Message, text: str) -> Call | None:
    aliases = message.settings.config.command_aliases
    return parse_command(text, aliases, Address((), text), spoken=message.incoming.spoken)
