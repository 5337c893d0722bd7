"""Reads a whole database, to find damage before anything is written to it."""

import os
import sqlite3
import sys
from pathlib import Path

from exf_weixin.base.language import N_
from exf_weixin.store import schema
from exf_weixin.store.faults import Fault, Unusable

LARGE_BYTES = 64 * 2**20
_MAPPED_CHECK = """
import sqlite3, sys
db = sqlite3.connect(sys.argv[1] + "?mode=ro", uri=True)
db.execute(f"PRAGMA mmap_size = {2**40}")
sys.exit(db.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok")
"""


def check(db: sqlite3.Connection) -> None:
    if not _is_large_and_sound(db) and (verdict := db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
        raise Unusable(Fault.DAMAGED, " ".join(verdict.replace("*** in database main ***", "").split()))
    if missing := schema.missing_columns(db):
        raise Unusable(Fault.DAMAGED, N_(f"the column {missing[0]} is missing"))


def _is_large_and_sound(db: sqlite3.Connection) -> bool:
    """Mapped into memory, a file is checked several times faster. False also if that could not be done.

    A child does it, since the map counts as the process's memory, and a bad sector in it ends the process.
    """
    # As bytes, since a folder's name need not be UTF-8.
    file = os.fsdecode(db.execute("SELECT CAST(file AS BLOB) FROM pragma_database_list").fetchone()[0])
    if not file or Path(file).stat().st_size < LARGE_BYTES:
        return False
    import subprocess

    try:
        child = subprocess.run(
            [sys.executable, "-I", "-S", "-c", _MAPPED_CHECK, Path(file).as_uri()],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError:
        return False
    return child.returncode == 0
