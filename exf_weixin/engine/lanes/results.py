"""Hands a teammate's answer to the turn that asked for it. If that turn is gone, the answer goes to the phone."""

import asyncio
from functools import partial

from exf_weixin.base.tasks import Tasks
from exf_weixin.engine.core.context import Core
from exf_weixin.model import Job, Reply, ReplyKind, Status


class Results:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._changed: set[asyncio.Event] = set()
        self._tasks = Tasks()

    async def of(self, key: str) -> tuple[Job, str | None]:
        """Wait until a job that was submitted with an `asker` has ended or is held. With its answer, if it has one.

        The answer stays stored until the asker's own is, since the asker may yet break off.
        """
        jobs, changed = self._core.store.jobs, asyncio.Event()
        self._changed.add(changed)
        try:
            while (job := jobs.get(key)) and job.status is Status.QUEUED:
                await changed.wait()
                changed.clear()
            assert job
            if job.status is not Status.DONE:
                await self._core.commit(lambda: self._send_to_phone(key))
            return job, jobs.result(key)
        except asyncio.CancelledError:
            self._tasks.spawn(self._core.commit(lambda: self._send_to_phone(key)))
            raise
        finally:
            self._changed.discard(changed)

    def look_again(self) -> None:
        for changed in self._changed:
            changed.set()

    def give_up(self) -> None:
        """Inside a transaction, when no turn runs."""
        for key in self._core.store.jobs.awaited():
            self._send_to_phone(key)

    def turn_ended(self, turn: Job) -> None:
        """Whatever its stored answer does not cover goes to the phone."""
        for key in self._core.store.jobs.awaited(turn.key):
            self._tasks.spawn(self._core.commit(partial(self._send_to_phone, key)))

    async def close(self) -> None:
        await self._tasks.cancel()

    def _send_to_phone(self, key: str) -> None:
        core = self._core
        if (answer := core.store.jobs.stop_awaiting(key)) and (job := core.store.jobs.get(key)):
            label = core.settings().label(job.agent_id, job.track)
            core.post(Reply(job.contact, ReplyKind.ANSWER, answer, job.agent_id, label))
