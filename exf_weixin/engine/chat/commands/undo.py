"""/undo."""

import json
from collections.abc import Sequence

from exf_weixin.engine.chat import looking
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.slow_commands import Conclusion, Work, slow_work
from exf_weixin.engine.chat.table import command
from exf_weixin.engine.chat.undoing import in_a_row, reversing, subject
from exf_weixin.engine.chat.waiting import wait_for_quiet
from exf_weixin.engine.core import workspaces
from exf_weixin.engine.core.context import Tx
from exf_weixin.model import Event, TurnRecord
from exf_weixin.model.snapshots import UNDOING, Changeset, Gap
from exf_weixin.phrases import about_undo
from exf_weixin.project.selection import all_inside
from exf_weixin.project.snapshots import comparing
from exf_weixin.project.snapshots.merging import Conflict
from exf_weixin.project.snapshots.repository import NoSnapshot


def _has_a_directory(message: Message, services: Services) -> bool:
    """Otherwise 撤销 is about something that a model has done, and is for the model."""
    if message.in_draft or not message.meant:
        return False
    return bool(message.addressee(message.meant[0]).conversation.cwd or subject.being_undone(message))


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
    again = subject.being_undone(message, argument)
    addressee, turn = (again, None) if again else subject.find(message, argument)
    if again and in_a_row.began_with_a_look(message):
        message.event = Event.LOOKED
    subject.require_ready(message, addressee, "undo")
    in_a_row.note_command(message, addressee.conversation)
    subject.point_redo_at(message.tx, addressee.conversation)
    services.slow_commands.add(message, addressee, _offer, *([str(turn.id)] if turn else []))


@slow_work("undo", may_ask=True)
async def _offer(work: Work) -> Conclusion:
    directories, directory = work.turns.directories, reversing.directory_of(work)
    await wait_for_quiet(work.turns, work.conversation)
    with reversing.refusing(work):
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
                with reversing.finishing(work, changeset):
                    plan = await reversing.plan_for(work, changeset)
                moved_in = await reversing.moved_in(work, changeset)
        except Conflict as conflict:
            return work.saying(about_undo.conflict(work.name, conflict.paths, can_quote=not work.arguments))
        turn = work.core.store.turns.get(changeset.turn_id or 0)
        reported = all_inside(directory.workspace.directory, turn.report.edited if turn else ())
        beyond = await workspaces.call(comparing.beyond, directory.repository, changeset.steps, reported)
    if not plan.differences:
        return _passing_over(work, changeset, None, moved_in)
    title = about_undo.title(reversing.task_of(work, changeset), is_latest=not turn or _is_latest(work, turn))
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


def _candidates(work: Work) -> list[Changeset]:
    changes = work.core.store.changes
    if not work.arguments:
        return changes.to_undo(work.lane, work.conversation.host, work.conversation.cwd or "", subject.LOOKED_BACK)
    quoted = changes.of_turn(int(work.arguments[0]))
    if quoted and quoted.is_undone and not quoted.gap:
        raise Refused("nothing_to_undo", about_undo.undone_already(work.name))
    return [quoted] if quoted else []


def _has_an_earlier_part(work: Work, changeset: Changeset) -> bool:
    """A task that broke off and went on is several turns."""
    store = work.core.store
    if not ((turn := store.turns.get(changeset.turn_id or 0)) and turn.job_key):
        return False
    there = store.changes.to_undo(work.lane, work.conversation.host, changeset.directory, subject.LOOKED_BACK)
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
        text = (
            about_undo.cannot_undo(work.name, gap, changeset.directory, is_for_good=is_for_good)
            if gap
            else about_undo.as_before(work.name, reversing.task_of(work, changeset))
        )
        if moved_in:
            text = about_undo.only_moved_in(work.name, moved_in)
        work.say(tx, text + (about_undo.AGAIN if can_go_on else ""))

    return conclude


def _undo_left_unfinished(work: Work) -> str:
    changeset = work.core.store.changes.get(int(work.arguments[0]))
    return about_undo.cut_off(work.name, is_redo=False) if changeset and changeset.reversing else ""


@slow_work(UNDOING, left_unfinished=_undo_left_unfinished)
async def _undo(work: Work) -> Conclusion:
    changeset = work.core.store.changes.get(int(work.arguments[0]))
    if not changeset or changeset.is_undone:
        raise Refused("nothing_to_undo", about_undo.undone_already(work.name))
    return await reversing.reverse(work, changeset, listed=set(json.loads(work.arguments[1])))
