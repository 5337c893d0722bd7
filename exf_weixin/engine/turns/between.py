"""What an agent says or asks while none of our turns runs, as when its background command ends."""

from functools import partial

from exf_weixin.agents.base import BetweenTurns
from exf_weixin.engine.conversations.names import name_of
from exf_weixin.engine.core.context import Tx
from exf_weixin.engine.questions.askers import Asker
from exf_weixin.engine.queue import entrance
from exf_weixin.engine.turns import delivery
from exf_weixin.engine.turns.listening import ScopeListener
from exf_weixin.engine.turns.scope import Turns, TurnScope
from exf_weixin.model import Answer, Conversation, Exchange, ReplyKind


class OwnTurns(ScopeListener, BetweenTurns):
    """Each stretch of such work is a turn, which the agent began by itself."""

    def __init__(self, turns: Turns, conversation: Conversation) -> None:
        self._turns, self._core, self._conversation = turns, turns.core, conversation
        self._scope: TurnScope | None = None

    @property
    def scope(self) -> TurnScope:
        if not self._scope:
            conversation, pass_on = self._conversation, partial(entrance.pass_reason_on, self._conversation)
            name = name_of(self._core, conversation)
            self._scope = TurnScope(
                self._turns, Asker(name, conversation, holds_up=(conversation.lane,), pass_on=pass_on)
            )
            self._scope.consent.end()  # the board does not show this work and 停 cannot end it, so no 都同意 may begin
        return self._scope

    async def deliver(self, answer: Answer) -> None:
        scope = self.scope
        self.end()
        gathered = await scope.gather(answer)
        gathered = gathered._replace(extras=[each._replace(kind=ReplyKind.EXTRA) for each in gathered.extras])

        def store(tx: Tx) -> None:
            turn = scope.save_end(tx, gathered)
            if answer.text.strip():
                tx.store.turns.remember(turn.id, self._conversation.history_id, Exchange("", answer.text))
            delivery.post(tx, turn, gathered, ReplyKind.DESK)  # nobody has asked for it

        if gathered.has_content and self._core.settings().agent_of(self._conversation):
            await self._core.commit(store)

    def end(self) -> None:
        if self._scope:
            self._scope.end()
        self._scope = None
