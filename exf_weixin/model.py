"""The records and limits that every layer shares. Times are seconds since the epoch."""

from collections.abc import Mapping
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

Json = dict[str, Any]

MAX_FILE_BYTES = 100 * 2**20
MAX_TEXT_BYTES = 1_000_000
MAX_LINE_BYTES = 64 * 2**20
MAX_FILES_PER_TURN = 20
MAX_WAITING_PER_CONTACT = 1000
HISTORY_TURNS = 12
HISTORY_CHARS = 6000

TERMINAL = "terminal"  # the contact that `chat` and `ask` speak as


class Role(StrEnum):
    OWNER = "owner"
    GUEST = "guest"
    SCRIPT = "script"  # `ask` and a piped `chat`: reaches every agent, decides nothing


class Lane(NamedTuple):
    """The jobs that run one after the other."""

    contact: str
    agent_id: str
    track: str = ""  # empty for the chat; a schedule and a teammate's task each run apart from it


class Offer(StrEnum):
    """What the last reply invited, which gives a bare word or number in the next message its meaning."""

    NOTHING = ""
    RETRY = "retry"
    CODEX = "codex"


class Contact(NamedTuple):
    id: str
    agent_id: str | None = None  # the current agent
    bound_at: float | None = None
    wrote_at: float | None = None
    offer: Offer = Offer.NOTHING
    lapsed: bool = False  # a permission request has ended unanswered since they last wrote


class Conversation(NamedTuple):
    """Where a message runs. `/new`, `/cwd` and `/codex N` open another, so waiting messages keep theirs."""

    id: int = 0
    history_id: int = 0
    origin: str = ""  # the agent's configured kind and directory when this was opened
    cwd: str | None = None
    session_id: str | None = None
    pinned: bool = False  # a chat that the owner chose: never replaced by a new one
    options: Mapping[str, str] = {}  # set with /config


class Exchange(NamedTuple):
    """One turn of history."""

    user: str
    assistant: str
    steps: tuple[Json, ...] = ()
    thinking: str = ""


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
    AGENT_REMOVED = "agent_removed"
    CONTACT_REMOVED = "contact_removed"
    QUOTE_UNRESOLVED = "quote_unresolved"
    SET_ASIDE = "set_aside"
    SKIPPED = "skipped"
    DISCARDED = "discarded"
    UNDELIVERABLE = "undeliverable"


class Origin(StrEnum):
    MESSAGE = "message"
    INJECTION = "injection"
    SCHEDULE = "schedule"
    DELEGATION = "delegation"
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

    @property
    def lane(self) -> Lane:
        return Lane(self.contact, self.agent_id, self.track)

    @property
    def may_steer(self) -> bool:
        return self.origin is Origin.MESSAGE and not self.later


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


class Quote(NamedTuple):
    message_id: str | None = None
    text: str = ""
    media: tuple[Media, ...] = ()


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
    question: int | None = None  # the one that it puts, or is about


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


class Image(NamedTuple):
    data: bytes
    mime_type: str


class Ending(StrEnum):
    FINISHED = "finished"
    CUT_SHORT = "cut_short"  # by a limit on length or steps
    BROKEN_OFF = "broken_off"  # cancelled, refused, filtered or cut off in the middle


class Answer(NamedTuple):
    text: str
    thinking: str = ""
    diffs: str = ""  # the edits that the turn reported
    steps: tuple[Json, ...] = ()
    images: tuple[Image, ...] = ()
    links: tuple[Path, ...] = ()  # unchecked: the engine decides what may leave
    media: tuple[str, ...] = ()  # from `Listener.keep`: pictures and sounds that are part of the answer
    tool_pictures: tuple[str, ...] = ()  # from `Listener.keep`: counted in a line, and sent on /get
    edited: tuple[str, ...] = ()  # the paths of the files that the turn changed
    ending: Ending = Ending.FINISHED


class Report(NamedTuple):
    """What a turn did, for /log, /diff, /get and /pass."""

    asked: str = ""
    cwd: str = ""
    steps: tuple[str, ...] = ()  # the latest
    step_count: int = 0
    granted: tuple[str, ...] = ()  # the latest
    grant_count: int = 0
    edited: tuple[str, ...] = ()
    diffs: str = ""
    tool_pictures: tuple[str, ...] = ()


class Permission(NamedTuple):
    """What an agent asks to do. `detail` is the whole command or the files, never a summary."""

    title: str
    detail: str = ""


class Grant(StrEnum):
    ONCE = "once"
    ALWAYS = "always"
    DENY = "deny"


class Topic(StrEnum):
    """What a question is about. Only a PERMISSION can be granted without being shown."""

    PERMISSION = "permission"
    PLAN = "plan"
    CHOICE = "choice"  # one or more of its choices, or free text; never a bare yes
    CONFIRM = "confirm"  # a yes or no that is no tool's permission
    DELEGATION = "delegation"
    SCHEDULE = "schedule"


class Choice(NamedTuple):
    id: str  # what the asker gets back
    name: str  # the asker's own words for it
    description: str = ""


class Question(NamedTuple):
    """What a person is asked. All that a yes would allow must be in it, since nothing else is shown."""

    topic: Topic
    title: str  # one line: the tool, or the question itself
    detail: str = ""  # the whole command, the diff or the plan; never a summary
    directory: str = ""
    why: str = ""  # the agent's last words before it asked
    choices: tuple[Choice, ...] = ()  # a CHOICE's answers; for any other topic, the options wider than "once"
    is_diff: bool = False
    incomplete: bool = False  # the agent has not given the arguments
    takes_yes: bool = True  # False where the agent offers nothing as narrow as "once"
    takes_several: bool = False
    takes_text: bool = False
    takes_reason: bool = False  # the asker passes on the reason for a no; otherwise it follows as a message


class Verdict(StrEnum):
    YES = "yes"  # once
    CHOSEN = "chosen"  # choices, free text or both
    NO = "no"
    UNANSWERED = "unanswered"  # nobody answered in time, or nobody could


class Decision(NamedTuple):
    verdict: Verdict
    choices: tuple[str, ...] = ()  # their ids
    text: str = ""  # the free-text answer, or the reason for a no


class OpenRequest(NamedTuple):
    number: int
    agent_id: str
    summary: str
    seen_at: float | None  # when it reached the phone


class SlowCommand(NamedTuple):
    """A chat command whose answer takes outside work. Stored, so that a crash does not leave it unanswered."""

    id: int
    lane: Lane
    conversation_id: int
    name: str
    arguments: tuple[str, ...]


class Option(NamedTuple):
    """One of an agent's own settings. With no `choices`, any value may be tried."""

    id: str
    name: str
    value: str
    choices: tuple[str, ...] = ()
    choice_names: tuple[str, ...] = ()  # what people call each choice, where that differs


class Chat(NamedTuple):
    """A session that an agent has stored, wherever it was started."""

    id: str
    title: str
    cwd: str
    status: str = ""
    updated_at: float | None = None
