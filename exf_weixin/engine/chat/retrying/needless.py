"""A 重试 for a job that is tried again by itself. It must neither reach the agent nor pick another job."""

from exf_weixin.engine.chat.message import ANSWERS, Message
from exf_weixin.engine.chat.retrying import repeats
from exf_weixin.model import Job, Lane, Offer, Reason, ReplyKind, Status


def may_be(message: Message) -> bool:
    return bool(tried_again_anyway(message)) or _got_through_meanwhile(message)


def tried_again_anyway(message: Message) -> Job | None:
    """One that waits for its next attempt, or is in it. The phone has only heard that it failed."""
    above = message.bubble_above
    lanes = (*([above.lane] if above and above.lane else []), *map(message.host_of, message.meant))
    heads = (message.store.jobs.head(lane) for lane in lanes if _may_be_about(message, lane))
    return next((job for job in heads if job and job.attempts and job.status is Status.QUEUED), None)


def others_meant(message: Message, failed: list[Job]) -> list[Job]:
    """Beside such a job, the word means another only if that was offered, or is held and named."""
    if not message.word or message.word in repeats.WORDS_FOR_ALL:
        return failed
    if message.contact.offer is Offer.RETRY:
        return [job for job in failed if job.reason is not Reason.SKIPPED and not job.dismissed]
    return [job for job in failed if message.singled_out and job.status is Status.HELD]


def _got_through_meanwhile(message: Message) -> bool:
    """The message was written below a notice, whose conversation has answered before the message arrived."""
    above, written_at = message.bubble_above, message.incoming.written_at
    if not (above and above.lane and above.kind is ReplyKind.NOTICE and _may_be_about(message, above.lane)):
        return False
    return any(each.kind in ANSWERS and each.lane == above.lane and each.at > written_at for each in message.timeline)


def _may_be_about(message: Message, lane: Lane) -> bool:
    """Not if it quotes an answer, which may have asked 要重试吗？ A name also stands for its runs and tasks."""
    named = [message.host_of(each) for each in message.singled_out]
    return not message.quoted.turn_id and (not named or lane in named or lane.chat in named)
