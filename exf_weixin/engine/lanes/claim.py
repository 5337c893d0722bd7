"""A worker's hold on the job that it runs, which a person can take away at any moment."""

import asyncio
from collections.abc import Callable

from exf_weixin.engine.core.context import Core, Tx
from exf_weixin.engine.queue import lifecycle
from exf_weixin.model import Job, Status


class Claim:
    def __init__(self, core: Core, job: Job) -> None:
        self._core, self.job = core, job
        self.task_id = job.task_id
        self.may_start = True
        self.calling = False  # ending the daemon now would hold the job

    def still_wanted(self) -> Job | None:
        """The job as stored now, unless a person has taken it away or given it another task."""
        job = self._core.store.jobs.get(self.job.key)
        return job if job and job.status is Status.QUEUED and job.task_id == self.task_id else None

    async def change(self, change: Callable[[Tx, Job], object]) -> None:
        """Apply `change` to the job, or end its run here if it is no longer wanted."""

        def if_still_wanted(tx: Tx) -> bool:
            if job := self.still_wanted():
                change(tx, job)
            return bool(job)

        if not await self._core.commit(if_still_wanted):
            raise asyncio.CancelledError

    async def start(self, also: Callable[[Tx], object] = lambda tx: None) -> None:
        """Mark the job, just before its words leave."""

        def mark(tx: Tx, job: Job) -> None:
            tx.store.jobs.save(lifecycle.start(job))
            also(tx)

        if not self.may_start:
            raise asyncio.CancelledError
        await self.change(mark)
        self.calling = True
