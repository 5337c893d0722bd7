"""Shows a person that their turn is under way: the channel's own sign, and a line now and then."""

import asyncio

from exf_weixin.engine.core.context import Tx
from exf_weixin.engine.turns.scope import Turns, TurnScope
from exf_weixin.model import Reply, ReplyKind
from exf_weixin.phrases import about_turns

QUICK_TURN_SECONDS = 0.3  # an answer this quick needs no sign that it is coming


class Progress:
    """Timers and no task, since most turns end before either is due."""

    def __init__(self, turns: Turns, scope: TurnScope, *, with_lines: bool) -> None:
        self._core, self._tasks, self._scope, self._with_lines = turns.core, turns.tasks, scope, with_lines
        self._lane, self._loop = scope.conversation.lane, asyncio.get_running_loop()
        self._questions, self._began = turns.questions, self._loop.time()
        self._timer = self._loop.call_later(QUICK_TURN_SECONDS, self._begin)
        self._has_sign = self._has_lines = False
        self._interval = self._line_due = 0.0

    def close(self) -> None:
        self._questions.watchers.discard(self._look)
        self._show_sign(False)
        if self._has_lines:
            self._tasks.spawn(self._core.commit(self._withdraw))

    def _begin(self) -> None:
        self._interval = self._core.settings().config.progress_minutes * 60 if self._with_lines else 0
        self._line_due = self._began + self._interval
        self._questions.watchers.add(self._look)
        self._look()

    def _look(self) -> None:
        """A turn that waits for a person shows nothing: a channel renews its sign, and the wait may take all night."""
        works = not self._questions.hold_up(self._lane)
        if works == self._has_sign:
            return
        self._show_sign(works)
        if works and self._interval:
            if self._line_due < (now := self._loop.time()) - QUICK_TURN_SECONDS:  # it fell into the wait
                self._line_due = now + self._interval
            self._timer = self._loop.call_at(self._line_due, self._show_line)

    def _show_sign(self, on: bool) -> None:
        self._timer.cancel()
        if on != self._has_sign:
            self._has_sign = on
            self._core.channel.working(self._lane.contact, on)

    def _show_line(self) -> None:
        self._interval *= 2
        self._line_due = self._loop.time() + self._interval
        self._timer = self._loop.call_at(self._line_due, self._show_line)
        if not self._scope.consent.waiting:
            self._has_lines = True
            self._tasks.spawn(self._core.commit(self._post))

    def _post(self, tx: Tx) -> None:
        asker = self._scope.asker
        if asker.still_waits() and not asker.consent.is_over:
            # Steps name commands and paths on this computer.
            step = "" if asker.is_guests(tx.settings()) else about_turns.latest_step(self._scope.record.report)
            text = about_turns.progress(asker.name, self._loop.time() - self._began, step)
            self._withdraw(tx)
            tx.post(Reply.of(self._lane, ReplyKind.PROGRESS, text))

    def _withdraw(self, tx: Tx) -> None:
        tx.store.outbox.withdraw_waiting(ReplyKind.PROGRESS, tx.now(), self._lane)
