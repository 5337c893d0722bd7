"""Which work a stop can mean."""

from exf_weixin.engine.chat import stop_words
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.stopping import wording
from exf_weixin.engine.conversations.board import Standing, standings
from exf_weixin.engine.queue import going_on
from exf_weixin.model import Event, Job, Lane, Origin, ReplyKind, Status
from exf_weixin.phrases import (
    about_conversations,
)


def would_reach_another(message: Message) -> bool:
    """Whether a stop after a bare name, taken as words, would go to the current agent, which it does not name."""
    found = message.stop_by_bare_name
    return bool(found and not message.quoted.lane and found.mentioned != (message.current,))


def quoted_beside_the_name(message: Message) -> Lane | None:
    """A run or a trial, quoted above its agent's bare name. Either may be meant."""
    found, quoted = message.stop_by_bare_name, message.quoted.lane
    is_beside = found and quoted and quoted.chat in message.mentioned and quoted not in found.mentioned
    return quoted if is_beside else None


def busy_conversations(message: Message, services: Services, *, everything: bool) -> dict[Lane, Standing]:
    """The conversations that have something to stop. A guest's request is theirs to stop, and the owner's to refuse.

    With `everything`, so have those whose messages wait behind a held one.
    """
    open = services.questions.open_for(message.tx, message.sender)
    asking = {each.lane for each in open if not each.asker.is_guests(message.settings)}

    def is_busy(each: Standing) -> bool:
        if wording.word(message) in stop_words.ALL and _is_a_later_run(each, message.incoming.written_at):
            return False
        runs = bool(each.running_turn)
        jobs = each.jobs if everything else each.jobs[:1]
        will_run = any(job.status is Status.QUEUED or going_on.waits_for_a_limit(job) for job in jobs)
        return runs or will_run or bool(each.shell) or each.lane in asking

    found = standings(message.tx, message.sender)
    return {each.lane: each for each in found if is_busy(each)}


def _is_a_later_run(standing: Standing, written_at: float) -> bool:
    """A schedule's run that nobody could have meant by then."""
    is_new = any(job.origin is Origin.SCHEDULE and job.queued_at > written_at for job in standing.jobs[:1])
    return is_new and not (standing.turn and standing.turn.began_at < written_at)


def held_lanes(message: Message) -> list[Lane]:
    return [job.lane for job in message.store.jobs.held_of(message.sender)]


def broken_off_since(message: Message) -> Lane | None:
    """A turn that was still taken to be running when the message was written."""
    held = message.store.jobs.held_of(message.sender)
    return next((job.lane for job in held if (job.ended_at or 0) > message.incoming.written_at), None)


def offered_to_go_on(message: Message, lane: Lane) -> Job | None:
    job = going_on.broken_off(message.tx, lane)
    return job if job and job.status is Status.HELD and (job.ended_at or 0) <= message.incoming.written_at else None


def at_hand(message: Message, busy: dict[Lane, Standing], *, only_requests: bool = False) -> Lane | None:
    """The current conversation if it works, or else the one whose bubble is the last."""
    if message.current and (current := message.host_of(message.current)) in busy:
        return current
    last = next(reversed(message.timeline), None)
    if not last or last.event is not Event.SHOWN or (only_requests and last.kind is not ReplyKind.REQUEST):
        return None
    return last.lane if last.lane in busy else None


def require_that_it_is_meant(message: Message, services: Services, work: Standing) -> None:
    """A stop that quotes a guest's request, or 算了 right below anybody else's, may only mean no to that request."""
    if message.incoming.quote:
        number = message.quoted.question
    else:
        above = message.bubble_above if wording.word(message) in stop_words.MILD else None
        was_ordered_since = above and any(job.queued_at > above.at for job in work.jobs[:1])
        number = above.question if above and not was_ordered_since else None
    if not number:
        return
    open = {each.number: each.lane for each in services.questions.open_for(message.tx, message.sender)}
    is_a_guests = number in services.questions.of_guests(message.tx, message.sender)
    if number in open and (is_a_guests or open[number] != work.lane):
        raise Refused("in_doubt", about_conversations.refuse_or_stop(number, work.name))
    if is_a_guests and message.incoming.quote:
        raise Refused("in_doubt", about_conversations.only_a_guests_request(number, work.name))


def work_of(lane: Lane, busy: dict[Lane, Standing], *, everything: bool = False) -> list[Lane]:
    """An agent's name also stands for its runs and tasks, while its chat has nothing to stop."""
    one_offs = [
        each.lane
        for each in busy.values()
        if each.lane.chat == lane and each.jobs and each.jobs[0].origin in (Origin.SCHEDULE, Origin.DELEGATION)
    ]
    if lane in busy:
        return [lane, *one_offs] if everything else [lane]
    return one_offs
