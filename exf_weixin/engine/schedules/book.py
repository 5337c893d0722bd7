"""Making, listing and running schedules. Each function that changes one runs inside a transaction."""

from exf_weixin.base.errors import Mistake, ScheduleError
from exf_weixin.engine.core.context import Core
from exf_weixin.engine.queue import entrance
from exf_weixin.engine.schedules.timing import Timing
from exf_weixin.model import Job, Origin, Role, Schedule
from exf_weixin.phrases import about_schedules

MOST_SCHEDULES = 100
MOST_UNDELIVERED = 3
_SAME_MOMENT_SECONDS = 10  # 20 分钟后, sent twice


def add(core: Core, contact: str, agent_id: str, text: str, timing: Timing) -> Schedule:
    require_room(core)
    core.store.after_commit(core.schedules_changed)
    return core.store.schedules.add(Schedule(0, contact, agent_id, text, *timing))


def same(core: Core, contact: str, agent_id: str, text: str, timing: Timing) -> Schedule | None:
    """One that does this already. An interval counts from when it was set, so its next time is not compared."""
    wanted = (contact, agent_id, text, timing.cron, timing.interval)
    for each in core.store.schedules.all():
        alike = (each.contact, each.agent_id, each.text, each.cron, each.interval) == wanted
        if alike and (each.cron or each.interval or abs(each.next_at - timing.next_at) < _SAME_MOMENT_SECONDS):
            return each
    return None


def require_room(core: Core) -> None:
    if len(core.store.schedules.all()) >= MOST_SCHEDULES:
        raise ScheduleError(Mistake.TOO_MANY)


def timing_of(schedule: Schedule) -> Timing:
    return Timing(schedule.next_at, schedule.cron, schedule.interval)


def why_paused(core: Core, schedule: Schedule) -> str:
    """In words for the phone. Empty if it runs."""
    settings = core.settings()
    if settings.role(schedule.contact) is not Role.OWNER or not settings.agent(schedule.contact, schedule.agent_id):
        return about_schedules.AGENT_GONE
    undelivered = core.store.outbox.count_waiting_from(schedule.contact, schedule.lane.track)
    return about_schedules.RESULTS_WAIT if undelivered >= MOST_UNDELIVERED else ""


def run(core: Core, schedule: Schedule, occasion: str) -> Job | None:
    """`occasion` is a part of the job's key, so that no time runs twice."""
    return entrance.submit(core, f"schedule-{schedule.id}-{occasion}", schedule.lane, schedule.text, Origin.SCHEDULE)
