"""What a chat command is given."""

from typing import NamedTuple

from exf_weixin.chat.message import Message
from exf_weixin.chat.parsing import number
from exf_weixin.chat.refusals import Refused
from exf_weixin.chat.slow_commands import SlowCommands
from exf_weixin.phrases import about_commands
from exf_weixin.questions.approvals import Approvals
from exf_weixin.queue.lanes import Lanes
from exf_weixin.queue.sessions import Sessions


class Services(NamedTuple):
    """The running parts of the engine."""

    lanes: Lanes
    sessions: Sessions
    approvals: Approvals
    slow_commands: SlowCommands


def name_before_number(message: Message, argument: str) -> tuple[str | None, str]:
    """The agent named, if any, and the rest. A number alone picks from a list, even if an agent has that name."""
    return (None, argument) if number(argument) is not None else message.names.leading(argument)


def misuse(command: str) -> Refused:
    return Refused("usage", about_commands.usage(command))
