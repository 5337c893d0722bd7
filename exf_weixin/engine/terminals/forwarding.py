"""Sends the answer of a terminal's long turn to the phone, once nobody has followed it up at the desk."""

import asyncio
from collections.abc import Callable

from exf_weixin.base.tasks import Workers, wait_for_event
from exf_weixin.engine.core.context import Core, Tx
from exf_weixin.engine.terminals.away import away_since
from exf_weixin.engine.turns import delivery
from exf_weixin.engine.turns.delivery import Delivery
from exf_weixin.model import Answer, Ending, Lane, ReplyKind
from exf_weixin.phrases import about_files, about_undo


class Forwarding:
    """What waits is stored with its turn, so a restart only delays it."""

    def __init__(self, core: Core, notes_for: Callable[[Lane], tuple[str, ...]]) -> None:
        self._core, self._notes_for = core, notes_for
        self.workers: Workers[None] = Workers(self._work)

    def look(self) -> None:
        if self._core.store.turns.next_to_forward():
            self.workers.wake(None)

    async def _work(self, _: None, woken: asyncio.Event) -> None:
        core = self._core
        while waiting := core.store.turns.next_to_forward():
            woken.clear()
            # A clock that was set back cannot stretch the wait.
            seconds = min(waiting[1] - core.now(), core.settings().config.desk_grace_seconds)
            if seconds > 0 and not away_since(core):
                await wait_for_event(woken, seconds)
            if not woken.is_set():
                await core.commit(self._forward_next)

    def _forward_next(self, tx: Tx) -> None:
        if not (waiting := tx.store.turns.next_to_forward()) or not (turn := tx.store.turns.get(waiting[0])):
            return
        answer = Answer(tx.store.turns.output(turn.id).answer, ending=turn.ending or Ending.FINISHED)
        lines = self._notes_for(turn.lane)
        if changeset := tx.store.changes.of_turn(turn.id):
            lines = (*(about_undo.changed_by_both(name, paths) for name, paths in changeset.shared), *lines)
        if turn.report.file_count:
            lines = (about_files.edited(turn.report.file_count, can_see=True), *lines)
        if turn.lane.contact == tx.settings().owner:
            delivery.post(tx, turn, Delivery(answer, lines), ReplyKind.ANSWER if away_since(tx) else ReplyKind.DESK)
        else:
            tx.store.turns.forward_none(turn.lane)


def withdraw(tx: Tx, lane: Lane) -> None:
    """A person at the desk has seen the answers that wait."""
    tx.store.turns.forward_none(lane)
    tx.store.outbox.withdraw_waiting(ReplyKind.DESK, tx.now(), lane)
