"""The notes that models keep."""

from exf_weixin.engine.chat.arguments import number
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.table import Start, command, misuse
from exf_weixin.phrases import about_tools


@command("memory", help="看记住了什么", manual="The [notes](assistant.md#notes) that your models get")
def memory(message: Message, argument: str, services: Services) -> None:
    message.say(about_tools.listed_notes(message.store.notes.of(message.sender)))


@command("forget", "N", unspaced=Start.NUMBER, help="忘掉一条", manual="Remove the note with that number")
def forget(message: Message, argument: str, services: Services) -> None:
    if (wanted := number(argument)) is None:
        raise misuse("forget")
    if (text := message.store.notes.of(message.sender).get(wanted)) is None:
        raise Refused("no_note", about_tools.no_such_note(wanted))
    message.store.notes.remove(message.sender, wanted)
    message.say(about_tools.forgotten(text))
