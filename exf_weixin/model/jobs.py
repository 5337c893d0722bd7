"""The queue."""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from exf_weixin.model.conversations import Lane


class Status(StrEnum):
    QUEUED = "queued"
    HELD = "held"
    DEAD = "dead"
    DISCARDED = "discarded"
    DONE = "done"
    CANCELLED = "cancelled"


class Invoke(StrEnum):
    NEW = "new"
    CALLING = "calling"
    STEERED = "steered"
    ACCEPTED = "accepted"
    FAILED = "failed"
    REJECTED = "rejected"
    UNCERTAIN = "uncertain"


class Reason(StrEnum):
    """Why a message is a dead letter."""

    MAX_ATTEMPTS = "max_attempts"
    MAX_AGE = "max_age"
    REJECTED = "rejected"
    STALE = "stale"
    LAPSED = "lapsed"  # a request of its turn was never answered
    INTERRUPTED = "interrupted"  # a shell command that may have run in part
    MISSED = "missed"  # a schedule's only time, at which it could not run
    AGENT_REMOVED = "agent_removed"
    CONTACT_REMOVED = "contact_removed"
    QUOTE_UNRESOLVED = "quote_unresolved"
    SET_ASIDE = "set_aside"
    UNADDRESSED = "unaddressed"  # its writer has been asked whom it is for
    SKIPPED = "skipped"
    DISCARDED = "discarded"
    UNDELIVERABLE = "undeliverable"


class Origin(StrEnum):
    MESSAGE = "message"
    FILES = "files"  # that came just after a message which had already begun to run
    COMMAND = "command"  # one of the agent's own, such as /compact
    INJECTION = "injection"
    SCHEDULE = "schedule"
    DELEGATION = "delegation"
    SHELL = "shell"  # no prompt: a command that the owner has typed
    REPLY = "reply"  # no prompt: a reply that its channel would not take, kept as a dead letter


class Job(NamedTuple):
    """One prompt for one agent."""

    key: str
    contact: str
    agent_id: str
    text: str
    queued_at: float
    conversation_id: int | None = None
    quoted: str = ""
    attachments: tuple[int, ...] = ()
    file: str | None = None  # an undeliverable file, in the outbox folder
    status: Status = Status.QUEUED
    invoke: Invoke = Invoke.NEW
    task_id: str | None = None
    attempts: int = 0
    last_error: str | None = None
    next_retry_at: float | None = None
    reason: Reason | None = None
    ended_at: float | None = None
    origin: Origin = Origin.MESSAGE
    track: str = ""
    named: tuple[str, ...] = ()  # the agents that the person's own words name with @
    later: bool = False  # it waits for the running turn's end
    written_at: float | None = None
    joined: str | None = None  # the key of the job into whose turn it was steered
    asker: str | None = None  # the key of the job whose turn gave this task to a teammate
    awaited: bool = False  # that turn still waits for the answer
    dismissed: bool = False  # a dead letter that the phone no longer counts
    cause: str | None = None  # the code of its last failure
    message_key: str | None = None  # of the person's message, which has a job for each conversation that it names
    auto: bool = False  # the owner has said 都同意 to its turn in advance
    goes_on: bool = False  # its words have been sent, and its turn is taken up where it broke off
    resets_at: float | None = None  # when the usage limit ends for which it is held
    quotes_foreign_text: bool = False  # it brings words from a conversation that held a page or a document

    @property
    def lane(self) -> Lane:
        return Lane(self.contact, self.agent_id, self.track)

    @property
    def may_steer(self) -> bool:
        return self.origin in (Origin.MESSAGE, Origin.FILES) and not self.later

    def completes_the_auto_of(self, words: "Job") -> bool:
        """WeChat has no captions, so the files that follow an /auto are a part of it, and no change of mind."""
        return words.auto and self.origin is Origin.FILES and self.written_at == words.written_at


class SlowCommand(NamedTuple):
    """A chat command whose answer takes outside work. Stored, so that a crash does not leave it unanswered."""

    id: int
    lane: Lane
    conversation_id: int
    name: str
    arguments: tuple[str, ...]


class Schedule(NamedTuple):
    """With neither `cron` nor `interval`, it runs once."""

    id: int
    contact: str
    agent_id: str
    text: str
    next_at: float
    cron: str | None = None
    interval: int | None = None  # seconds
    told: bool = False  # its contact knows that times are being passed over
    cwd: str | None = None  # None: the agent's configured one
    options: Mapping[str, str] = {}
    program: str = ""  # as in the conversation in which it was set
    quoted: str = ""
    attachments: tuple[int, ...] = ()
    is_reminder: bool = False  # its words are delivered, and no agent gets them
    auto: bool = False
    quotes_foreign_text: bool = False
    host: str = ""  # that has `cwd`
