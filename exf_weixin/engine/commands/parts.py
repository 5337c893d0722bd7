"""What a chat command is given."""

from typing import NamedTuple

from exf_weixin import phrases
from exf_weixin.engine.approvals import Approvals
from exf_weixin.engine.errands import Errands
from exf_weixin.engine.lanes import Lanes
from exf_weixin.engine.sessions import Sessions
from exf_weixin.engine.speaker import Refused, Speaker
from exf_weixin.routing.commands import number


class Parts(NamedTuple):
    """The running parts of the engine."""

    lanes: Lanes
    sessions: Sessions
    approvals: Approvals
    errands: Errands


def name_before_number(speaker: Speaker, argument: str) -> tuple[str | None, str]:
    """The agent named, if any, and the rest. A number alone picks from a list, even if an agent has that name."""
    return (None, argument) if number(argument) is not None else speaker.names.leading(argument)


def misuse(command: str) -> Refused:
    return Refused("usage", phrases.usage(command))
