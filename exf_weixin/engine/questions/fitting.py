"""What an answer gives the question that it is for, if the question can take it. No I/O."""

from enum import Enum, auto

from exf_weixin.engine.questions import reading
from exf_weixin.engine.questions.askers import is_coverable
from exf_weixin.engine.questions.reading import Act, Form, Said
from exf_weixin.model import Decision, Question, Topic, Verdict
from exf_weixin.phrases import about_answers


class Misfit(Enum):
    NO_SUCH_CHOICE = auto()
    ONLY_ONE_CHOICE = auto()
    NEEDS_A_CHOICE = auto()
    NOT_FOR_THE_TURN = auto()


def misfit(question: Question, said: Said) -> Misfit | None:
    if said.act is Act.PICK:
        positions = reading.picked(said.text, question)
        if max(positions) >= len(question.choices) if positions else not question.takes_text:
            return Misfit.NO_SUCH_CHOICE
        return Misfit.ONLY_ONE_CHOICE if len(positions) > 1 and not question.takes_several else None
    if said.act is Act.NO or (said.act is Act.YES and _wants_only_text(question)):
        return None
    if said.act is Act.ALWAYS and question.topic is not Topic.CHOICE and len(question.choices) == 1:
        return None
    if question.topic is Topic.CHOICE or not question.takes_yes or (said.act is Act.ALWAYS and question.choices):
        return Misfit.NEEDS_A_CHOICE
    return Misfit.NOT_FOR_THE_TURN if said.act is Act.YES_FOR_TURN and not is_coverable(question) else None


def decision_for(question: Question, said: Said, words: str) -> Decision:
    """`said` fits the question, and was read from `words`."""
    if said.act is Act.NO:
        return Decision(Verdict.NO, text=said.text)
    if said.act is Act.PICK:
        chosen = tuple(question.choices[position].id for position in reading.picked(said.text, question))
        return Decision(Verdict.CHOSEN, chosen, "" if chosen else said.text)
    if said.act is Act.ALWAYS and question.choices:
        return Decision(Verdict.CHOSEN, (question.choices[0].id,))
    if _wants_only_text(question):  # a slash or a number would mean nothing to the asker
        own_words = said.form is Form.SOFT and not said.numbers
        return Decision(Verdict.CHOSEN, text=words.strip() if own_words else about_answers.YES)
    return Decision(Verdict.YES)


def takes_words(question: Question, text: str) -> bool:
    """Whether words that are no yes, no or letter can be its answer."""
    return question.takes_text or (question.topic is Topic.CHOICE and bool(reading.picked(text, question)))


def _wants_only_text(question: Question) -> bool:
    return question.takes_text and not question.choices
