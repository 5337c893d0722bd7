"""What a chat command is given."""

from typing import NamedTuple

from exf_weixin import phrases
from exf_weixin.engine.approvals import Approvals
from exf_weixin.engine.errands import Errands
from exf_weixin.engine.lanes import Lanes
from exf_weixin.engine.sessions import Sessions
from exf_weixin.engine.speaker import Refused


class Parts(NamedTuple):
    """The running parts of the engine."""

    lanes: Lanes
    sessions: Sessions
    approvals: Approvals
    errands: Errands


def misuse(command: str) -> Refused:
    return Refused("usage", phrases.usage(command))
