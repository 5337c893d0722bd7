"""What a chat command is given."""

from typing import NamedTuple

from exf_weixin.chat.slow_commands import SlowCommands
from exf_weixin.questions.approvals import Approvals
from exf_weixin.queue.lanes import Lanes
from exf_weixin.queue.sessions import Sessions


class Services(NamedTuple):
    """The running parts of the engine."""

    lanes: Lanes
    sessions: Sessions
    approvals: Approvals
    slow_commands: SlowCommands
