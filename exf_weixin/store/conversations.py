"""Each lane's conversations and their histories."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from exf_weixin.model import HISTORY_CHARS, HISTORY_TURNS, Conversation, Exchange, Lane
from exf_weixin.store.table import Table, as_json, json_list

_SELECT = "SELECT id, coalesce(history_id, id), origin, cwd, session_id, pinned, options FROM conversations"
_LANE = "contact = ? AND agent_id = ? AND track = ?"
_HISTORY = "contact = ?1 AND agent_id = ?2 AND history_id = ?3"


def _conversation(row: Sequence[Any]) -> Conversation:
    return Conversation(row[0], row[1], row[2], row[3], row[4], bool(row[5]), json.loads(row[6]))


class Conversations(Table):
    def get(self, id: int) -> Conversation:
        return _conversation(self._row(f"{_SELECT} WHERE id = ?", id))

    def current(self, lane: Lane) -> Conversation | None:
        row = self._row(f"{_SELECT} WHERE {_LANE} ORDER BY id DESC LIMIT 1", *lane)
        return _conversation(row) if row else None

    def open(self, lane: Lane, like: Conversation) -> Conversation:
        """Make a new current conversation. A `history_id` of 0 gives it an empty history."""
        id = self._insert(
            """INSERT INTO conversations
               (contact, agent_id, track, history_id, origin, cwd, session_id, pinned, options)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)""",
            *lane,
            like.history_id or None,
            like.origin,
            like.cwd,
            like.session_id,
            like.pinned,
            as_json(like.options),
        )
        self.forget_cleared(lane)
        return self.get(id)

    def set_session(self, id: int, session_id: str) -> None:
        self._run("UPDATE conversations SET session_id = ? WHERE id = ?", session_id, id)

    def set_options(self, lane: Lane, since: int, options: Mapping[str, str]) -> None:
        """For conversation `since` and any opened after it."""
        sql = f"UPDATE conversations SET options = ? WHERE {_LANE} AND id >= ?"
        self._run(sql, as_json(options), *lane, since)

    def history(self, lane: Lane, history_id: int) -> list[Exchange]:
        sql = f"SELECT user, assistant, steps, thinking, files FROM turns WHERE {_HISTORY} ORDER BY id"
        rows = self._run(sql, lane.contact, lane.agent_id, history_id)
        return [Exchange(row[0], row[1], json_list(row[2]), row[3], json_list(row[4])) for row in rows]

    def latest_answer(self, contact: str) -> tuple[str, str] | None:
        """The agent and its words, as far as the history keeps them."""
        row = self._row("SELECT agent_id, assistant FROM turns WHERE contact = ? ORDER BY id DESC LIMIT 1", contact)
        return (row[0], row[1]) if row else None

    def remember(self, lane: Lane, history_id: int, turn: Exchange) -> None:
        history = (lane.contact, lane.agent_id, history_id)
        self._run(
            "INSERT INTO turns VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
            *history,
            turn.user[:HISTORY_CHARS],
            turn.assistant[:HISTORY_CHARS],
            as_json(turn.steps),
            turn.thinking[:HISTORY_CHARS],
            as_json(turn.files),
        )
        oldest_kept = f"SELECT id FROM turns WHERE {_HISTORY} ORDER BY id DESC LIMIT 1 OFFSET {HISTORY_TURNS - 1}"
        self._run(f"DELETE FROM turns WHERE {_HISTORY} AND id < ({oldest_kept})", *history)

    def forget_cleared(self, lane: Lane) -> None:
        """Delete the turns from before /new, once no waiting message needs them."""
        self._run(
            """DELETE FROM turns WHERE contact = ?1 AND agent_id = ?2 AND history_id NOT IN (
                   SELECT coalesce(history_id, id) FROM conversations WHERE id IN (
                       SELECT max(id) FROM conversations WHERE contact = ?1 AND agent_id = ?2 AND track = ''
                       UNION SELECT conversation_id FROM jobs
                       WHERE contact = ?1 AND agent_id = ?2 AND status IN ('queued', 'held')))""",
            lane.contact,
            lane.agent_id,
        )
