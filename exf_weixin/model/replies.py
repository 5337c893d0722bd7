"""What is shown to a person, and how it gets there."""

from enum import StrEnum
from typing import NamedTuple

from exf_weixin.model.basics import Json
from exf_weixin.model.conversations import Lane


class ReplyKind(StrEnum):
    REQUEST = "request"  # asks the owner for permission
    COMMAND = "command"  # answers what the person just typed
    ANSWER = "answer"
    ASIDE = "aside"  # an agent's files, or why they stay
    NOTICE = "notice"  # what became of a message
    NOTE = "note"  # from `send`
    PROGRESS = "progress"  # how a running turn stands: dropped rather than sent late, or with a budget's last sends
    DESK = "desk"  # an unasked answer, from a terminal or between turns: waits rather than take a budget's last sends
    EXTRA = "extra"  # the same, for an agent's thoughts and diffs, and the line that it has asked a teammate
    BOARD = "board"  # goes before a backlog
    WINDOW = "window"  # asks for any word, before the channel stops taking replies


class Reply(NamedTuple):
    """Something to show a contact: text, or a file in the outbox folder."""

    contact: str
    kind: ReplyKind
    text: str = ""
    agent_id: str = ""
    label: str = ""  # its conversation's name, where the reader needs it
    file: str | None = None
    id: int = 0
    question: int | None = None  # the one that it puts or is about; 0 for a list of the open ones
    track: str = ""  # of the lane that it comes from
    turn_id: int | None = None  # the turn whose answer it is
    last_message_at: int = 0  # where in `text` the agent's last message begins

    @classmethod
    def of(cls, lane: Lane, kind: ReplyKind, text: str = "") -> "Reply":
        """One that belongs to a conversation, so that a quote of it leads there."""
        return cls(lane.contact, kind, text, lane.agent_id, track=lane.track)

    @property
    def lane(self) -> Lane | None:
        return Lane(self.contact, self.agent_id, self.track) if self.agent_id else None


class Event(StrEnum):
    """What can happen in a person's chat."""

    SHOWN = "shown"  # a reply, or a part of one, reached the phone
    WROTE = "wrote"
    LOOKED = "looked"  # they wrote a command that showed them the conversation which had answered last
    ANSWERED = "answered"  # they wrote, and it was a yes or a choice
    DENIED = "denied"  # it was a no, which counted
    DENIED_IN_VAIN = "denied_in_vain"  # it was a no, which did not
    LAPSED = "lapsed"  # a question on the phone ended without their answer

    @property
    def is_written(self) -> bool:
        return self not in (Event.SHOWN, Event.LAPSED)

    @property
    def is_answer(self) -> bool:
        return self.is_written and self not in (Event.WROTE, Event.LOOKED)


class Moment(NamedTuple):
    """One entry of a chat's timeline. The fields after `event` are those of a reply that was shown."""

    at: float
    event: Event
    kind: ReplyKind | None = None
    lane: Lane | None = None
    question: int | None = None
    since: float | None = None  # the earliest that it can have shown, where that is before `at`

    def may_have_shown_by(self, time: float) -> bool:
        """A receipt can come long after the phone showed the bubble."""
        return min(self.at, self.since or self.at) <= time


class Piece(NamedTuple):
    """As much of a reply as fits in one bubble."""

    id: int
    kind: ReplyKind
    agent_id: str
    text: str = ""
    file: str | None = None
    refusals: int = 0
    track: str = ""
    question: int | None = None  # as in its reply


class Bubble(NamedTuple):
    """One send. All of it is stored before the first attempt, so that a repeat is the same send."""

    id: int
    contact: str
    client_id: str
    item: Json
    tests_piece: int | None = None  # the piece that is undeliverable if WeChat takes this bubble


class Window(NamedTuple):
    """What WeChat lets us send to a contact since they last wrote."""

    token: str
    serial: int = 0  # counts the reopenings
    used: int = 0
    closed: bool = False
