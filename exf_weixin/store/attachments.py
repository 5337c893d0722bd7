"""Incoming files, from the message that brought them to the prompt that takes them."""

import json
from collections.abc import Sequence
from typing import Any

from exf_weixin.model import Attachment, Incoming, Media
from exf_weixin.store.table import Table, as_json

_SELECT = "SELECT id, contact, name, source, path, failed, attempts FROM attachments"
_LOOSE = "contact = ? AND claimed = 0"


def _attachment(row: Sequence[Any]) -> Attachment:
    return Attachment(row[0], row[1], row[2], json.loads(row[3]), row[4], bool(row[5]), row[6])


class Attachments(Table):
    def add(self, message: Incoming, media: Media) -> None:
        sql = "INSERT INTO attachments (contact, message_key, written_at, name, source) VALUES (?, ?, ?, ?, ?)"
        self._run(sql, message.contact, message.key, message.written_at, media.name, as_json(media.source))

    def get(self, id: int) -> Attachment:
        return _attachment(self._row(f"{_SELECT} WHERE id = ?", id))

    def unsettled(self) -> list[int]:
        return self._column("SELECT id FROM attachments WHERE path IS NULL AND failed = 0 ORDER BY id")

    def save(self, attachment: Attachment) -> None:
        # The source holds the file's key, which is of no use once the matter is settled.
        source = as_json({} if attachment.settled else attachment.source)
        sql = "UPDATE attachments SET source = ?, path = ?, failed = ?, attempts = ? WHERE id = ?"
        self._run(sql, source, attachment.path, attachment.failed, attachment.attempts, attachment.id)

    def claim(self, contact: str) -> tuple[int, ...]:
        """The files that go with this contact's next prompt."""
        ids = self._column(f"SELECT id FROM attachments WHERE {_LOOSE} AND failed = 0 ORDER BY id", contact)
        self._run(f"UPDATE attachments SET claimed = 1 WHERE {_LOOSE}", contact)
        return tuple(ids)

    def forget_loose(self, contact: str, written_before: float) -> None:
        """These go with no prompt. They stay in the inbox."""
        self._run(f"UPDATE attachments SET claimed = 1 WHERE {_LOOSE} AND written_at < ?", contact, written_before)

    def offer_again(self, contact: str, message_key: str, written_at: float) -> bool:
        """Let the files of a quoted message go with the next prompt. False if it had none."""
        sql = """UPDATE attachments SET claimed = 0, announced = 1, written_at = ?
                 WHERE message_key = ? AND contact = ? AND failed = 0"""
        return self._run(sql, written_at, message_key, contact).rowcount > 0

    def unannounced(self) -> list[str]:
        """The contacts who have not been told that their files wait for words."""
        return self._column("SELECT DISTINCT contact FROM attachments WHERE claimed = 0 AND announced = 0")

    def announce(self, contact: str) -> list[str]:
        names = self._column(f"SELECT name FROM attachments WHERE {_LOOSE} AND announced = 0 AND failed = 0", contact)
        self._run(f"UPDATE attachments SET announced = 1 WHERE {_LOOSE}", contact)
        return names
