"""A command's own question. A yes stores the work in the same transaction, and nothing waits for it meanwhile."""

import asyncio
from collections.abc import Callable
from typing import NamedTuple

from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.conversations.names import name_of
from exf_weixin.engine.core.context import Tx
from exf_weixin.engine.questions.askers import Asker
from exf_weixin.engine.turns.scope import Turns
from exf_weixin.model import Conversation, Decision, Lane, Question, Topic, Verdict

_SECONDS = 600
_RIGHT_BEHIND_SECONDS = 15


class _Asked(NamedTuple):
    command: str
    question: Question
    task: asyncio.Task[Decision]


class Confirmations:
    def __init__(self, turns: Turns) -> None:
        self._turns = turns
        self._open: dict[Lane, _Asked] = {}
        self.commanded_at: dict[str, float] = {}

    def note_command(self, message: Message) -> None:
        """For one that usually asks, so that people send the yes along. Call before it can be refused."""
        self.commanded_at[message.sender] = message.incoming.written_at

    def follows_a_command(self, message: Message) -> bool:
        """Whether it was written right behind such a command, with no other message between."""
        at = self.commanded_at.get(message.sender)
        if at is None or message.incoming.written_at - at > _RIGHT_BEHIND_SECONDS:
            return False
        return not any(each.event.is_written and each.at > at for each in message.timeline)

    def is_open(self, lane: Lane, title: str, detail: str) -> bool:
        asked = self._open.get(lane)
        return bool(asked and not asked.task.done() and asked.question == Question(Topic.CONFIRM, title, detail))

    def waits_in(self, lane: Lane, command: str) -> bool:
        asked = self._open.get(lane)
        return bool(asked and not asked.task.done() and asked.command == command)

    def waits_for(self, contact: str) -> bool:
        return any(lane.contact == contact and not asked.task.done() for lane, asked in self._open.items())

    def ask(
        self, tx: Tx, command: str, conversation: Conversation, title: str, detail: str, on_yes: Callable[[Tx], object]
    ) -> None:
        """It replaces an earlier one of the same conversation."""
        lane, question = conversation.lane, Question(Topic.CONFIRM, title, detail)

        def decided(tx: Tx, decision: Decision) -> None:
            if decision.verdict is Verdict.YES:
                on_yes(tx)

        def is_the_latest() -> bool:
            return self._open[lane].question is question

        asker = Asker(
            name_of(tx, conversation), conversation, command=command, decided=decided, still_waits=is_the_latest
        )
        asker.consent.end()  # it is no turn, so there is nothing for a 都同意 to cover

        def put() -> None:
            if lane in self._open:
                self._open[lane].task.cancel()
            asking = self._turns.tasks.spawn(self._turns.questions.ask(asker, question, _SECONDS))
            self._open[lane] = _Asked(command, question, asking)

        tx.after_commit(put)
