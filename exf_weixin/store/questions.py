"""The numbers and states of questions. What was asked stays in memory, since no question outlives the daemon."""

from typing import NamedTuple

from exf_weixin.model import Lane
from exf_weixin.store.table import Table

_COLUMNS = "number, contact, agent_id, state, track, command"
_OPEN = "state IN ('unsent', 'shown')"


class StoredQuestion(NamedTuple):
    number: int
    contact: str
    agent_id: str
    state: str
    track: str
    command: str


class Questions(Table):
    def add(self, lane: Lane, now: float, command: str = "") -> int:
        """`lane` is the owner's, with no agent's id for a script's question."""
        sql = (
            "INSERT INTO questions (contact, agent_id, track, state, asked_at, command) "
            "VALUES (?, ?, ?, 'unsent', ?, ?)"
        )
        return self._insert(sql, *lane, now, command)

    def get(self, number: int) -> StoredQuestion:
        sql = f"SELECT {_COLUMNS} FROM questions WHERE number = ?"
        return StoredQuestion(*self._row(sql, number))

    def lane_of(self, number: int) -> Lane | None:
        row = self._row("SELECT contact, agent_id, track FROM questions WHERE number = ?", number)
        return Lane(*row) if row else None

    def was_answered(self, number: int, contact: str) -> bool:
        sql = "SELECT 1 FROM questions WHERE number = ? AND contact = ? AND state = 'answered'"
        return bool(self._value(sql, number, contact))

    def open(self) -> list[StoredQuestion]:
        sql = f"SELECT {_COLUMNS} FROM questions INDEXED BY questions_open WHERE {_OPEN}"
        return sorted(StoredQuestion(*row) for row in self._run(sql))

    def set_state(self, number: int, state: str) -> None:
        self._run("UPDATE questions SET state = ? WHERE number = ?", state, number)

    def parts(self, number: int) -> list[int]:
        """The replies that put it."""
        return self._column("SELECT id FROM replies WHERE question = ? AND kind = 'request' ORDER BY id", number)
