"""What an agent is told at the start of its next turn, and never again."""

from exf_weixin.store.table import Table


class Briefings(Table):
    def add(self, conversation_id: int, text: str, reply_id: int | None = None) -> None:
        """Of the reply that shows the same, only the first line outlasts the briefing."""
        id = self._insert("INSERT INTO briefings (conversation_id, text) VALUES (?, ?)", conversation_id, text)
        if reply_id:
            self._run("UPDATE replies SET briefing_id = ? WHERE id = ?", id, reply_id)

    def of(self, conversation_id: int) -> dict[int, str]:
        """By id, oldest first."""
        return dict(self._run("SELECT id, text FROM briefings WHERE conversation_id = ? ORDER BY id", conversation_id))

    def remove(self, conversation_id: int, up_to: int) -> None:
        self._run("DELETE FROM briefings WHERE conversation_id = ? AND id <= ?", conversation_id, up_to)
        if up_to:
            self._forget_their_replies()

    def keep_latest(self, conversation_id: int, start: str, count: int) -> None:
        """Of those that begin with `start`."""
        sql = """DELETE FROM briefings WHERE id IN (SELECT id FROM briefings
                 WHERE conversation_id = ? AND instr(text, ?) = 1 ORDER BY id DESC LIMIT -1 OFFSET ?)"""
        self._run(sql, conversation_id, start, count)
        self._forget_their_replies()

    def _forget_their_replies(self) -> None:
        """Not one that may still have to be sent."""
        told = """SELECT id FROM replies INDEXED BY replies_briefed WHERE briefing_id NOT NULL AND ended_at NOT NULL
            AND briefing_id NOT IN (SELECT id FROM briefings) AND NOT EXISTS (
                SELECT 1 FROM pieces LEFT JOIN bubbles ON bubbles.id = bubble_id
                WHERE reply_id = replies.id AND (sent_at IS NULL OR confirmed = 0))"""
        bubbles = "SELECT bubble_id FROM pieces WHERE reply_id = ?"
        first_line = "substr(text, 1, instr(text || char(10), char(10)) - 1)"
        for id in self._column(told):
            self._run(f"UPDATE bubbles SET item = '{{}}' WHERE id IN ({bubbles})", id)
            self._run("UPDATE pieces SET text = '' WHERE reply_id = ?", id)
            self._run(f"UPDATE replies SET text = {first_line}, briefing_id = NULL WHERE id = ?", id)
