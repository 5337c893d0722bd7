"""The daemon's disk: a database in memory, with a second connection for the operator."""

import sqlite3
from functools import cache

from exf_weixin.store import schema


def empty_database():
    """Always the same two connections, since preparing their statements takes longer than a schedule."""
    daemon, operator, emptying = _connections()
    for statement in emptying:
        operator.execute(statement)
    return daemon, operator


@cache
def _connections():
    uri = "file:simulation?mode=memory&cache=shared"
    daemon, operator = (sqlite3.connect(uri, uri=True, isolation_level=None, cached_statements=512) for _ in range(2))
    schema.migrate(daemon)
    tables = daemon.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
    emptying = [f"DELETE FROM {name}" for (name,) in tables if not name.startswith("turn_words")]
    return daemon, operator, [*emptying, "INSERT INTO turn_words (turn_words) VALUES ('delete-all')"]
