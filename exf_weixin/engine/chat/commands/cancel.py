"""Stopping a turn."""

from typing import NamedTuple

from exf_weixin.engine.chat import addressees, lists, stop_words
from exf_weixin.engine.chat.arguments import ALL, number, plain
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.slow_commands import Conclusion, Work, slow_work
from exf_weixin.engine.chat.table import as_a_word, command, misuse
from exf_weixin.engine.conversations.board import Standing, standings
from exf_weixin.engine.conversations.mentions import Address
from exf_weixin.engine.queue import entrance, going_on, in_turn
from exf_weixin.model import Event, Invoke, Job, Lane, Origin, ReplyKind, Status
from exf_weixin.phrases import (
    about_commands,
    about_conversations,
    about_desk,
    about_going_on,
    about_jobs,
    about_shell,
    about_team,
)

_STOPPED = "stopped"


class _Stop(NamedTuple):
    lane: Lane
    at: float

    def was_for(self, lane: Lane) -> bool:
        """An agent's name also stands for its runs and tasks."""
        return lane in (self.lane, self.lane.chat)


def _has_a_turn(message: Message, services: Services) -> bool:
    """Otherwise 算了 is just something that people say."""
    if message.in_draft and not _is_firm(message):
        return False
    if _would_reach_another(message) or _quoted_beside_the_name(message):
        return True
    named = [message.host_of(lane) for lane in _singled_out(message)]
    if (stopped := _just_stopped(message, also_by_name=True)) and (not named or any(map(stopped.was_for, named))):
        return True  # sent twice, it must not become a task
    busy = _busy(message, services, everything=_is_everywhere(message))
    meant = named or (_held(message) if _is_everywhere(message) else filter(None, [message.current]))
    if _is_firm(message) and (_broken_off_since(message) or any(map(message.store.jobs.is_held, meant))):
        return True
    if named:
        works_elsewhere = {lane.chat for lane in named} & {lane.chat for lane in busy}
        return any(_work_of(lane, busy) for lane in named) or (_is_firm(message) and bool(works_elsewhere))
    if _word(message) in stop_words.MILD:
        return _at_hand(message, busy, only_requests=True) is not None
    return bool(busy)


@command(
    "cancel",
    "[NAME] [all]",
    timely_words=stop_words.ALL,
    when=_has_a_turn,
    for_each=True,
    daily=True,
    help="停止当前任务，说「停」也行",
    manual="Stop the running turn and its teammates' tasks; with `all`, drop the waiting ones too. The words count "
    "only while something works, and 全部停 and its like stop every conversation. "
    "ExFlower cannot be stopped: we only stop waiting for its answer.",
)
def cancel(message: Message, argument: str, services: Services) -> None:
    store = message.store
    if message.in_draft and not (argument or message.addressed or message.word):
        store.drafts.take(message.sender)
        store.attachments.claim(message.sender)
        message.say(about_commands.DRAFT_DROPPED)
        return
    if (quoted := _quoted_beside_the_name(message)) and not _is_everywhere(message):
        raise Refused("in_doubt", about_conversations.stop_whom(message.name_at(quoted), message.name_at(quoted.chat)))
    named, everything = _arguments(message, argument)
    is_everywhere = _is_everywhere(message)
    everything |= is_everywhere and bool(named)
    busy, stopped = _busy(message, services, everything=everything or is_everywhere), _just_stopped(message)
    if busy and not named and is_everywhere:
        _stop_everywhere(message, services, list(busy))
        return
    if (
        stopped
        and named in (None, stopped.lane)
        and not everything
        and not _works_on_at_the_desk(stopped, busy.get(stopped.lane))
    ):
        _note(message, stopped)  # at its own time, or one who keeps saying 停 would never be heard again
        following = _what_follows(stopped, busy.get(stopped.lane))
        message.say(about_conversations.just_stopped(message.name_at(stopped.lane), following))
        return
    if is_everywhere and not named and _give_up_everywhere(message):
        return
    meant = named or (stopped.lane if stopped else None)
    if not meant and not everything:
        meant = _at_hand(message, busy) or _broken_off_since(message)
    if not meant and not message.current and not busy:
        message.addressee()  # which says that there is none
    lane = message.host_of(meant or message.current or next(iter(busy)))
    found = _work_of(lane, busy, everything=everything)
    if is_everywhere and (also := message.quoted.lane) in busy and also.chat == lane and also not in found:
        found.append(also)  # such as a trial, which its agent's name does not reach
    names_it = message.mentioned or plain(argument) not in ("", *ALL)
    if found and not (names_it or is_everywhere):
        _require_that_it_is_meant(message, services, busy[found[0]])
    if len(found) == 1 or (found and everything):
        for each in found:
            _stop(message, services, busy[each], everything=everything)
        if not named and _only_asks(busy[found[0]]):
            _name_what_works_on(message, busy)
    elif choices := found or ([] if meant or everything else list(busy)):
        entries = [about_conversations.at_work(busy[each].name, _task(busy[each])) for each in choices]
        text = about_conversations.stop_which(entries)
        lists.show(message.tx, message.sender, "cancel", text, choices)
    elif _is_firm(message) and (held := _offered_to_go_on(message, lane)):
        _give_up(message, held)
    else:
        _say_that_nothing_runs(message, lane, busy, everything=everything)


def _say_that_nothing_runs(message: Message, lane: Lane, busy: dict[Lane, Standing], *, everything: bool) -> None:
    """A repeat is not pointed at other work, which its writer has chosen to leave running."""
    if (repeated := _just_stopped(message, also_by_name=True)) and repeated.was_for(lane):
        _note(message, repeated)  # or a third would become a task
    named = message.opening.mentioned if isinstance(message.opening, Address) else ()
    others = [] if repeated else [each.name for each in busy.values() if each.lane not in named]
    name, is_held = message.addressee(lane).name, message.store.jobs.is_held(lane)
    text = about_commands.nothing_to_cancel(name, others, held=is_held, everything=everything)
    if _would_reach_another(message) and len(named) == 1 and message.current and not repeated:
        text += about_conversations.not_passed_on(message.name_at(message.current))
    message.say(text)


def _would_reach_another(message: Message) -> bool:
    """Whether a stop after a bare name, taken as words, would go to the current agent, which it does not name."""
    found = message.stop_by_bare_name
    return bool(found and not message.quoted.lane and found.mentioned != (message.current,))


def _quoted_beside_the_name(message: Message) -> Lane | None:
    """A run or a trial, quoted above its agent's bare name. Either may be meant."""
    found, quoted = message.stop_by_bare_name, message.quoted.lane
    is_beside = found and quoted and quoted.chat in message.mentioned and quoted not in found.mentioned
    return quoted if is_beside else None


def _arguments(message: Message, argument: str) -> tuple[Lane | None, bool]:
    if message.open_list and message.open_list.command == "cancel" and (position := number(argument)) is not None:
        return Lane(*lists.pick(message, "cancel", position)), False
    first, _, after = argument.partition(" ")
    all_first = plain(first) in ALL
    named, rest = message.leading(after.strip() if all_first else argument)
    if plain(rest) not in ("", *ALL):
        raise misuse("cancel") if named else message.unknown(rest.split()[0])
    if not named and not _is_everywhere(message):
        message.require_quote()
    return named or next(iter(_singled_out(message)), None), all_first or bool(plain(rest))


def _busy(message: Message, services: Services, *, everything: bool) -> dict[Lane, Standing]:
    """The conversations that have something to stop. A guest's request is theirs to stop, and the owner's to refuse.

    With `everything`, so have those whose messages wait behind a held one.
    """
    open = services.questions.open_for(message.tx, message.sender)
    asking = {each.lane for each in open if not each.asker.is_guests(message.settings)}

    def is_busy(each: Standing) -> bool:
        if _word(message) in stop_words.ALL and _is_a_later_run(each, message.incoming.written_at):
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


def _held(message: Message) -> list[Lane]:
    return [job.lane for job in message.store.jobs.held_of(message.sender)]


def _broken_off_since(message: Message) -> Lane | None:
    """A turn that was still taken to be running when the message was written."""
    held = message.store.jobs.held_of(message.sender)
    return next((job.lane for job in held if (job.ended_at or 0) > message.incoming.written_at), None)


def _offered_to_go_on(message: Message, lane: Lane) -> Job | None:
    job = going_on.broken_off(message.tx, lane)
    return job if job and job.status is Status.HELD and (job.ended_at or 0) <= message.incoming.written_at else None


def _just_stopped(message: Message, *, also_by_name: bool = False) -> _Stop | None:
    """A stop right after another, and written before that one was seen, is a repeat. It must stop nothing else."""
    match message.store.contacts.menu(message.sender, _STOPPED):
        case [lane, at, key] if at <= message.tx.now() and key == message.contact.message_key:
            is_bare = (also_by_name or not message.mentioned) and _word(message) in stop_words.ALL
            seen_at = at + (message.tx.channel.longest_lag if is_bare else 0)
            return _Stop(Lane(*lane), at) if message.incoming.written_at < seen_at else None
    return None


def _works_on_at_the_desk(stop: _Stop, standing: Standing | None) -> bool:
    """Whether a terminal is still in the very turn that was told to stop."""
    turn = standing.running_turn if standing and not standing.jobs else None
    return bool(turn and turn.began_at <= stop.at)


def _what_follows(stop: _Stop, standing: Standing | None) -> str | None:
    """The task after the one that was stopped. A terminal's has no job."""
    if standing and (turn := standing.running_turn) and turn.began_at > stop.at:
        return turn.task
    return standing.jobs[0].text if standing and standing.jobs else None


def _note_stop(message: Message, lane: Lane) -> None:
    _note(message, _Stop(lane, message.tx.now()))


def _note(message: Message, stop: _Stop) -> None:
    message.store.contacts.set_menu(message.sender, _STOPPED, [*stop, message.incoming.key])


def _word(message: Message) -> str:
    return as_a_word(message.opening.text) if isinstance(message.opening, Address) else ""


def _is_everywhere(message: Message) -> bool:
    return _word(message) in stop_words.EVERYWHERE


def _singled_out(message: Message) -> tuple[Lane, ...]:
    """A quote does not narrow 全部停: it only shows what has alarmed its writer."""
    return message.mentioned if _is_everywhere(message) else message.singled_out


def _is_firm(message: Message) -> bool:
    return _word(message) in (*stop_words.FIRM, *stop_words.EVERYWHERE)


def _at_hand(message: Message, busy: dict[Lane, Standing], *, only_requests: bool = False) -> Lane | None:
    """The current conversation if it works, or else the one whose bubble is the last."""
    if message.current and (current := message.host_of(message.current)) in busy:
        return current
    last = next(reversed(message.timeline), None)
    if not last or last.event is not Event.SHOWN or (only_requests and last.kind is not ReplyKind.REQUEST):
        return None
    return last.lane if last.lane in busy else None


def _require_that_it_is_meant(message: Message, services: Services, work: Standing) -> None:
    """A stop that quotes a guest's request, or 算了 right below anybody else's, may only mean no to that request."""
    if message.incoming.quote:
        number = message.quoted.question
    else:
        above = message.bubble_above if _word(message) in stop_words.MILD else None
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


def _work_of(lane: Lane, busy: dict[Lane, Standing], *, everything: bool = False) -> list[Lane]:
    """An agent's name also stands for its runs and tasks, while its chat has nothing to stop."""
    one_offs = [
        each.lane
        for each in busy.values()
        if each.lane.chat == lane and each.jobs and each.jobs[0].origin in (Origin.SCHEDULE, Origin.DELEGATION)
    ]
    if lane in busy:
        return [lane, *one_offs] if everything else [lane]
    return one_offs


def _only_asks(standing: Standing) -> bool:
    return not (standing.jobs or standing.shell or standing.running_turn)


def _name_what_works_on(message: Message, busy: dict[Lane, Standing]) -> None:
    """A forgotten question has taken the stop, which may have been meant for work elsewhere."""
    if working := [each.name for each in busy.values() if not _only_asks(each)]:
        message.say(about_conversations.still_working(working))


def _stop_everywhere(message: Message, services: Services, lanes: list[Lane]) -> None:
    for lane in lanes:
        # A teammate's task may have ended with its asker's.
        if standing := _busy(message, services, everything=True).get(lane):
            _stop(message, services, standing, everything=True)


def _give_up_everywhere(message: Message) -> bool:
    """False if nothing has broken off."""
    found = False
    for lane in _held(message):
        if job := _offered_to_go_on(message, lane):
            _give_up(message, job)
            found = True
    return found


def _give_up(message: Message, held: Job) -> None:
    name = message.name_at(held.lane)
    also = about_jobs.skipped_with_it(entrance.stop_held(message.tx, held))
    also += about_commands.queue_goes_on(name, message.store.jobs.count_in(held.lane))
    _note_stop(message, held.lane)
    message.say_after_notices(about_going_on.stopped(name, held.text) + also, about=held.lane)


def _stop(message: Message, services: Services, standing: Standing, *, everything: bool) -> None:
    store, lane = message.store, standing.lane
    scope = services.turns.running.get(lane)
    if standing.shell:
        entrance.cancel(message.tx, standing.shell)
        _note_stop(message, lane)
        message.say(about_shell.stopping(standing.name, standing.shell.text), about=lane)
        if not (scope or everything):  # what waits behind it has not begun
            return
    addressee = addressees.at(message.tx, lane)  # none, if its agent was removed
    at_desk = scope.asker.at_desk if scope else bool(standing.running_turn and not standing.jobs)
    queued = [job for job in standing.jobs if job.status is Status.QUEUED]
    doomed = queued if everything else [] if at_desk else [job for job in standing.jobs[:1] if job in queued]
    following = [] if everything else [other for job in doomed for other in in_turn.waiting_for(message.tx, job)]
    count = sum(entrance.cancel(message.tx, job) for job in doomed)
    _note_stop(message, lane)
    for waiting in filter(going_on.waits_for_a_limit, standing.jobs[:1]):
        also = about_jobs.skipped_with_it(entrance.stop_held(message.tx, waiting))
        message.say_after_notices(about_going_on.stopped(standing.name, waiting.text) + also, about=lane)
    if doomed:
        left = 0 if store.jobs.is_held(lane) else store.jobs.count_in(lane)
        runs_on = bool(
            addressee and addressee.spec.has_task_ids and doomed[0].invoke in (Invoke.CALLING, Invoke.ACCEPTED)
        )
        text = about_commands.cancelled(standing.name, doomed[0].text, count, left, runs_on=runs_on)
        text += about_team.next_in_turn(message.name_at(following[0].lane)) if following else ""
        text += about_commands.still_held(standing.name) if store.jobs.is_held(lane) else ""
        message.say(text, about=lane if lane.track else None)
    if at_desk and addressee and standing.turn:
        if scope:
            message.tx.after_commit(scope.consent.take_back)
        services.slow_commands.add(message, addressee, _stop_at_the_desk, str(standing.turn.id))
        return
    # What is asked between turns has no job whose end would withdraw it.
    open = services.questions.open_for(message.tx, message.sender)
    refused = [each for each in open if each.lane == lane and not each.asker.is_guests(message.settings)]
    for each in refused:
        services.questions.refuse(message.tx, each)
    if refused and not doomed:
        numbers, by_agent = [each.number for each in refused], any(not each.asker.decided for each in refused)
        message.say(about_conversations.requests_refused(standing.name, numbers, by_agent=by_agent), about=lane)


def _task(standing: Standing) -> str:
    turn, job = standing.turn, next(iter(standing.jobs), standing.shell)
    if (running := standing.running_turn) and not running.job_key:  # typed at the desk, so the jobs wait behind it
        return running.task
    return job.text if job else turn.task if turn else ""


@slow_work("stop")
async def _stop_at_the_desk(work: Work) -> Conclusion:
    terminal = work.desk.holding(work.conversation)
    if not terminal or not terminal.way_in:
        return work.saying(about_conversations.cannot_stop(work.name))
    if await terminal.stop(int(work.arguments[0])):
        return work.saying(about_jobs.warning(work.name, about_desk.STOPPED))
    return work.saying(about_conversations.over_already(work.name))
