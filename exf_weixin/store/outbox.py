"""Replies waiting to be shown, and those already shown, for quotes."""

from collections.abc import Sequence
from typing import Any

from exf_weixin.model import Lane, Reply, ReplyKind, Schedule
from exf_weixin.store.table import Table

_SELECT = f"SELECT {', '.join(Reply._fields)} FROM replies"


def _reply(row: Sequence[Any]) -> Reply:
    return Reply(row[0], ReplyKind(row[1]), *row[2:])


class Outbox(Table):
    def post(self, reply: Reply) -> int:
        sql = """INSERT INTO replies (contact, kind, text, agent_id, label, file, question, track, turn_id,
                 last_message_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"""
        return self._insert(sql, *reply[:6], reply.question, reply.track, reply.turn_id, reply.last_message_at)

    def get(self, id: int) -> Reply | None:
        return next(iter(self._replies("WHERE id = ?", id)), None)

    def uncut(self, contact: str) -> list[Reply]:
        return self._replies("WHERE contact = ? AND state = 'whole' AND ended_at IS NULL ORDER BY id", contact)

    def end(self, id: int, at: float, *, sent: bool) -> None:
        sql = "UPDATE replies SET state = ?, ended_at = ? WHERE id = ? AND ended_at IS NULL"
        self._run(sql, "sent" if sent else "failed", at, id)

    def withdraw(self, id: int, now: float) -> None:
        """Drop whatever part of a reply has not left yet."""
        self._run("DELETE FROM pieces WHERE reply_id = ? AND bubble_id IS NULL", id)
        self.end(id, now, sent=False)

    def came_after(self, id: int, at: float, now: float) -> bool:
        """Whether it still waited `at` that time. An end after `now` only shows that the clock was set back."""
        sql = "SELECT 1 FROM replies WHERE id = ? AND (ended_at IS NULL OR ended_at > ? AND ended_at <= ?)"
        return bool(self._row(sql, id, at, now))

    def was_sent(self, id: int) -> bool | None:
        """None while it waits."""
        state = self._value("SELECT state FROM replies WHERE id = ? AND ended_at IS NOT NULL", id)
        return None if state is None else bool(state == "sent")

    def may_have_been_shown(self, id: int) -> bool:
        """Whether it, or a repeat of it, was sent or is on its way."""
        sql = """SELECT 1 FROM replies AS first JOIN replies AS copy ON copy.id >= first.id
                 WHERE first.id = ? AND copy.contact = first.contact AND copy.text = first.text
                 AND (copy.state = 'sent' OR copy.id IN (SELECT reply_id FROM pieces WHERE bubble_id IS NOT NULL))"""
        return bool(self._value(sql, id))

    def contacts_waiting(self) -> list[str]:
        return self._column(
            """SELECT contact FROM replies WHERE ended_at IS NULL
               UNION SELECT contact FROM pieces WHERE bubble_id IS NULL
               UNION SELECT contact FROM bubbles INDEXED BY bubbles_one_in_flight WHERE sent_at IS NULL"""
        )

    def count_waiting(self, contact: str | None = None) -> int:
        sql = "SELECT count(*) FROM replies WHERE ended_at IS NULL AND contact = coalesce(?, contact)"
        return int(self._value(sql, contact))

    def count_waiting_except(self, contact: str, kinds: Sequence[ReplyKind]) -> int:
        sql = f"""SELECT count(*) FROM replies WHERE ended_at IS NULL AND contact = ?
                  AND kind NOT IN ({", ".join("?" * len(kinds))})"""
        return int(self._value(sql, contact, *kinds))

    def any_waiting_after(self, id: int, contact: str) -> bool:
        return bool(
            self._value("SELECT 1 FROM replies WHERE ended_at IS NULL AND contact = ? AND +id > ?", contact, id)
        )

    def count_waiting_from(self, schedule: Schedule) -> int:
        sql = """SELECT count(*) FROM replies CROSS JOIN conversations USING (contact, agent_id, track)
                 WHERE ended_at IS NULL AND contact = ? AND replies.kind IN ('answer', 'notice') AND schedule_id = ?
                     AND conversations.id = (SELECT max(id) FROM conversations
                         WHERE (contact, agent_id, track) = (replies.contact, replies.agent_id, replies.track))"""
        return int(self._value(sql, schedule.contact, schedule.id))

    def latest_answer(self, lane: Lane) -> Reply | None:
        condition = "WHERE contact = ? AND kind = 'answer' AND agent_id = ? AND track = ? ORDER BY id DESC LIMIT 1"
        return next(iter(self._replies(condition, *lane)), None)

    def ended_at(self, id: int) -> float | None:
        at: float | None = self._value("SELECT ended_at FROM replies WHERE id = ?", id)
        return at

    def any_after(self, id: int, contact: str) -> bool:
        return bool(self._value("SELECT 1 FROM replies WHERE id > ? AND +contact = ? LIMIT 1", id, contact))

    def latest_id(self) -> int:
        return int(self._value("SELECT max(id) FROM replies") or 0)

    def withdraw_waiting(self, kind: ReplyKind, now: float, lane: Lane | None = None) -> None:
        sql = "SELECT id, contact, agent_id, track FROM replies WHERE ended_at IS NULL AND kind = ?"
        for id, *its_lane in self._run(sql, kind).fetchall():
            if lane in (None, Lane(*its_lane)):
                self.withdraw(id, now)

    def in_bubble(self, bubble_id: int) -> list[Reply]:
        """The whole replies that a bubble showed a part of."""
        return self._replies("WHERE id IN (SELECT reply_id FROM pieces WHERE bubble_id = ?) ORDER BY id", bubble_id)

    def _replies(self, condition: str, *values: object) -> list[Reply]:
        return [_reply(row) for row in self._run(f"{_SELECT} {condition}", *values)]
