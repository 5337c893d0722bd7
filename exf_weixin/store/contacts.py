"""Each person's current agent, the numbered lists last shown to them, and what /begin has collected."""

import json
from collections.abc import Sequence
from typing import Any

from exf_weixin.model import Contact, Offer
from exf_weixin.store.table import Table, as_json


def _contact(row: Sequence[Any]) -> Contact:
    return Contact(row[0], row[1], row[2], row[3], Offer(row[4]), bool(row[5]))


class Contacts(Table):
    def get(self, id: str) -> Contact:
        row = self._row("SELECT * FROM contacts WHERE id = ?", id)
        return _contact(row) if row else Contact(id)

    def all(self) -> list[Contact]:
        """The one who wrote last comes first."""
        return [_contact(row) for row in self._run("SELECT * FROM contacts ORDER BY wrote_at DESC")]

    def update(self, id: str, **changes: Any) -> None:
        self._run("INSERT OR REPLACE INTO contacts VALUES (?, ?, ?, ?, ?, ?)", *self.get(id)._replace(**changes))

    def menu(self, contact: str, name: str) -> list[Any]:
        entries = self._value("SELECT entries FROM menus WHERE contact = ? AND name = ?", contact, name)
        return list(json.loads(entries or "[]"))

    def set_menu(self, contact: str, name: str, entries: Sequence[object]) -> None:
        self._run("INSERT OR REPLACE INTO menus VALUES (?, ?, ?)", contact, name, as_json(entries))


class Drafts(Table):
    """A draft's first row is empty: it says that /begin was given."""

    def size(self, contact: str) -> int | None:
        """How many messages are collected; None when not collecting."""
        rows = self._value("SELECT count(*) FROM drafts WHERE contact = ?", contact)
        return rows - 1 if rows else None

    def bytes(self, contact: str) -> int:
        return int(self._value("SELECT total(length(CAST(text AS BLOB))) FROM drafts WHERE contact = ?", contact))

    def add(self, contact: str, text: str = "", quoted: str = "") -> None:
        self._run("INSERT INTO drafts (contact, text, quoted) VALUES (?, ?, ?)", contact, text, quoted)

    def take(self, contact: str) -> list[tuple[str, str]]:
        parts = self._run("SELECT text, quoted FROM drafts WHERE contact = ? ORDER BY id", contact).fetchall()
        self._run("DELETE FROM drafts WHERE contact = ?", contact)
        return parts[1:]
