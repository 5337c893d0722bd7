"""One attempt at one job: from the stored message to its agent and back."""

import asyncio
from collections import deque
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from typing import Any

from exf_weixin.agents.base import Host, Session
from exf_weixin.agents.spec import AgentSpec
from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.base.tasks import log_fault
from exf_weixin.base.text import clip, excerpt, well_formed
from exf_weixin.engine.core.context import Core
from exf_weixin.engine.lanes.prompts import turn_of
from exf_weixin.engine.lanes.sessions import Sessions
from exf_weixin.engine.lanes.steering import Steering
from exf_weixin.engine.questions.asking import Questions
from exf_weixin.engine.queue import lifecycle, outcomes
from exf_weixin.engine.turns.delivery import Delivery
from exf_weixin.engine.turns.scope import Hearing
from exf_weixin.model import Answer, Decision, Ending, Job, Question, Report, Status
from exf_weixin.phrases import about_jobs
from exf_weixin.store import is_storage_fault

_STEPS_KEPT = 25
_LAST_WORDS_SECONDS = 2


class Attempt(Hearing, Host):
    """Also the `Host` that the agent sees."""

    def __init__(self, core: Core, questions: Questions, job: Job, spec: AgentSpec) -> None:
        super().__init__(core, questions, job.lane, core.store.conversations.get(job.conversation_id or 0), spec.alias)
        self.job, self.spec = job, spec
        self.asker.still_waits = self.still_wanted
        if job.asker and (asking := core.store.jobs.get(job.asker)):
            self.asker.sent_by = core.settings().alias(asking.agent_id)
            self.asker.holds_up = "" if asking.track else asking.agent_id
        self.steering = Steering(core, job, spec, self._conversation, self.asker)
        self.started_at = asyncio.get_running_loop().time()
        self.stalled: tuple[float, AgentError] | None = None  # since when, and why, the agent has no model
        self.calling = False
        self.may_start = True
        self.takes_calls = False  # of our tools
        self.task_count = 0  # given to teammates
        self.tasks_heard: list[str] = []  # the keys of those whose answers it has been handed
        self._calls: set[asyncio.Task[str]] = set()
        self._steps: deque[str] = deque(maxlen=_STEPS_KEPT)
        self._step_count = 0
        self._warned: set[Cause] = set()
        self._task_id = job.task_id
        self._session: Session | None = None
        self._answer: Answer | None = None

    async def run(self, sessions: Sessions, on_failure: outcomes.OnFailure) -> None:
        core, finish = self._core, None
        try:
            turn = turn_of(core.store, self.job, self.spec, self._conversation)
            async with sessions.use(self.job.lane, self.spec, turn.conversation.id) as self._session:
                try:
                    self._answer = await self._session.run(turn, self)
                finally:
                    self.takes_calls = False
                    for call in self._calls:
                        call.cancel()
                    await self.steering.close()
            finish = partial(self._finish, turn.context, await self.gather(self._answer, self.report()), on_failure)
            await self._change(finish)
            return
        except asyncio.CancelledError:
            with suppress(TimeoutError):
                async with asyncio.timeout(_LAST_WORDS_SECONDS):
                    # The daemon may be ending while a whole answer waits for the disk.
                    await (self._change(finish) if finish and self.still_wanted() else self._deliver_unfinished())
            raise
        except AgentError as error:
            failure = error
        except Exception as error:
            if is_storage_fault(error) and not isinstance(error, OSError):
                raise
            log_fault(f"job {self.job.key}", error)
            failure = AgentError(Outcome.UNCERTAIN, Cause.INTERNAL, type(error).__name__)
        await self._deliver_unfinished()
        await self._change(lambda job: on_failure(core, job, failure))

    def still_wanted(self) -> Job | None:
        """The job as stored now, unless a person has taken it away or given it another task."""
        job = self._core.store.jobs.get(self.job.key)
        return job if job and job.status is Status.QUEUED and job.task_id == self._task_id else None

    @property
    def last_step(self) -> str:
        return self._steps[-1] if self._steps else ""

    def report(self) -> Report:
        asker, asked = self.asker, clip(self.job.text, 2000)
        steps, granted = tuple(self._steps), tuple(asker.granted)
        return Report(asked, self.directory or "", steps, self._step_count, granted, asker.grant_count)

    async def starting(self, session_id: str | None = None) -> None:
        def mark(job: Job) -> None:
            self._core.store.jobs.save(lifecycle.start(job))
            if session_id and session_id != self._conversation.session_id:
                self._core.store.conversations.set_session(self._conversation.id, session_id)

        if not self.may_start:
            raise asyncio.CancelledError
        await self._change(mark)
        self.calling = self.takes_calls = True

    async def accepted(self, task_id: str) -> None:
        await self._change(lambda job: self._core.store.jobs.save(lifecycle.accept(job, task_id)))
        self._task_id, self.calling = task_id, False

    def begin_call(self, work: Coroutine[Any, Any, str]) -> asyncio.Task[str]:
        """A call of one of our tools, which ends with the turn."""
        self._calls.add(call := asyncio.create_task(work))
        call.add_done_callback(self._calls.discard)
        return call

    def open_to_steering(self) -> None:
        if self._session:
            self.steering.open(self._session)

    def step(self, description: str) -> None:
        self.stalled = None
        if (line := well_formed(excerpt(description, 100))) and line != self.last_step:
            self._steps.append(line)
            self._step_count += 1

    async def ask(self, question: Question) -> Decision:
        try:
            return await super().ask(question)
        finally:
            self.steering.look()

    async def warn(self, cause: Cause, detail: str = "") -> None:
        if cause is Cause.MODEL_UNREACHABLE and not self.stalled:
            self.step(about_jobs.CAUSES[cause])
            self.stalled = asyncio.get_running_loop().time(), AgentError(Outcome.REJECTED, cause, detail)
        if cause not in self._warned:
            self._warned.add(cause)
            await self.tell(outcomes.reason_for(self._core, self.job.contact, cause, detail))

    def _finish(self, context: str, delivery: Delivery, on_failure: outcomes.OnFailure, job: Job) -> None:
        self.steering.fail_the_uncertain(on_failure)
        for key in self.tasks_heard:
            self._core.store.jobs.stop_awaiting(key)
        outcomes.answered(self._core, job, context, delivery)

    async def _deliver_unfinished(self) -> None:
        session, self._session = self._session, None
        if session and (self.calling or not self.spec.local):
            answer = self._answer or session.unfinished()
            delivery = await self.gather(answer._replace(ending=Ending.BROKEN_OFF), self.report())
            if delivery.has_content or self._steps:
                await self._core.commit(lambda: outcomes.broken_off(self._core, self.job, delivery))

    async def _change(self, change: Callable[[Job], None]) -> None:
        """Apply `change` to the job, or end the attempt here if it is no longer wanted."""

        def if_still_wanted() -> bool:
            if job := self.still_wanted():
                change(job)
            return bool(job)

        if not await self._core.commit(if_still_wanted):
            raise asyncio.CancelledError
