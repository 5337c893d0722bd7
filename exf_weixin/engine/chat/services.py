"""What a chat command is given."""

from typing import NamedTuple

from exf_weixin.engine.chat.slow_commands import SlowCommands
from exf_weixin.engine.lanes.sessions import Sessions
from exf_weixin.engine.questions.asking import Questions
from exf_weixin.engine.terminals.relay import Relay
from exf_weixin.engine.turns.scope import Turns


class Services(NamedTuple):
    """The running parts of the engine."""

    turns: Turns
    sessions: Sessions
    questions: Questions
    slow_commands: SlowCommands
    desk: Relay
