"""SQLite, and the only SQL."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Self

from exf_weixin.base.files import move
from exf_weixin.base.language import N_
from exf_weixin.store import integrity, schema
from exf_weixin.store.attachments import Attachments
from exf_weixin.store.briefings import Briefings
from exf_weixin.store.calls import Calls, Notes
from exf_weixin.store.changes import Changes
from exf_weixin.store.contacts import Contacts, Drafts
from exf_weixin.store.conversations import Conversations
from exf_weixin.store.delivery import Delivery
from exf_weixin.store.faults import Fault, Unusable, fault_of
from exf_weixin.store.jobs import Jobs, SlowCommands
from exf_weixin.store.meta import Meta
from exf_weixin.store.outbox import Outbox
from exf_weixin.store.pruning import Pruning
from exf_weixin.store.questions import Questions
from exf_weixin.store.schedules import Schedules
from exf_weixin.store.timeline import Timeline
from exf_weixin.store.token_use import TokenUse
from exf_weixin.store.trials import Trials
from exf_weixin.store.turn_index import TurnIndex
from exf_weixin.store.turns import Turns
from exf_weixin.store.watch import Watch, journals

StoreError = sqlite3.DatabaseError
_BUSY_SECONDS = 5
_SMALLEST_DATABASE_BYTES = 512


def is_storage_fault(error: BaseException) -> bool:
    """Of the disk or the database as a whole, so it must not be blamed on the message at hand."""
    return fault_of(error) is not None


class Store:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._after_commit: list[Callable[[], object]] = []
        self._data_version = 0
        self._watch: Watch | None = None
        self.meta = Meta(db)
        self.contacts = Contacts(db)
        self.drafts = Drafts(db)
        self.conversations = Conversations(db)
        self.jobs = Jobs(db)
        self.slow_commands = SlowCommands(db)
        self.attachments = Attachments(db)
        self.questions = Questions(db)
        self.outbox = Outbox(db)
        self.timeline = Timeline(db)
        self.delivery = Delivery(db)
        self.turns = Turns(db)
        self.token_use = TokenUse(db)
        self.turn_index = TurnIndex(db)
        self.schedules = Schedules(db)
        self.calls = Calls(db)
        self.changes = Changes(db)
        self.briefings = Briefings(db)
        self.trials = Trials(db)
        self.notes = Notes(db)
        self.pruning = Pruning(db)

    @classmethod
    def open(cls, path: Path, *, private_queue: bool = False, upgrade: bool = True) -> Self:
        """With `private_queue`, jobs and replies live in memory, unseen by the daemon; histories are shared."""
        if not path.exists():
            _create(path)
        if path.stat().st_size < _SMALLEST_DATABASE_BYTES:
            raise Unusable(Fault.EMPTY, N_("it is empty"))
        db = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None)
        try:
            _use_wal(db)
            db.execute("PRAGMA synchronous = FULL")
            db.execute("PRAGMA fullfsync = ON")  # without which macOS leaves a commit in the drive's cache
            db.execute("PRAGMA wal_autocheckpoint = 300")  # a log that is reused soon syncs faster than one that grows
            db.execute("PRAGMA cache_size = -1000")
            schema.migrate(db, upgrade=upgrade)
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

    def watch(self, path: Path, lock: Path) -> None:
        """From here on, no transaction begins once the database at `path`, or `lock`, is replaced or deleted."""
        self._watch = Watch(self._db, path, lock)

    def check_in_place(self) -> None:
        if self._watch:
            self._watch.check()

    def close(self) -> None:
        (self._watch or self._db).close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Never await inside one: every task shares this connection."""
        self.check_in_place()
        self._db.execute("BEGIN IMMEDIATE")
        self._after_commit = []
        try:
            yield
            self._db.execute("COMMIT")
        finally:
            if self._db.in_transaction:
                self._db.execute("ROLLBACK")
        for callback in self._after_commit:
            _call_and_log_faults(callback)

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

    def wipe_deleted(self) -> bool:
        """Leaves nothing of deleted rows in the files. False if a reader has kept the log from being emptied."""
        self._db.execute("VACUUM")
        return not self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]

    def check_integrity(self) -> None:
        """Reads the whole database."""
        integrity.check(self._db)

    def check_writable(self) -> None:
        """Changes nothing."""
        self._db.execute("BEGIN IMMEDIATE")
        try:
            self.meta.set("writable", 1)
        finally:
            self._db.rollback()


def _call_and_log_faults(callback: Callable[[], object]) -> None:
    """The change is stored, so its caller must not take it for failed, and the other callbacks must still run."""
    try:
        callback()
    except Exception as error:
        from exf_weixin.base.tasks import log_fault

        log_fault("what follows a commit", error)


def _create(path: Path) -> None:
    """Whole or not at all, so that an empty file always means that something was lost."""
    from filelock import FileLock

    partial = path.with_name(f".{path.name}.part")
    with FileLock(path.with_suffix(".lock"), mode=0o600):
        if path.exists():
            return
        for leftover in (partial, partial.with_name(f"{partial.name}-journal"), *journals(path)):
            leftover.unlink(missing_ok=True)
        partial.touch(0o600)  # SQLite gives its journals the mode of this file
        with closing(sqlite3.connect(partial, isolation_level=None)) as db:
            db.execute("PRAGMA page_size = 1024")  # a commit changes a few bytes on each of up to twenty pages
            schema.migrate(db)
        move(partial, path)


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
