"""The snapshots of each directory, which one turn or command at a time may use."""

import asyncio
import logging
from collections.abc import Collection
from contextlib import suppress

from exf_weixin.base.tasks import Tasks
from exf_weixin.computers.workspace import Workspace
from exf_weixin.engine.core import workspaces
from exf_weixin.engine.core.context import Core
from exf_weixin.model import Conversation
from exf_weixin.model.changes import Changes
from exf_weixin.model.snapshots import Changeset, Gap
from exf_weixin.project.selection import Selection
from exf_weixin.project.snapshots import comparing
from exf_weixin.project.snapshots.repository import KEPT_DAYS, NoSnapshot, Snapshot
from exf_weixin.project.snapshots.taking import Snapshots

log = logging.getLogger(__name__)
_DAY = 86_400
_PRUNED_EVERY_BYTES = 500 * 2**20


class Directory:
    def __init__(self, core: Core, tasks: Tasks, workspace: Workspace) -> None:
        self._core, self._tasks, self.workspace = core, tasks, workspace
        self.snapshots = Snapshots(workspace)
        self.repository = self.snapshots.repository
        self.lock = asyncio.Lock()  # it serves in the order of asking, which keeps a turn's snapshots in theirs
        self.noted_at = 0.0

    async def take(self) -> Snapshot:
        """With the lock held. Raises NoSnapshot."""
        try:
            snapshot = await workspaces.call(self.snapshots.take)
        except NoSnapshot as failure:
            if failure.gap is not Gap.HOME:
                log.warning("no snapshot: %s", failure.gap)
                await self._note()
            raise
        await self._note()
        if self.snapshots.bytes_taken > _PRUNED_EVERY_BYTES:
            self._tasks.spawn(self.prune())
        return snapshot

    async def prune(self) -> None:
        self.snapshots.bytes_taken = 0
        with suppress(NoSnapshot, OSError):
            await workspaces.call(self.repository.prune)

    async def _note(self) -> None:
        if abs((now := self._core.now()) - self.noted_at) > _DAY:
            self.noted_at, place = now, (self.workspace.host, str(self.workspace.directory))
            self._tasks.spawn(self._core.commit(lambda tx: tx.store.changes.note_snapshot(*place, now)))


class Directories:
    def __init__(self, core: Core, tasks: Tasks) -> None:
        self._core, self._tasks = core, tasks
        self._known: dict[tuple[str, str], Directory] = {}

    def of(self, conversation: Conversation) -> Directory:
        return self.at(workspaces.of(self._core, conversation))

    def at(self, workspace: Workspace) -> Directory:
        if (key := (workspace.host, str(workspace.directory))) not in self._known:
            self._known[key] = Directory(self._core, self._tasks, workspace)
        return self._known[key]

    def are_wanted(self, conversation: Conversation) -> bool:
        """Whether its turns get snapshots."""
        settings = self._core.settings()
        spec = settings.agent_of(conversation) if settings.config.snapshots and conversation.cwd else None
        return bool(spec and spec.local and spec.snapshots)

    async def get_ready(self, conversation: Conversation) -> None:
        """The first snapshot reads every file, so it is best taken before a message comes."""
        if workspaces.is_unresolved(conversation):
            return
        if self.are_wanted(conversation) and not (directory := self.of(conversation)).noted_at:
            async with directory.lock:
                with suppress(NoSnapshot):
                    await directory.take()

    async def ended(self, changeset: Changeset) -> Changeset:
        """As it is stored, and with the directory as it is now for an end, if its turn never got one.

        Call once its turn is over. Raises NoSnapshot.
        """
        core, directory = self._core, self._of_changeset(changeset)
        async with directory.lock:
            changeset = core.store.changes.get(changeset.id) or changeset
            if changeset.gap:
                raise NoSnapshot(changeset.gap)
            if changeset.is_open:
                changeset = changeset._replace(marks=(*changeset.marks, (await directory.take()).id), ended_late=True)
                paths = await workspaces.call(
                    comparing.changed_paths, directory.repository, changeset.steps, changeset.spared
                )
                changeset = changeset._replace(file_count=len(paths))
                await core.commit(lambda tx: tx.store.changes.save(changeset))
        return changeset

    def end_leftovers(self) -> None:
        """At once, so that what the owner edits from now on does not count as theirs."""

        async def end(changeset: Changeset) -> None:
            with suppress(NoSnapshot, OSError):
                await self.ended(changeset)

        for changeset in self._core.store.changes.unended():
            if (turn := self._core.store.turns.get(changeset.turn_id or 0)) and turn.ended_at:
                self._tasks.spawn(end(changeset))

    async def changes_of(self, changeset: Changeset, selection: Selection, reported: Collection[str]) -> Changes:
        """Of a turn that still runs, what it has done so far. Raises NoSnapshot."""
        directory, turn = self._of_changeset(changeset), self._core.store.turns.get(changeset.turn_id or 0)
        if changeset.is_open and turn and not turn.ended_at:
            async with directory.lock:
                changeset = changeset._replace(marks=(*changeset.marks, (await directory.take()).id))
        else:
            changeset = await self.ended(changeset)
        repository, steps = directory.repository, changeset.steps
        found = await workspaces.call(comparing.changes_of, repository, steps, changeset.spared, selection)
        return found._replace(ignored=(await workspaces.call(comparing.beyond, repository, steps, reported)).files)

    async def tidy(self) -> None:
        core = self._core
        for host, path, used_at in core.store.changes.snapshotted():
            directory = self.at(workspace := workspaces.at(core, host, path))
            with suppress(OSError):
                if used_at > core.now() - (KEPT_DAYS + 1) * _DAY or await workspaces.call(_is_a_trials, workspace):
                    await directory.prune()
                else:
                    await self.remove(directory)

    async def remove(self, directory: Directory) -> None:
        """All its snapshots."""
        place = directory.workspace.host, str(directory.workspace.directory)
        async with directory.lock:
            await workspaces.call(directory.repository.remove)
            directory.noted_at = 0
            await self._core.commit(lambda tx: tx.store.changes.forget_snapshots(*place))

    def _of_changeset(self, changeset: Changeset) -> Directory:
        return self.of(self._core.store.conversations.get(changeset.conversation_id))


def _is_a_trials(workspace: Workspace) -> bool:
    """Its snapshots hold the state that it began from, and go with it."""
    return workspace.storage in workspace.directory.parents
