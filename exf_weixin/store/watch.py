"""Notices that the files of an open database are no longer the ones at its path. SQLite would go on without a word."""

import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from exf_weixin.base.files import move
from exf_weixin.base.language import N_
from exf_weixin.store.faults import Fault, Unusable

_APPLICATION_ID_OFFSET = 68  # in the database's header


def journals(path: Path) -> tuple[Path, Path]:
    return path.with_name(f"{path.name}-wal"), path.with_name(f"{path.name}-shm")


def rescued(path: Path) -> Path:
    """Where the contents of a database are saved when its file is taken away while it is open."""
    return path.with_suffix(".rescued.db")


class Watch:
    def __init__(self, db: sqlite3.Connection, path: Path, lock: Path) -> None:
        """`lock` stands for the folder: while it is the same file, nobody else can have taken the database over."""
        self._db, self._path, self._lock = db, path, lock
        # A copy written over the file keeps the file's identity, but not this mark.
        self._mark: bytes | None = b"\1" + os.urandom(3)
        # Open for as long as the database: closing any descriptor of a file drops the process's locks on it.
        self._file = path.open("rb", buffering=0)
        with suppress(sqlite3.OperationalError):  # a full disk, or a reader in the way, only costs the mark
            db.execute(f"PRAGMA application_id = {int.from_bytes(self._mark)}")
            db.execute("PRAGMA wal_checkpoint(FULL)")
        if self._is_overwritten():
            self._mark = None
        self._identities = {file: _identity(file) for file in (path, *journals(path), lock)}

    def check(self) -> None:
        if gone := self._gone():
            raise Unusable(Fault.REPLACED, N_(f"{gone[0].name} was deleted or replaced"))
        if self._is_overwritten():
            raise Unusable(Fault.REPLACED, N_(f"{self._path.name} was overwritten"))

    def close(self) -> None:
        """Closes the database too, without letting it write into a file that has taken its place."""
        gone = self._gone()
        if self._path in gone and self._lock not in gone:
            with suppress(OSError, sqlite3.Error):
                self._rescue()
        if self._path in gone or self._is_overwritten():
            self._drop_journals(gone)
        self._db.close()
        self._file.close()

    def _gone(self) -> Sequence[Path]:
        return [file for file, identity in self._identities.items() if _identity(file) != identity]

    def _is_overwritten(self) -> bool:
        self._file.seek(_APPLICATION_ID_OFFSET)
        return self._mark not in (None, self._file.read(4))

    def _rescue(self) -> None:
        partial = self._path.with_name(f".{rescued(self._path).name}.part")
        partial.unlink(missing_ok=True)
        partial.touch(0o600)
        with closing(sqlite3.connect(partial)) as copy:
            self._db.backup(copy)
        move(partial, rescued(self._path))

    def _drop_journals(self, gone: Sequence[Path]) -> None:
        """They hold pages of the old database, which would damage the new one."""
        log, index = journals(self._path)
        with suppress(OSError):
            if log not in gone:
                os.truncate(log, 0)
                log.unlink()
            if index not in gone:
                index.unlink()


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        found = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return found.st_dev, found.st_ino
