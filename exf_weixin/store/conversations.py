"""Each lane's conversations, and their names."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from exf_weixin.model import Conversation, ConversationKind, Lane, NameEntry
from exf_weixin.store.table import IN_LANE, Table, as_json

_SELECT = """SELECT id, coalesce(history_id, id), origin, cwd, session_id, pinned, options, contact, agent_id, track,
    kind, name, holds_name, program, in_terminal, phone_waits, used_at, schedule_id, host FROM conversations"""


def _conversation(row: Sequence[Any]) -> Conversation:
    id, history_id, origin, cwd, session_id, pinned, options = row[:7]
    kind, name, holds_name, program, in_terminal, phone_waits, used_at, schedule_id, host = row[10:]
    return Conversation(
        *(id, history_id, origin, cwd, session_id, bool(pinned), json.loads(options), Lane(*row[7:10])),
        *(ConversationKind(kind), name, bool(holds_name), program, bool(in_terminal), bool(phone_waits), used_at),
        *(schedule_id, host),
    )


class Conversations(Table):
    def get(self, id: int) -> Conversation:
        return _conversation(self._row(f"{_SELECT} WHERE id = ?", id))

    def find(self, id: int) -> Conversation | None:
        """For an id that may have outlived its row."""
        return self._first("id = ?", id)

    def current(self, lane: Lane) -> Conversation | None:
        return self._first(f"{IN_LANE} ORDER BY id DESC", *lane)

    def open(self, like: Conversation) -> Conversation:
        """Make its lane's new current conversation. A `history_id` of 0 gives it an empty history."""
        id = self._insert(
            """INSERT INTO conversations (contact, agent_id, track, history_id, origin, cwd, session_id, pinned,
               options, kind, name, program, used_at, schedule_id, host)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
            *(*like.lane, like.history_id or None, like.origin, like.cwd, like.session_id, like.pinned),
            *(as_json(like.options), like.kind, like.name, like.program, like.used_at, like.schedule_id, like.host),
        )
        return self.get(id)

    def update(self, id: int, **changes: str | float | bool) -> None:
        assignments = ", ".join(f"{name} = ?" for name in changes)
        self._run(f"UPDATE conversations SET {assignments} WHERE id = ?", *changes.values(), id)

    def set_options(self, lane: Lane, since: int, options: Mapping[str, str]) -> None:
        """For conversation `since` and any opened after it."""
        sql = f"UPDATE conversations SET options = ? WHERE {IN_LANE} AND id >= ?"
        self._run(sql, as_json(options), *lane, since)

    def set_directory(self, lane: Lane, cwd: str | None) -> None:
        """For all the conversations of a trial, or of a run in its copy."""
        self._run(f"UPDATE conversations SET cwd = ? WHERE {IN_LANE}", cwd, *lane)

    def removed_trials(self, contact: str, limit: int) -> list[NameEntry]:
        return self._names(contact, "kind = 'trial' AND cwd IS NULL ORDER BY id DESC LIMIT ?", limit)

    def named(self, contact: str) -> list[NameEntry]:
        """Those that hold a name of their own, oldest first."""
        return self._names(contact, "holds_name = 1 ORDER BY id")

    def formerly_named(self, contact: str, limit: int) -> list[NameEntry]:
        """The latest sessions that have given their names up, newest first."""
        condition = "kind = 'session' AND holds_name = 0 AND name != '' ORDER BY used_at DESC LIMIT ?"
        return self._names(contact, condition, limit)

    def of_session(self, contact: str, session_id: str) -> Conversation | None:
        """The conversation that is that session and nothing else. A chat can hold the same one."""
        return self._first("session_id = ? AND +contact = ? AND +kind = 'session' ORDER BY id", session_id, contact)

    def chat_holding(self, contact: str, session_id: str) -> Conversation | None:
        latest = "SELECT max(id) FROM conversations AS other WHERE other.contact = conversations.contact"
        condition = f"""session_id = ? AND +contact = ? AND +track = ''
                        AND id = ({latest} AND other.agent_id = conversations.agent_id AND other.track = '')"""
        return self._first(condition, session_id, contact)

    def in_terminals(self) -> list[Conversation]:
        return [_conversation(row) for row in self._run(f"{_SELECT} WHERE in_terminal = 1")]

    def _first(self, condition: str, *values: object) -> Conversation | None:
        row = self._row(f"{_SELECT} WHERE {condition} LIMIT 1", *values)
        return _conversation(row) if row else None

    def _names(self, contact: str, condition: str, *values: object) -> list[NameEntry]:
        sql = f"SELECT name, agent_id, track, id, program, kind FROM conversations WHERE contact = ? AND {condition}"
        return [
            NameEntry(name, Lane(contact, agent_id, track), id, program, kind == ConversationKind.SESSION)
            for name, agent_id, track, id, program, kind in self._run(sql, contact, *values)
        ]
