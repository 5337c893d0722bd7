"""Which conversation and turn /log, /diff and /get are about."""

from typing import NamedTuple

from exf_weixin.engine.chat import addressees
from exf_weixin.engine.chat.addressees import Addressee
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.core.context import Context
from exf_weixin.model import Conversation, Event, TurnRecord
from exf_weixin.phrases import about_workspace


class Subject(NamedTuple):
    addressee: Addressee
    turn: TurnRecord | None  # the quoted one
    rest: str  # of the argument
    is_a_guess: bool = False  # nobody was named, and it is not the current conversation


def subject_of(message: Message, argument: str, *, needs_directory: bool) -> Subject:
    """With no name or quote, the one that has answered since the owner last turned to the current one."""
    named, rest = message.leading(argument)
    if not named:
        message.require_quote()
    turn = message.store.turns.get(message.quoted.turn_id) if message.quoted.turn_id else None
    if turn and named in (None, turn.lane) and (its := _where(message, turn)):
        subject = Subject(its, turn, rest)
    elif not (named or message.quoted.lane) and (other := _last_to_answer(message, needs_directory)):
        subject = Subject(other, None, rest, is_a_guess=True)
        message.event = Event.LOOKED
    else:
        subject = Subject(message.addressee(named), None, rest)
    if needs_directory:
        directory_of(subject.addressee)
    return subject


def last_turn(context: Context, conversation: Conversation) -> TurnRecord | None:
    """For an agent's chat, that can be a later run of its schedule, if the run changed files in the same directory."""
    store, lane = context.store, conversation.lane
    own = store.turns.latest(lane)
    if lane.track or not conversation.cwd or (own and not own.ended_at):
        return own
    changed = store.changes.to_undo(lane, conversation.host, conversation.cwd, 1)
    turn_id = (changed[0].turn_id or 0) if changed else 0
    return store.turns.get(turn_id) if turn_id > (own.id if own else 0) else own


def directory_of(addressee: Addressee) -> str:
    if directory := addressee.conversation.place:
        return directory
    raise Refused("no_directory", about_workspace.no_directory(addressee.name))


def _last_to_answer(message: Message, needs_directory: bool) -> Addressee | None:
    turn, current = message.store.turns.last_posted(message.sender), message.current
    if not turn or (turn.ended_at or 0) < (message.contact.bound_at or 0) or (needs_directory and not turn.cwd):
        return None
    if current and (host := message.host_of(current)):
        is_running = any(each.lane == host for each in message.store.turns.running(message.sender))
        if message.host_of(turn.lane) == host or is_running or message.store.jobs.head(host):
            return None
    return _where(message, turn)


def _where(message: Message, turn: TurnRecord) -> Addressee | None:
    """The conversation as it was for that turn, whatever /cwd has done since."""
    return (
        addressees.of(message.tx, message.store.conversations.get(turn.conversation_id))
        if turn.conversation_id
        else None
    )
