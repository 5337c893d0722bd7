"""/cancel, and when a word stands for it."""

from exf_weixin.engine.chat import lists, stop_words
from exf_weixin.engine.chat.arguments import ALL, number, plain
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.stopping import ending, last_stop, targets, wording
from exf_weixin.engine.chat.table import command, misuse
from exf_weixin.engine.conversations.board import Standing
from exf_weixin.engine.conversations.mentions import Address
from exf_weixin.model import Lane
from exf_weixin.phrases import about_commands, about_conversations


def _has_a_turn(message: Message, services: Services) -> bool:
    """Otherwise 算了 is just something that people say."""
    if message.in_draft and not wording.is_firm(message):
        return False
    if targets.would_reach_another(message) or targets.quoted_beside_the_name(message):
        return True
    named = [message.host_of(lane) for lane in wording.singled_out(message)]
    stopped = last_stop.repeated_by(message, also_by_name=True)
    if stopped and (not named or any(map(stopped.was_for, named))):
        return True  # sent twice, it must not become a task
    is_everywhere, is_firm = wording.is_everywhere(message), wording.is_firm(message)
    busy = targets.busy_conversations(message, services, everything=is_everywhere)
    meant = named or (targets.held_lanes(message) if is_everywhere else filter(None, [message.current]))
    if is_firm and (targets.broken_off_since(message) or any(map(message.store.jobs.is_held, meant))):
        return True
    if named:
        works_elsewhere = {lane.chat for lane in named} & {lane.chat for lane in busy}
        return any(targets.work_of(lane, busy) for lane in named) or (is_firm and bool(works_elsewhere))
    if wording.word(message) in stop_words.MILD:
        return targets.at_hand(message, busy, only_requests=True) is not None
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
    "only while something works, and 全部停 and its like stop every conversation and drop what waits. "
    "ExFlower cannot be stopped: we only stop waiting for its answer.",
)
def cancel(message: Message, argument: str, services: Services) -> None:
    store = message.store
    if message.in_draft and not (argument or message.addressed or message.word):
        store.drafts.take(message.sender)
        store.attachments.claim(message.sender)
        message.say(about_commands.DRAFT_DROPPED)
        return
    if (quoted := targets.quoted_beside_the_name(message)) and not wording.is_everywhere(message):
        raise Refused("in_doubt", about_conversations.stop_whom(message.name_at(quoted), message.name_at(quoted.chat)))
    named, everything = _arguments(message, argument)
    is_everywhere = wording.is_everywhere(message)
    everything |= is_everywhere and bool(named)
    busy = targets.busy_conversations(message, services, everything=everything or is_everywhere)
    stopped = last_stop.repeated_by(message)
    if busy and not named and is_everywhere:
        ending.stop_everywhere(message, services, list(busy))
        return
    if (
        stopped
        and named in (None, stopped.lane)
        and not everything
        and not last_stop.works_on_at_the_desk(stopped, busy.get(stopped.lane))
    ):
        last_stop.renew(message, stopped)  # at its own time, or one who keeps saying 停 would never be heard again
        following = last_stop.what_follows(stopped, busy.get(stopped.lane))
        message.say(about_conversations.just_stopped(message.name_at(stopped.lane), following))
        return
    if is_everywhere and not named and ending.give_up_everywhere(message):
        return
    meant = named or (stopped.lane if stopped else None)
    if not meant and not everything:
        meant = targets.at_hand(message, busy) or targets.broken_off_since(message)
    if not meant and not message.current and not busy:
        message.addressee()  # which says that there is none
    lane = message.host_of(meant or message.current or next(iter(busy)))
    found = targets.work_of(lane, busy, everything=everything)
    if is_everywhere and (also := message.quoted.lane) in busy and also.chat == lane and also not in found:
        found.append(also)  # such as a trial, which its agent's name does not reach
    names_it = message.mentioned or plain(argument) not in ("", *ALL)
    if found and not (names_it or is_everywhere):
        targets.require_that_it_is_meant(message, services, busy[found[0]])
    if len(found) == 1 or (found and everything):
        for each in found:
            ending.stop(message, services, busy[each], everything=everything)
        if not named and _only_asks(busy[found[0]]):
            _name_what_works_on(message, busy)
    elif choices := found or ([] if meant or everything else list(busy)):
        entries = [about_conversations.at_work(busy[each].name, _task(busy[each])) for each in choices]
        text = about_conversations.stop_which(entries)
        lists.show(message.tx, message.sender, "cancel", text, choices)
    elif wording.is_firm(message) and (held := targets.offered_to_go_on(message, lane)):
        ending.give_up(message, held)
    else:
        _say_that_nothing_runs(message, lane, busy, everything=everything)


def _say_that_nothing_runs(message: Message, lane: Lane, busy: dict[Lane, Standing], *, everything: bool) -> None:
    """A repeat is not pointed at other work, which its writer has chosen to leave running."""
    if (repeated := last_stop.repeated_by(message, also_by_name=True)) and repeated.was_for(lane):
        last_stop.renew(message, repeated)  # or a third would become a task
    named = message.opening.mentioned if isinstance(message.opening, Address) else ()
    others = [] if repeated else [each.name for each in busy.values() if each.lane not in named]
    name, is_held = message.addressee(lane).name, message.store.jobs.is_held(lane)
    text = about_commands.nothing_to_cancel(name, others, held=is_held, everything=everything)
    if targets.would_reach_another(message) and len(named) == 1 and message.current and not repeated:
        text += about_conversations.not_passed_on(message.name_at(message.current))
    message.say(text)


def _arguments(message: Message, argument: str) -> tuple[Lane | None, bool]:
    if message.open_list and message.open_list.command == "cancel" and (position := number(argument)) is not None:
        return Lane(*lists.pick(message, "cancel", position)), False
    first, _, after = argument.partition(" ")
    all_first = plain(first) in ALL
    named, rest = message.leading(after.strip() if all_first else argument)
    if plain(rest) not in ("", *ALL):
        raise misuse("cancel") if named else message.unknown(rest.split()[0])
    if not named and not wording.is_everywhere(message):
        message.require_quote()
    return named or next(iter(wording.singled_out(message)), None), all_first or bool(plain(rest))


def _only_asks(standing: Standing) -> bool:
    return not (standing.jobs or standing.shell or standing.running_turn)


def _name_what_works_on(message: Message, busy: dict[Lane, Standing]) -> None:
    """A forgotten question has taken the stop, which may have been meant for work elsewhere."""
    if working := [each.name for each in busy.values() if not _only_asks(each)]:
        message.say(about_conversations.still_working(working))


def _task(standing: Standing) -> str:
    turn, job = standing.turn, next(iter(standing.jobs), standing.shell)
    if (running := standing.running_turn) and not running.job_key:  # typed at the desk, so the jobs wait behind it
        return running.task
    return job.text if job else turn.task if turn else ""
