"""Hands a teammate's answer to the turn that asked for it. If that turn is gone, the answer goes to the phone."""

import asyncio
from functools import partial

from exf_weixin.base.tasks import Tasks
from exf_weixin.engine.conversations.names import label_at
from exf_weixin.engine.core.context import Core, Tx
from exf_weixin.model import Job, Reply, ReplyKind, Status


class Results:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._changed: set[asyncio.Event] = set()
        self._tasks = Tasks()

    async def of(self, key: str) -> tuple[Job, str | None]:
        """Wait until a job that was submitted with an `asker` has ended or is held. With its answer, if it has one.

        The task stays awaited until the asker's own answer is stored, since the asker may yet break off.
        """
        jobs, changed = self._core.store.jobs, asyncio.Event()
        self._changed.add(changed)
        try:
            while (job := jobs.get(key)) and job.status is Status.QUEUED:
                await changed.wait()
                changed.clear()
            assert job
            if job.status is not Status.DONE:
                await self._core.commit(partial(send_to_phone, key))
            return job, jobs.result(key)
        except asyncio.CancelledError:
            self._tasks.spawn(self._core.commit(partial(send_to_phone, key)))
            raise
        finally:
            self._changed.discard(changed)

    def look_again(self) -> None:
        for changed in self._changed:
            changed.set()

    def give_up(self, tx: Tx) -> None:
        """When no turn runs."""
        for key in tx.store.jobs.awaited():
            send_to_phone(key, tx)

    def turn_ended(self, turn: Job) -> None:
        """Whatever its stored answer does not cover goes to the phone."""
        for key in self._core.store.jobs.awaited(turn.key):
            self._tasks.spawn(self._core.commit(partial(send_to_phone, key)))

    async def close(self) -> None:
        await self._tasks.cancel()


def send_to_phone(key: str, tx: Tx) -> None:
    """The answer stays with its job too, for an asker that is retried."""
    jobs = tx.store.jobs
    if jobs.set_awaited(key, False) and (answer := jobs.result(key)) and (job := jobs.get(key)):
        turn = tx.store.turns.latest(job.lane)
        reply = Reply.of(job.lane, ReplyKind.ANSWER, answer)
        tx.post(reply._replace(label=label_at(tx, job.lane), turn_id=turn and turn.id))
        if turn:
            tx.store.turns.mark_posted(turn.id)
