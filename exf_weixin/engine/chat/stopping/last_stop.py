"""Remembers the last stop, so that its second copy stops nothing else."""

from typing import NamedTuple

from exf_weixin.engine.chat import stop_words
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.stopping import wording
from exf_weixin.engine.conversations.board import Standing
from exf_weixin.model import Lane

_STOPPED = "stopped"


class Stop(NamedTuple):
    lane: Lane
    at: float

    def was_for(self, lane: Lane) -> bool:
        """An agent's name also stands for its runs and tasks."""
        return lane in (self.lane, self.lane.chat)


def repeated_by(message: Message, *, also_by_name: bool = False) -> Stop | None:
    """A stop right after another, and written before that one was seen, is a repeat. It must stop nothing else."""
    match message.store.contacts.menu(message.sender, _STOPPED):
        case [lane, at, key] if at <= message.tx.now() and key == message.contact.message_key:
            is_bare = (also_by_name or not message.mentioned) and wording.word(message) in stop_words.ALL
            seen_at = at + (message.tx.channel.longest_lag if is_bare else 0)
            return Stop(Lane(*lane), at) if message.incoming.written_at < seen_at else None
    return None


def works_on_at_the_desk(stop: Stop, standing: Standing | None) -> bool:
    """Whether a terminal is still in the very turn that was told to stop."""
    turn = standing.running_turn if standing and not standing.jobs else None
    return bool(turn and turn.began_at <= stop.at)


def what_follows(stop: Stop, standing: Standing | None) -> str | None:
    """The task after the one that was stopped. A terminal's has no job."""
    if standing and (turn := standing.running_turn) and turn.began_at > stop.at:
        return turn.task
    return standing.jobs[0].text if standing and standing.jobs else None


def note(message: Message, lane: Lane) -> None:
    renew(message, Stop(lane, message.tx.now()))


def renew(message: Message, stop: Stop) -> None:
    message.store.contacts.set_menu(message.sender, _STOPPED, [*stop, message.incoming.key])
