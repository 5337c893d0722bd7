"""The runs of one schedule, which never overlap."""

from exf_weixin.engine.core.context import Context
from exf_weixin.engine.queue import going_on
from exf_weixin.model import Job, Origin, Schedule, Status


def live(context: Context, schedule: Schedule) -> list[Job]:
    return [job for job in context.store.jobs.live_of(schedule.contact) if _schedule_of(context, job) == schedule.id]


def is_running(context: Context, schedule: Schedule) -> bool:
    return any(map(_is_under_way, live(context, schedule)))


def would_overlap(context: Context, job: Job) -> bool:
    """Whether this is a run, and another run of its schedule is under way."""
    if not (schedule_id := _schedule_of(context, job)):
        return False
    others = (each for each in context.store.jobs.live_of(job.contact) if each.key != job.key and _is_under_way(each))
    return any(_schedule_of(context, each) == schedule_id for each in others)


def _is_under_way(run: Job) -> bool:
    return run.status is Status.QUEUED or going_on.waits_for_a_limit(run)


def _schedule_of(context: Context, job: Job) -> int | None:
    """What a person has written to a run is no run."""
    if job.origin is not Origin.SCHEDULE or not job.conversation_id:
        return None
    return context.store.conversations.get(job.conversation_id).schedule_id
