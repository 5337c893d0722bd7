"""What a chat command is given."""

from typing import NamedTuple

from exf_weixin.chat.slow_commands import SlowCommands
from exf_weixin.desk.relay import Relay
from exf_weixin.questions.asking import Questions
from exf_weixin.queue.lanes import Lanes
from exf_weixin.queue.sessions import Sessions


class Services(NamedTuple):
    """The running parts of the engine."""

    lanes: Lanes
    sessions: Sessions
    questions: Questions
    slow_commands: SlowCommands
    desk: Relay
