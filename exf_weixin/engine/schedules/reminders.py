"""A reminder is a schedule whose own words are delivered. No agent is called, so none can fail or reword it."""

import re

from exf_weixin.engine.core.context import Tx
from exf_weixin.model import Lane, Reply, ReplyKind, Schedule
from exf_weixin.phrases import about_schedules

_ASKED = re.compile(r"(?:请|记得|麻烦你?|各)?提醒(?:一下)?我(?!们)(?:一下)?[\s,，:：]*")
_LATE_SECONDS = 120


def is_one(words: str) -> bool:
    return bool(_ASKED.match(words))


def subject(words: str) -> str:
    """What to be reminded of."""
    found = _ASKED.match(words)
    return words[found.end() :] if found else words


def deliver(tx: Tx, reminder: Schedule, due: float) -> None:
    """It names its time, since WeChat may hold it back until its reader next writes.

    It takes the place of its earlier times that still wait: nobody should be told thrice to take a pill.
    """
    tx.store.outbox.withdraw_waiting(ReplyKind.NOTE, tx.now(), Lane(reminder.contact, "", _track_of(reminder)))
    files = [tx.store.attachments.get(id).name for id in reminder.attachments]
    is_late = tx.now() - due > _LATE_SECONDS
    text = about_schedules.reminder(subject(reminder.text), due, reminder.quoted, files, is_late=is_late)
    tx.post(Reply(reminder.contact, ReplyKind.NOTE, text, track=_track_of(reminder)))


def _track_of(reminder: Schedule) -> str:
    return f"reminder-{reminder.id}"
