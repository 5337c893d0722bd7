"""One life of the daemon's process. All that it does to the world passes a point, and at any point it can die."""

import sqlite3
from contextlib import contextmanager
from dataclasses import dataclass

from exf_weixin.store import Store
from tests.simulation.loop import VirtualLoop


class Killed(BaseException):
    """Unwinds the callback that was running. No other callback runs while the process could still do anything."""


@dataclass
class Fate:
    """The trouble that lies ahead, for this process or a later one."""

    points_to_live: int | None = None
    commits_to_go: int = 0  # and then some fail
    commits_to_fail: int = 0


class Process:
    def __init__(self, record, fate, db):
        self._record, self._fate, self._db = record, fate, db
        self._changes_at_death = None
        self.loop = VirtualLoop(record.clock, lambda context: record.faults.append(str(context)))
        self.store = _MortalStore(db, self)

    @property
    def dead(self):
        return self._changes_at_death is not None

    def point(self, name):
        fate = self._fate
        if self.dead:
            raise Killed
        self._record.totals["points passed"] += 1
        if fate.points_to_live == 0:
            fate.points_to_live = None
            self._record.note(f"crashes {name}")
            self.kill()
            raise Killed
        if fate.points_to_live:
            fate.points_to_live -= 1

    @contextmanager
    def call(self, name):
        """Around the instant in which an outside call has its effect."""
        self.point(f"before {name}")
        yield
        self.point(f"after {name}")

    def commit_fails(self):
        fate = self._fate
        if fate.commits_to_go or not fate.commits_to_fail:
            fate.commits_to_go = max(fate.commits_to_go - 1, 0)
            return False
        fate.commits_to_fail -= 1
        self._record.note("failed commits")
        return True

    def kill(self):
        if not self.dead:
            self._changes_at_death = self._db.total_changes
        self.loop.halted = True

    def bury(self):
        """Free its tasks. Their `finally` blocks run, as they would not after a real kill, but can change nothing."""
        faults = len(self._record.faults)
        self.loop.unwind()
        del self._record.faults[faults:]
        assert self._db.total_changes == self._changes_at_death and not self._db.in_transaction


class _MortalStore(Store):
    def __init__(self, db, process):
        super().__init__(db)
        self._process = process

    @contextmanager
    def transaction(self, *args, **options):
        process = self._process
        if process.dead:
            raise Killed
        with super().transaction(*args, **options):
            self.after_commit(lambda: process.point("after a commit"))  # first, so that no other callback has run
            yield
            process.point("before a commit")
            if process.commit_fails():
                error = sqlite3.OperationalError("database or disk is full")
                error.sqlite_errorcode = sqlite3.SQLITE_FULL
                raise error
