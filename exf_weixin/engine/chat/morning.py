"""When more waits than the channel can now send, the board goes first, so that the reader knows what is behind."""

from exf_weixin.base.tasks import log_fault
from exf_weixin.engine.chat.commands.board import board
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.services import Services
from exf_weixin.model import Reply, ReplyKind
from exf_weixin.store import is_storage_fault

_BOARD_ID = "morning_board"


def needs_board(message: Message) -> bool:
    """Ask before the message is acted on. Paging through one backlog brings the board only once."""
    tx, sender = message.tx, message.sender
    return (
        message.is_owner
        and tx.channel.has_backlog(tx, sender)
        and tx.store.outbox.any_waiting_after(tx.store.meta.get(_BOARD_ID, 0), sender)
    )


def post_board(message: Message, services: Services) -> None:
    tx = message.tx
    try:
        text = board(message, services)
    except Exception as error:  # it must not cost the batch
        if is_storage_fault(error):
            raise
        log_fault("the board", error)
        return
    for reply in tx.store.outbox.uncut(message.sender):
        if reply.kind is ReplyKind.COMMAND and reply.text == text:  # they asked for it too
            tx.store.outbox.withdraw(reply.id, tx.now())
    tx.store.meta.set(_BOARD_ID, tx.post(Reply(message.sender, ReplyKind.BOARD, text)))
