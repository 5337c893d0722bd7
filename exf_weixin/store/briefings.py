"""What an agent is told at the start of its next turn, and never again."""

from exf_weixin.store.table import Table


class Briefings(Table):
    def add(self, conversation_id: int, text: str) -> None:
        self._run("INSERT INTO briefings (conversation_id, text) VALUES (?, ?)", conversation_id, text)

    def of(self, conversation_id: int) -> dict[int, str]:
        """By id, oldest first."""
        return dict(self._run("SELECT id, text FROM briefings WHERE conversation_id = ? ORDER BY id", conversation_id))

    def remove(self, conversation_id: int, up_to: int) -> None:
        self._run("DELETE FROM briefings WHERE conversation_id = ? AND id <= ?", conversation_id, up_to)
