"""Each person's current conversation, the numbered lists last shown to them, and what /begin has collected."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from exf_weixin.model import Contact, Offer
from exf_weixin.store.table import Table, as_json, json_list

_OPEN = ""  # the row of `menus` that names the open one


class Recipient(StrEnum):
    """Of a draft."""

    CURRENT = ""
    CHOSEN = "chosen"  # by a mention or a quote
    IN_DOUBT = "in_doubt"  # a quote that was not found might have said


class OpenList(NamedTuple):
    command: str  # a bare number is its argument
    reply_id: int


def _contact(row: Sequence[Any]) -> Contact:
    return Contact(row[0], row[1], row[2], row[3], Offer(row[4]), row[5], row[6])


class Contacts(Table):
    def get(self, id: str) -> Contact:
        row = self._row("SELECT * FROM contacts WHERE id = ?", id)
        return _contact(row) if row else Contact(id)

    def all(self) -> list[Contact]:
        """The one who wrote last comes first."""
        return [_contact(row) for row in self._run("SELECT * FROM contacts ORDER BY wrote_at DESC")]

    def update(self, id: str, **changes: Any) -> None:
        assignments = ", ".join(f"{name} = excluded.{name}" for name in changes)
        sql = f"INSERT INTO contacts VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET {assignments}"
        self._run(sql, *Contact(id, **changes))

    def menu(self, contact: str, name: str) -> list[Any]:
        entries = self._value("SELECT entries FROM menus WHERE contact = ? AND name = ?", contact, name)
        return list(json_list(entries or "[]"))

    def set_menu(self, contact: str, name: str, entries: Sequence[object]) -> None:
        self._run("INSERT OR REPLACE INTO menus VALUES (?, ?, ?)", contact, name, as_json(entries))

    def open_menu(self, contact: str) -> OpenList | None:
        """The list that answered their last message."""
        stored = self.menu(contact, _OPEN)
        return OpenList(*stored) if stored else None

    def set_open_menu(self, contact: str, menu: OpenList | None) -> None:
        if menu:
            self.set_menu(contact, _OPEN, menu)
        else:
            self._run("DELETE FROM menus WHERE contact = ? AND name = ?", contact, _OPEN)


class Drafts(Table):
    """A draft's first row is empty: it says that /begin was given, and in `quoted` what is known of its recipient."""

    def recipient(self, contact: str) -> Recipient:
        return Recipient(self._value("SELECT quoted FROM drafts WHERE contact = ? ORDER BY id LIMIT 1", contact) or "")

    def set_recipient(self, contact: str, recipient: Recipient) -> None:
        sql = "UPDATE drafts SET quoted = ? WHERE id = (SELECT min(id) FROM drafts WHERE contact = ?)"
        self._run(sql, recipient, contact)

    def size(self, contact: str) -> int | None:
        """How many messages are collected; None when not collecting."""
        rows = self._value("SELECT count(*) FROM drafts WHERE contact = ?", contact)
        return rows - 1 if rows else None

    def bytes(self, contact: str) -> int:
        return int(self._value("SELECT total(length(CAST(text AS BLOB))) FROM drafts WHERE contact = ?", contact))

    def add(self, contact: str, text: str = "", quoted: str = "", *, quotes_foreign_text: bool = False) -> None:
        sql = "INSERT INTO drafts (contact, text, quoted, quotes_foreign_text) VALUES (?, ?, ?, ?)"
        self._run(sql, contact, text, quoted, quotes_foreign_text)

    def quotes_foreign_text(self, contact: str) -> bool:
        return bool(self._value("SELECT max(quotes_foreign_text) FROM drafts WHERE contact = ?", contact))

    def take(self, contact: str) -> list[tuple[str, str]]:
        parts = self._run("SELECT text, quoted FROM drafts WHERE contact = ? ORDER BY id", contact).fetchall()
        self._run("DELETE FROM drafts WHERE contact = ?", contact)
        return parts[1:]
