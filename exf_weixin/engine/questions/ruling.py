"""Whether an answer counts, and for which question: a pure function of what was shown and written. No I/O.

A channel gives a message its time when it arrives, up to `lag` seconds after it was written. So a time alone shows
that the writer saw a question only if the question had been there for longer than that.
"""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from exf_weixin.model import Event, Moment, ReplyKind

_LAPSE_REMEMBERED_SECONDS = 3600
_TELLING = (ReplyKind.REQUEST, ReplyKind.NOTICE)


class Form(Enum):
    EXPLICIT = auto()  # 同意, 都同意, 拒绝 or a slash command
    LETTER = auto()
    SOFT = auto()  # 好的 and the like, or free text: words that could be meant for any bubble


class Written(NamedTuple):
    at: float
    form: Form
    number: int | None = None  # typed, or taken from a quote
    agent_ids: tuple[str, ...] = ()  # mentioned


class Candidate(NamedTuple):
    """An open question."""

    number: int
    agent_id: str
    shown_at: float | None  # when the last of its parts reached the phone


class Finding(Enum):
    COUNTS = auto()
    NO_QUESTION = auto()  # the words are for something else
    ENDED = auto()  # they are for a question that is no longer open
    UNSEEN = auto()  # written before the question was on the phone
    TOO_SOON = auto()  # perhaps written before that
    AMBIGUOUS = auto()


class Ruling(NamedTuple):
    finding: Finding
    number: int | None = None


def rule(answer: Written, questions: Sequence[Candidate], timeline: Sequence[Moment], lag: float) -> Ruling:
    """`questions` are all the open ones, and `timeline` is the chat before this answer, oldest first."""
    candidates = [each for each in questions if not answer.agent_ids or each.agent_id in answer.agent_ids]
    if answer.number is not None:
        named = next((each for each in candidates if each.number == answer.number), None)
        if not named:
            return Ruling(Finding.ENDED, answer.number)
        return Ruling(Finding.COUNTS if _was_there(named, answer.at) else Finding.UNSEEN, named.number)

    last_message = next((each for each in reversed(timeline) if each.event in (Event.WROTE, Event.ANSWERED)), None)
    since = last_message.at if last_message else 0
    bubbles = [each for each in timeline if each.event is Event.SHOWN and each.at <= answer.at]
    lapses = _lapses(answer, questions, timeline)
    if not candidates:
        ended = answer.form is Form.EXPLICIT or _last_question(bubbles) is not None
        return Ruling(Finding.ENDED if ended and any(at > since for at in lapses) else Finding.NO_QUESTION)
    if answer.form is not Form.EXPLICIT and _last_question(bubbles) not in [each.number for each in candidates]:
        unseen = [each for each in candidates if not _was_there(each, answer.at)]
        return Ruling(Finding.UNSEEN, unseen[0].number) if unseen else Ruling(Finding.NO_QUESTION)

    question = candidates[0]
    if len(candidates) > 1:
        return Ruling(Finding.AMBIGUOUS)
    if question.shown_at is None or question.shown_at > answer.at:
        return Ruling(Finding.UNSEEN, question.number)
    # The second time is for a question that was still open beside this one when the answer was written.
    if any(at > min(since, max(question.shown_at, answer.at - lag)) for at in lapses):
        return Ruling(Finding.AMBIGUOUS)
    alone = all(_puts(each, question.number) for each in bubbles if each.at > since) and question.shown_at > since
    first = not last_message or last_message.event is Event.WROTE
    if surely_seen(question, answer.at, lag) or (answer.form is not Form.SOFT and alone and first):
        return Ruling(Finding.COUNTS, question.number)
    return Ruling(Finding.TOO_SOON, question.number)


def surely_seen(question: Candidate, written_at: float, lag: float) -> bool:
    return _was_there(question, written_at - lag)


def _was_there(question: Candidate, at: float) -> bool:
    return question.shown_at is not None and question.shown_at <= at


def _puts(bubble: Moment, number: int) -> bool:
    return bubble.kind is ReplyKind.REQUEST and bubble.question == number


def _last_question(bubbles: Sequence[Moment]) -> int | None:
    """The question that the last bubble puts, our replies to attempts at answering it aside."""
    about: set[int] = set()
    for bubble in reversed(bubbles):
        if bubble.kind is ReplyKind.REQUEST:
            return bubble.question if about <= {0, bubble.question} else None
        if bubble.question is None:
            return None
        about.add(bubble.question)
    return None


def _lapses(answer: Written, questions: Sequence[Candidate], timeline: Sequence[Moment]) -> list[float]:
    """When a question ended unanswered, and when the phone showed one that had ended, or the notice of that."""
    still_open = {each.number for each in questions}
    last_answer = max((each.at for each in timeline if each.event is Event.ANSWERED), default=0)
    return [
        each.at
        for each in timeline
        if each.at > answer.at - _LAPSE_REMEMBERED_SECONDS
        and (not answer.agent_ids or each.agent_id in answer.agent_ids)
        and (
            each.event is Event.LAPSED
            or (each.kind in _TELLING and each.question and each.question not in still_open and each.at > last_answer)
        )
    ]
