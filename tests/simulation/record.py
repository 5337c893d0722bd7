"""What the people did, and what the phones and the agents saw. Every `at` is a Moment."""

import itertools
from collections import Counter
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from exf_weixin.model import Decision, Topic, Verdict
from tests.simulation.steps import Say

NO = Decision(Verdict.NO)


class Moment(NamedTuple):
    time: float
    order: int  # tells apart what happens at the same time


class Violation(AssertionError):
    def __init__(self, invariant, detail):
        super().__init__(f"{invariant}: {detail}")
        self.invariant = invariant


@dataclass
class Message:
    key: str
    contact: str
    text: str
    at: Moment
    prompt: Say | None = None  # None for a command
    injected: bool = False
    # The edits in force at any time, and all the time, until the daemon had acknowledged it.
    edits_ever: frozenset[str] = frozenset()
    edits_always: frozenset[str] = frozenset()
    stamped: Moment | None = None  # when it reached WeChat
    asked_by: "Run | None" = None  # for a teammate's task
    scheduled: bool = False
    terminal_name: str | None = None  # that it mentions

    @property
    def words(self):
        """A prompt without its mentions. No two are alike."""
        return self.text.rpartition(" ")[2]


class Bubble(NamedTuple):
    contact: str
    text: str
    at: Moment
    sent_at: float  # when the call that showed it began


class Run(NamedTuple):
    """A prompt has reached an agent, which acts on it."""

    message: Message
    agent: str
    at: Moment
    history: tuple[str, ...]  # the answers in it
    answer: str  # no other turn's answer starts with this; a task's id too
    key: str  # of its job, unless it was steered
    joined: "Run | None" = None  # the turn that it was steered into

    @property
    def lane(self):
        return self.message.contact, self.agent

    @property
    def ending(self):
        """The last words of its answer, if that takes several bubbles."""
        return self.answer.replace("answer", "ending")


@dataclass(eq=False)
class Turn:
    """As far as a yes for the turn is concerned."""

    contact: str
    kind: str = "terminals"
    steered: list[Moment] = field(default_factory=list)


@dataclass(eq=False, kw_only=True)
class OurTurn(Turn):
    """In a session that the daemon started: from a prompt, or from being told to go on."""

    run: Run
    began: Moment
    calendar: float  # then, as the computer had it
    after: "OurTurn | None" = None  # the turn that it goes on with
    asked_for: str = ""  # the key of the job that was to go on
    limit: Moment | None = None  # when it met one
    limit_ends: float = 0  # by the computer's calendar
    is_finished: bool = False


class Takeover(NamedTuple):
    """A task that met a limit has reached a teammate."""

    key: str
    text: str
    at: Moment
    answer: str


class GivenReason(NamedTuple):
    """The reason for a no has reached an agent."""

    agent: str
    text: str
    at: Moment
    answer: str
    key: str  # of its job, or of the turn that it was steered into


class End(Enum):
    FINISHED = auto()
    STOPPED = auto()
    CLOSED = auto()  # with its terminal


@dataclass(eq=False, kw_only=True)
class DeskTurn(Turn):
    terminal: object
    answer: str
    began: Moment
    prompt: str = ""
    has_phones_words: bool = False
    end: End | None = None
    ended: Moment | None = None
    phone_waits: bool = False  # by its end, the phone had taken part since a person last began a turn there
    is_forgotten: bool = False  # its terminal would no longer tell a new daemon of its end
    begin_heard: Moment | None = None  # by a daemon
    end_heard: Moment | None = None


class NewSession(NamedTuple):
    """What /new makes of a terminal's conversation. No terminal has it."""

    id: str
    name: str  # the terminal's
    is_open: bool = False


class Entry(NamedTuple):
    """A prompt has reached a terminal, its session after it had closed, or a `NewSession`."""

    message: Message
    terminal: object
    at: Moment
    later_name: str = ""  # a closed terminal gets another name once an open one has taken its own


@dataclass(eq=False)
class Request:
    turn: Turn
    command: str
    topic: Topic
    waived: bool  # the config says not to ask
    began: Moment
    ended: Moment | None = None
    decision: Decision = NO
    task: Message | None = None  # that it would give to a teammate

    @property
    def granted(self):
        return self.decision.verdict in (Verdict.YES, Verdict.CHOSEN)


class Operation(NamedTuple):
    action: str
    key: str
    at: Moment


@dataclass
class Record:
    clock: object
    epoch: float  # the calendar's time when the clock reads 0
    messages: list[Message] = field(default_factory=list)
    bubbles: list[Bubble] = field(default_factory=list)
    rings: list[tuple[str, Moment]] = field(default_factory=list)  # of the doorbell
    runs: list[Run] = field(default_factory=list)
    lost_steers: list[tuple[Message, Run]] = field(default_factory=list)  # with the turn that they never reached
    our_turns: list[OurTurn] = field(default_factory=list)
    takeovers: list[Takeover] = field(default_factory=list)
    reasons: list[GivenReason] = field(default_factory=list)
    missed: list[tuple[str, str]] = field(default_factory=list)  # jobs' keys, with the answer that says they never came
    patient_until: float = 0  # requests had no timeout
    requests: list[Request] = field(default_factory=list)
    tasks: list[Message] = field(default_factory=list)  # that agents gave to teammates
    handed_over: list[tuple[str, Run]] = field(default_factory=list)  # teammates' answers, with who got them
    side_runs: list[Run] = field(default_factory=list)  # of tasks and schedules
    remarks: list[tuple[str, str]] = field(default_factory=list)  # said between turns, each with its contact first
    marks: dict[str, str] = field(default_factory=dict)  # the text of each note and reminder, with its contact
    read_by_models: list[tuple[str, str]] = field(default_factory=list)  # notes and results, with the turn's contact
    terminals: list = field(default_factory=list)
    meetings: dict[object, Moment] = field(default_factory=dict)  # when a daemon first met each terminal
    typed: list[tuple[object, Moment]] = field(default_factory=list)  # a person's words, by their terminal
    desk_turns: list[DeskTurn] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    operations: list[Operation] = field(default_factory=list)
    edits_ever: frozenset[str] = frozenset()
    faults: list[str] = field(default_factory=list)  # what the daemon itself did not expect
    totals: Counter[str] = field(default_factory=Counter)
    trace: list[tuple[float, object]] = field(default_factory=list)
    _order: itertools.count = field(default_factory=itertools.count)

    @property
    def calendar(self):
        """The time as the computer has it."""
        return self.epoch + self.clock.now + self.clock.error

    def moment(self):
        return Moment(self.clock.now, next(self._order))

    def request(self, turn, topic, *, waived=False, task=None):
        request = Request(turn, f"command {len(self.requests)};", topic, waived, self.moment(), task=task)
        self.requests.append(request)
        self.note(f"questions, {topic}", request.command)
        return request

    def note(self, event, detail=""):
        self.totals[event] += 1
        self.trace.append((self.clock.now, (event, detail)))
