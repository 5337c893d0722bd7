"""Puts a changeset's files back, or forward again."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from exf_weixin.engine.chat import addressees
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.slow_commands import Conclusion, Work
from exf_weixin.engine.chat.undoing import in_a_row, subject
from exf_weixin.engine.chat.waiting import require_quiet, wait_for_quiet
from exf_weixin.engine.core import workspaces
from exf_weixin.engine.core.context import Tx
from exf_weixin.engine.turns.directories import Directory
from exf_weixin.model import ConversationKind
from exf_weixin.model.snapshots import Changeset, Gap
from exf_weixin.phrases import about_undo, for_agents
from exf_weixin.project.snapshots import comparing, merging, restoring
from exf_weixin.project.snapshots.merging import Conflict, Plan
from exf_weixin.project.snapshots.repository import NoSnapshot

_IN_A_ROW_SECONDS = 600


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


@contextmanager
def finishing(work: Work, changeset: Changeset) -> Iterator[None]:
    """Once its step has broken off, a refusal must not say that no file was touched."""
    try:
        yield
    except (Conflict, NoSnapshot, OSError) as failure:
        if not changeset.reversing:
            raise
        text = about_undo.still_unfinished(work.name, merging.obstacle_in(failure), is_redo=changeset.is_undone)
        raise Refused("half_done", text) from None


def directory_of(work: Work) -> Directory:
    if not work.conversation.cwd:  # a trial that has been kept or dropped meanwhile
        raise Refused("no_snapshot", about_undo.cannot(work.name, Gap.GONE))
    return work.turns.directories.of(work.conversation)


def _settle_earlier_undos(tx: Tx, changeset: Changeset) -> None:
    """All in its directory, but for those that came right before it, on the way further back."""
    occasion_began_at = max(changeset.began_at, tx.now() - _IN_A_ROW_SECONDS)
    for each in tx.store.changes.undone_by(changeset.lane.contact):
        if each.directory == changeset.directory and each.undone_at <= occasion_began_at and not each.is_settled:
            tx.store.changes.save(each._replace(is_settled=True))


async def plan_for(work: Work, changeset: Changeset) -> Plan:
    require_quiet(work.turns, work.conversation)
    snapshots = work.turns.directories.of(work.conversation).snapshots
    spared = (*changeset.spared, *await moved_in(work, changeset))
    return await workspaces.call(merging.plan, snapshots, changeset.steps_back, spared)


async def moved_in(work: Work, changeset: Changeset) -> list[str]:
    if changeset.reversal or changeset.reversing:  # those steps have left them out already
        return []
    repository, age = work.turns.directories.of(work.conversation).repository, work.core.now() - changeset.began_at
    return await workspaces.call(comparing.moved_in, repository, changeset.steps, age)


async def reverse(work: Work, changeset: Changeset, listed: Collection[str] | None = None) -> Conclusion:
    """Its step is stored before any file is touched, so that a repeat after a crash finishes that same step."""
    core, directory = work.core, directory_of(work)
    await wait_for_quiet(work.turns, work.conversation)
    with refusing(work), finishing(work, changeset):
        async with directory.lock:
            _require_unreversed(work, changeset)
            plan = await plan_for(work, changeset)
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
        is_undone, task = not changeset.is_undone, task_of(work, changeset)
        if is_undone:
            _settle_earlier_undos(tx, changeset)
        undone_at = tx.now() if is_undone else 0
        tx.store.changes.save(changeset._replace(reversal=step, reversing=(), undone_at=undone_at, is_settled=False))
        tx.store.changes.set_undone(changeset.id, is_undone=is_undone)
        subject.point_redo_at(tx, work.conversation)
        in_a_row.note(tx, work.conversation)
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


def task_of(work: Work, changeset: Changeset) -> str:
    turn = work.core.store.turns.get(changeset.turn_id or 0)
    return turn.task if turn else changeset.title
