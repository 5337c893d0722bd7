"""What was shown to each person and when they wrote, in order."""

from exf_weixin.model import Event, Lane, Moment, ReplyKind
from exf_weixin.store.table import Table

_RECENT = 100
_OF_REPLY = "kind, coalesce(agent_id, ''), track, question"


class Timeline(Table):
    def add(
        self, contact: str, at: float, event: Event, reply_id: int | None = None, since: float | None = None
    ) -> None:
        self._run("INSERT INTO timeline VALUES (NULL, ?, ?, ?, ?, ?)", contact, at, event, reply_id, since)

    def is_superseded(self, contact: str, reply_id: int) -> bool:
        """Whether an answer or a question has been shown below that reply. A number could then be meant for that."""
        sql = """SELECT kind IN ('answer', 'desk', 'request') FROM timeline JOIN replies ON replies.id = reply_id
                 WHERE timeline.contact = ?1 AND (reply_id = ?2 OR kind IN ('answer', 'desk', 'request'))
                     AND NOT EXISTS (SELECT 1 FROM replies WHERE id = ?2 AND ended_at IS NULL)
                 ORDER BY position DESC LIMIT 1"""
        return bool(self._value(sql, contact, reply_id))

    def recent(self, contact: str) -> list[Moment]:
        """Oldest first. A bubble whose receipt has not come may be on the phone, so it is the last."""
        recorded = self._run(
            f"""SELECT at, coalesce(since, at), event, {_OF_REPLY}
                FROM timeline LEFT JOIN replies ON replies.id = reply_id
                WHERE timeline.contact = ? ORDER BY position DESC LIMIT ?""",
            contact,
            _RECENT,
        ).fetchall()
        in_flight = self._run(
            f"""SELECT fixed_at, fixed_at, ?, {_OF_REPLY} FROM bubbles INDEXED BY bubbles_one_in_flight
                LEFT JOIN pieces ON bubble_id = bubbles.id LEFT JOIN replies ON replies.id = reply_id
                WHERE bubbles.contact = ? AND sent_at IS NULL AND fixed_at NOT NULL""",
            Event.SHOWN,
            contact,
        ).fetchall()
        return [
            Moment(
                at, Event(event), kind and ReplyKind(kind), Lane(contact, id, track) if id else None, question, since
            )
            for at, since, event, kind, id, track, question in (*reversed(recorded), *in_flight)
        ]
