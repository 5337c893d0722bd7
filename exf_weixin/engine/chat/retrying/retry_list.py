"""The list that /retry and /skip share. A message answers it only as it was on the phone when that was written."""

from exf_weixin.engine.chat import lists
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.retrying import repeats
from exf_weixin.model import Job, Offer

SIZE = 20
# Each holds a reply's id: of the list that last changed the entries, and of that which last changed their numbers.
_CHANGED_BY, _RENUMBERED_BY = "retry list changed by", "retry list renumbered by"


def show(message: Message, name: str, text: str, jobs: list[Job]) -> None:
    keys, before = [job.key for job in jobs], lists.entries(message, "retry")
    reply_id = lists.show(message.tx, message.sender, name, text, keys)
    repeats.note_list(message, name)
    if keys != before:
        message.store.contacts.set_menu(message.sender, _CHANGED_BY, [reply_id])
    if keys[: len(before)] != before:
        message.store.contacts.set_menu(message.sender, _RENUMBERED_BY, [reply_id])
    message.store.contacts.set_menu(message.sender, "retry", keys)  # /retry N and /skip N read the same list
    message.store.contacts.update(message.sender, offer=Offer.RETRY)


def key_at(message: Message, position: int, candidates: list[Job]) -> str | None:
    if _was_unseen(message, _RENUMBERED_BY):  # then the number was meant for the list before
        return None
    if not (menu := lists.entries(message, "retry")):
        # Kept, or a second copy of the message would find the rest renumbered.
        message.store.contacts.set_menu(message.sender, "retry", menu := [job.key for job in candidates[-SIZE:]])
    return menu[position - 1] if 1 <= position <= len(menu) else None


def keys_seen(message: Message) -> list[str]:
    return [] if _was_unseen(message, _CHANGED_BY) else lists.entries(message, "retry")


def _was_unseen(message: Message, change: str) -> bool:
    """Whether the list with that change had yet to reach the phone when the message was written."""
    written_at, now = message.incoming.written_at, message.tx.now()
    return any(message.store.outbox.came_after(id, written_at, now) for id in lists.entries(message, change))
