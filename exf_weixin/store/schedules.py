"""Prompts that run at set times."""

import json
from collections.abc import Sequence
from typing import Any

from exf_weixin.model import Schedule
from exf_weixin.store.table import Table, as_json, json_list

_COLUMNS = ", ".join(Schedule._fields)


def _schedule(row: Sequence[Any]) -> Schedule:
    stored: Any = Schedule._make(row)
    schedule: Schedule = stored._replace(options=json.loads(stored.options), attachments=json_list(stored.attachments))
    schedule = schedule._replace(quotes_foreign_text=bool(stored.quotes_foreign_text))
    return schedule._replace(is_reminder=bool(stored.is_reminder), auto=bool(stored.auto))


class Schedules(Table):
    def add(self, schedule: Schedule) -> Schedule:
        values = schedule._asdict() | {"id": None}
        values |= {"options": as_json(schedule.options), "attachments": as_json(schedule.attachments)}
        sql = f"INSERT INTO schedules ({_COLUMNS}) VALUES ({', '.join('?' * len(values))})"
        return schedule._replace(id=self._insert(sql, *values.values()))

    def get(self, id: int) -> Schedule | None:
        row = self._row(f"SELECT {_COLUMNS} FROM schedules WHERE id = ?", id)
        return _schedule(row) if row else None

    def all(self) -> list[Schedule]:
        return [_schedule(row) for row in self._run(f"SELECT {_COLUMNS} FROM schedules ORDER BY id")]

    def earliest(self) -> float | None:
        at: float | None = self._value("SELECT min(next_at) FROM schedules")
        return at

    def any_due(self, contact: str, by: float) -> bool:
        return bool(self._value("SELECT 1 FROM schedules WHERE contact = ? AND next_at <= ?", contact, by))

    def save(self, schedule: Schedule) -> None:
        sql = "UPDATE schedules SET next_at = ?, told = ? WHERE id = ?"
        self._run(sql, schedule.next_at, schedule.told, schedule.id)

    def set_directory(self, id: int, cwd: str) -> None:
        self._run("UPDATE schedules SET cwd = ? WHERE id = ?", cwd, id)

    def remove(self, id: int) -> None:
        self._run("DELETE FROM schedules WHERE id = ?", id)
