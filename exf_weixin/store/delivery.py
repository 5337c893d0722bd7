"""A reply's way out: its pieces, the bubbles that carry them, and each contact's send window."""

import json
from collections.abc import Sequence

from exf_weixin.model import Bubble, Json, Piece, Reply, ReplyKind, Window
from exf_weixin.store.table import Table, as_json

_PRIORITY = {ReplyKind.WINDOW: -2, ReplyKind.BOARD: -1, ReplyKind.REQUEST: 0, ReplyKind.COMMAND: 1}
_LOOKAHEAD = 100  # pieces considered for the next bubble, and bubbles searched for a quoted text


class Delivery(Table):
    def window(self, contact: str) -> Window | None:
        row = self._row("SELECT token, serial, used, closed FROM windows WHERE contact = ?", contact)
        return Window(row[0], row[1], row[2], bool(row[3])) if row else None

    def set_window(self, contact: str, window: Window) -> None:
        self._run("INSERT OR REPLACE INTO windows VALUES (?, ?, ?, ?, ?)", contact, *window)

    def contacts_with_a_window(self) -> list[str]:
        return self._column("SELECT contact FROM windows")

    def forget_windows(self) -> None:
        self._run("DELETE FROM windows")

    def cut(self, reply: Reply, parts: Sequence[tuple[str, str | None]]) -> None:
        """Store a reply's pieces, each a text or a file."""
        sql = "INSERT INTO pieces (reply_id, contact, priority, text, file) VALUES (?, ?, ?, ?, ?)"
        for text, file in parts:
            # An agent's files come last, so that they bury nobody's answer.
            priority = 3 if file and reply.kind is ReplyKind.ASIDE else _PRIORITY.get(reply.kind, 2)
            self._run(sql, reply.id, reply.contact, priority, text, file)
        self._run("UPDATE replies SET state = 'cut' WHERE id = ?", reply.id)

    def waiting(self, contact: str) -> list[Piece]:
        condition = "pieces.contact = ? AND bubble_id IS NULL ORDER BY priority, pieces.id LIMIT ?"
        return self._pieces(condition, contact, _LOOKAHEAD)

    def piece(self, id: int) -> Piece | None:
        return next(iter(self._pieces("pieces.id = ?", id)), None)

    def pieces_in(self, bubble_id: int) -> list[Piece]:
        return self._pieces("bubble_id = ?", bubble_id)

    def remove_piece(self, id: int) -> int:
        """Returns its reply's id."""
        reply_id: int = self._value("SELECT reply_id FROM pieces WHERE id = ?", id)
        self._run("DELETE FROM pieces WHERE id = ?", id)
        return reply_id

    def cap_refusals(self, contact: str, most: int) -> None:
        sql = "UPDATE pieces SET refusals = ?1 WHERE contact = ?2 AND bubble_id IS NULL AND refusals > ?1"
        self._run(sql, most, contact)

    def fix(
        self, contact: str, client_id: str, item: Json, pieces: Sequence[Piece], tests_piece: int | None, now: float
    ) -> Bubble:
        sql = "INSERT INTO bubbles (contact, client_id, item, tests_piece, fixed_at) VALUES (?, ?, ?, ?, ?)"
        id = self._insert(sql, contact, client_id, as_json(item), tests_piece, now)
        for piece in pieces:
            self._run("UPDATE pieces SET bubble_id = ? WHERE id = ?", id, piece.id)
        return Bubble(id, contact, client_id, item, tests_piece)

    def in_flight(self, contact: str) -> Bubble | None:
        row = self._row(
            "SELECT id, client_id, item, tests_piece FROM bubbles WHERE contact = ? AND sent_at IS NULL", contact
        )
        return Bubble(row[0], contact, row[1], json.loads(row[2]), row[3]) if row else None

    def fixed_at(self, bubble: Bubble) -> float | None:
        at: float | None = self._value("SELECT fixed_at FROM bubbles WHERE id = ?", bubble.id)
        return at

    def dissolve(self, bubble: Bubble, *, refused: bool) -> None:
        """Its pieces wait again, for a bubble with another id."""
        self._run("UPDATE pieces SET bubble_id = NULL, refusals = refusals + ? WHERE bubble_id = ?", refused, bubble.id)
        self._run("DELETE FROM bubbles WHERE id = ?", bubble.id)

    def mark_sent(self, bubble: Bubble, at: float, message_id: str | None, *, confirmed: bool) -> list[int]:
        """Returns the replies that this bubble completed."""
        sql = "UPDATE bubbles SET sent_at = ?, confirmed = ?, message_id = ? WHERE id = ?"
        self._run(sql, at, confirmed, message_id, bubble.id)
        self._run("UPDATE pieces SET text = '' WHERE bubble_id = ?", bubble.id)
        return self._column(
            """SELECT DISTINCT reply_id FROM pieces AS sent WHERE bubble_id = ?
               AND NOT EXISTS (SELECT 1 FROM pieces WHERE reply_id = sent.reply_id AND bubble_id IS NULL)""",
            bubble.id,
        )

    def count_sent_since(self, contact: str, time: float, now: float) -> int:
        """One that seems to lie after `now` was sent before the clock was set back."""
        sql = "SELECT count(*) FROM bubbles WHERE contact = ? AND sent_at > ? AND sent_at <= ?"
        sent = self._value(sql, contact, time, now)
        return int(sent) + (self.in_flight(contact) is not None)

    def last_sent_at(self, contact: str) -> float:
        return float(self._value("SELECT max(sent_at) FROM bubbles WHERE contact = ?", contact) or 0)

    def count_unconfirmed(self) -> int:
        return int(self._value("SELECT count(*) FROM bubbles WHERE confirmed = 0"))

    def seems_blocked(self, contact: str) -> bool:
        """Whether WeChat named no message for either of the last two bubbles."""
        sql = "SELECT confirmed FROM bubbles WHERE contact = ? AND sent_at NOT NULL ORDER BY sent_at DESC LIMIT 2"
        return self._column(sql, contact) == [0, 0]

    def bubble_with_id(self, contact: str, message_id: str) -> int | None:
        sql = "SELECT id FROM bubbles INDEXED BY bubbles_by_message WHERE message_id = ? AND contact = ?"
        found: int | None = self._value(sql, message_id, contact)
        return found

    def bubbles_sent_around(self, contact: str, at: float, slack: float) -> list[int]:
        """Those whose attempts, from the first to the last, span this time. One with no receipt may have arrived."""
        sql = """SELECT id FROM bubbles WHERE contact = ?1 AND sent_at >= ?2 - ?3 - 0.5 AND fixed_at <= ?2 + ?3
                 UNION ALL SELECT id FROM bubbles WHERE contact = ?1 AND sent_at IS NULL AND fixed_at <= ?2 + ?3"""
        return self._column(sql, contact, at, slack)

    def text_of(self, bubble_id: int) -> str:
        sql = "SELECT json_extract(item, '$.text_item.text') FROM bubbles WHERE id = ?"
        return str(self._value(sql, bubble_id) or "")

    def bubble_with_text(self, contact: str, text: str) -> int | None:
        recent = self._run(
            "SELECT id, item FROM bubbles WHERE contact = ? ORDER BY sent_at DESC LIMIT ?", contact, _LOOKAHEAD
        )
        return next((id for id, item in recent.fetchall() if json.loads(item).get("text_item") == {"text": text}), None)

    def _pieces(self, condition: str, *values: object) -> list[Piece]:
        rows = self._run(
            f"""SELECT pieces.id, kind, agent_id, pieces.text, pieces.file, refusals, track, question
                FROM pieces CROSS JOIN replies ON replies.id = reply_id WHERE {condition}""",
            *values,
        )
        return [Piece(row[0], ReplyKind(row[1]), *row[2:]) for row in rows]
