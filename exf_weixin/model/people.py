"""Who is heard, and what they send."""

from enum import StrEnum
from typing import NamedTuple

from exf_weixin.model.basics import Json
from exf_weixin.model.conversations import Lane


class Role(StrEnum):
    OWNER = "owner"
    GUEST = "guest"
    SCRIPT = "script"  # `ask` and a piped `chat`: reaches every agent, decides nothing


class Offer(StrEnum):
    """What the last reply invited, which makes a bare word in the next message a command."""

    NOTHING = ""
    RETRY = "retry"


class Contact(NamedTuple):
    id: str
    agent_id: str | None = None  # with `track`, the current conversation
    bound_at: float | None = None
    wrote_at: float | None = None
    offer: Offer = Offer.NOTHING
    track: str = ""
    message_key: str | None = None  # of the last words that they wrote

    @property
    def lane(self) -> Lane | None:
        return Lane(self.id, self.agent_id, self.track) if self.agent_id else None


class Media(NamedTuple):
    """An incoming file before it is fetched. Only the channel can read `source`."""

    name: str
    source: Json
    size: int | None = None


class Attachment(NamedTuple):
    id: int
    contact: str
    name: str
    source: Json
    path: str | None  # once saved
    failed: bool
    attempts: int

    @property
    def settled(self) -> bool:
        return self.failed or self.path is not None


class Selection(NamedTuple):
    """A part of a quoted message, by its first and last characters."""

    start: str
    end: str
    start_index: int = 0  # which occurrence of each, from 0
    end_index: int = 0
    md5: str = ""


class Quote(NamedTuple):
    message_id: str | None = None
    text: str = ""
    media: tuple[Media, ...] = ()
    reply_ids: tuple[int, ...] = ()  # ours, if the channel has found that it showed them there
    part: str = ""  # the words that were selected, if not the whole message was
    selection: Selection | None = None  # what is known of them, until the channel has found them


class Unreadable(StrEnum):
    """A part of a message that cannot be passed on."""

    UNKNOWN_KIND = "unknown_kind"
    NO_TRANSCRIPT = "no_transcript"


class Incoming(NamedTuple):
    """What a person sent, whatever the channel."""

    key: str
    contact: str
    written_at: float
    text: str = ""
    spoken: bool = False
    quote: Quote | None = None
    media: tuple[Media, ...] = ()
    unreadable: tuple[Unreadable, ...] = ()
