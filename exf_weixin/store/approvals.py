"""Permission requests. AUTOINCREMENT keeps a number from ever being used again."""

from exf_weixin.model import Grant, OpenRequest
from exf_weixin.store.table import Table


class Approvals(Table):
    def add(self, owner: str, job_key: str, summary: str, now: float) -> int:
        sql = "INSERT INTO approvals (contact, job_key, summary, asked_at) VALUES (?, ?, ?, ?)"
        return self._insert(sql, owner, job_key, summary, now)

    def set_reply(self, number: int, reply_id: int) -> None:
        self._run("UPDATE approvals SET reply_id = ? WHERE number = ?", reply_id, number)

    def open_for(self, owner: str) -> list[OpenRequest]:
        """A request whose job was cancelled is no longer open, even before its turn has wound down."""
        rows = self._run(
            """SELECT number, jobs.agent_id, summary, CASE replies.state WHEN 'sent' THEN replies.ended_at END
               FROM approvals CROSS JOIN jobs ON jobs.key = job_key LEFT JOIN replies ON replies.id = reply_id
               WHERE approvals.contact = ? AND decision IS NULL AND jobs.status = 'queued' ORDER BY number""",
            owner,
        )
        return [OpenRequest(*row) for row in rows]

    def undecided(self) -> list[int]:
        return self._column("SELECT number FROM approvals WHERE decision IS NULL")

    def number_of(self, reply_id: int) -> int | None:
        number: int | None = self._value("SELECT number FROM approvals WHERE reply_id = ?", reply_id)
        return number

    def state(self, number: int) -> tuple[str, int, Grant | None]:
        """Who was asked, by which reply, and what they said."""
        row = self._row("SELECT contact, reply_id, decision FROM approvals WHERE number = ?", number)
        return row[0], row[1], row[2] and Grant(row[2])

    def decide(self, number: int, decision: Grant) -> None:
        self._run("UPDATE approvals SET decision = ? WHERE number = ? AND decision IS NULL", decision, number)
