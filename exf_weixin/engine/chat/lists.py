"""Our own numbered lists. A number means what it meant when the list was shown, whatever has changed since."""

from collections.abc import Sequence
from typing import Any

from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.core.context import Tx
from exf_weixin.model import Lane, Reply, ReplyKind
from exf_weixin.phrases import about_commands
from exf_weixin.store.contacts import OpenList


def show(tx: Tx, contact: str, command: str, text: str, entries: Sequence[object], *, about: Lane | None = None) -> int:
    """Sends `text`, and keeps an entry, as JSON, for each of its numbers. Returns the reply's id.

    A bare number N then means `/command N`, until the next message or an agent's answer.
    """
    tx.store.contacts.set_menu(contact, command, entries)
    reply_id = tx.post(Reply.of(about or Lane(contact, ""), ReplyKind.COMMAND, text))
    tx.store.contacts.set_open_menu(contact, OpenList(command, reply_id) if entries else None)
    return reply_id


def entries(message: Message, command: str) -> list[Any]:
    return message.store.contacts.menu(message.sender, command)


def pick(message: Message, command: str, position: int) -> Any:
    """The entry that had this number in the command's last list."""
    shown = entries(message, command)
    if not 1 <= position <= len(shown):
        raise Refused("not_listed", about_commands.not_listed(command, len(shown)))
    return shown[position - 1]
