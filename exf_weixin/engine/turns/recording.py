"""Follows what one turn does to its directory, by a snapshot at each end and around each wait for a person.

A snapshot that fails or is slow never holds the turn up for long: the turn then has none, and its changeset says why.
"""

import asyncio
from collections.abc import Callable, Collection, Coroutine, Iterable
from contextlib import suppress
from typing import Any

from exf_weixin.base.tasks import Tasks
from exf_weixin.engine.core import workspaces
from exf_weixin.engine.core.context import Core, Tx
from exf_weixin.engine.turns.directories import Directory
from exf_weixin.model import Lane
from exf_weixin.model.snapshots import Changeset, Gap
from exf_weixin.project.selection import all_inside
from exf_weixin.project.snapshots.comparing import changed_paths
from exf_weixin.project.snapshots.repository import NoSnapshot

PATIENCE_SECONDS = 1.8


class Recording:
    def __init__(
        self, core: Core, tasks: Tasks, directory: Directory, changeset: Changeset, name: str, reported: Collection[str]
    ) -> None:
        """`reported` grows with the files that the agent says it has edited."""
        self._core, self._tasks, self.directory, self.name = core, tasks, directory, name
        self.changeset, self._stored, self._reported = changeset, changeset, reported
        self.paths: list[str] | None = None  # that it has changed, once that is known
        self.others_at_work: Callable[[], Iterable[Recording]] = tuple
        self._companions: dict[Recording, None] = {}
        self.helpers: set[Lane] = set()  # the teammates whose answers its agent has waited for
        self._place = directory.workspace.directory  # without links, once its first snapshot is taken
        self._latest: asyncio.Task[None] | None = None
        self._is_paused = self._is_ending = self._has_a_command = False
        self._before_the_command = ""  # a snapshot

    @property
    def is_at_work(self) -> bool:
        return not (self._is_paused or self._is_ending)

    def begin(self) -> None:
        self._meet_the_others()
        self._then(self._mark_the_start())

    async def before_the_prompt(self) -> None:
        await self._wait(PATIENCE_SECONDS)
        self.work_has_begun(Gap.UNFINISHED)

    def work_has_begun(self, gap: Gap) -> None:
        """A snapshot that ends after this may already hold some of that work."""
        if not self.changeset.marks and not self.changeset.gap:
            self.changeset = self.changeset._replace(gap=gap)

    def pause(self) -> None:
        """A request waits for the owner, so what changes from now on is theirs."""
        if self.is_at_work:
            self._is_paused = True
            self._then(self._mark_a_pause())

    def resume(self) -> None:
        if self._is_paused and not self._is_ending:
            self._is_paused = False
            self._meet_the_others()
            self._then(self._mark_going_on())

    async def before_going_on(self) -> None:
        self.resume()
        await self._wait(PATIENCE_SECONDS)
        self.forget_the_pause()

    def forget_the_pause(self) -> None:
        """The agent is at work again, with no snapshot of the moment. So the wait counts as a part of its work."""
        self._is_paused = False
        if self._is_ending:
            return
        self._meet_the_others()
        if self.changeset.marks and not self.changeset.is_open:
            self.changeset = self.changeset._replace(marks=self.changeset.marks[:-1])
            self._tasks.spawn(self._store())

    async def follow_commands(self, *, one_runs: bool) -> None:
        """Call before a /sh starts in its directory, and when one has ended."""
        self.note_commands(one_runs=one_runs)
        await self._wait(PATIENCE_SECONDS)

    def note_commands(self, *, one_runs: bool) -> None:
        if one_runs != self._has_a_command and not self._is_ending:
            self._has_a_command = one_runs
            self._then(self._mark_a_command(begins=one_runs))

    def end(self) -> None:
        if not self._is_ending:
            self._is_ending = True
            self.work_has_begun(Gap.UNFINISHED)
            self._then(self._mark_the_end())

    async def finish(self, seconds: float = PATIENCE_SECONDS) -> None:
        """If the last snapshot takes longer, it is stored when it is done."""
        self.end()
        await self._wait(seconds)

    def save(self, tx: Tx, turn_id: int) -> None:
        if (changeset := self.changeset._replace(turn_id=turn_id)) != self._stored:
            stored = changeset._replace(id=tx.store.changes.save(changeset))
            tx.after_commit(lambda: self._saved(stored))

    def discard(self, tx: Tx) -> None:
        tx.store.changes.remove_of_turn(self.changeset.turn_id or 0)
        tx.after_commit(lambda: self._saved(self.changeset._replace(id=0, turn_id=None)))

    def _saved(self, stored: Changeset) -> None:
        self._stored, self.changeset = stored, self.changeset._replace(id=stored.id, turn_id=stored.turn_id)

    def _then(self, step: Coroutine[Any, Any, None]) -> None:
        async def in_its_turn() -> None:
            try:
                async with self.directory.lock:
                    if not self.changeset.gap:
                        with suppress(NoSnapshot, OSError):
                            await step
                    await self._store()
            finally:
                step.close()

        self._latest = self._tasks.spawn(in_its_turn())

    async def _wait(self, seconds: float) -> None:
        if self._latest and not self.changeset.gap:
            await asyncio.wait([self._latest], timeout=seconds)

    async def _store(self) -> None:
        if (turn_id := self.changeset.turn_id) and self.changeset != self._stored:
            await self._core.commit(lambda tx: self.save(tx, turn_id))

    def _add_mark(self, id: str) -> None:
        self.changeset = self.changeset._replace(marks=(*self.changeset.marks, id))

    async def _mark_the_start(self) -> None:
        try:
            snapshot = await self.directory.take()
        except NoSnapshot as failure:
            self.changeset = self.changeset._replace(gap=failure.gap)  # it says more than that we did not wait
        else:
            if not self.changeset.gap:
                self._add_mark(snapshot.id)
            self._place = self.directory.snapshots.real_place

    async def _mark_a_pause(self) -> None:
        snapshot = await self.directory.take()
        if self.changeset.is_open and self._is_paused:
            self._add_mark(snapshot.id)

    async def _mark_going_on(self) -> None:
        snapshot = None
        with suppress(NoSnapshot):
            snapshot = None if self.changeset.is_open else await self.directory.take()
        if (marks := self.changeset.marks) and not self.changeset.is_open:
            # If nothing has changed during the wait, the stretch simply goes on.
            marks = (*marks, snapshot.id) if snapshot and snapshot.id != marks[-1] else marks[:-1]
            self.changeset = self.changeset._replace(marks=marks)

    async def _mark_a_command(self, *, begins: bool) -> None:
        """What has changed while it ran is the owner's, unless the agent has reported it."""
        now = (await self.directory.take()).id
        before, self._before_the_command = self._before_the_command, now if begins else ""
        if before:
            paths = set(await workspaces.call(changed_paths, self.directory.repository, [(before, now)]))
            self.changeset = self.changeset._replace(
                by_command=tuple(sorted(paths.union(self.changeset.by_command))),
                spared=tuple((paths - self._reported_paths()).union(self.changeset.spared)),
            )

    async def _mark_the_end(self) -> None:
        if self.changeset.is_open:
            self._add_mark((await self.directory.take()).id)
        if self._before_the_command:
            await self._mark_a_command(begins=False)
        paths = set(await workspaces.call(changed_paths, self.directory.repository, self.changeset.steps))
        spared, shared = set(self.changeset.spared), dict(self.changeset.shared)
        for other in list(self._companions):
            theirs, both = await self._tell_apart(other, paths)
            spared |= theirs
            if other.changeset.lane in self.helpers:  # it has asked for those changes
                both &= self._reported_paths()
            if both:
                shared[other.name] = sorted(both)
        self.paths = sorted(paths - spared)
        self.changeset = self.changeset._replace(
            file_count=len(self.paths), spared=tuple(spared), shared=tuple(shared.items())
        )
        self._companions.clear()

    # Turns at the same time.

    def note_beside(self, name: str) -> None:
        """Stored at once, since /undo must name it after a crash too."""
        if name not in self.changeset.beside:
            self.changeset = self.changeset._replace(beside=(*self.changeset.beside, name))
            self._tasks.spawn(self._store())

    def _meet_the_others(self) -> None:
        for other in self.others_at_work():
            if other is not self:
                self._companions[other] = other._companions[self] = None
                self.note_beside(other.name)
                other.note_beside(self.name)

    async def _tell_apart(self, other: "Recording", paths: set[str]) -> tuple[set[str], set[str]]:
        """Which of `paths` are its work alone, and which may be the work of both. Whoever ends last tells of those.

        A snapshot does not show who made a change, so this goes by when it was made and by what each has reported.
        """
        mine, theirs = self._reported_paths(), self._as_ours(other, other._reported_paths())
        if other.paths is None:
            return paths & (theirs - mine), set()
        if other.directory is not self.directory:  # its snapshots are in another store
            return paths & (theirs - mine), (paths & self._as_ours(other, other.paths)) - (theirs - mine)
        step = other.changeset.marks[-1], self.changeset.marks[-1]
        mine |= set(await workspaces.call(changed_paths, self.directory.repository, [step]))
        both = (paths & set(other.paths)) - (theirs - mine)
        return paths & (theirs - mine), both

    def _as_ours(self, other: "Recording", paths: Iterable[str]) -> set[str]:
        return all_inside(self._place, (str(other._place / path) for path in paths))

    def _reported_paths(self) -> set[str]:
        return all_inside(self.directory.workspace.directory, self._reported)
