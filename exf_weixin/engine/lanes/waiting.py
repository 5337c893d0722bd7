"""Tells a person that their next message waits for the turn that is running."""

import asyncio

from exf_weixin.engine.core.context import Tx
from exf_weixin.engine.queue.lifecycle import Phase, phase
from exf_weixin.engine.turns.scope import Turns, TurnScope
from exf_weixin.model import Reply, ReplyKind
from exf_weixin.phrases import about_turns

WAITING_SECONDS = 3


class WaitingNotice:
    """A timer and no task, since most turns end before it is due."""

    def __init__(self, turns: Turns, scope: TurnScope, told: set[str]) -> None:
        """`told` holds the keys of the lane's jobs that are known to wait."""
        self._core, self._tasks, self._scope, self._told = turns.core, turns.tasks, scope, told
        self._lane = scope.conversation.lane
        self._timer: asyncio.TimerHandle | None = None
        self._has_told = False
        self._reply_id = 0
        self.look()

    def look(self) -> None:
        """Call when the lane's jobs have changed."""
        if not (self._timer or self._has_told) and self._core.store.jobs.count_in(self._lane) > 1:
            self._timer = asyncio.get_running_loop().call_later(WAITING_SECONDS, self._tell)

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        # Behind a closed window it would come hours after it was true, and its 停 would stop something else.
        if self._reply_id and self._core.store.outbox.was_sent(self._reply_id) is None:
            self._tasks.spawn(self._core.commit(lambda tx: tx.store.outbox.withdraw(self._reply_id, tx.now())))

    def _tell(self) -> None:
        self._timer = None
        jobs = self._core.store.jobs.live_in(self._lane)[1:]
        waiting = {job.key for job in jobs if job.may_steer and job.written_at and phase(job) is Phase.WAITING}
        # With a question open, the reply to each message has said what it waits for.
        if waiting - self._told and not self._scope.consent.waiting:
            self._has_told = True
            self._tasks.spawn(self._core.commit(self._post))
        self._told |= waiting

    def _post(self, tx: Tx) -> None:
        if self._scope.asker.still_waits():
            text = about_turns.waits(self._scope.asker.name, self._scope.task)
            reply_id = tx.post(Reply.of(self._lane, ReplyKind.NOTICE, text))
            tx.after_commit(lambda: setattr(self, "_reply_id", reply_id))
