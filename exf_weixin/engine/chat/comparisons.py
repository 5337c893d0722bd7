"""What /diff can compare: the uncommitted changes, a turn's, a trial's, or those since or between commits."""

from typing import NamedTuple

from exf_weixin.engine.chat import looking
from exf_weixin.engine.chat.slow_commands import Work
from exf_weixin.engine.core import outgoing, workspaces
from exf_weixin.model import TurnRecord
from exf_weixin.model.changes import Changes
from exf_weixin.model.snapshots import Changeset, Gap
from exf_weixin.phrases import about_diff, about_trials, label
from exf_weixin.project import changes, patches
from exf_weixin.project.selection import EVERYTHING, Selection, all_inside
from exf_weixin.project.snapshots.repository import NoSnapshot


class Span(NamedTuple):
    """With no turn and no commit, what is uncommitted. It is stored, as JSON, with a list's numbers."""

    is_a_turn: bool = False
    turn_id: int = 0  # none if there has been no turn
    commit: str = ""
    revision: str = ""  # as the owner has named that commit
    is_a_trial: bool = False  # all that a trial has changed
    until: str = ""  # a later commit, in place of the files as they are


class Compared(NamedTuple):
    span: Span
    title: str
    changes: Changes


class Comparer:
    """Its calls raise `Unreadable` or OSError."""

    def __init__(self, work: Work) -> None:
        self._work, self._store = work, work.core.store
        self.workspace = workspaces.of(work.core, work.conversation)
        self._is_ours = outgoing.ours(work.core.home, self.workspace)
        latest = looking.last_turn(work.core, work.conversation)
        host = self._store.conversations.get(latest.conversation_id).host if latest and latest.conversation_id else ""
        self._latest = latest if latest and (host, latest.cwd) == (self.workspace.host, work.conversation.cwd) else None
        self.last_turn = Span(is_a_turn=True, turn_id=self._latest.id if self._latest else 0)

    async def usual(self) -> Compared:
        """What is uncommitted, or else the last turn's changes. Of a trial, all that it has changed."""
        if self._store.trials.get(self._work.lane):
            return await self.compare(Span(is_a_trial=True))
        try:
            first = await self._in_git(Span(), EVERYTHING)
        except changes.NoRepository as outside:
            first = Compared(Span(), about_diff.outside(self._work.name, outside.why), Changes([], {}))
        if first.changes.files:
            return first
        span = self.last_turn
        title, found = await self._of_turn(span, EVERYTHING)
        if not (found.files or found.ignored) and (earlier := self._last_change()):
            span = Span(is_a_turn=True, turn_id=earlier.id)
            title, found = await self._of_turn(span, EVERYTHING)
            title = about_diff.earlier(earlier.task) + title
        listed = {file.path for file in found.files}
        ignored = dict.fromkeys((*found.ignored, *first.changes.ignored))
        found = found._replace(ignored=[path for path in ignored if path not in listed])
        return Compared(span, f"{first.title}。{title}", found)

    def _last_change(self) -> TurnRecord | None:
        """The turn to show if the last one is known to have changed nothing, as when it only committed."""
        last = self._store.changes.of_turn(self.last_turn.turn_id)
        if not last or last.file_count != 0:
            return None
        found = self._store.changes.to_undo(self._work.lane, self.workspace.host, last.directory, 1)
        return self._store.turns.get(found[0].turn_id or 0) if found else None

    async def compare(self, span: Span, selection: Selection = EVERYTHING) -> Compared:
        if span.is_a_trial:
            return Compared(span, *await self._of_trial(selection))
        if span.is_a_turn:
            title, found = await self._of_turn(span, selection)
            return Compared(span, label(self._work.name) + title, found)
        try:
            return await self._in_git(span, selection)
        except changes.NoRepository as outside:
            return Compared(span, about_diff.outside(self._work.name, outside.why), Changes([], {}))

    async def since(self, revision: str) -> Span | None:
        if ends := await workspaces.call(changes.ends_of, self.workspace, revision):
            return Span(commit=ends[0], revision=revision, until=ends[1])
        commit = await workspaces.call(changes.commit_of, self.workspace, revision)
        return Span(commit=commit, revision=revision) if commit else None

    async def _in_git(self, span: Span, selection: Selection) -> Compared:
        name, edited = self._work.name, self._latest.report.edited if self._latest and not span.commit else ()
        if span.until:
            found = await workspaces.call(
                changes.between, self.workspace, self._is_ours, span.commit, span.until, selection
            )
            return Compared(span, about_diff.between(name, span.revision, len(found.files)), found)
        found = await workspaces.call(
            changes.uncommitted, self.workspace, self._is_ours, edited, since=span.commit, selection=selection
        )
        if span.commit:
            return Compared(span, about_diff.since(name, span.revision, len(found.files)), found)
        return Compared(span, about_diff.uncommitted(name, found), found)

    async def _of_turn(self, span: Span, selection: Selection) -> tuple[str, Changes]:
        await workspaces.call(changes.require_directory, self.workspace)
        if not (turn := self._store.turns.get(span.turn_id)):
            return about_diff.NO_TURN, Changes([], {})
        is_latest, is_running = span == self.last_turn, not turn.ended_at
        try:
            found, is_undone = await self._by_snapshots(turn, selection)
        except NoSnapshot as failure:
            diffs, edited = self._store.turns.output(turn.id).diffs, turn.report.edited
            found = await workspaces.call(patches.reported, diffs, edited, self.workspace, self._is_ours, selection)
            return about_diff.reported(len(found.files), failure.gap, is_latest=is_latest, is_running=is_running), found
        title = about_diff.of_turn(len(found.files), is_latest=is_latest, is_running=is_running, is_undone=is_undone)
        return title, found

    async def _of_trial(self, selection: Selection) -> tuple[str, Changes]:
        await workspaces.call(changes.require_directory, self.workspace)
        work, directory = self._work, self._work.turns.directories.of(self._work.conversation)
        if not (trial := self._store.trials.get(work.lane)):
            return about_trials.is_gone(work.name), Changes([], {})
        try:
            async with directory.lock:
                marks = trial.base, (await directory.take()).id
            whole = Changeset(work.lane, work.conversation_id, str(self.workspace.directory), 0, marks=marks)
            found = await work.turns.directories.changes_of(whole, selection, ())
        except NoSnapshot as failure:
            return about_trials.cannot_compare(work.name, failure.gap), Changes([], {})
        found = await workspaces.call(patches.showable_changes, found, self.workspace, self._is_ours, selection)
        return about_trials.has_changed(work.name, len(found.files)), found

    async def _by_snapshots(self, turn: TurnRecord, selection: Selection) -> tuple[Changes, bool]:
        """And whether they are undone."""
        directories = self._work.turns.directories
        if not (changeset := self._store.changes.of_turn(turn.id)):
            raise NoSnapshot(Gap.EXPIRED if directories.are_wanted(self._work.conversation) else Gap.OFF)
        edited = all_inside(self.workspace.directory, turn.report.edited)
        found = await directories.changes_of(changeset, selection, edited)
        found = await workspaces.call(patches.showable_changes, found, self.workspace, self._is_ours, selection)
        return found, changeset.is_undone
