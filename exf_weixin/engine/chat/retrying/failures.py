"""The failed jobs that a 重试 or 跳过 can be about."""

from exf_weixin.engine.chat.message import ANSWERS, Message
from exf_weixin.model import MAX_WAITING_PER_CONTACT, Job, Lane, Origin, Reason, ReplyKind, Status


def is_held(message: Message) -> bool:
    return any(message.store.jobs.is_held(message.host_of(lane)) for lane in message.meant)


def tried_again_anyway(message: Message) -> Job | None:
    """One that waits for its next attempt, or is in it. The phone has only heard that it failed."""
    above, named = message.bubble_above, message.singled_out
    lanes = (*([above.lane] if above and above.lane else []), *map(message.host_of, message.meant))
    for job in map(message.store.jobs.head, lanes):
        if not (job and job.attempts and job.status is Status.QUEUED):
            continue
        if not named or any(belongs_to(job, message.host_of(lane)) for lane in named):
            return job
    return None


def got_through_meanwhile(message: Message) -> bool:
    """The message was written below a notice, whose conversation has answered before the message arrived."""
    above, written_at = message.bubble_above, message.incoming.written_at
    if not (above and above.lane and above.kind is ReplyKind.NOTICE):
        return False
    return any(each.kind in ANSWERS and each.lane == above.lane and each.at > written_at for each in message.timeline)


def unsettled(message: Message) -> list[Job]:
    failed = message.store.jobs.retriable(message.sender, MAX_WAITING_PER_CONTACT)
    return [job for job in failed if not job.dismissed and job.reason not in (Reason.SKIPPED, Reason.UNADDRESSED)]


def belongs_to(job: Job, lane: Lane) -> bool:
    """An agent's name also stands for its runs and tasks."""
    return job.lane == lane or (job.lane.chat == lane and job.origin in (Origin.SCHEDULE, Origin.DELEGATION))


def has_another_failed_since(message: Message, job: Job) -> bool:
    return any((other.ended_at or 0) > (job.ended_at or 0) for other in unsettled(message))


def failed_since_written(message: Message, job: Job) -> bool:
    """Then the sender cannot have meant it. A time in the future only shows that the clock was set back."""
    return message.incoming.written_at < (job.ended_at or 0) <= message.tx.now()
