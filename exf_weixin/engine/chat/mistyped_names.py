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
from exf_weixin.engine.questions.reading import Act

_MOST_NAMES = 5
_PATH = re.compile(r"[./\\]")  # as in "@shop @README.md 继续"


def refuse_what_is_for_us(message: Message, services: Services) -> None:
    unknown, text = _first_unknown(message)
    if not unknown or not message.is_owner or message.in_draft:
        return
    if _call_in(message, text) or _may_answer_a_question(message, services, text):
        raise message.unknown(unknown.name)


def withdraw_after_an_objection(message: Message, services: Services, refusal: Refused | None = None) -> str:
    """A stop or a no that has missed its name may be about any yes for a turn. Returns what its writer is told."""
    unknown, text = _first_unknown(message)
    has_missed = unknown or (refusal and refusal.code == "unknown_agent")  # as in /cancel shpo
    return withdrawing.on_request(message, services, ()) if has_missed and _objects(message, text) else ""


def _may_answer_a_question(message: Message, services: Services, text: str) -> bool:
    open = {each.number for each in services.questions.open_for(message.tx, message.sender)}
    return bool(open) and (reading.could_answer(text) or bool(reading.read(text, open).numbers))


def _objects(message: Message, text: str) -> bool:
    if not (call := _call_in(message, text)):
        return reading.read(text).act in (Act.NO, Act.HEDGE) or reading.is_a_bare_no(text)
    is_auto_off = call.command.name == "auto" and auto_off.read(message, call.argument) is not None
    return is_auto_off or call.command.name in ("cancel", "deny")


def _first_unknown(message: Message) -> tuple[Unknown | None, str]:
    """Among the names that the message starts with; and the text behind them all."""
    runs = [message.opening]
    while len(runs) < _MOST_NAMES and starts_with_at(runs[-1].text):
        following = message.read_mentions(runs[-1].text)
        if isinstance(following, Unknown) and _PATH.search(following.name):
            break
        runs.append(following)
    return next((each for each in runs if isinstance(each, Unknown)), None), runs[-1].text


def _call_in(message: Message, text: str) -> Call | None:
    aliases = message.settings.config.command_aliases
    return parse_command(text, aliases, Address((), text), spoken=message.incoming.spoken)
