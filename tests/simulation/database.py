"""The daemon's disk: a database in memory, with a second connection for the operator."""

import sqlite3
from functools import cache

from exf_weixin.store import schema

# Every note and schedule that was ever committed, whatever became of it.
_WITNESS = """
CREATE TABLE witnessed (contact, text, note_number);
CREATE TRIGGER witness_a_note AFTER INSERT ON notes
BEGIN INSERT INTO witnessed VALUES (new.contact, new.text, new.number); END;
CREATE TRIGGER witness_a_schedule AFTER INSERT ON schedules
BEGIN INSERT INTO witnessed VALUES (new.contact, new.text, NULL); END;
"""


def witnessed():
    return _connections()[1].execute("SELECT * FROM witnessed").fetchall()


def keys_of_reasons():
    return [key for (key,) in _connections()[1].execute("SELECT key FROM jobs WHERE key LIKE 'reason-%'")]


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
    daemon.executescript(_WITNESS)
    tables = daemon.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
    emptying = [f"DELETE FROM {name}" for (name,) in tables if not name.startswith("turn_words")]
    return daemon, operator, [*emptying, "INSERT INTO turn_words (turn_words) VALUES ('delete-all')"]
