"""Answering a question with a slash. `chat.answers` has the words that do the same."""

import re

from exf_weixin.engine.chat.answers.landing import take_command
from exf_weixin.engine.chat.arguments import number, plain
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.table import Start, command, misuse
from exf_weixin.engine.questions.reading import Act, Form, Said, several_first

_WIDER = {"always": Act.ALWAYS, "turn": Act.YES_FOR_TURN}
# 7 B, 7，B and 7B, but neither 10:30 nor 3个
_NUMBER_FIRST = re.compile(r"[#＃]?(\d{1,15})(?:[,，:：、。.!！]+(?!\d)|\s|$|(?=[A-Fa-f]。?$))")


@command(
    "approve",
    "[N…] [turn | always]",
    unspaced=Start.NUMBER,
    owner_only=True,
    help="同意，也可以直接说「同意」；turn 是这一轮都同意",
    manual="Yes: once, for the rest of the turn, or with the one wider option",
)
def approve(message: Message, argument: str, services: Services) -> None:
    words = re.split(r"[\s,、]+", plain(argument)) if plain(argument) else []
    acts, numbers = [_WIDER[word] for word in words if word in _WIDER], [number(w) for w in words if w not in _WIDER]
    if len(acts) > 1 or None in numbers or re.search("[?？]", message.incoming.text):
        raise misuse("approve")
    wanted = tuple(dict.fromkeys(each for each in numbers if each is not None))
    take_command(message, services, Said(acts[0] if acts else Act.YES, Form.EXPLICIT, wanted))


@command(
    "deny",
    "[N] [REASON]",
    unspaced=Start.NUMBER,
    owner_only=True,
    help="拒绝，理由会转告助手",
    manual="No. The reason reaches the agent",
)
def deny(message: Message, argument: str, services: Services) -> None:
    numbers = [number(word) for word in re.split(r"[\s,、]+", plain(argument[:200]))]
    if None in numbers:
        open = [each.number for each in services.questions.open_for(message.tx, message.sender)]
        several, reason = several_first(argument, open)
        wanted, reason = (several, reason) if several else _number_first(argument)
        take_command(message, services, Said(Act.NO, Form.EXPLICIT, wanted, reason))
    else:
        take_command(
            message, services, Said(Act.NO, Form.EXPLICIT, tuple(dict.fromkeys(each or 0 for each in numbers)))
        )


@command(
    "answer",
    "[N] TEXT",
    unspaced=Start.NUMBER,
    owner_only=True,
    help="回答提问：字母或文字",
    manual="Letters, or a free-text answer",
)
def answer(message: Message, argument: str, services: Services) -> None:
    if not argument:
        raise misuse("answer")
    wanted, text = _number_first(argument)
    take_command(message, services, Said(Act.PICK, Form.EXPLICIT, *((wanted, text) if text else ((), argument))))


def _number_first(argument: str) -> tuple[tuple[int, ...], str]:
    found = _NUMBER_FIRST.match(argument)
    return ((int(found[1]),), argument[found.end() :].strip()) if found else ((), argument)
