"""A conversation as a message or a command sees it."""

from typing import NamedTuple

from exf_weixin.agents.spec import AgentSpec
from exf_weixin.engine.conversations import names, opening
from exf_weixin.engine.core.context import Context, Tx
from exf_weixin.model import Conversation, ConversationKind, Lane


class Addressee(NamedTuple):
    conversation: Conversation
    spec: AgentSpec
    name: str

    @property
    def lane(self) -> Lane:
        return self.conversation.lane

    @property
    def is_chat(self) -> bool:
        return self.conversation.kind is ConversationKind.CHAT

    @property
    def is_one_off(self) -> bool:
        """A schedule's run or a teammate's task, whose settings no later one inherits."""
        return self.conversation.kind in (ConversationKind.SCHEDULE, ConversationKind.TASK)


def of(context: Context, conversation: Conversation | None) -> Addressee | None:
    spec = conversation and context.settings().agent_of(conversation)
    return Addressee(conversation, spec, names.name_of(context, conversation)) if conversation and spec else None


def at(tx: Tx, lane: Lane) -> Addressee | None:
    return of(tx, opening.at(tx, lane))
