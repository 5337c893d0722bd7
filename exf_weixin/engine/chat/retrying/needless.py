"""A 重试 for a job that is tried again by itself. It must neither reach the agent nor pick another job."""

from exf_weixin.engine.chat.arguments import name_before_number, plain
from exf_weixin.engine.chat.message import ANSWERS, Message
from exf_weixin.engine.chat.retrying import repeats
from exf_weixin.model import Job, Lane, Moment, Offer, Reason, ReplyKind, Status

_TELLING = (*ANSWERS, ReplyKind.NOTICE)


def may_be(message: Message, argument: str = "") -> bool:
    if tried_again_anyway(message, argument):
        return True
    return any(_has_answered_unseen(message, lane) for lane in _lanes(message, argument))


def tried_again_anyway(message: Message, argument: str) -> Job | None:
    """One that waits for its next attempt, or is in it. The phone has only heard that it failed."""
    heads = filter(None, map(message.store.jobs.head, _lanes(message, argument)))
    queued = (job for job in heads if job.status is Status.QUEUED)
    return next((job for job in queued if job.attempts or _was_accepted_unseen(message, job)), None)


def others_meant(message: Message, failed: list[Job]) -> list[Job]:
    """Beside such a job, what was skipped is meant only by its number.

    The word means another job only if that was offered, or is held and named.
    """
    if message.word in repeats.WORDS_FOR_ALL:
        return failed
    if not message.word or message.contact.offer is Offer.RETRY:
        return [job for job in failed if job.reason is not Reason.SKIPPED and not job.dismissed]
    return [job for job in failed if message.singled_out and job.status is Status.HELD]


def _was_accepted_unseen(message: Message, job: Job) -> bool:
    """A job forgets its failures once an agent has accepted it, so only the chat still shows them."""
    notice = _last_word_if_a_notice(message, job.lane) if job.task_id else None
    return bool(notice and notice.at >= job.queued_at)


def _has_answered_unseen(message: Message, lane: Lane) -> bool:
    """Its answer was shown only after the message was written, or still waits to be sent."""
    if not _last_word_if_a_notice(message, lane):
        return False
    outbox, written_at = message.store.outbox, message.incoming.written_at
    if (answer := outbox.latest_answer(lane)) and outbox.was_sent(answer.id) is None:
        return True
    return any(each.kind in ANSWERS and each.lane == lane and each.at > written_at for each in message.timeline)


def _last_word_if_a_notice(message: Message, lane: Lane) -> Moment | None:
    """Of a conversation's answers and notices, the last that the phone can have shown before the message."""
    told = (each for each in reversed(message.timeline) if each.lane == lane and each.kind in _TELLING)
    last = next((each for each in told if each.may_have_shown_by(message.incoming.written_at)), None)
    return last if last and last.kind is ReplyKind.NOTICE else None


def _lanes(message: Message, argument: str) -> list[Lane]:
    """None if it quotes an answer, which may have asked 要重试吗？ A name also stands for its runs and tasks."""
    if message.quoted.turn_id:
        return []
    in_argument, rest = name_before_number(message, argument)
    if plain(rest):  # a number, or all
        return []
    named = [message.host_of(each) for each in message.singled_out or filter(None, [in_argument])]
    above = message.bubble_above
    lanes = (*([above.lane] if above and above.lane else []), *(named or map(message.host_of, message.meant)))
    return [lane for lane in lanes if not named or lane in named or lane.chat in named]
