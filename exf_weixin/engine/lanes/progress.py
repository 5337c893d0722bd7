"""Tells a person of a turn that takes long, and that their next message waits for it."""

import asyncio

from exf_weixin.base.tasks import Tasks
from exf_weixin.engine.core.context import Core
from exf_weixin.engine.lanes.attempts import Attempt
from exf_weixin.engine.queue.lifecycle import Phase, phase
from exf_weixin.model import Reply, ReplyKind
from exf_weixin.phrases import about_turns

WAITING_SECONDS = 3


class Progress:
    """Timers and no task, since most turns end before either is due."""

    def __init__(self, core: Core, attempt: Attempt, told: set[str], tasks: Tasks) -> None:
        """`told` holds the keys of the lane's jobs that are known to wait."""
        self._core, self._attempt, self._told, self._tasks = core, attempt, told, tasks
        self._lane, self._loop = attempt.job.lane, asyncio.get_running_loop()
        self._waiting_timer: asyncio.TimerHandle | None = None
        self._progress_timer: asyncio.TimerHandle | None = None
        self._has_told = self._has_shown_progress = False
        if not self._lane.track:
            self.look()
            self._show_after(attempt.started_at, core.settings().config.progress_minutes * 60)

    def look(self) -> None:
        """Call when the lane's jobs have changed."""
        if (
            not (self._waiting_timer or self._has_told or self._lane.track)
            and self._core.store.jobs.count_in(self._lane) > 1
        ):
            self._waiting_timer = self._loop.call_later(WAITING_SECONDS, self._tell_of_waiting)

    def close(self) -> None:
        for timer in filter(None, (self._waiting_timer, self._progress_timer)):
            timer.cancel()
        if self._has_shown_progress:
            self._tasks.spawn(self._core.commit(self._withdraw))

    def _tell_of_waiting(self) -> None:
        self._waiting_timer, attempt = None, self._attempt
        jobs = self._core.store.jobs.live_in(self._lane)[1:]
        waiting = {job.key for job in jobs if job.may_steer and job.written_at and phase(job) is Phase.WAITING}
        # With a question open, the reply to each message has said what it waits for.
        if waiting - self._told and not attempt.asker.waiting:
            self._has_told = True
            self._post(ReplyKind.NOTICE, about_turns.waits(attempt.spec.alias, attempt.job.text))
        self._told |= waiting

    def _show_after(self, since: float, seconds: float) -> None:
        if seconds:
            self._progress_timer = self._loop.call_at(since + seconds, self._show, seconds)

    def _show(self, interval: float) -> None:
        attempt = self._attempt
        self._show_after(self._loop.time(), 2 * interval)
        if not attempt.asker.waiting:
            self._has_shown_progress, seconds = True, self._loop.time() - attempt.started_at
            self._post(ReplyKind.PROGRESS, about_turns.progress(attempt.spec.alias, seconds, self._latest_step()))

    def _latest_step(self) -> str:
        """Steps name commands and paths on this computer."""
        return "" if self._attempt.asker.is_guests(self._core.settings()) else self._attempt.last_step

    def _post(self, kind: ReplyKind, text: str) -> None:
        def post() -> None:
            if self._attempt.still_wanted():
                self._withdraw()
                self._core.post(Reply(self._lane.contact, kind, text, self._lane.agent_id))

        self._tasks.spawn(self._core.commit(post))

    def _withdraw(self) -> None:
        lane = self._lane
        self._core.store.outbox.withdraw_waiting(ReplyKind.PROGRESS, self._core.now(), lane.contact, lane.agent_id)
