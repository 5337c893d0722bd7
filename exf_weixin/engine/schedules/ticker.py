"""Turns each schedule's times into jobs. One timer serves them all."""

import asyncio

from exf_weixin.base.tasks import Workers
from exf_weixin.engine.core.context import Core
from exf_weixin.engine.queue.entrance import QueueFull
from exf_weixin.engine.schedules import book
from exf_weixin.engine.schedules.timing import following
from exf_weixin.model import Reply, ReplyKind, Schedule
from exf_weixin.phrases import about_schedules

_WRONG_CLOCK_SECONDS = 2 * 86_400


class Ticker:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._timer: asyncio.TimerHandle | None = None
        self._looked_at = float("inf")
        self.workers: Workers[None] = Workers(self._work)

    def look(self) -> None:
        """Call when schedules change, and now and then: a timer stands still while the computer sleeps."""
        if self._timer:
            self._timer.cancel()
        now, earliest = self._core.now(), self._core.store.schedules.earliest()
        set_back, self._looked_at = now < self._looked_at - _WRONG_CLOCK_SECONDS, now
        if earliest is not None and (earliest <= now or set_back):
            self.workers.wake(None)
        elif earliest is not None:
            self._timer = asyncio.get_running_loop().call_later(earliest - now + 0.001, self.look)

    async def close(self) -> None:
        await self.workers.close()
        if self._timer:
            self._timer.cancel()

    async def _work(self, _: None, woken: asyncio.Event) -> None:
        await self._core.commit(self._tick)
        self.look()

    def _tick(self) -> None:
        now = self._core.now()
        for schedule in self._core.store.schedules.all():
            if schedule.next_at <= now:
                self._move_on(self._take_its_turn(schedule, now), now)
            elif _was_set_by_a_wrong_clock(schedule, now):
                self._move_on(schedule, now)

    def _move_on(self, schedule: Schedule, now: float) -> None:
        if next_at := following(book.timing_of(schedule), now):
            self._core.store.schedules.save(schedule._replace(next_at=next_at))
        else:
            self._core.store.schedules.remove(schedule.id)

    def _take_its_turn(self, schedule: Schedule, now: float) -> Schedule:
        """However many of its times have passed, it runs once at most."""
        core, due = self._core, schedule.next_at
        alias, patience = core.settings().alias(schedule.agent_id), core.settings().config.stale_after_minutes * 60
        if patience and now - due > patience:
            self._tell(schedule, about_schedules.missed(alias, schedule.text, due))
            due = following(book.timing_of(schedule), now - patience) or float("inf")
        if due > now:
            return schedule
        hindrance = book.why_paused(core, schedule) or (
            about_schedules.STILL_RUNNING if core.store.jobs.head(schedule.lane) else ""
        )
        try:
            if not hindrance:
                book.run(core, schedule, f"{due:.0f}")
        except QueueFull:
            hindrance = about_schedules.QUEUE_FULL
        if hindrance and not schedule.told:
            self._tell(schedule, about_schedules.passed_over(alias, schedule.text, hindrance))
        return schedule._replace(told=bool(hindrance))

    def _tell(self, schedule: Schedule, text: str) -> None:
        if self._core.settings().role(schedule.contact):
            self._core.post(Reply(schedule.contact, ReplyKind.NOTICE, text, schedule.agent_id))


def _was_set_by_a_wrong_clock(schedule: Schedule, now: float) -> bool:
    """A clock that was far ahead would otherwise silence it until that day comes."""
    limit = schedule.next_at - _WRONG_CLOCK_SECONDS
    return now < limit and (following(book.timing_of(schedule), now) or limit) < limit
