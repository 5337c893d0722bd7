"""/undo and /redo."""

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile

from exf_weixin.engine.chat import addressees, looking
from exf_weixin.engine.chat.addressees import Addressee
from exf_weixin.engine.chat.arguments import plain
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.slow_commands import Conclusion, Work, slow_work
from exf_weixin.engine.chat.table import command
from exf_weixin.engine.chat.waiting import require_quiet, wait_for_quiet
from exf_weixin.engine.core import workspaces
from exf_weixin.engine.core.context import Tx
from exf_weixin.engine.queue import lifecycle
from exf_weixin.engine.turns.directories import Directory
from exf_weixin.model import Conversation, ConversationKind, TurnRecord
from exf_weixin.model.snapshots import REDOING, UNDOING, Changeset, Gap
from exf_weixin.phrases import about_undo, for_agents
from exf_weixin.project.selection import all_inside
from exf_weixin.project.snapshots import comparing, merging, restoring
from exf_weixin.project.snapshots.merging import Conflict, Plan
from exf_weixin.project.snapshots.repository import NoSnapshot

_LAST_UNDO = "last undo"
_BARE = "bare"  # a /redo with no name and no quote
_CONFIRMED = "confirmed"
_IN_A_ROW_SECONDS = 600
_LOOKED_BACK = 50  # turns


def _has_a_directory(message: Message, services: Services) -> bool:
    """Otherwise 撤销 is about something that a model has done, and is for the model."""
    return bool(message.meant and not message.in_draft and message.addressee(message.meant[0]).conversation.cwd)


@command(
    "undo",
    "[NAME]",
    timely_words=("撤销", "撤销一下", "撤回", "撤回一下"),
    when=_has_a_directory,
    for_each=True,
    owner_only=True,
    daily=True,
    help="撤销上一轮对文件的改动",
    manual="List the files that the last turn changed, and on a yes [put them back](workspace.md#undo). "
    "The words count only for an agent with a directory.",
)
def undo(message: Message, argument: str, services: Services) -> None:
    services.slow_commands.confirmations.note_command(message)
    addressee, turn = _subject(message, argument)
    _require_ready(message, addressee, "undo")
    _point_redo_at(message.tx, addressee.conversation)
    services.slow_commands.add(message, addressee, _offer, *([str(turn.id)] if turn else []))


@command(
    "redo",
    "[NAME]",
    for_each=True,
    owner_only=True,
    help="把刚撤销的改动改回来",
    manual="Take the last `/undo` back, in whichever conversation that was",
)
def redo(message: Message, argument: str, services: Services) -> None:
    services.slow_commands.confirmations.note_command(message)
    is_bare = not (argument or message.mentioned or message.incoming.quote)
    addressee = (_of_the_last_undo(message) if is_bare else None) or _subject(message, argument)[0]
    _require_ready(message, addressee, "redo")
    services.slow_commands.add(message, addressee, _redo, *([_BARE] if is_bare else []))


def _point_redo_at(tx: Tx, conversation: Conversation) -> None:
    """An undo by name or by quote does not make its conversation the current one."""
    tx.store.contacts.set_menu(conversation.lane.contact, _LAST_UNDO, [conversation.id])


def _of_the_last_undo(message: Message) -> Addressee | None:
    match message.store.contacts.menu(message.sender, _LAST_UNDO):
        case [conversation_id]:
            return addressees.of(message.tx, message.store.conversations.find(conversation_id))
    return None


def _subject(message: Message, argument: str) -> tuple[Addressee, TurnRecord | None]:
    addressee, turn, rest, is_a_guess = looking.subject_of(message, argument, needs_directory=True)
    if plain(rest):
        raise message.unknown(argument)
    if is_a_guess and addressee.conversation.kind is ConversationKind.SCHEDULE:
        addressee = _instead_of_the_run(message, addressee) or addressee
    return addressee, turn


def _require_ready(message: Message, addressee: Addressee, command_name: str) -> None:
    message.require_fresh(command_name)
    # A task that was sent just before has no turn yet, and the turn before it would pass for the last.
    if (head := message.store.jobs.head(addressee.lane)) and lifecycle.phase(head) is lifecycle.Phase.WAITING:
        raise Refused("busy", about_undo.task_waits(addressee.name, head.text), addressee.lane)


def _instead_of_the_run(message: Message, run: Addressee) -> Addressee | None:
    """Below a run's answer: its agent's chat, from where /undo goes further back, if that includes the run's changes.

    A run that has changed nothing leaves the current conversation as the one that is meant.
    """
    changes, place = message.store.changes, (run.conversation.host, run.conversation.cwd or "")
    own = [each for each in changes.to_undo(run.lane, *place, _LOOKED_BACK) if each.turn_id]
    undone = changes.to_redo(run.lane, *place)
    if not own and not (undone and undone.turn_id):
        if not ((turn := message.store.turns.latest(run.lane)) and (last := changes.of_turn(turn.id))):
            return None  # with no snapshots, nothing is known of what it changed
        if not last.is_undone:  # otherwise /undo has passed over it, and offered to go further back
            current = message.addressee() if message.current else None
            return current if current and current.conversation.cwd else None
    if run.conversation.program or message.store.jobs.head(run.lane.chat):
        return None
    if not (chat := addressees.at(message.tx, run.lane.chat)) or chat.conversation.place != run.conversation.place:
        return None
    return chat if not own or own[:1] == changes.to_undo(chat.lane, *place, 1) else None


@contextmanager
def refusing(work: Work) -> Iterator[None]:
    """Words whatever can go wrong with a directory's snapshots."""
    try:
        yield
    except Conflict as conflict:
        raise Refused("conflict", about_undo.conflict(work.name, conflict.paths)) from None
    except NoSnapshot as failure:
        raise Refused("no_snapshot", about_undo.cannot(work.name, failure.gap)) from None
    except ConnectionError:
        raise Refused("no_snapshot", about_undo.cannot(work.name, Gap.UNREACHABLE)) from None
    except OSError as error:
        raise Refused("not_written", about_undo.not_written(work.name, error.strerror or "")) from None


@slow_work("undo", may_ask=True)
async def _offer(work: Work) -> Conclusion:
    directories, directory = work.turns.directories, _directory(work)
    await wait_for_quiet(work.turns, work.conversation)
    with refusing(work):
        for candidate in _candidates(work):
            try:
                changeset = await directories.ended(candidate)
            except NoSnapshot as failure:
                return _passing_over(work, candidate, failure.gap)
            if changeset.file_count != 0:
                break
        else:
            raise Refused("nothing_to_undo", _why_nothing(work))
        try:
            async with directory.lock:
                plan, moved_in = await _plan(work, changeset), await _moved_in(work, changeset)
        except Conflict as conflict:
            return work.saying(about_undo.conflict(work.name, conflict.paths, can_quote=not work.arguments))
        turn = work.core.store.turns.get(changeset.turn_id or 0)
        reported = all_inside(directory.workspace.directory, turn.report.edited if turn else ())
        beyond = await workspaces.call(comparing.beyond, directory.repository, changeset.steps, reported)
    if not plan.differences:
        return _passing_over(work, changeset, None, moved_in)
    title = about_undo.title(_task(work, changeset), is_latest=not turn or _is_latest(work, turn))
    detail = about_undo.detail(plan.differences, changeset, *beyond, moved_in=moved_in)
    if _has_an_earlier_part(work, changeset):
        detail += f"\n{about_undo.ONLY_A_PART}"
    if work.commands.confirmations.is_open(work.lane, title, detail):
        return work.pointing_back(about_undo.ASKED_ALREADY)
    arguments = str(changeset.id), json.dumps([each.path for each in plan.differences])

    def on_yes(tx: Tx) -> None:
        work.commands.store(tx, work.lane, work.conversation_id, _undo, *arguments)

    return lambda tx: work.commands.confirmations.ask(tx, "undo", work.conversation, title, detail, on_yes)


def _is_latest(work: Work, turn: TurnRecord) -> bool:
    """Not if its agent has since changed that directory outside its chat, as in a task for a teammate."""
    store = work.core.store
    last = None if work.lane.track else store.turns.latest_of_agent(work.lane)
    since = store.changes.of_turn(last.id) if last and last.began_at > (turn.ended_at or turn.began_at) else None
    if since and since.file_count and not since.is_undone and since.directory == work.conversation.cwd:
        return False
    return turn == looking.last_turn(work.core, work.conversation)


def _directory(work: Work) -> Directory:
    if not work.conversation.cwd:  # a trial that has been kept or dropped meanwhile
        raise Refused("no_snapshot", about_undo.cannot(work.name, Gap.GONE))
    return work.turns.directories.of(work.conversation)


def _candidates(work: Work) -> list[Changeset]:
    changes = work.core.store.changes
    if not work.arguments:
        return changes.to_undo(work.lane, work.conversation.host, work.conversation.cwd or "", _LOOKED_BACK)
    quoted = changes.of_turn(int(work.arguments[0]))
    if quoted and quoted.is_undone and not quoted.gap:
        raise Refused("nothing_to_undo", about_undo.undone_already(work.name))
    return [quoted] if quoted else []


def _has_an_earlier_part(work: Work, changeset: Changeset) -> bool:
    """A task that broke off and went on is several turns."""
    store = work.core.store
    if not ((turn := store.turns.get(changeset.turn_id or 0)) and turn.job_key):
        return False
    there = store.changes.to_undo(work.lane, work.conversation.host, changeset.directory, _LOOKED_BACK)
    earlier = (each for each in there if each.id < changeset.id)
    return any((part := store.turns.get(each.turn_id or 0)) and part.job_key == turn.job_key for each in earlier)


def _why_nothing(work: Work) -> str:
    if not work.turns.directories.are_wanted(work.conversation):
        return about_undo.cannot(work.name, Gap.OFF)
    return about_undo.nothing(work.name, is_quoted=bool(work.arguments))


def _passing_over(work: Work, changeset: Changeset, gap: Gap | None, moved_in: Sequence[str] = ()) -> Conclusion:
    """It is said first, so that nobody takes an earlier turn back in the belief that it is the last."""
    earlier = [each for each in _candidates(work) if each.id < changeset.id and not each.gap]
    is_for_good = gap is None or gap is changeset.gap

    def conclude(tx: Tx) -> None:
        if can_go_on := bool(earlier) and is_for_good:
            tx.store.changes.set_undone(changeset.id, is_undone=True)
        text = about_undo.cannot(work.name, gap) if gap else about_undo.as_before(work.name, _task(work, changeset))
        if moved_in:
            text = about_undo.only_moved_in(work.name, moved_in)
        work.say(tx, text + (about_undo.AGAIN if can_go_on else ""))

    return conclude


def _undo_left_unfinished(work: Work) -> str:
    changeset = work.core.store.changes.get(int(work.arguments[0]))
    return about_undo.cut_off(work.name, is_redo=False) if changeset and changeset.reversing else ""


def _to_redo(work: Work) -> Changeset | None:
    return work.core.store.changes.to_redo(work.lane, work.conversation.host, work.conversation.cwd or "")


def _redo_left_unfinished(work: Work) -> str:
    changeset = _to_redo(work)
    return about_undo.cut_off(work.name, is_redo=True) if changeset and changeset.reversing else ""


@slow_work(UNDOING, left_unfinished=_undo_left_unfinished)
async def _undo(work: Work) -> Conclusion:
    changeset = work.core.store.changes.get(int(work.arguments[0]))
    if not changeset or changeset.is_undone:
        raise Refused("nothing_to_undo", about_undo.undone_already(work.name))
    return await _reverse(work, changeset, listed=set(json.loads(work.arguments[1])))


@slow_work(REDOING, may_ask=True, left_unfinished=_redo_left_unfinished)
async def _redo(work: Work) -> Conclusion:
    """It needs no yes for the undo that was just made. An earlier one may have been meant to stay, so it asks."""
    changeset = _to_redo(work)
    if _CONFIRMED in work.arguments:
        changeset = changeset if changeset and str(changeset.id) in work.arguments else None
    elif not (changeset and changeset.reversing):
        if work.commands.confirmations.waits_in(work.lane, "undo"):
            return work.pointing_back(about_undo.NOT_UNDONE_YET)
        if _BARE in work.arguments and (later := _undone_after(work, changeset)):
            return _offer_to_redo(work, *later)
        if changeset and changeset.is_settled:
            return _offer_to_redo(work, changeset, work.conversation)
    if not changeset:
        raise Refused("nothing_to_redo", about_undo.nothing_to_redo(work.name))
    return await _reverse(work, changeset)


def _undone_after(work: Work, own: Changeset | None) -> tuple[Changeset, Conversation] | None:
    """The last one, in any conversation that is still there. A trial that was kept or dropped has no directory."""
    for changeset in takewhile(lambda each: each != own, work.core.store.changes.undone_by(work.lane.contact)):
        its = addressees.of(work.core, work.core.store.conversations.find(changeset.conversation_id))
        if its and its.conversation.cwd == changeset.directory:
            return changeset, its.conversation
    return None


def _settle_earlier_undos(tx: Tx, changeset: Changeset) -> None:
    """All in its directory, but for those that came right before it, on the way further back."""
    occasion_began_at = max(changeset.began_at, tx.now() - _IN_A_ROW_SECONDS)
    for each in tx.store.changes.undone_by(changeset.lane.contact):
        if each.directory == changeset.directory and each.undone_at <= occasion_began_at and not each.is_settled:
            tx.store.changes.save(each._replace(is_settled=True))


def _offer_to_redo(work: Work, changeset: Changeset, conversation: Conversation) -> Conclusion:
    confirmations, lane = work.commands.confirmations, conversation.lane
    title, detail = about_undo.title_of_redo(_task(work, changeset)), about_undo.MAY_BE_ANOTHER
    if confirmations.is_open(lane, title, detail):
        return work.pointing_back(about_undo.REDO_ASKED_ALREADY)

    def on_yes(tx: Tx) -> None:
        work.commands.store(tx, lane, conversation.id, _redo, _CONFIRMED, str(changeset.id))

    return lambda tx: confirmations.ask(tx, "redo", conversation, title, detail, on_yes)


async def _plan(work: Work, changeset: Changeset) -> Plan:
    require_quiet(work.turns, work.conversation)
    snapshots = work.turns.directories.of(work.conversation).snapshots
    spared = (*changeset.spared, *await _moved_in(work, changeset))
    return await workspaces.call(merging.plan, snapshots, changeset.steps_back, spared)


async def _moved_in(work: Work, changeset: Changeset) -> list[str]:
    if changeset.reversal or changeset.reversing:  # those steps have left them out already
        return []
    repository, age = work.turns.directories.of(work.conversation).repository, work.core.now() - changeset.began_at
    return await workspaces.call(comparing.moved_in, repository, changeset.steps, age)


async def _reverse(work: Work, changeset: Changeset, listed: Collection[str] | None = None) -> Conclusion:
    """Its step is stored before any file is touched, so that a repeat after a crash finishes that same step."""
    core, directory = work.core, _directory(work)
    await wait_for_quiet(work.turns, work.conversation)
    with refusing(work):
        async with directory.lock:
            _require_unreversed(work, changeset)
            plan = await _plan(work, changeset)
            if listed is not None and any(each.path not in listed for each in plan.differences):
                raise Refused("changed", about_undo.changed_meanwhile(work.name))
            step = changeset.reversing or plan.step
            # Nothing may fail once the files are in place, since that would be reported as "nothing was touched".
            paths = await workspaces.call(comparing.changed_paths, directory.repository, [(step[0], step[1])])
            await core.commit(lambda tx: tx.store.changes.save(changeset._replace(reversing=step)))
            try:
                await workspaces.call(restoring.apply, directory.snapshots, plan)
            except restoring.HalfDone as failure:
                phrase = about_undo.cut_off if isinstance(failure.__cause__, ConnectionError) else about_undo.half_done
                raise Refused("half_done", phrase(work.name, is_redo=changeset.is_undone)) from None
            except (Conflict, NoSnapshot, OSError):
                await core.commit(lambda tx: tx.store.changes.save(changeset))
                raise

    def conclude(tx: Tx) -> None:
        is_undone, task = not changeset.is_undone, _task(work, changeset)
        if is_undone:
            _settle_earlier_undos(tx, changeset)
        undone_at = tx.now() if is_undone else 0
        tx.store.changes.save(changeset._replace(reversal=step, reversing=(), undone_at=undone_at, is_settled=False))
        tx.store.changes.set_undone(changeset.id, is_undone=is_undone)
        _point_redo_at(tx, work.conversation)
        for told in _who_knows_of(tx, work, changeset):
            tx.store.briefings.add(told, for_agents.reversed_changes(task, paths, is_undone=is_undone))
        work.say(tx, (about_undo.undone if is_undone else about_undo.redone)(work.name, task, len(paths)))

    return conclude


def _who_knows_of(tx: Tx, work: Work, changeset: Changeset) -> set[int]:
    """The conversations' ids. A schedule's run may go on, and its agent's chat hears of what it did."""
    ids = {(tx.store.conversations.current(work.lane) or work.conversation).id}
    if (run := tx.store.conversations.current(changeset.lane)) and run.kind is ConversationKind.SCHEDULE:
        ids.add(run.id)
        if chat := addressees.at(tx, run.lane.chat):
            ids.add(chat.conversation.id)
    return ids


def _require_unreversed(work: Work, changeset: Changeset) -> None:
    """Several conversations can reach one changeset. A second, empty step would replace the one that /redo needs."""
    now = work.core.store.changes.get(changeset.id)
    if now and (now.is_undone, now.reversing) == (changeset.is_undone, changeset.reversing):
        return
    if changeset.is_undone:
        raise Refused("nothing_to_redo", about_undo.nothing_to_redo(work.name))
    raise Refused("nothing_to_undo", about_undo.undone_already(work.name))


def _task(work: Work, changeset: Changeset) -> str:
    turn = work.core.store.turns.get(changeset.turn_id or 0)
    return turn.task if turn else changeset.title
