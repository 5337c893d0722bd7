"""The conversations that a row of /undo and /redo has spoken of. Any other message but a yes or a no ends the row."""

from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.core.context import Tx
from exf_weixin.model import Conversation, Event, Moment

_ROW = "undos in a row"  # when its last command was written, and then the conversations' ids


def spoken_of(message: Message) -> list[int]:
    """The ids, latest first. Empty if the row has ended."""
    noted = message.store.contacts.menu(message.sender, _ROW)
    written = [each.at for each in _last_written(message)]
    # The message itself has written the note if it names several conversations.
    return noted[1:] if noted and noted[0] in (*written, message.incoming.written_at) else []


def note_command(message: Message, conversation: Conversation) -> None:
    message.store.contacts.set_menu(message.sender, _ROW, [message.incoming.written_at, *spoken_of(message)])
    note(message.tx, conversation)


def note(tx: Tx, conversation: Conversation) -> None:
    """Also for a command's later work, which can be about another conversation or end after the next command."""
    contacts, contact = tx.store.contacts, conversation.lane.contact
    if noted := contacts.menu(contact, _ROW):
        contacts.set_menu(contact, _ROW, [noted[0], *dict.fromkeys([conversation.id, *noted[1:]])])


def go_on(message: Message) -> None:
    """For a yes or a no that finds nothing asked, and so is not recorded as an answer."""
    if ids := spoken_of(message):
        message.store.contacts.set_menu(message.sender, _ROW, [message.incoming.written_at, *ids])


def began_with_a_look(message: Message) -> bool:
    """At the conversation that had answered last. Going on there does not turn the owner to the current one."""
    return any(each.event is Event.LOOKED for each in _last_written(message))


def _last_written(message: Message) -> list[Moment]:
    """None or one."""
    return [each for each in message.timeline if each.event.is_written and not each.event.is_answer][-1:]
