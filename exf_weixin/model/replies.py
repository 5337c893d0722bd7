"""What is shown to a person, and how it gets there."""

from enum import StrEnum
from typing import NamedTuple

from exf_weixin.model.basics import Json


class ReplyKind(StrEnum):
    REQUEST = "request"  # asks the owner for permission
    COMMAND = "command"  # answers what the person just typed
    ANSWER = "answer"
    ASIDE = "aside"  # an agent's thoughts, diffs and files
    NOTICE = "notice"  # what became of a message
    NOTE = "note"  # from `send`
    PROGRESS = "progress"  # how a running turn stands: dropped rather than sent late, or with a budget's last sends
    DESK = "desk"  # a turn that finished in a terminal: waits rather than take a budget's last sends


class Reply(NamedTuple):
    """Something to show a contact: text, or a file in the outbox folder."""

    contact: str
    kind: ReplyKind
    text: str = ""
    agent_id: str = ""
    label: str = ""  # the agent's alias, where the reader needs it
    file: str | None = None
    id: int = 0
    question: int | None = None  # the one that it puts or is about; 0 for a list of the open ones
    track: str = ""  # of the lane that it comes from


class Event(StrEnum):
    """What can happen in a person's chat."""

    SHOWN = "shown"  # a reply, or a part of one, reached the phone
    WROTE = "wrote"
    ANSWERED = "answered"  # they wrote, and it was a yes, a no or a choice
    LAPSED = "lapsed"  # a question on the phone ended without their answer


class Moment(NamedTuple):
    """One entry of a chat's timeline. The last three fields are those of a reply that was shown."""

    at: float
    event: Event
    kind: ReplyKind | None = None
    agent_id: str = ""
    question: int | None = None


class Piece(NamedTuple):
    """As much of a reply as fits in one bubble."""

    id: int
    kind: ReplyKind
    agent_id: str
    text: str = ""
    file: str | None = None
    refusals: int = 0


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
