"""What an answer that counts amounts to. The phone is told what the asker really gets."""

from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.questions import reading
from exf_weixin.engine.questions.askers import is_coverable
from exf_weixin.engine.questions.asking import OpenQuestion, Questions
from exf_weixin.engine.questions.reading import Act, Said
from exf_weixin.engine.questions.ruling import Form
from exf_weixin.engine.questions.states import Move
from exf_weixin.model import Decision, Question, Reply, ReplyKind, Topic, Verdict
from exf_weixin.phrases import about_answers, about_questions

_YES = Decision(Verdict.YES)


def decide(message: Message, questions: Questions, open: OpenQuestion, said: Said) -> None:
    question = open.question
    if said.act is Act.NO:
        told = _deny(message, questions, open, said.text)
    elif _is_late(message, open):
        questions.decide(open, Decision(Verdict.NO))
        told = about_answers.too_late(open.number)
    elif objected := objection(open, said):
        told = objected
    elif said.act is Act.PICK:
        told = _pick(questions, open, said.text)
    elif said.act is Act.ALWAYS and question.choices:
        told = _pick(questions, open, "A")
    elif _wants_only_text(question):
        told = _pick(questions, open, _own_yes(message, said))
    else:
        told = _agree(message, questions, open, said.act)
    if told:
        message.say(told, question=open.number)


def objection(open: OpenQuestion, said: Said) -> str:
    """Why the question cannot take this answer. Empty if it can."""
    question, number = open.question, open.number
    how = about_questions.how_to_answer(number, question)
    if said.act is Act.PICK:
        positions = reading.picked(said.text, question)
        if max(positions) >= len(question.choices) if positions else not question.takes_text:
            return about_answers.no_such_choice(number, how)
        return about_answers.only_one_choice(number) if len(positions) > 1 and not question.takes_several else ""
    if said.act is Act.NO or (said.act is Act.YES and _wants_only_text(question)):
        return ""
    if said.act is Act.ALWAYS and question.topic is not Topic.CHOICE and len(question.choices) == 1:
        return ""
    if question.topic is Topic.CHOICE or not question.takes_yes or (said.act is Act.ALWAYS and question.choices):
        return about_answers.needs_a_choice(number, how)
    return about_answers.not_for_the_turn(number) if said.act is Act.YES_FOR_TURN and not is_coverable(question) else ""


def _own_yes(message: Message, said: Said) -> str:
    """A yes as free text. A mention, a slash or a number would mean nothing to the asker."""
    if said.form is Form.SOFT and said.number is None:
        return message.address(message.incoming.text, spoken=message.incoming.spoken).text.strip()
    return about_answers.YES


def _wants_only_text(question: Question) -> bool:
    return question.takes_text and not question.choices


def agree_to_seen(message: Message, questions: Questions, seen: list[OpenQuestion], open: list[OpenQuestion]) -> bool:
    """都同意, with several open. False if it answers none of them."""
    agreed = [
        each for each in seen if is_coverable(each.question) and not (each.maybe_refused or _is_late(message, each))
    ]
    for each in agreed:
        questions.decide(each, _YES)
    if agreed:
        left = [each.number for each in open if each not in agreed]
        message.say(about_answers.agreed_to_seen([each.number for each in agreed], left), question=0)
    return bool(agreed)


def _is_late(message: Message, open: OpenQuestion) -> bool:
    """The question's timer stands still while the computer sleeps."""
    return message.is_stale or message.incoming.written_at - (open.shown_at or 0) > open.seconds


def _deny(message: Message, questions: Questions, open: OpenQuestion, reason: str) -> str:
    asker, direct = open.asker, open.question.takes_reason
    # In a guest's turn, the owner's words would become part of the guest's conversation.
    can_tell = not asker.is_guests(message.settings) and bool(direct or asker.pass_on)
    questions.decide(open, Decision(Verdict.NO, text=reason if direct and can_tell else ""))
    if reason and can_tell and not direct and asker.pass_on:
        asker.pass_on(open.question, reason)
    return about_answers.denied(open.number, with_reason=bool(reason), reason_lost=bool(reason) and not can_tell)


def _pick(questions: Questions, open: OpenQuestion, text: str) -> str:
    question, number = open.question, open.number
    positions = reading.picked(text, question)
    if not positions:
        questions.decide(open, Decision(Verdict.CHOSEN, text=text))
        return about_answers.answered(number, text)
    choices = [question.choices[position] for position in positions]
    questions.decide(open, Decision(Verdict.CHOSEN, tuple(choice.id for choice in choices)))
    return about_answers.chosen(number, [choice.name for choice in choices])


def _agree(message: Message, questions: Questions, open: OpenQuestion, act: Act) -> str:
    asker, number = open.asker, open.number
    questions.decide(open, _YES)
    if act is Act.YES:
        text = about_answers.agreed([number])
        questions.acknowledge_unless_followed(Reply(message.sender, ReplyKind.COMMAND, text, question=0))
        return ""
    if asker.is_guests(message.settings):
        return about_answers.agreed_for_guest(number)
    if act is Act.ALWAYS:
        return about_answers.agreed_once_only(number)
    covered = [
        each for each in questions.open_for(message.sender) if each.asker is asker and is_coverable(each.question)
    ]
    for each in covered:
        questions.decide(each, _YES, Move.COVER)
    message.store.after_commit(lambda: asker.agree_for_turn(1 + len(covered)))
    return about_answers.agreed_for_turn(number, asker.name)
