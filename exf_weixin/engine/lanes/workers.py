"""One worker for each lane: in order within a lane, side by side across them."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.base.tasks import Tasks, Workers, wait_for_event
from exf_weixin.engine.core.context import Core
from exf_weixin.engine.lanes.attempts import Attempt
from exf_weixin.engine.lanes.progress import Progress
from exf_weixin.engine.lanes.results import Results
from exf_weixin.engine.lanes.sessions import Sessions
from exf_weixin.engine.questions.asking import Questions
from exf_weixin.engine.queue import lifecycle, outcomes
from exf_weixin.model import Job, Lane, Reason, ReplyKind, Status

QUICK_TURN_SECONDS = 0.3  # an answer this quick needs no sign that it is coming
_MAY_HAVE_RUN = (lifecycle.Phase.CALLING, lifecycle.Phase.STEERED)


class Lanes:
    def __init__(self, core: Core, sessions: Sessions, questions: Questions, on_failure: outcomes.OnFailure) -> None:
        self._core, self._sessions, self._questions, self._on_failure = core, sessions, questions, on_failure
        self._workers: Workers[Lane] = Workers(self._work)
        self._running: dict[Lane, tuple[Attempt, asyncio.Task[None]]] = {}
        self._progress: dict[Lane, Progress] = {}
        self._tasks = Tasks()
        self._backing_off: set[Lane] = set()
        self._stopping = False
        self.results = Results(core)
        core.lane_changed = self.wake

    def wake(self, lane: Lane) -> None:
        """Call after any change to the lane's jobs. A turn whose job has been taken away is cancelled."""
        if lane in self._running:
            attempt, task = self._running[lane]
            if not attempt.still_wanted() and not task.cancelling():
                task.cancel()
            attempt.steering.look()
            if progress := self._progress.get(lane):
                progress.look()
        self._workers.wake(lane)
        self.results.look_again()

    def wake_all(self) -> None:
        for lane in dict.fromkeys((*self._running, *self._core.store.jobs.lanes())):
            self.wake(lane)
        self.results.look_again()

    def attempt(self, lane: Lane) -> Attempt | None:
        return self._running[lane][0] if lane in self._running else None

    def stalled_for(self, seconds: float) -> AgentError | None:
        since = asyncio.get_running_loop().time() - seconds
        stalls = (attempt.stalled for attempt, _ in self._running.values() if attempt.stalled)
        return next((error for began, error in stalls if began < since), None)

    @property
    def busy(self) -> bool:
        """Whether any lane has more to do than wait for its next retry."""
        return not self._backing_off.issuperset(self._workers.keys())

    async def wind_down(self, seconds: float) -> None:
        """Start nothing more, and give the calls under way a moment, since each one cut short is held."""
        self._stopping = True
        for attempt, _ in self._running.values():
            attempt.may_start = False
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while any(attempt.calling for attempt, _ in self._running.values()):
                    await asyncio.sleep(0.02)

    async def close(self) -> None:
        await self._workers.close()
        await asyncio.gather(self.results.close(), self._tasks.cancel())

    def hold_interrupted(self) -> None:
        """Inside a transaction, when no turn runs: a job still marked as calling may have run."""
        for lane in self._core.store.jobs.lanes():
            self._hold_if_interrupted(self._core.store.jobs.head(lane))
        self.results.give_up()
        self._core.store.outbox.withdraw_waiting(ReplyKind.PROGRESS, self._core.now())

    def _hold_if_interrupted(self, job: Job | None) -> None:
        if job and lifecycle.phase(job) in _MAY_HAVE_RUN:
            self._on_failure(self._core, job, AgentError(Outcome.UNCERTAIN, Cause.INTERRUPTED))

    async def _work(self, lane: Lane, woken: asyncio.Event) -> None:
        core, told = self._core, set[str]()
        while not self._stopping and (job := core.store.jobs.head(lane)) and job.status is Status.QUEUED:
            if lifecycle.phase(job) in _MAY_HAVE_RUN:
                await self._change_head(job, self._hold_if_interrupted)
            elif await self._wait_until_ready(job, woken) and not self._stopping:
                await self._take(job, told)
            self.results.look_again()

    async def _wait_until_ready(self, job: Job, woken: asyncio.Event) -> bool:
        """False if the head of the lane changed meanwhile."""
        store, clock = self._core.store, asyncio.get_running_loop().time
        due = clock() + lifecycle.wait_before(job, self._core.now())
        while True:
            woken.clear()
            if (seconds := due - clock()) > 0:
                self._backing_off.add(job.lane)
            elif not store.slow_commands.first(job.lane) and store.attachments.all_settled(job.attachments):
                return True
            await wait_for_event(woken, seconds if seconds > 0 else None)
            self._backing_off.discard(job.lane)
            if store.jobs.head(job.lane) != job:
                return False

    async def _take(self, job: Job, told: set[str]) -> None:
        core, settings = self._core, self._core.settings()
        spec = settings.agent(job.contact, job.agent_id)
        if not spec or not job.conversation_id:
            reason = Reason.AGENT_REMOVED if settings.role(job.contact) else Reason.CONTACT_REMOVED
            await self._change_head(job, lambda job: outcomes.bury(core, job, reason))
        elif exhausted := lifecycle.exhausted(job, settings.config, core.now()):
            await self._change_head(job, lambda job: outcomes.bury(core, job, exhausted))
        else:
            await self._supervise(Attempt(core, self._questions, job, spec), told)

    async def _supervise(self, attempt: Attempt, told: set[str]) -> None:
        lane = attempt.job.lane
        task = asyncio.create_task(attempt.run(self._sessions, self._on_failure))
        self._running[lane] = attempt, task
        timer = asyncio.get_running_loop().call_later(QUICK_TURN_SECONDS, self._show_working, attempt, told)
        try:
            await task
        except asyncio.CancelledError:
            # The turn alone was cancelled, unless this worker was too.
            if (worker := asyncio.current_task()) and worker.cancelling():
                raise
        finally:
            del self._running[lane]
            timer.cancel()
            if attempt.task_count:
                self.results.turn_ended(attempt.job)
            if progress := self._progress.pop(lane, None):
                progress.close()
                self._core.channel.working(lane.contact, False)

    def _show_working(self, attempt: Attempt, told: set[str]) -> None:
        lane = attempt.job.lane
        self._progress[lane] = Progress(self._core, attempt, told, self._tasks)
        self._core.channel.working(lane.contact, True)

    async def _change_head(self, job: Job, change: Callable[[Job], None]) -> None:
        await self._core.commit(lambda: change(job) if self._core.store.jobs.head(job.lane) == job else None)
