"""When a schedule runs, in this computer's time zone."""

from datetime import UTC, datetime, tzinfo
from typing import NamedTuple

from exf_weixin.base.errors import Mistake, ScheduleError

SHORTEST_SECONDS = 60
_SUMMER_TIME_SECONDS = 7200  # more than it ever moves the clocks


class Timing(NamedTuple):
    """With both, as for every second Monday, the `interval` passes over some of the `cron`'s times."""

    next_at: float
    cron: str | None = None
    interval: int | None = None


def local_zone() -> tzinfo:
    from zoneinfo import ZoneInfoNotFoundError

    import tzlocal

    try:
        return tzlocal.reload_localzone()  # a laptop travels
    except (ZoneInfoNotFoundError, ValueError):  # a TZ such as CST-8 names no zone
        return datetime.now().astimezone().tzinfo or UTC


def by_cron(expression: str, now: float) -> Timing:
    if len(fields := expression.split()) != 5:
        raise ScheduleError(Mistake.TOO_OFTEN if len(fields) == 6 else Mistake.BAD_CRON)
    return Timing(_next_by_cron(" ".join(fields), now), cron=" ".join(fields))


def by_interval(seconds: int, now: float) -> Timing:
    if seconds < SHORTEST_SECONDS:
        raise ScheduleError(Mistake.TOO_OFTEN)
    return Timing(int(now) + seconds, interval=seconds)


def once(when: datetime, now: float) -> Timing:
    """A time without a zone is local."""
    if not when.tzinfo:
        when = when.replace(tzinfo=local_zone())
        if when.utcoffset() != when.replace(fold=1).utcoffset():  # the clocks change then
            raise ScheduleError(Mistake.CLOCKS_CHANGE)
    if when.timestamp() <= now:
        raise ScheduleError(Mistake.PAST)
    return Timing(when.timestamp())


def following(timing: Timing, after: float) -> float | None:
    """The first of its times that is later than `after`. None for one that runs once."""
    if not timing.interval:
        return _next_by_cron(timing.cron, after) if timing.cron else None
    last_beat = timing.next_at + (after - timing.next_at) // timing.interval * timing.interval
    if not timing.cron:
        return last_beat + timing.interval
    beats = (last_beat + count * timing.interval for count in range(3))
    return next(at for beat in beats if (at := _next_by_cron(timing.cron, beat - _SUMMER_TIME_SECONDS)) > after)


def _next_by_cron(expression: str, after: float) -> float:
    from cronsim import CronSim, CronSimError

    try:
        # In the hour that repeats when summer time ends, the library may first give a time that has just passed.
        times = (each.timestamp() for each in CronSim(expression, datetime.fromtimestamp(after, local_zone())))
        return next(at for at in times if at > after)
    except CronSimError as error:
        raise ScheduleError(Mistake.NEVER if "day-of-month" in str(error) else Mistake.BAD_CRON) from None
    except StopIteration:
        raise ScheduleError(Mistake.NEVER) from None
