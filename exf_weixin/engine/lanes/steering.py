"""Puts a person's further messages into the running turn. Each is marked before it leaves, like any prompt."""

import asyncio
from functools import partial

from exf_weixin.agents.base import Session, Steerable
from exf_weixin.agents.spec import AgentSpec
from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.base.tasks import log_fault
from exf_weixin.engine.core.context import Core, Tx
from exf_weixin.engine.lanes import copies
from exf_weixin.engine.lanes.prompts import is_slash_command, turn_of
from exf_weixin.engine.queue import lifecycle, outcomes
from exf_weixin.engine.queue.lifecycle import Phase
from exf_weixin.engine.turns.scope import TurnScope
from exf_weixin.model import Job, Reply, ReplyKind
from exf_weixin.phrases import about_turns

_HANDOVER_SECONDS = 3


class Steering:
    def __init__(self, core: Core, running: Job, spec: AgentSpec, scope: TurnScope) -> None:
        self._core, self._running, self._spec, self._scope, self._asker = core, running, spec, scope, scope.asker
        self._session: Steerable | None = None
        self._task: asyncio.Task[None] | None = None
        self._in_doubt: dict[str, AgentError] = {}
        # By attachments, and not by job: a further file can join a job while its first are copied.
        self._copied: dict[tuple[int, ...], copies.Copies] = {}

    def open(self, session: Session) -> None:
        self._session = session if self._spec.steer and isinstance(session, Steerable) else None
        self.look()

    def look(self) -> None:
        """Call whenever something may have become ready to enter."""
        if (not self._task or self._task.done()) and self._next():
            self._task = asyncio.create_task(self._steer_all())

    async def close(self) -> None:
        """The turn is over. Whether words that are on their way entered it must be known before it is stored."""
        self._session = None
        if self._task and not self._task.done():
            try:
                await asyncio.wait([self._task], timeout=_HANDOVER_SECONDS)
            finally:
                self._task.cancel()

    def fail_the_uncertain(self, tx: Tx, on_failure: outcomes.OnFailure) -> None:
        """When the turn finishes: its answer may not cover these."""
        for key, error in self._in_doubt.items():
            if job := self._if_steered(key):
                on_failure(tx, job._replace(joined=None), error)

    def _next(self) -> Job | None:
        """Words would answer nothing while a question is open, and slash text is a command only at a turn's start."""
        store = self._core.store
        if not (self._session and self._session.steerable) or self._scope.consent.waiting:
            return None
        job = store.jobs.next_to_steer(self._running.lane)
        if not job or lifecycle.phase(job) is not Phase.WAITING or job.conversation_id != self._running.conversation_id:
            return None
        ready = not store.slow_commands.first(job.lane) and store.attachments.all_settled(job.attachments)
        return job if ready and not is_slash_command(job.text) and not is_slash_command(self._running.text) else None

    async def _steer_all(self) -> None:
        core, lane = self._core, self._running.lane
        while waiting := self._next():
            await self._copy_attachments(waiting)
            entered = []
            while (session := self._session) and (job := await core.commit(self._mark_next)):
                # The reason for a no has no time of its own, and its writer has been told of it already.
                if await self._steer(session, job) and job.written_at is not None:
                    entered.append(job.text)
            if entered:
                notice = Reply.of(lane, ReplyKind.NOTICE, about_turns.steered(self._asker.name, entered))
                await core.commit(partial(Tx.post, reply=notice))
            elif not self._session or not self._asker.still_waits():
                return

    def _needs_copying(self, job: Job) -> bool:
        return bool(self._scope.conversation.host and job.attachments) and job.attachments not in self._copied

    async def _copy_attachments(self, job: Job) -> None:
        """Before the job is marked, so that a failure or a crash here leaves it waiting for a turn of its own."""
        try:
            if self._needs_copying(job):
                self._copied[job.attachments] = await copies.for_the_host(self._core, job, self._scope.conversation)
        except AgentError:
            self._session = None

    def _mark_next(self, tx: Tx) -> Job | None:
        if (job := self._next()) and not self._needs_copying(job) and self._asker.still_waits():
            tx.store.jobs.save(lifecycle.steer(job, self._running.key))
            if (
                self._running.auto
                and not self._was_agreed_to(job)
                and (running := tx.store.jobs.get(self._running.key))
            ):
                tx.store.jobs.save(running._replace(auto=False))
            return job
        return None

    def _was_agreed_to(self, job: Job) -> bool:
        return job.completes_the_auto_of(self._running)

    async def _steer(self, session: Steerable, job: Job) -> bool:
        if not self._was_agreed_to(job):
            self._scope.consent.take_back()
        self._in_doubt[job.key] = AgentError(Outcome.UNCERTAIN, Cause.CONNECTION_LOST)
        try:
            copied = self._copied.pop(job.attachments, {})
            entered = await session.steer(turn_of(self._core.store, job, self._spec, self._scope.conversation, copied))
        except Exception as error:
            if not isinstance(error, AgentError):
                log_fault(f"job {job.key}", error)
            self._session = None
            return False
        if entered:
            self._scope.calls.named.update(job.named)
        else:
            self._session = None  # so that later words do not overtake these
            await self._core.commit(lambda tx: self._put_back(tx, job.key))
        del self._in_doubt[job.key]
        return entered

    def _put_back(self, tx: Tx, key: str) -> None:
        if job := self._if_steered(key):
            tx.store.jobs.save(lifecycle.miss(job))

    def _if_steered(self, key: str) -> Job | None:
        job = self._core.store.jobs.get(key)
        return job if job and lifecycle.phase(job) is Phase.STEERED else None
