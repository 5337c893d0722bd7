"""What the people did, and what the phones and the agents saw. Every `at` is a Moment."""

import itertools
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from exf_weixin.model import Grant
from tests.simulation.steps import Say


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
    answer: str  # no other run's answer starts with this; a task's id too

    @property
    def lane(self):
        return self.message.contact, self.agent

    @property
    def ending(self):
        """The last words of its answer, if that takes several bubbles."""
        return self.answer.replace("answer", "ending")


@dataclass(eq=False)
class Request:
    run: Run
    command: str
    waived: bool  # the config says not to ask
    ended: Moment | None = None
    decision: Grant = Grant.DENY


class Operation(NamedTuple):
    action: str
    key: str
    at: Moment


@dataclass
class Record:
    clock: object
    messages: list[Message] = field(default_factory=list)
    bubbles: list[Bubble] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    requests: list[Request] = field(default_factory=list)
    operations: list[Operation] = field(default_factory=list)
    edits_ever: frozenset[str] = frozenset()
    faults: list[str] = field(default_factory=list)  # what the daemon itself did not expect
    totals: Counter[str] = field(default_factory=Counter)
    trace: list[tuple[float, object]] = field(default_factory=list)
    _order: itertools.count = field(default_factory=itertools.count)

    def moment(self):
        return Moment(self.clock.now, next(self._order))

    def note(self, event, detail=""):
        self.totals[event] += 1
        self.trace.append((self.clock.now, (event, detail)))
