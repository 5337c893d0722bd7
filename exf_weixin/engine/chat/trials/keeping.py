"""Merges a trial's changes into its project."""

from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.slow_commands import Conclusion, Work, slow_work
from exf_weixin.engine.chat.trials import copies, pending
from exf_weixin.engine.chat.waiting import require_quiet, wait_for_quiet
from exf_weixin.engine.conversations import finding, names, opening
from exf_weixin.engine.core import workspaces
from exf_weixin.engine.core.context import Tx
from exf_weixin.model import Conversation, Lane, Reply, ReplyKind
from exf_weixin.model.snapshots import KEEPING, Changeset
from exf_weixin.model.trials import Trial, TrialChanges
from exf_weixin.phrases import about_trials, for_agents
from exf_weixin.project.snapshots import comparing, merging, restoring
from exf_weixin.project.snapshots.merging import Conflict
from exf_weixin.project.snapshots.repository import NoSnapshot, gap_for


def _left_unfinished(work: Work) -> str:
    trial = work.core.store.trials.get(work.lane)
    return about_trials.cut_off(work.name) if trial and trial.keeping else ""


@slow_work(KEEPING, left_unfinished=_left_unfinished)
async def keep(work: Work) -> Conclusion:
    trial = copies.trial_of(work)
    source = work.core.store.conversations.get(trial.source_id)
    for place in (work.conversation, source):
        await wait_for_quiet(work.turns, place)
    try:
        changes = await copies.changes_in(work, trial)
        if not (changes.paths or trial.keeping):
            raise Refused("nothing_to_keep", about_trials.nothing_to_keep(work.name, changes))
        paths = await _merge(work, trial, source, changes.end)
    except restoring.HalfDone as failure:
        phrase = about_trials.cut_off if isinstance(failure.__cause__, ConnectionError) else about_trials.half_kept
        raise Refused("half_done", phrase(work.name)) from None
    except (Conflict, NoSnapshot, OSError) as failure:
        raise _refusal(work, trial, failure) from None
    return lambda tx: _conclude(tx, work, source, changes, paths)


def _refusal(work: Work, trial: Trial, failure: Conflict | NoSnapshot | OSError) -> Refused:
    if copies.unfinished_merge(work.core, trial):
        return Refused("half_done", about_trials.still_unfinished(work.name, merging.obstacle_in(failure)))
    if isinstance(failure, Conflict):
        return Refused("conflict", about_trials.conflict(work.name, failure.paths))
    return Refused("no_snapshot", about_trials.not_kept(work.name, gap_for(failure)))


async def _merge(work: Work, trial: Trial, source: Conversation, end: str) -> list[str]:
    """Its changeset is stored before any file is touched, so that a repeat after a crash finishes that same step."""
    core, project, copy = work.core, copies.project_of(work, trial), work.turns.directories.of(work.conversation)
    begun = copies.unfinished_merge(core, trial)
    async with project.lock:
        for place in (work.conversation, source):
            require_quiet(work.turns, place)
        if not begun:
            await copies.pin(copy, end)  # it is the base from now on, if the copy stays
            await project.take()  # which also makes its store anew, if that has been pruned
            await workspaces.call(project.repository.fetch, copy.repository, [trial.base, end])
        steps = begun.steps if begun else [(trial.base, end)]
        plan = await workspaces.call(merging.plan, project.snapshots, steps)
        changeset = begun or Changeset(source.lane, source.id, source.cwd or "", core.now(), marks=plan.step)
        # Nothing may fail once the files are in place, since that would be reported as "nothing was touched".
        paths = await workspaces.call(comparing.changed_paths, project.repository, changeset.steps)
        if not begun:
            title = about_trials.title(work.name, trial.task)
            changeset = changeset._replace(title=title, file_count=len(plan.differences))
            changeset = await core.commit(lambda tx: _begin(tx, trial, changeset, end))
        else:  # the steps of an undo or redo of the half that was merged would miss the other half
            await core.commit(lambda tx: tx.store.changes.save(changeset._replace(reversing=(), reversal=())))
        try:
            await workspaces.call(restoring.apply, project.snapshots, plan)
        except (Conflict, NoSnapshot, OSError):
            if not begun:
                await core.commit(lambda tx: _take_back(tx, trial, changeset))
            raise
    return paths


def _begin(tx: Tx, trial: Trial, changeset: Changeset, end: str) -> Changeset:
    id = tx.store.changes.save(changeset)
    tx.store.trials.update(trial.lane, keeping=id, keeping_up_to=end)
    return changeset._replace(id=id)


def _take_back(tx: Tx, trial: Trial, changeset: Changeset) -> None:
    tx.store.changes.save(changeset._replace(file_count=0))
    tx.store.trials.update(trial.lane, keeping=0, keeping_up_to="")


def _conclude(tx: Tx, work: Work, source: Conversation, changes: TrialChanges, paths: list[str]) -> None:
    """The copy goes, unless it holds more than was merged or something has yet to run in it."""
    trial, name = copies.trial_of(work), work.name
    awaiting = pending.texts(tx, work.lane)
    is_in_use = trial.keeping_up_to != changes.end or copies.is_in_use(tx, work.lane) or bool(awaiting)
    there = _in_the_project(tx, source)
    switch = copies.turn_to(tx, there) if there else ""  # so that a bare /undo or /diff means the project
    if stays := is_in_use or bool(changes.unmergeable or changes.aside):
        tx.store.trials.update(trial.lane, base=trial.keeping_up_to, keeping=0, keeping_up_to="")
    else:
        switch += copies.close(tx, work, trial)
    for lane in {source.lane, there or source.lane}:
        if paths and (told := tx.store.conversations.current(lane)) and told.place == source.place:
            tx.store.briefings.add(told.id, for_agents.kept_changes(trial.task, paths))
    others = [names.name_at(tx, each.lane) for each in tx.store.trials.of_batch(trial.batch) if each.lane != trial.lane]
    text = about_trials.kept(name, paths, changes, others, awaiting, stays=stays)
    tx.post(Reply.of(there or source.lane, ReplyKind.COMMAND, text + switch))


def _in_the_project(tx: Tx, source: Conversation) -> Lane | None:
    current = finding.current(tx, tx.store.contacts.get(source.lane.contact))
    lanes = filter(None, (current, source.lane))
    return next((lane for lane in lanes if opening.outline_at(tx, lane).place == source.place), None)
