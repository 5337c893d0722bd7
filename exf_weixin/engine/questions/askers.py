"""Whoever asks, what they have been granted, and what the settings decide for them without asking."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from exf_weixin.base.masking import mask
from exf_weixin.base.secret_files import command_excerpt
from exf_weixin.engine.core.context import Tx
from exf_weixin.engine.core.settings import Settings
from exf_weixin.model import Conversation, ConversationKind, Decision, Lane, Question, Role, Topic, Verdict

_GRANTS_KEPT = 30


@dataclass(eq=False)
class Consent:
    """What the owner has said to one turn. The next turn gets another."""

    yes_for_turn: bool = False
    is_over: bool = False
    granted: deque[str] = field(default_factory=lambda: deque(maxlen=_GRANTS_KEPT))
    not_granted: deque[str] = field(default_factory=lambda: deque(maxlen=_GRANTS_KEPT))
    grant_count: int = 0
    covered_count: int = 0  # granted by a yes for the turn
    last_verdict: Verdict | None = None
    waiting: int = 0
    flooded_until: float = 0

    def agree_for_turn(self, answered: int) -> None:
        self.yes_for_turn = not self.is_over
        self.covered_count += answered

    def take_back(self) -> None:
        """A person has steered the turn, so it is no longer the one that was agreed to."""
        self.yes_for_turn = False

    def end(self) -> None:
        self.yes_for_turn, self.is_over = False, True

    def note_asked(self, question: Question) -> None:
        if question.topic is not Topic.CHOICE:
            self.not_granted.append(_gist(question))

    def note(self, question: Question, decision: Decision) -> None:
        self.last_verdict = decision.verdict
        if question.topic is not Topic.CHOICE and decision.verdict in (Verdict.YES, Verdict.CHOSEN):
            wider = (f"（{mask(choice.name)}）" for choice in question.choices if choice.id in decision.choices)
            self.granted.append((gist := _gist(question)) + "".join(wider))
            self.grant_count += 1
            if gist in self.not_granted:
                self.not_granted.remove(gist)


def _gist(question: Question) -> str:
    what = question.detail if question.topic is Topic.PERMISSION and not question.is_diff else ""
    return command_excerpt(what or question.title, question.directory, 80)


@dataclass(frozen=True, eq=False)
class Asker:
    """One turn, or the scripts on this computer."""

    name: str
    conversation: Conversation | None = None  # None for the scripts
    at_desk: bool = False  # a terminal keeps its own permission settings, whatever ours say
    sent_by: str = ""  # the name of the conversation that gave it this task
    command: str = ""  # the chat command that asks, if it is no turn
    holds_up: tuple[Lane, ...] = ()  # the conversations that wait for the answer
    ending: str = ""  # what the phone is told of a question that it takes back
    task: Callable[[], str] = lambda: ""  # for a request from work that the phone has not seen begin
    still_waits: Callable[[], object] = lambda: True
    pass_on: Callable[[Tx, Question, str], None] | None = None  # takes the reason for a no
    stop: Callable[[Tx], None] | None = None  # ends its turn, when a question has waited a day in vain
    decided: Callable[[Tx, Decision], None] | None = None  # in the transaction that stores the owner's word
    consent: Consent = field(default_factory=Consent)

    @property
    def is_teammates_task(self) -> bool:
        return bool(self.conversation and self.conversation.kind is ConversationKind.TASK)

    def role(self, settings: Settings) -> Role | None:
        return settings.role(self.conversation.lane.contact) if self.conversation else Role.OWNER

    def is_guests(self, settings: Settings) -> bool:
        return self.role(settings) is not Role.OWNER

    def is_welcome(self, settings: Settings) -> bool:
        return not self.conversation or settings.agent_of(self.conversation) is not None

    def permissions(self, settings: Settings) -> str:
        spec = settings.agent_of(self.conversation) if self.conversation and not self.at_desk else None
        return spec.permissions if spec else "ask"

    def lane_of(self, owner: str) -> Lane:
        """Where its questions belong on the owner's phone. A guest's go by their agent."""
        lane = self.conversation.lane if self.conversation else Lane(owner, "")
        return lane if lane.contact == owner else Lane(owner, lane.agent_id)


def is_coverable(question: Question) -> bool:
    """Whether `"permissions": "allow"` or a yes for the turn can answer it."""
    return question.topic is Topic.PERMISSION and question.takes_yes


def without_asking(asker: Asker, question: Question, settings: Settings) -> Decision | None:
    if not settings.owner or asker.role(settings) is Role.SCRIPT or not asker.is_welcome(settings):
        unanswered = question.topic is Topic.CHOICE or asker.at_desk  # the desk can still answer
        return Decision(Verdict.UNANSWERED if unanswered else Verdict.NO)
    if question.topic is Topic.PERMISSION and asker.permissions(settings) == "deny":
        return Decision(Verdict.NO)
    if is_coverable(question) and not asker.is_guests(settings):
        if asker.permissions(settings) == "allow" and not asker.is_teammates_task:
            return Decision(Verdict.YES)
        if asker.consent.yes_for_turn:
            asker.consent.covered_count += 1
            return Decision(Verdict.YES)
    return None


def narrowed(asker: Asker, question: Question, settings: Settings) -> Question:
    """Nothing wider than once is offered for a guest, or for an agent whose requests are all denied."""
    strict = asker.is_guests(settings) or asker.permissions(settings) == "deny"
    return question._replace(choices=()) if strict and question.topic is not Topic.CHOICE else question
