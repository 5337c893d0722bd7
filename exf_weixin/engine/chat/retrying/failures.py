"""The failed jobs that a 重试 or 跳过 can be about."""

from exf_weixin.engine.chat.message import Message
from exf_weixin.model import MAX_WAITING_PER_CONTACT, Job, Lane, Origin, Reason


def is_held(message: Message) -> bool:
    return any(message.store.jobs.is_held(message.host_of(lane)) for lane in message.meant)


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
