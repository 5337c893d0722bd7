"""Turns each schedule's times into jobs. One timer serves them all."""

import asyncio

from exf_weixin.base.tasks import Workers
from exf_weixin.engine.core.context import Core, Tx
from exf_weixin.engine.queue import scheduled_runs
from exf_weixin.engine.queue.entrance import QueueFull
from exf_weixin.engine.schedules import book, reminders
from exf_weixin.engine.schedules.timing import following
from exf_weixin.model import Offer, Reason, Reply, ReplyKind, Schedule
from exf_weixin.phrases import about_schedules

_WRONG_CLOCK_SECONDS = 2 * 86_400


class Ticker:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._timer: asyncio.TimerHandle | None = None
        self._looked_at = float("inf")
        self.workers: Workers[None] = Workers(self._work)
        core.schedules_changed.connect(self.look)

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
        await self._core.commit(_tick)
        self.look()


def _tick(tx: Tx) -> None:
    now = tx.now()
    for schedule in sorted(tx.store.schedules.all(), key=lambda each: each.next_at):
        if schedule.next_at <= now:
            _move_on(tx, _take_its_turn(tx, schedule, now), now)
        elif _was_set_by_a_wrong_clock(schedule, now):
            _move_on(tx, schedule, now)


def _move_on(tx: Tx, schedule: Schedule, now: float) -> None:
    if next_at := following(book.timing_of(schedule), now):
        tx.store.schedules.save(schedule._replace(next_at=next_at))
    else:
        tx.store.schedules.remove(schedule.id)


def _take_its_turn(tx: Tx, schedule: Schedule, now: float) -> Schedule:
    """However many of its times have passed, it runs once at most."""
    due, name, patience = schedule.next_at, book.whose(tx, schedule), tx.settings().config.stale_after_minutes * 60
    is_missed = bool(patience) and now - due > patience
    if schedule.is_reminder:
        if not book.why_paused(tx, schedule):
            reminders.deliver(tx, schedule, _latest_time(schedule, now))
        return schedule
    if not (schedule.cron or schedule.interval):
        if hindrance := (about_schedules.WAS_OFF if is_missed else _start(tx, schedule, due)):
            book.run(tx, schedule, f"{due:.0f}", set_aside=Reason.MISSED)
            _tell(tx, schedule, about_schedules.kept_for_retry(name, schedule.text, due, hindrance))
            tx.store.contacts.update(schedule.contact, offer=Offer.RETRY)
        return schedule
    if is_missed:
        _tell(tx, schedule, about_schedules.missed(name, schedule.text, due))
        due = following(book.timing_of(schedule), now - patience) or float("inf")
    if due > now:
        return schedule
    if (hindrance := _start(tx, schedule, due)) and not schedule.told:
        _tell(tx, schedule, about_schedules.passed_over(name, schedule.text, hindrance))
    return schedule._replace(told=bool(hindrance))


def _start(tx: Tx, schedule: Schedule, due: float) -> str:
    """Returns what kept it from running, in words for the phone."""
    if hindrance := book.why_paused(tx, schedule):
        return hindrance
    book.lapse_its_requests(tx, schedule)
    if scheduled_runs.is_running(tx, schedule):
        return about_schedules.STILL_RUNNING
    try:
        with tx.store.savepoint():
            book.run(tx, schedule, f"{due:.0f}")
    except QueueFull:
        return about_schedules.QUEUE_FULL
    return ""


def _latest_time(schedule: Schedule, now: float) -> float:
    """Of those that have passed. The search goes back in doubling steps, since it may have missed thousands."""
    timing, step = book.timing_of(schedule), 60.0
    while now - step > schedule.next_at:
        if (at := following(timing, now - step)) and at <= now:
            return at
        step *= 2
    return schedule.next_at


def _tell(tx: Tx, schedule: Schedule, text: str) -> None:
    if tx.settings().role(schedule.contact):
        tx.post(Reply(schedule.contact, ReplyKind.NOTICE, text, "" if schedule.program else schedule.agent_id))


def _was_set_by_a_wrong_clock(schedule: Schedule, now: float) -> bool:
    """A clock that was far ahead would otherwise silence it until that day comes."""
    limit = schedule.next_at - _WRONG_CLOCK_SECONDS
    return now < limit and (following(book.timing_of(schedule), now) or limit) < limit
