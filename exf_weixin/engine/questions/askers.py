"""Whoever asks, and what the settings decide for them without asking."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from exf_weixin.base.text import excerpt
from exf_weixin.engine.core.settings import Settings
from exf_weixin.model import Decision, Question, Role, Topic, Verdict

_GRANTS_KEPT = 30


@dataclass(eq=False)
class Asker:
    """One turn of an agent, or the scripts on this computer."""

    name: str
    agent_id: str = ""
    contact: str | None = None  # whose turn it is; None for what the owner runs at the computer
    sent_by: str = ""  # the name of the agent that gave it this task
    holds_up: str = ""  # the agent whose chat waits for the answer
    ending: str = ""  # what the phone is told of a question that it takes back
    still_waits: Callable[[], object] = lambda: True
    pass_on: Callable[[Question, str], None] | None = None  # takes the reason for a no, inside a transaction

    yes_for_turn: bool = False
    granted: deque[str] = field(default_factory=lambda: deque(maxlen=_GRANTS_KEPT))
    grant_count: int = 0
    covered_count: int = 0  # granted by a yes for the turn
    last_verdict: Verdict | None = None
    waiting: int = 0
    flooded_until: float = 0

    def is_guests(self, settings: Settings) -> bool:
        return self.contact is not None and settings.role(self.contact) is not Role.OWNER

    def is_welcome(self, settings: Settings) -> bool:
        return self.contact is None or settings.agent(self.contact, self.agent_id) is not None

    def agree_for_turn(self, answered: int) -> None:
        self.yes_for_turn = True
        self.covered_count += answered

    def note(self, question: Question, decision: Decision) -> None:
        self.last_verdict = decision.verdict
        if question.topic is not Topic.CHOICE and decision.verdict in (Verdict.YES, Verdict.CHOSEN):
            wider = (f"（{choice.name}）" for choice in question.choices if choice.id in decision.choices)
            what = question.detail if question.topic is Topic.PERMISSION and not question.is_diff else ""
            self.granted.append(excerpt(what or question.title, 80) + "".join(wider))
            self.grant_count += 1


def is_coverable(question: Question) -> bool:
    """Whether `"permissions": "allow"` or a yes for the turn can answer it."""
    return question.topic is Topic.PERMISSION and question.takes_yes


def without_asking(asker: Asker, question: Question, settings: Settings) -> Decision | None:
    spec = settings.agent(asker.contact, asker.agent_id) if asker.contact else None
    scripted = asker.contact is not None and settings.role(asker.contact) is Role.SCRIPT
    if not settings.owner or scripted or not asker.is_welcome(settings):
        return Decision(Verdict.UNANSWERED if question.topic is Topic.CHOICE else Verdict.NO)
    if question.topic is Topic.PERMISSION and spec and spec.permissions == "deny":
        return Decision(Verdict.NO)
    if is_coverable(question) and not asker.is_guests(settings):
        if spec and spec.permissions == "allow" and not asker.sent_by:
            return Decision(Verdict.YES)
        if asker.yes_for_turn:
            asker.covered_count += 1
            return Decision(Verdict.YES)
    return None


def narrowed(asker: Asker, question: Question, settings: Settings) -> Question:
    """Nothing wider than once is offered for a guest, or for an agent whose requests are all denied."""
    spec = settings.agent(asker.contact, asker.agent_id) if asker.contact else None
    strict = asker.is_guests(settings) or (spec and spec.permissions == "deny")
    return question._replace(choices=()) if strict and question.topic is not Topic.CHOICE else question
