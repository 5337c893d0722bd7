"""What was shown to each person and when they wrote, in order."""

from exf_weixin.model import Event, Moment, ReplyKind
from exf_weixin.store.table import Table

_RECENT = 60


class Timeline(Table):
    def add(self, contact: str, at: float, event: Event, reply_id: int | None = None) -> None:
        self._run("INSERT INTO timeline VALUES (NULL, ?, ?, ?, ?)", contact, at, event, reply_id)

    def recent(self, contact: str) -> list[Moment]:
        """Oldest first."""
        rows = self._run(
            """SELECT at, event, kind, agent_id, question FROM timeline LEFT JOIN replies ON replies.id = reply_id
               WHERE timeline.contact = ? ORDER BY position DESC LIMIT ?""",
            contact,
            _RECENT,
        )
        return [Moment(row[0], Event(row[1]), row[2] and ReplyKind(row[2]), row[3] or "", row[4]) for row in rows][::-1]
