"""Whose changes /undo and /redo are about."""

from exf_weixin.engine.chat import addressees, looking
from exf_weixin.engine.chat.addressees import Addressee
from exf_weixin.engine.chat.arguments import plain
from exf_weixin.engine.chat.message import ANSWERS, Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.undoing import in_a_row
from exf_weixin.engine.core.context import Tx
from exf_weixin.engine.queue import lifecycle
from exf_weixin.model import Conversation, ConversationKind, TurnRecord
from exf_weixin.phrases import about_undo

_LAST_UNDO = "last undo"
LOOKED_BACK = 50  # turns


def point_redo_at(tx: Tx, conversation: Conversation) -> None:
    """An undo by name or by quote does not make its conversation the current one."""
    tx.store.contacts.set_menu(conversation.lane.contact, _LAST_UNDO, [conversation.id])


def of_the_last_undo(message: Message) -> Addressee | None:
    match message.store.contacts.menu(message.sender, _LAST_UNDO):
        case [conversation_id]:
            return addressees.of(message.tx, message.store.conversations.find(conversation_id))
    return None


def is_bare(message: Message, argument: str) -> bool:
    return not (argument or message.mentioned or message.incoming.quote)


def being_undone(message: Message, argument: str = "") -> Addressee | None:
    """Right below the bubble of an /undo or /redo, a bare undo stays in that conversation."""
    above = message.bubble_above
    if not (is_bare(message, argument) and above and above.kind not in ANSWERS):
        return None
    spoken_of = (addressees.of(message.tx, message.store.conversations.find(id)) for id in in_a_row.spoken_of(message))
    last = next((each for each in spoken_of if each and each.lane == above.lane), None)
    if not (last and last.conversation.cwd):
        return None
    is_a_run = last.conversation.kind is ConversationKind.SCHEDULE
    return (_instead_of_the_run(message, last) if is_a_run else None) or last


def find(message: Message, argument: str) -> tuple[Addressee, TurnRecord | None]:
    addressee, turn, rest, is_a_guess = looking.subject_of(message, argument, needs_directory=True)
    if plain(rest):
        raise message.unknown(argument)
    if is_a_guess and addressee.conversation.kind is ConversationKind.SCHEDULE:
        addressee = _instead_of_the_run(message, addressee) or addressee
    return addressee, turn


def require_ready(message: Message, addressee: Addressee, command_name: str) -> None:
    message.require_fresh(command_name)
    # A task that was sent just before has no turn yet, and the turn before it would pass for the last.
    if (head := message.store.jobs.head(addressee.lane)) and lifecycle.phase(head) is lifecycle.Phase.WAITING:
        raise Refused("busy", about_undo.task_waits(addressee.name, head.text), addressee.lane)


def _instead_of_the_run(message: Message, run: Addressee) -> Addressee | None:
    """Below a run's answer: its agent's chat, from where /undo goes further back, if that includes the run's changes.

    A run that has changed nothing leaves the current conversation as the one that is meant.
    """
    changes, place = message.store.changes, (run.conversation.host, run.conversation.cwd or "")
    own = [each for each in changes.to_undo(run.lane, *place, LOOKED_BACK) if each.turn_id]
    undone = changes.to_redo(run.lane, *place)
    if not own and not (undone and undone.turn_id):
        if not ((turn := message.store.turns.latest(run.lane)) and (last := changes.of_turn(turn.id))):
            return None  # with no snapshots, nothing is known of what it changed
        if not last.is_undone:  # otherwise /undo has passed over it, and offered to go further back
            current = message.addressee() if message.current else None
            return current if current and current.conversation.cwd else None
    if run.conversation.program or message.store.jobs.head(run.lane.chat):
        return None
    if not (chat := addressees.at(message.tx, run.lane.chat)) or chat.conversation.place != run.conversation.place:
        return None
    return chat if not own or own[:1] == changes.to_undo(chat.lane, *place, 1) else None
