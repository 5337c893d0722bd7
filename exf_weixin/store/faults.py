"""Why storing failed, and whether it can succeed later."""

import errno
import sqlite3
from enum import StrEnum
from pathlib import Path

from exf_weixin.base.language import N_


class Fault(StrEnum):
    """The value tells the operator what is wrong and what to do."""

    FULL = "There is no room to write. Free some disk space"
    WRITE_FAILED = "A write failed. Free some disk space or raise the quota; if there is room, check the drive"
    BUSY = "Another program keeps the database locked. Close that program"
    IO = "The disk fails to read or write. Check the drive, and any limit on open files"
    DENIED = "The files may not be written. Correct their owner and permissions, then start again"
    DAMAGED = "The database is damaged. Restore the home from a backup, or move the file away to start afresh"
    EMPTY = "The database has lost its contents. Restore the home from a backup, or delete the file to start afresh"
    REPLACED = "The home was changed under the daemon. Run `exf-weixin start` to go on with the files as they are"

    @property
    def can_pass(self) -> bool:
        return self in (Fault.FULL, Fault.WRITE_FAILED, Fault.BUSY, Fault.IO)


class Unusable(sqlite3.DatabaseError):
    """A fault that SQLite itself would not notice."""

    def __init__(self, fault: Fault, detail: str) -> None:
        super().__init__(detail)
        self.fault = fault


_BY_SQLITE_CODE = {
    sqlite3.SQLITE_FULL: Fault.FULL,
    sqlite3.SQLITE_IOERR_WRITE: Fault.WRITE_FAILED,
    sqlite3.SQLITE_IOERR_SHMSIZE: Fault.WRITE_FAILED,
    sqlite3.SQLITE_BUSY: Fault.BUSY,
    sqlite3.SQLITE_PROTOCOL: Fault.BUSY,
    sqlite3.SQLITE_IOERR: Fault.IO,
    sqlite3.SQLITE_IOERR_SHORT_READ: Fault.DAMAGED,
    sqlite3.SQLITE_CANTOPEN: Fault.DENIED,
    sqlite3.SQLITE_PERM: Fault.DENIED,
    sqlite3.SQLITE_READONLY: Fault.DENIED,
    sqlite3.SQLITE_CORRUPT: Fault.DAMAGED,
    sqlite3.SQLITE_NOTADB: Fault.DAMAGED,
}
_BY_ERRNO = {
    errno.ENOSPC: Fault.FULL,
    errno.EDQUOT: Fault.FULL,
    errno.EFBIG: Fault.FULL,
    errno.EIO: Fault.IO,
    errno.EMFILE: Fault.IO,
    errno.ENFILE: Fault.IO,
}


def fault_of(error: BaseException) -> Fault | None:
    """None for a mistake in a statement or its values, and for one file that is missing or forbidden."""
    if isinstance(error, Unusable):
        return error.fault
    if isinstance(error, OSError):
        return _BY_ERRNO.get(error.errno or 0)
    code = getattr(error, "sqlite_errorcode", 0)
    return _BY_SQLITE_CODE.get(code) or _BY_SQLITE_CODE.get(code & 0xFF)


def explain(error: BaseException, path: Path) -> str:
    """For the operator. `path` is what was being read or written."""
    advice = fault_of(error) or N_("Check that it is there, and its owner and permissions")
    return N_(f"Cannot use {path}: {getattr(error, 'strerror', None) or error}. {advice}.")
