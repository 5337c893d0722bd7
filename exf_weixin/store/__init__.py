"""SQLite, and the only SQL."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from exf_weixin.store import schema
from exf_weixin.store.approvals import Approvals
from exf_weixin.store.attachments import Attachments
from exf_weixin.store.contacts import Contacts, Drafts
from exf_weixin.store.conversations import Conversations
from exf_weixin.store.delivery import Delivery
from exf_weixin.store.jobs import Jobs, SlowCommands
from exf_weixin.store.meta import Meta
from exf_weixin.store.outbox import Outbox
from exf_weixin.store.pruning import Pruning
from exf_weixin.store.reports import Reports
from exf_weixin.store.timeline import Timeline

StoreError = sqlite3.DatabaseError
_BUSY_SECONDS = 5


def is_database_fault(error: BaseException) -> bool:
    """Of the file, and not of one statement's values."""
    return type(error) in (sqlite3.OperationalError, sqlite3.DatabaseError)


def is_storage_fault(error: BaseException) -> bool:
    """A full disk, an I/O error, a lock held too long: the same transaction may succeed later."""
    return is_database_fault(error) or isinstance(error, OSError)


class Store:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._after_commit: list[Callable[[], object]] = []
        self._data_version = 0
        self.meta = Meta(db)
        self.contacts = Contacts(db)
        self.drafts = Drafts(db)
        self.conversations = Conversations(db)
        self.jobs = Jobs(db)
        self.slow_commands = SlowCommands(db)
        self.attachments = Attachments(db)
        self.approvals = Approvals(db)
        self.outbox = Outbox(db)
        self.timeline = Timeline(db)
        self.delivery = Delivery(db)
        self.reports = Reports(db)
        self.pruning = Pruning(db)

    @classmethod
    def open(cls, path: Path, *, private_queue: bool = False) -> Self:
        """With `private_queue`, jobs and replies live in memory, unseen by the daemon; histories are shared."""
        if not path.exists():
            # SQLite gives its journal files the mode of this one.
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
        db = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None)
        try:
            _use_wal(db)
            db.execute("PRAGMA synchronous = FULL")
            db.execute("PRAGMA fullfsync = ON")  # without which macOS leaves a commit in the drive's cache
            db.execute("PRAGMA wal_autocheckpoint = 300")  # a log that is reused soon syncs faster than one that grows
            db.execute("PRAGMA cache_size = -1000")
            schema.migrate(db)
            if private_queue:
                schema.shadow_queue(db)
        except BaseException:
            db.close()
            raise
        return cls(db)

    @classmethod
    def empty(cls) -> Self:
        """For reading, where nothing has been stored yet."""
        schema.migrate(db := sqlite3.connect(":memory:", isolation_level=None))
        return cls(db)

    def close(self) -> None:
        self._db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Never await inside one: every task shares this connection."""
        self._db.execute("BEGIN IMMEDIATE")
        self._after_commit = []
        try:
            yield
            self._db.execute("COMMIT")
        finally:
            if self._db.in_transaction:
                self._db.execute("ROLLBACK")
        for callback in self._after_commit:
            callback()

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """A part of a transaction that can fail without the rest."""
        self._db.execute("SAVEPOINT part")
        callbacks = len(self._after_commit)
        try:
            yield
        except Exception:
            del self._after_commit[callbacks:]
            if self._db.in_transaction:
                self._db.execute("ROLLBACK TO part")
                self._db.execute("RELEASE part")
            raise
        self._db.execute("RELEASE part")

    def after_commit(self, callback: Callable[[], object]) -> None:
        """Act on a change only once it is safe on disk. Dropped if the transaction fails."""
        assert self._db.in_transaction
        self._after_commit.append(callback)

    def changed_elsewhere(self) -> bool:
        """Whether another process has written since the last call."""
        before, self._data_version = self._data_version, self._db.execute("PRAGMA data_version").fetchone()[0]
        return bool(before != self._data_version)

    def integrity_problem(self) -> str | None:
        verdict: str = self._db.execute("PRAGMA quick_check(1)").fetchone()[0]
        return None if verdict == "ok" else verdict


def _use_wal(db: sqlite3.Connection) -> None:
    # The first switch to WAL ignores the busy timeout, and two commands may create the database at once.
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
