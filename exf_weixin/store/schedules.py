"""Prompts that run at set times."""

from exf_weixin.model import Schedule
from exf_weixin.store.table import Table


class Schedules(Table):
    def add(self, schedule: Schedule) -> Schedule:
        return schedule._replace(
            id=self._insert("INSERT INTO schedules VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", *schedule[1:])
        )

    def get(self, id: int) -> Schedule | None:
        row = self._row("SELECT * FROM schedules WHERE id = ?", id)
        return Schedule(*row) if row else None

    def all(self) -> list[Schedule]:
        return [Schedule(*row) for row in self._run("SELECT * FROM schedules ORDER BY id")]

    def earliest(self) -> float | None:
        at: float | None = self._value("SELECT min(next_at) FROM schedules")
        return at

    def save(self, schedule: Schedule) -> None:
        self._run(
            "UPDATE schedules SET next_at = ?, told = ? WHERE id = ?", schedule.next_at, schedule.told, schedule.id
        )

    def remove(self, id: int) -> None:
        self._run("DELETE FROM schedules WHERE id = ?", id)
