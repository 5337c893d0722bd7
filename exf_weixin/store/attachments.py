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
    def add(self, message: Incoming, media: Media, follows: str | None) -> int:
        sql = """INSERT INTO attachments (contact, message_key, written_at, name, source, follows)
                 VALUES (?, ?, ?, ?, ?, ?)"""
        values = (message.contact, message.key, message.written_at, media.name, as_json(media.source), follows)
        return self._insert(sql, *values)

    def get(self, id: int) -> Attachment:
        return _attachment(self._row(f"{_SELECT} WHERE id = ?", id))

    def unsettled(self) -> list[int]:
        return self._column("SELECT id FROM attachments WHERE path IS NULL AND failed = 0 ORDER BY id")

    def save(self, attachment: Attachment) -> None:
        # The source holds the file's key, which is of no use once the matter is settled.
        source = as_json({} if attachment.settled else attachment.source)
        sql = "UPDATE attachments SET source = ?, path = ?, failed = ?, attempts = ? WHERE id = ?"
        self._run(sql, source, attachment.path, attachment.failed, attachment.attempts, attachment.id)

    def set_md5(self, id: int, md5: str) -> None:
        self._run("UPDATE attachments SET md5 = ? WHERE id = ?", md5, id)

    def paths_with(self, contact: str, md5: str) -> list[str]:
        return self._column(
            "SELECT path FROM attachments WHERE md5 = ? AND contact = ? AND path NOT NULL", md5, contact
        )

    def saved_at(self, contact: str, paths: Sequence[str]) -> list[Attachment]:
        sql = f"{_SELECT} WHERE contact = ? AND path IN (SELECT value FROM json_each(?)) GROUP BY path ORDER BY id"
        return [_attachment(row) for row in self._run(sql, contact, as_json(paths))] if paths else []

    def claim(self, contact: str) -> tuple[int, ...]:
        """The files that go with this contact's next prompt."""
        loose = self._run(f"SELECT id, failed FROM attachments WHERE {_LOOSE} ORDER BY id", contact).fetchall()
        if loose:
            self._run(f"UPDATE attachments SET claimed = 1, follows = NULL WHERE {_LOOSE}", contact)
        return tuple(id for id, failed in loose if not failed)

    def claim_followers(self, contact: str) -> dict[str, list[int]]:
        """The loose files that came right after words, by the key of those words."""
        followers: dict[str, list[int]] = {}
        condition = f"{_LOOSE} AND follows IS NOT NULL"
        for id, key in self._run(f"SELECT id, follows FROM attachments WHERE {condition} AND failed = 0", contact):
            followers.setdefault(key, []).append(id)
        self._run(f"UPDATE attachments SET claimed = 1 WHERE {condition}", contact)
        return followers

    def release_followers(self, contact: str) -> set[int]:
        """The files that were given to earlier words. They are returned once."""
        condition = "contact = ? AND follows IS NOT NULL AND claimed = 1"
        ids = self._column(f"SELECT id FROM attachments WHERE {condition}", contact)
        if ids:
            self._run(f"UPDATE attachments SET follows = NULL WHERE {condition}", contact)
        return set(ids)

    def all_settled(self, ids: Sequence[int]) -> bool:
        sql = "SELECT 1 FROM attachments WHERE id = ? AND path IS NULL AND failed = 0"
        # They are fetched in order, so the last is the likeliest to be missing.
        return not any(self._value(sql, id) for id in reversed(ids))

    def forget_loose(self, contact: str, written_before: float) -> None:
        """These go with no prompt. They stay in the inbox."""
        self._run(f"UPDATE attachments SET claimed = 1 WHERE {_LOOSE} AND written_at < ?", contact, written_before)

    def offer_again(self, contact: str, message_key: str, written_at: float) -> bool:
        """Let the files of a quoted message go with the next prompt. False if it had none."""
        sql = """UPDATE attachments SET claimed = 0, announced = 1, follows = NULL, written_at = ?
                 WHERE message_key = ? AND contact = ? AND failed = 0"""
        return self._run(sql, written_at, message_key, contact).rowcount > 0

    def unannounced(self) -> list[str]:
        """The contacts who have not been told that their files wait for words."""
        return self._column("SELECT DISTINCT contact FROM attachments WHERE claimed = 0 AND announced = 0")

    def announce(self, contact: str) -> list[str]:
        names = self._column(f"SELECT name FROM attachments WHERE {_LOOSE} AND announced = 0 AND failed = 0", contact)
        self._run(f"UPDATE attachments SET announced = 1 WHERE {_LOOSE}", contact)
        return names
