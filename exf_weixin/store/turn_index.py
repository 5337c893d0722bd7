"""Narrows a search down to the turns that may hold its words.

Chinese has no spaces, so the index holds short runs of characters. It is filled by the housekeeping, which keeps it
out of every message's way; the turns since then are all candidates.
"""

import re
import zlib
from collections.abc import Sequence

from exf_weixin.base.text import fold
from exf_weixin.store.table import Table, as_json

_BATCH_CHARS = 20_000  # in one transaction, so that no message waits long for it
_BATCH_TURNS = 200
_LONGEST = 50_000  # a longer turn would take too long to cut up, and is a candidate for every search
_ANY_WORD = "anyword"
_MOST_ASKED = 60
_SELECT = "SELECT contact, agent_id, user, assistant FROM turns"
_LATIN, _OTHER = re.compile(r"[a-z0-9]+"), re.compile(r"[^\x00-\x7f\s]+")
# Single letters, digits and signs, as in 维生素C or C++. A sign cannot be a word of the index, so each gets a name.
_ASCII = {chr(code): f"char{code:x}" for code in range(ord("!"), ord("~") + 1)}


class TurnIndex(Table):
    def catch_up(self) -> bool:
        """Adds one batch of the turns that have ended. Returns True if more may remain."""
        sql = "SELECT id FROM turns INDEXED BY turns_to_index WHERE is_indexed = 0 AND ended_at NOT NULL ORDER BY id"
        added, chars = [], 0
        for id in self._column(f"{sql} LIMIT {_BATCH_TURNS}"):
            contact, agent_id, *texts = self._row(f"{_SELECT} WHERE id = ?", id)
            self._run("INSERT INTO turn_words (rowid, words) VALUES (?, ?)", id, _entry(contact, agent_id, *texts))
            added.append(id)
            if (chars := chars + sum(map(len, texts))) > _BATCH_CHARS:
                break
        self._run("UPDATE turns SET is_indexed = 1 WHERE id IN (SELECT value FROM json_each(?))", as_json(added))
        return chars > _BATCH_CHARS or len(added) == _BATCH_TURNS

    def drop(self, id: int) -> None:
        """Before a turn's texts change or go: the index keeps no copy, and needs them to find its entries."""
        if row := self._row(f"{_SELECT} WHERE id = ? AND is_indexed", id):
            self._run("INSERT INTO turn_words (turn_words, rowid, words) VALUES ('delete', ?, ?)", id, _entry(*row))
            self._run("UPDATE turns SET is_indexed = 0 WHERE id = ?", id)

    def drop_all(self) -> None:
        """Only together with every turn that has ended."""
        self._run("INSERT INTO turn_words (turn_words) VALUES ('delete-all')")

    def candidates(
        self, contact: str, agent_ids: Sequence[str], words: Sequence[str], before: int, limit: int
    ) -> list[int]:
        """Ids below `before`, newest first. With no `agent_ids`, of any agent."""
        wanted = [f'"{_tag("contact", contact)}"']
        if agent_ids:
            wanted.append(" OR ".join(f'"{_tag("agent", id)}"' for id in agent_ids))
        if runs := sorted(_runs(" ".join(words)), key=_length, reverse=True)[:_MOST_ASKED]:
            wanted.append("(" + " AND ".join(f'"{run}"' for run in runs) + f") OR {_ANY_WORD}")
        indexed = self._column(
            "SELECT rowid FROM turn_words WHERE turn_words MATCH ? AND rowid < ? ORDER BY rowid DESC LIMIT ?",
            *(" AND ".join(f"({each})" for each in wanted), before, limit),
        )
        recent = self._column(
            """SELECT id FROM turns INDEXED BY turns_to_index WHERE is_indexed = 0 AND id < ?1 AND contact = ?2
               AND (?3 = '[]' OR agent_id IN (SELECT value FROM json_each(?3))) ORDER BY id DESC LIMIT ?4""",
            *(before, contact, as_json(agent_ids), limit),
        )
        return sorted({*indexed, *recent}, reverse=True)[:limit]


def _entry(contact: str, agent_id: str, user: str, assistant: str) -> str:
    runs = {_ANY_WORD} if len(user) + len(assistant) > _LONGEST else _runs(f"{user} {assistant}")
    return " ".join((_tag("contact", contact), _tag("agent", agent_id), *runs))


def _tag(kind: str, id: str) -> str:
    return f"{kind}{zlib.crc32(id.encode(errors='replace')):x}"


def _length(run: str) -> int:
    """Of the text that it stands for."""
    return 1 if run in _ASCII.values() else len(run)


def _runs(text: str) -> set[str]:
    """Whatever holds a word also holds each of that word's runs. None has a character that a query would obey."""
    text = fold(text)
    return {name for character, name in _ASCII.items() if character in text} | {
        word[start : start + length]
        for pattern, lengths in ((_LATIN, (2, 3)), (_OTHER, (1, 2)))
        for word in set(pattern.findall(text))
        for length in lengths
        for start in range(len(word) - length + 1)
    }
