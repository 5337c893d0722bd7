"""Whose changes /undo and /redo are about."""

from exf_weixin.engine.chat import addressees, looking
from exf_weixin.engine.chat.addressees import Addressee
from exf_weixin.engine.chat.arguments import plain
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.core.context import Tx
from exf_weixin.engine.queue import lifecycle
from exf_weixin.model import Conversation, ConversationKind, Lane, TurnRecord
from exf_weixin.phrases import about_undo

_LAST_UNDO = "last undo"
LOOKED_BACK = 50  # turns


def point_redo_at(tx: Tx, conversation: Conversation) -> None:
    """An undo by name or by quote does not make its conversation the current one."""
    noted = [conversation.id, tx.now(), _newest_in(tx, conversation.lane)]
    tx.store.contacts.set_menu(conversation.lane.contact, _LAST_UNDO, noted)


def of_the_last_undo(message: Message) -> Addressee | None:
    match message.store.contacts.menu(message.sender, _LAST_UNDO):
        case [conversation_id, *_]:
            return addressees.of(message.tx, message.store.conversations.find(conversation_id))
    return None


def is_bare(message: Message, argument: str) -> bool:
    return not (argument or message.mentioned or message.incoming.quote)


def being_undone(message: Message, argument: str = "") -> Addressee | None:
    """Right below its own bubble, a bare undo goes further back in the same conversation."""
    above, last = message.bubble_above, of_the_last_undo(message) if is_bare(message, argument) else None
    if not (above and last and above.lane == last.lane and last.conversation.cwd):
        return None
    match message.store.contacts.menu(message.sender, _LAST_UNDO):
        case [_, at, newest] if newest == _newest_in(message.tx, last.lane) and not _has_moved_on(message, at):
            is_a_run = last.conversation.kind is ConversationKind.SCHEDULE
            return (_instead_of_the_run(message, last) if is_a_run else None) or last
    return None


def _newest_in(tx: Tx, lane: Lane) -> int:
    """The conversation's id, which /new and /cwd change."""
    newest = tx.store.conversations.current(lane)
    return newest.id if newest else 0


def _has_moved_on(message: Message, since: float) -> bool:
    """To another conversation, or to new work. Work counts from when it was sent, however late it began."""
    store, times = message.store, [message.contact.bound_at or 0]
    if current := message.current and message.host_of(message.current):
        times += [job.queued_at for job in store.jobs.live_in(current)]
        if turn := store.turns.latest(current):
            its_job = store.jobs.get(turn.job_key or "")
            times.append(its_job.queued_at if its_job else turn.began_at)
    return max(times) > since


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
