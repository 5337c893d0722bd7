"""What the groups of queries share."""

import json
import sqlite3
from typing import Any

IN_LANE = "contact = ? AND agent_id = ? AND track = ?"
_ENCODER = json.JSONEncoder(separators=(",", ":"))  # to ASCII, since text from outside can hold half a surrogate pair


class Table:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def _run(self, sql: str, *values: object) -> sqlite3.Cursor:
        return self._db.execute(sql, values)

    def _insert(self, sql: str, *values: object) -> int:
        return self._run(sql, *values).lastrowid or 0

    def _row(self, sql: str, *values: object) -> Any:
        return self._run(sql, *values).fetchone()

    def _value(self, sql: str, *values: object) -> Any:
        row = self._row(sql, *values)
        return row[0] if row else None

    def _column(self, sql: str, *values: object) -> list[Any]:
        return [row[0] for row in self._run(sql, *values)]


def as_json(value: object) -> str:
    return "[]" if value == () else _ENCODER.encode(value)


def json_list(stored: str) -> tuple[Any, ...]:
    """Most are empty, and a round trip reads dozens."""
    return () if stored == "[]" else tuple(json.loads(stored))


def json_fields(stored: str) -> dict[str, Any]:
    """For a record, whose lists are tuples."""
    return {name: tuple(each) if isinstance(each, list) else each for name, each in json.loads(stored).items()}
