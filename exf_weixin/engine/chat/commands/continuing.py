"""/continue: going on with a turn that broke off."""

from collections.abc import Iterator

from exf_weixin.engine.chat import choosing
from exf_weixin.engine.chat.addressees import Addressee
from exf_weixin.engine.chat.arguments import plain
from exf_weixin.engine.chat.message import ANSWERS, Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.table import command
from exf_weixin.engine.queue import going_on, scheduled_runs
from exf_weixin.model import Job, Lane, Origin, ReplyKind, Status
from exf_weixin.phrases import about_going_on, about_schedules

_REPEAT_SECONDS = 30
WORDS = ("继续", "继续吧", "请继续", "你继续", "继续做", "继续继续", "接着做")


def _can_go_on(message: Message, services: Services) -> bool:
    """Otherwise 继续 is for the agent."""
    if message.in_draft or message.quoted.missing:
        return False
    return bool(_broken_among_the_choices(message)) or any(
        _is_concerned(message, lane)
        or _is_stuck(message, lane)
        or (message.quoted.lane and _run_in_place_of(message, lane))
        for lane in map(message.host_of, message.meant)
    )


def _broken_among_the_choices(message: Message) -> list[Lane]:
    """If 继续 were kept as words and then sent there, it would wait behind the very turn that it is about.

    Below the notice of a turn that broke off, that turn is one of the choices too.
    """
    if message.singled_out or any(_is_concerned(message, message.host_of(lane)) for lane in message.meant):
        return []
    choices = dict.fromkeys((*_just_noticed(message), *choosing.doubt(message)))
    return [lane for lane in choices if _broken_off(message, lane)]


def _just_noticed(message: Message) -> Iterator[Lane]:
    """Those with a notice below the current conversation's last answer that can have been read, the latest first."""
    read_up_to = message.incoming.written_at - message.tx.channel.longest_lag
    for each in reversed(message.timeline):
        if each.kind in ANSWERS and each.lane == message.current and each.at <= read_up_to:
            return
        if each.kind is ReplyKind.NOTICE and each.lane:
            yield each.lane


def _is_concerned(message: Message, lane: Lane) -> bool:
    return bool(_broken_off(message, lane)) or _has_just_gone_on(message, lane)


def _run_in_place_of(message: Message, lane: Lane) -> Lane | None:
    """An agent stands for its run that is quoted. For /continue, also for a schedule's run that was its last turn.

    The word is not enough for that, since it may answer the chat's 要继续吗？
    """
    if lane.track or _is_concerned(message, lane):
        return None
    if quoted := message.quoted.lane:
        return quoted if quoted.chat == lane and _is_concerned(message, quoted) else None
    if message.word or message.has_unread_notice or message.store.jobs.head(lane):
        return None
    turn = message.store.turns.latest_of_agent(lane)
    job = message.store.jobs.get(turn.job_key) if turn and turn.job_key else None
    is_a_run = job and job.origin is Origin.SCHEDULE and not job.dismissed
    return job.lane if job and is_a_run and _is_concerned(message, job.lane) else None


def _is_stuck(message: Message, lane: Lane) -> bool:
    """Held, with no way to go on. Queued behind that, 继续 would take up the very task that its owner then skips."""
    return message.is_owner and message.store.jobs.is_held(lane) and not going_on.broken_off(message.tx, lane)


@command(
    "continue",
    "[NAME]",
    timely_words=WORDS,
    when=_can_go_on,
    for_each=True,
    owner_only=True,
    help="接着做中断的那一轮，说「继续」也行",
    manual="[Go on](unattended.md#going-on) with a turn that a crash, a limit or a lapse broke off. "
    "The words count only if there is one. The slash also reaches a schedule's run that was the agent's last turn.",
)
def continue_(message: Message, argument: str, services: Services) -> None:
    addressee, rest = message.addressee_and_rest(argument)
    if plain(rest):
        raise message.unknown(argument)
    _go_on(message, addressee)


def go_on_with_a_yes(message: Message, services: Services, named: tuple[Lane, ...]) -> bool:
    """False if nothing has broken off, so that 继续 is a task like any other."""
    before = message.mentioned
    message.mentioned, message.word = named, WORDS[0]
    if not _can_go_on(message, services):
        if lane := next((lane for lane in message.meant if _is_held_elsewhere(message, lane)), None):
            raise Refused("in_doubt", about_going_on.auto_for_which(message.name_at(lane)))
        message.mentioned, message.word = before, ""
        return False
    message.for_each(named, lambda: _go_on(message, message.addressee_and_rest("")[0], with_a_yes=True))
    return True


def effect_of_a_yes(message: Message, addressee: Addressee, *, waits: bool = False) -> str:
    conversation = message.store.conversations.current(addressee.lane)
    is_denied = addressee.spec.permissions == "deny" and not (conversation and conversation.in_terminal)
    if is_denied:
        return about_going_on.nothing_to_agree_to(addressee.name)
    return about_going_on.agreed_in_advance(addressee.name, waits=waits)


def _go_on(message: Message, addressee: Addressee, *, with_a_yes: bool = False) -> None:
    message.require_fresh("continue")
    if message.word and (broken := _broken_among_the_choices(message)):
        raise Refused("in_doubt", about_going_on.for_whom([*map(message.name_at, broken), addressee.name]))
    if run := _run_in_place_of(message, addressee.lane):
        addressee = message.addressee(run)
    if job := _broken_off(message, addressee.lane):
        if (other := message.may_answer) and other != job.lane:
            raise Refused("in_doubt", about_going_on.for_whom([addressee.name, message.name_at(other)]))
        if scheduled_runs.would_overlap(message.tx, job):
            raise Refused("running", about_schedules.would_overlap(job.text, was_to_go_on=True))
        in_doubt = going_on.go_on(message.tx, job)
        told = about_going_on.going_on(addressee.name, job.text) + in_doubt
        if with_a_yes and (resumed := message.store.jobs.get(job.key)):
            message.store.jobs.save(resumed._replace(auto=True))
            told += effect_of_a_yes(message, addressee)
        message.say_after_notices(told, about=addressee.lane)
    elif _has_just_gone_on(message, addressee.lane):
        told = about_going_on.already_going_on(addressee.name)
        is_too_late = with_a_yes and all(
            each.lane != addressee.lane for each in message.store.jobs.with_auto(message.sender)
        )
        message.say_after_notices(
            told + (about_going_on.TOO_LATE_FOR_A_YES if is_too_late else ""), about=addressee.lane
        )
    else:
        raise Refused("nothing_to_continue", _why_not(message, addressee), addressee.lane)


def _why_not(message: Message, addressee: Addressee) -> str:
    if message.store.jobs.is_held(addressee.lane):
        return about_going_on.nothing(addressee.name, is_held=True)
    if _is_held_elsewhere(message, addressee.lane):
        return about_going_on.only_elsewhere(addressee.name)
    return about_going_on.nothing(addressee.name, is_held=False)


def _is_held_elsewhere(message: Message, chat: Lane) -> bool:
    """In another conversation of the same agent, such as a schedule's run."""
    return any(job.lane != chat and job.lane.chat == chat for job in message.store.jobs.held_of(message.sender))


def _broken_off(message: Message, lane: Lane) -> Job | None:
    """Not one that broke off after the message was written, which its writer cannot have meant."""
    job = going_on.broken_off(message.tx, lane)
    return None if not job or message.incoming.written_at < (job.ended_at or 0) <= message.tx.now() else job


def _has_just_gone_on(message: Message, lane: Lane) -> bool:
    head = message.store.jobs.head(lane)
    if not head or not head.goes_on or head.status is not Status.QUEUED:
        return False
    return message.incoming.written_at < head.queued_at + _REPEAT_SECONDS
