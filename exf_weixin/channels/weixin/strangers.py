"""Tells the owner, once, that somebody wrote who is not heard."""

import hashlib
import re
from collections.abc import Sequence

from exf_weixin.engine.core.context import Tx
from exf_weixin.model import Reply, ReplyKind
from exf_weixin.phrases import about_strangers

NOTICES_A_DAY = 3
NAMED_IN_A_NOTICE = 5
_DAY_SECONDS = 86_400
_DAY_BEGAN, _NOTICES = "strangers_day_began", "strangers_notices"
_PLAIN_ID = re.compile(r"\w[\w@.-]{0,79}", re.ASCII)  # it goes into a command that the owner will paste


def tell_owner(tx: Tx, contacts: Sequence[str]) -> None:
    """Whoever finds no room in today's notices is told of when they write again."""
    meta = tx.store.meta
    new = [contact for contact in dict.fromkeys(contacts) if not meta.has_seen(_key(contact))]
    if not new or not (owner := tx.settings().owner):
        return
    if abs(tx.now() - meta.get(_DAY_BEGAN, 0)) >= _DAY_SECONDS:
        meta.set(_DAY_BEGAN, tx.now())
        meta.set(_NOTICES, 0)
    if (number := meta.get(_NOTICES, 0) + 1) > NOTICES_A_DAY:
        return
    meta.set(_NOTICES, number)
    for contact in new[:NAMED_IN_A_NOTICE]:
        meta.see(_key(contact))
    ids = [contact for contact in new[:NAMED_IN_A_NOTICE] if _PLAIN_ID.fullmatch(contact)]
    text = about_strangers.wrote(len(new), ids, is_last_today=number == NOTICES_A_DAY)
    tx.post(Reply(owner, ReplyKind.EXTRA, text))  # nobody has asked for it


def _key(contact: str) -> str:
    return f"stranger:{hashlib.sha256(ascii(contact).encode()).hexdigest()[:16]}"
