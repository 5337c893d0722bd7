"""What has yet to run in a trial's copy: its own messages, and the schedules, runs and tasks that were set there."""

from exf_weixin.engine.core.context import Context, Tx
from exf_weixin.engine.queue import entrance
from exf_weixin.engine.schedules import book
from exf_weixin.model import MAX_WAITING_PER_CONTACT, Job, Lane, Reason, Schedule, Status, place_of


def texts(context: Context, lane: Lane) -> list[str]:
    """But for the trial's own turn that broke off: to keep or drop the trial is to decide about that."""
    own = [job for job in context.store.jobs.live_in(lane) if job.status is Status.QUEUED]
    of_jobs = [job.text for job in (*own, *_jobs_of_others(context, lane))]
    return list(dict.fromkeys(of_jobs + [each.text for each in _schedules(context, lane)]))


def cancel(tx: Tx, lane: Lane) -> None:
    for schedule in _schedules(tx, lane):
        book.remove(tx, schedule)
    for listed in (*tx.store.jobs.live_in(lane), *_jobs_of_others(tx, lane)):
        job = tx.store.jobs.get(listed.key) or listed  # a task may have ended with its asker
        if job.status is Status.QUEUED:
            entrance.cancel(tx, job)
        elif job.status is Status.HELD:
            entrance.cancel_held(tx, job)
        elif job.status is Status.DEAD:
            entrance.discard(tx, job)


def follow(tx: Tx, lane: Lane, directory: str) -> None:
    """What was set while the copy was being made has the directory that stood in for it."""
    for schedule in _schedules(tx, lane):
        tx.store.schedules.set_directory(schedule.id, directory)
    for job in _jobs_of_others(tx, lane):
        tx.store.conversations.set_directory(job.lane, directory)


def _place(context: Context, lane: Lane) -> str | None:
    copy = context.store.conversations.current(lane)
    return copy.place if copy and copy.cwd else None


def _schedules(context: Context, lane: Lane) -> list[Schedule]:
    place = _place(context, lane)
    return [each for each in book.of(context, lane.contact) if place_of(each.host, each.cwd) == place]


def _jobs_of_others(context: Context, lane: Lane) -> list[Job]:
    """Live ones, and dead letters that the owner has yet to decide about."""
    store, place = context.store, _place(context, lane)
    failed = store.jobs.retriable(lane.contact, MAX_WAITING_PER_CONTACT)
    dead = [
        job for job in failed if job.status is Status.DEAD and not job.dismissed and job.reason is not Reason.SKIPPED
    ]
    return [
        job
        for job in (*store.jobs.live_of(lane.contact), *dead)
        if job.track and job.lane != lane and job.conversation_id
        if store.conversations.get(job.conversation_id).place == place
    ]
