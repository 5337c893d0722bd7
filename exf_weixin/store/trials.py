"""The trials whose copies exist."""

from exf_weixin.model import Lane
from exf_weixin.model.trials import Trial
from exf_weixin.store.table import IN_LANE, Table

_COLUMNS = ", ".join(("contact", "agent_id", "track", *Trial._fields[1:]))


class Trials(Table):
    def add(self, trial: Trial) -> None:
        values = (*trial.lane, *trial[1:])
        self._run(f"INSERT INTO trials ({_COLUMNS}) VALUES ({', '.join('?' * len(values))})", *values)

    def update(self, lane: Lane, **changes: str | int | bool) -> None:
        assignments = ", ".join(f"{name} = ?" for name in changes)
        self._run(f"UPDATE trials SET {assignments} WHERE {IN_LANE}", *changes.values(), *lane)

    def remove(self, lane: Lane) -> None:
        self._run(f"DELETE FROM trials WHERE {IN_LANE}", *lane)

    def get(self, lane: Lane) -> Trial | None:
        return next(iter(self._all(IN_LANE, *lane)), None)

    def of(self, contact: str) -> list[Trial]:
        return self._all("contact = ?", contact)

    def of_batch(self, batch: str) -> list[Trial]:
        return self._all("batch = ?", batch)

    def uncompared(self) -> list[Trial]:
        return self._all("NOT is_compared", order="batch")

    def _all(self, condition: str, *values: object, order: str = "rowid") -> list[Trial]:
        rows = self._run(f"SELECT {_COLUMNS} FROM trials WHERE {condition} ORDER BY {order}", *values)
        found = (Trial(Lane(*row[:3]), *row[3:]) for row in rows)
        return [each._replace(is_compared=bool(each.is_compared)) for each in found]
