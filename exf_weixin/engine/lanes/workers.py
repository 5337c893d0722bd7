"""One worker for each lane: in order within a lane, side by side across them."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, NamedTuple

from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.base.signals import Signal
from exf_weixin.base.tasks import Workers, wait_for_event
from exf_weixin.computers.ssh import HostError
from exf_weixin.engine.core import workspaces
from exf_weixin.engine.core.context import Tx
from exf_weixin.engine.lanes import limits, prompts
from exf_weixin.engine.lanes.attempts import Attempt, ModelToolSource
from exf_weixin.engine.lanes.claim import Claim
from exf_weixin.engine.lanes.entering import enter
from exf_weixin.engine.lanes.results import Results
from exf_weixin.engine.lanes.sessions import Sessions
from exf_weixin.engine.lanes.shells import Shells, set_aside_leftovers
from exf_weixin.engine.lanes.waiting import WaitingNotice
from exf_weixin.engine.queue import going_on, in_turn, lifecycle, outcomes
from exf_weixin.engine.terminals.relay import Relay
from exf_weixin.engine.turns.progress import Progress
from exf_weixin.engine.turns.scope import Turns
from exf_weixin.model import Conversation, Job, Lane, Origin, Reason, ReplyKind, Status

_MAY_HAVE_RUN = (lifecycle.Phase.CALLING, lifecycle.Phase.STEERED)


class _Running(NamedTuple):
    claim: Claim
    task: asyncio.Task[None]
    attempt: Attempt | None = None  # this and the next are missing while words enter a terminal
    notice: WaitingNotice | None = None


class Lanes:
    def __init__(
        self,
        turns: Turns,
        sessions: Sessions,
        relay: Relay,
        results: Results,
        model_tools: ModelToolSource,
        on_failure: outcomes.OnFailure,
        shells: Shells,
    ) -> None:
        self._core, self._turns, self._sessions, self._relay = turns.core, turns, sessions, relay
        self._results, self._model_tools, self._on_failure = results, model_tools, on_failure
        self._workers: Workers[Lane] = Workers(self._work_until_rest)
        self.came_to_rest: Signal[[Lane]] = Signal()  # it is empty or held
        self._running: dict[Lane, _Running] = {}
        self._backing_off: set[Lane] = set()
        self._at_a_limit: set[Lane] = set()
        self._shells = shells
        self._behind_others: set[Lane] = set()  # their message, or a command, runs in another lane first
        self._stopping = False
        turns.core.lane_changed.connect(self.wake)
        relay.sessions_changed.connect(self.wake_all)

    def wake(self, lane: Lane) -> None:
        """Call after any change to the lane's jobs. A turn whose job has been taken away is cancelled."""
        if (running := self._running.get(lane)) and running.attempt and running.notice:
            if not running.claim.still_wanted() and not running.task.cancelling():
                running.task.cancel()
            running.attempt.steering.look()
            running.notice.look()
        self._shells.look(lane)
        self._workers.wake(lane)
        self._wake_those_behind_others()
        self._results.look_again()

    def _wake_those_behind_others(self) -> None:
        for lane in self._behind_others:
            self._workers.wake(lane)

    def wake_all(self) -> None:
        for lane in dict.fromkeys((*self._running, *self._core.store.jobs.lanes())):
            self.wake(lane)
        self._results.look_again()

    def look_at_the_clock(self) -> None:
        """Call now and then: a timer stands still while the computer sleeps."""
        for lane in self._at_a_limit:
            self._workers.wake(lane)

    def stalled_for(self, seconds: float) -> AgentError | None:
        since = asyncio.get_running_loop().time() - seconds
        stalls = (each.attempt.stalled for each in self._running.values() if each.attempt and each.attempt.stalled)
        return next((error for began, error in stalls if began < since), None)

    @property
    def busy(self) -> bool:
        """Whether any lane has more to do than wait for its next retry."""
        resting = self._backing_off | self._at_a_limit
        return bool(self._shells.tasks) or not resting.issuperset(self._workers.keys())

    async def wind_down(self, seconds: float) -> None:
        """Start nothing more, and give the calls under way a moment, since each one cut short is held."""
        self._stopping = True
        for running in self._running.values():
            running.claim.may_start = False
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while any(running.claim.calling for running in self._running.values()):
                    await asyncio.sleep(0.02)

    async def close(self) -> None:
        await asyncio.gather(self._workers.close(), self._shells.close())

    def hold_interrupted(self, tx: Tx) -> None:
        """When no turn runs: a job still marked as calling may have run."""
        for lane in tx.store.jobs.lanes():
            self._hold_if_interrupted(tx, tx.store.jobs.head(lane))
        set_aside_leftovers(tx)
        self._results.give_up(tx)
        tx.store.outbox.withdraw_waiting(ReplyKind.PROGRESS, tx.now())

    def _hold_if_interrupted(self, tx: Tx, job: Job | None) -> None:
        if job and lifecycle.phase(job) in _MAY_HAVE_RUN:
            self._on_failure(tx, job, AgentError(Outcome.UNCERTAIN, Cause.INTERRUPTED))

    async def _work_until_rest(self, lane: Lane, woken: asyncio.Event) -> None:
        await self._work(lane, woken)
        if not self._stopping:
            self.came_to_rest.send(lane)

    async def _work(self, lane: Lane, woken: asyncio.Event) -> None:
        core, told = self._core, set[str]()
        while not self._stopping and (job := core.store.jobs.head(lane)):
            if going_on.waits_for_a_limit(job):
                self._at_a_limit.add(lane)
                try:
                    await limits.wait_out(self._turns, job, woken)
                finally:
                    self._at_a_limit.discard(lane)
            elif job.status is not Status.QUEUED:
                return
            elif lifecycle.phase(job) in _MAY_HAVE_RUN:
                await self._change_head(job, self._hold_if_interrupted)
            elif await self._wait_until_ready(job, woken) and not self._stopping:
                await self._take(job, told)
            self._wake_those_behind_others()
            self._results.look_again()

    async def _wait_until_ready(self, job: Job, woken: asyncio.Event) -> bool:
        """False if the head of the lane changed meanwhile."""
        core, store, clock = self._core, self._core.store, asyncio.get_running_loop().time
        due = clock() + lifecycle.wait_before(job, core.now())
        while True:
            woken.clear()
            conversation = self._conversation(job)
            if (seconds := due - clock()) > 0:
                self._backing_off.add(job.lane)
            elif in_turn.awaited_by(core, job, self._runs) or workspaces.is_being_rewritten(core, conversation):
                self._behind_others.add(job.lane)
            elif self._waits_for_a_terminals_turn(job, conversation):
                if store.jobs.next_to_steer(job.lane):
                    await self._change_head(job, _let_steering_pass)
                    return False
            elif self._has_all_it_needs(job, conversation):
                return True
            await wait_for_event(woken, seconds if seconds > 0 else None)
            self._backing_off.discard(job.lane)
            self._behind_others.discard(job.lane)
            if store.jobs.head(job.lane) != job:
                return False

    def _runs(self, job: Job) -> bool:
        """Also while one that was stopped is still ending."""
        return bool((running := self._running.get(job.lane)) and running.claim.job.key in (job.key, job.joined))

    def _waits_for_a_terminals_turn(self, job: Job, conversation: Conversation) -> bool:
        terminal = not job.may_steer and self._relay.holding(conversation)
        return bool(terminal and terminal.way_in and terminal.is_working)

    def _has_all_it_needs(self, job: Job, conversation: Conversation) -> bool:
        store = self._core.store
        if self._shells.runs_in(job.lane):  # its output goes with the turn
            return False
        if store.slow_commands.first(job.lane) or not store.attachments.all_settled(job.attachments):
            return False
        if (trial := store.trials.get(job.lane)) and not all(each.base for each in store.trials.of_batch(trial.batch)):
            return False  # those of one /try are announced together, and no answer may come before that
        return not self._relay.may_reconnect(conversation)

    def _conversation(self, job: Job) -> Conversation:
        conversations = self._core.store.conversations
        return conversations.get(job.conversation_id) if job.conversation_id else Conversation()

    async def _take(self, job: Job, told: set[str]) -> None:
        core, settings, conversation = self._core, self._core.settings(), self._conversation(job)
        if not (spec := settings.agent_of(conversation)):
            reason = Reason.AGENT_REMOVED if settings.role(job.contact) else Reason.CONTACT_REMOVED
            await self._change_head(job, lambda tx, job: outcomes.bury(tx, job, reason))
        elif exhausted := lifecycle.exhausted(job, settings.config, core.now()):
            await self._change_head(job, lambda tx, job: outcomes.bury(tx, job, exhausted))
        elif workspaces.is_unresolved(conversation):
            await self._resolve(job, conversation)
        elif (terminal := self._relay.holding(conversation)) and terminal.way_in:
            claim, prompt = Claim(core, job), prompts.for_a_terminal(core.store, job, spec, conversation)
            await self._supervise(claim, enter(claim, terminal, prompt, self._on_failure))
        else:
            await self._attempt(Attempt(self._turns, Claim(core, job), conversation, spec), told)

    async def _resolve(self, job: Job, conversation: Conversation) -> None:
        try:
            await workspaces.reach(self._core, conversation)
        except HostError as error:
            failure = error.as_failure()
            await self._change_head(job, lambda tx, job: self._on_failure(tx, job, failure))

    async def _attempt(self, attempt: Attempt, told: set[str]) -> None:
        job, scope = attempt.claim.job, attempt.scope
        is_watched = not job.auto and job.origin not in (Origin.SCHEDULE, Origin.DELEGATION)
        progress = Progress(self._turns, scope, with_lines=is_watched)
        notice = WaitingNotice(self._turns, scope, told)
        try:
            await self._supervise(
                attempt.claim, attempt.run(self._sessions, self._model_tools, self._on_failure), attempt, notice
            )
        finally:
            scope.end()
            progress.close()
            notice.close()
            if scope.calls.task_count:
                self._results.turn_ended(job)

    async def _supervise(
        self,
        claim: Claim,
        work: Coroutine[Any, Any, None],
        attempt: Attempt | None = None,
        notice: WaitingNotice | None = None,
    ) -> None:
        self._running[claim.job.lane] = running = _Running(claim, asyncio.create_task(work), attempt, notice)
        try:
            await running.task
        except asyncio.CancelledError:
            # The job alone was cancelled, unless this worker was too.
            if (worker := asyncio.current_task()) and worker.cancelling():
                raise
        finally:
            del self._running[claim.job.lane]

    async def _change_head(self, job: Job, change: Callable[[Tx, Job], object]) -> None:
        await self._core.commit(lambda tx: change(tx, job) if tx.store.jobs.head(job.lane) == job else None)


def _let_steering_pass(tx: Tx, head: Job) -> None:
    if words := tx.store.jobs.next_to_steer(head.lane):
        tx.store.jobs.move_to_front(words.key)
