"""Making a trial's copy, seeing what has been done in it, and removing it."""

import asyncio
import re
from contextlib import suppress

from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.slow_commands import Conclusion, Work, slow_work
from exf_weixin.engine.chat.trials import pending
from exf_weixin.engine.conversations import finding, names, opening
from exf_weixin.engine.core import workspaces
from exf_weixin.engine.core.context import Context, Tx
from exf_weixin.engine.turns.directories import Directory
from exf_weixin.model import Lane, Reply, ReplyKind, Status, place_of
from exf_weixin.model.snapshots import Changeset, Gap
from exf_weixin.model.trials import Trial, TrialChanges
from exf_weixin.phrases import about_trials, for_agents
from exf_weixin.project import copying
from exf_weixin.project.snapshots import comparing
from exf_weixin.project.snapshots.repository import NoSnapshot, gap_for

_BASE = "base"
_SILENT_SECONDS = 3
_MADE_BY_TOOLS = re.compile(r"(^|/)(node_modules|__pycache__|\.venv|\.\w*cache)/|\.pyc$|\.DS_Store$")


def trial_of(work: Work) -> Trial:
    if not (trial := work.core.store.trials.get(work.lane)):
        raise Refused("closed", about_trials.is_gone(work.name))
    return trial


def is_in_use(context: Context, lane: Lane) -> bool:
    """A message runs or waits to, or a shell command does. A held one only waits for the owner."""
    head = context.store.jobs.head(lane)
    return bool(head and head.status is Status.QUEUED) or bool(context.store.jobs.shell_in(lane))


def unfinished_merge(context: Context, trial: Trial) -> Changeset | None:
    """That of a /keep which broke off, unless it has been undone since."""
    begun = context.store.changes.get(trial.keeping)
    return begun if begun and not begun.is_undone else None


def project_of(work: Work, trial: Trial) -> Directory:
    return work.turns.directories.of(work.core.store.conversations.get(trial.source_id))


@slow_work("trial-copy", needs_host=False)
async def make(work: Work) -> Conclusion:
    """The trial's jobs wait for it. After a crash it starts over."""
    trial, places = trial_of(work), list[str]()
    notice = work.turns.tasks.spawn(_say_that_it_takes_long(work))
    try:
        await workspaces.reach(work.core, work.core.store.conversations.get(trial.source_id))
        project = project_of(work, trial)
        async with project.lock:
            snapshot = await project.take()
        layout = await workspaces.call(copying.lay_out, project.workspace, trial.lane.track)
        places += dict.fromkeys(map(str, (layout.directory, layout.top)))
        await workspaces.call(copying.make, project.repository, snapshot, layout)
        base, *top_base = [await _pin_the_start(work, project, place) for place in places]
        refs = await workspaces.call(copying.refs_of, project.workspace.at(layout.directory))
    except (NoSnapshot, OSError) as failure:
        return _giving_up(work, trial, gap_for(failure), places)
    finally:
        notice.cancel()

    def conclude(tx: Tx) -> None:
        tx.store.trials.update(trial.lane, base=base, refs=refs)
        if top_base:
            tx.store.trials.update(trial.lane, top=str(layout.top), top_base=top_base[0])
        pending.follow(tx, trial.lane, str(layout.directory))
        tx.store.conversations.set_directory(trial.lane, str(layout.directory))
        tx.store.briefings.add(work.conversation_id, for_agents.IN_A_COPY)
        _announce(tx, trial)
        if snapshot.manifest.skipped:
            work.say(tx, about_trials.left_out(work.name, sorted(snapshot.manifest.skipped)))

    return conclude


async def _say_that_it_takes_long(work: Work) -> None:
    await asyncio.sleep(_SILENT_SECONDS)
    await work.core.commit(work.saying(about_trials.copying(work.name)))


def _announce(tx: Tx, latest: Trial) -> None:
    """Those of one /try together, once each has its copy or has been given up."""
    trials = tx.store.trials.of_batch(latest.batch)
    if trials and all(each.base for each in trials):
        projects = [tx.store.conversations.get(each.source_id).place for each in trials]
        text = about_trials.begun([names.name_at(tx, each.lane) for each in trials], projects)
        about = trials[0].lane if len(trials) == 1 else Lane(latest.lane.contact, "")  # where a quote of it leads
        tx.post(Reply.of(about, ReplyKind.COMMAND, text))
        for each in trials:
            tx.wake(each.lane)


async def _pin_the_start(work: Work, project: Directory, place: str) -> str:
    directory = work.turns.directories.at(project.workspace.at(place))
    await work.turns.directories.remove(directory)  # what an earlier attempt has left
    async with directory.lock:
        snapshot = await directory.take()
    await pin(directory, snapshot.id)
    return snapshot.id


async def pin(directory: Directory, snapshot_id: str) -> None:
    """So that it is never pruned."""
    await workspaces.call(directory.repository.git, "update-ref", f"refs/{_BASE}/{snapshot_id}", snapshot_id)


def _giving_up(work: Work, trial: Trial, gap: Gap, places: list[str]) -> Conclusion:
    def conclude(tx: Tx) -> None:
        name, texts = work.name, pending.texts(tx, trial.lane)
        text = about_trials.not_made(name, texts, gap) + close(tx, work, trial, places)
        work.say(tx, text)
        _announce(tx, trial)

    return conclude


async def changes_in(work: Work, trial: Trial) -> TrialChanges:
    """Since its start, or since it was last kept. Raises NoSnapshot."""
    conversation = work.core.store.conversations.current(trial.lane)
    if not (trial.base and conversation):
        raise NoSnapshot(Gap.GONE)
    directory = work.turns.directories.of(conversation)
    async with directory.lock:
        end = await directory.take()
    repository, step = directory.repository, (trial.base, end.id)
    comparison = await workspaces.call(comparing.compare, repository, step)
    added, removed = await workspaces.call(comparing.count_lines, repository, comparison)
    unmergeable = [path for path in sorted(comparing.left_out(end.manifest)) if not _MADE_BY_TOOLS.search(path)]
    if trial.top:
        unmergeable += await _changes_outside(work, trial, directory)
    has_moved_refs, aside = await workspaces.call(copying.refs_of, directory.workspace) != trial.refs, list[str]()
    if has_moved_refs:
        aside = await workspaces.call(copying.work_aside, directory.workspace, project_of(work, trial).workspace)
    paths = [each.path for each in comparison.differences]
    return TrialChanges(end.id, paths, added, removed, unmergeable, has_moved_refs, aside)


async def _changes_outside(work: Work, trial: Trial, inner: Directory) -> list[str]:
    top = work.turns.directories.at(inner.workspace.at(trial.top))
    async with top.lock:
        end = await top.take()
    way = inner.workspace.directory.relative_to(top.workspace.directory)
    paths = await workspaces.call(comparing.changed_paths, top.repository, [(trial.top_base, end.id)])
    paths += sorted(path for path in comparing.left_out(end.manifest) if not _MADE_BY_TOOLS.search(path))
    return ["../" * len(way.parts) + path for path in paths if not path.startswith(f"{way.as_posix()}/")]


def close(tx: Tx, work: Work, trial: Trial, half_made: list[str] | None = None) -> str:
    """Nothing reaches it after this, and its files go next. Returns what to say if it was the current conversation."""
    store, lane = tx.store, trial.lane
    conversation, source = store.conversations.current(lane), store.conversations.get(trial.source_id)
    assert conversation
    was_current = store.contacts.get(lane.contact).lane == lane
    pending.cancel(tx, lane)
    places = filter(None, (conversation.cwd, trial.top)) if half_made is None else half_made
    store.trials.remove(lane)
    store.conversations.set_directory(lane, None)
    names.release(tx, conversation)
    work.commands.store(tx, lane, trial.source_id, _remove, *places)
    for other in store.trials.of_batch(trial.batch):
        tx.wake(other.lane)  # they may have waited only for this one to be compared
    return turn_to(tx, source.lane) if was_current else ""


def turn_to(tx: Tx, lane: Lane) -> str:
    """Makes it the current conversation. Returns what to say if it was not."""
    if not finding.can_reach(tx, lane):
        return ""
    was_current = finding.current(tx, tx.store.contacts.get(lane.contact)) == lane
    tx.store.contacts.update(lane.contact, agent_id=lane.agent_id, track=lane.track, bound_at=tx.now())
    if lane.track:
        names.claim(tx, opening.outline_at(tx, lane))
    return "" if was_current else about_trials.now_with(names.name_at(tx, lane))


@slow_work("trial-remove", needs_host=False)
async def _remove(work: Work) -> Conclusion:
    """Its conversation is the project's. The arguments are the copy's directories that may have snapshots."""
    project, directories = workspaces.of(work.core, work.conversation), work.turns.directories
    if project.host and not work.arguments:  # no copy is known to have been begun, so a failure is no news
        with suppress(OSError):
            folder = await workspaces.call(copying.folder_of, project, work.lane.track)
            await workspaces.call(project.remove_tree, str(folder))
        return lambda tx: None
    await work.sessions.end(work.lane)  # on Windows, a folder that a program works in cannot be removed
    folder = await workspaces.call(copying.folder_of, project, work.lane.track)
    for place in work.arguments:
        with suppress(OSError):
            await directories.remove(directories.at(project.at(place)))
    try:
        await workspaces.call(project.at(folder.parent.parent).remove_tree, str(folder))
    except OSError:
        return work.saying(about_trials.not_removed(work.name, place_of(project.host, str(folder))))
    return lambda tx: None
