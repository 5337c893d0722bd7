"""Tells the owner why an answer did not count, and how to give one that does."""

from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.conversations.names import name_at
from exf_weixin.engine.questions.asking import OpenQuestion
from exf_weixin.engine.questions.fitting import Misfit, misfit
from exf_weixin.engine.questions.reading import Act, Said
from exf_weixin.engine.questions.ruling import Finding, Ruling, Step
from exf_weixin.engine.queue import going_on
from exf_weixin.model import Lane, Origin, Reason, Topic
from exf_weixin.phrases import about_answers, about_going_on, about_questions

_LISTED = 8
_LOOKED_AT = 50  # dead letters


def why_not(message: Message, ruling: Ruling, open: dict[int, OpenQuestion], mentioned: tuple[Lane, ...]) -> list[str]:
    meant = [each for each in open.values() if each.lane in mentioned] or list(open.values())
    steps = dict.fromkeys(step for step in ruling.steps if not step.decision)
    said = ruling.said
    ruled = {step.number for step in ruling.steps}
    of_others = [open[number] for number in said.numbers if mentioned and number in open and number not in ruled]
    lines = [_line(message, step, said, open) for step in steps if step.number]
    if of_others and Step(Finding.UNCLEAR) in steps:
        lines += [about_answers.of_another(each.number, _summary(each), _example(said, each)) for each in of_others]
    else:
        lines += [_unnumbered(step, said, meant) for step in steps if not step.number]
    is_too_late = said.act is not Act.NO and any(step.finding is Finding.ENDED for step in steps)
    return lines + (_ways_to_be_asked_again(message) if is_too_late and message.is_owner else [])


def _ways_to_be_asked_again(message: Message) -> list[str]:
    tx = message.tx
    lapsed = [job for job in tx.store.jobs.retriable(message.sender, _LOOKED_AT) if job.reason is Reason.LAPSED]
    lanes = [job.lane for job in lapsed if job.origin is not Origin.SCHEDULE and going_on.broken_off(tx, job.lane)]
    return [about_going_on.too_late(name_at(tx, lane)) for lane in dict.fromkeys(lanes)][:_LISTED]


def _line(message: Message, step: Step, said: Said, open: dict[int, OpenQuestion]) -> str:
    if not (meant := open.get(number := step.number or 0)):
        is_a_repeat = message.store.questions.was_answered(number, message.sender)
        return about_answers.answered_before(number) if is_a_repeat else about_answers.ended(number)
    match step.finding:
        case Finding.UNSEEN:
            return about_answers.unseen(number)
        case Finding.UNFIT:
            return _objection(meant, said)
        case Finding.TOO_SOON:
            return about_answers.too_soon(number, _summary(meant), _example(said, meant))
        case Finding.MAYBE_REFUSED:
            return about_answers.maybe_refused(number, _example(said, meant))
        case Finding.STALE:
            return about_answers.stale(number)
        case Finding.HEDGED:
            return about_answers.hedged(number, _summary(meant), about_questions.how_to_answer(number, meant.question))
        case Finding.ABOUT_A_PLAN:
            return about_answers.about_a_plan(number, said.text)
        case _:
            return about_answers.faded(number)


def _unnumbered(step: Step, said: Said, meant: list[OpenQuestion]) -> str:
    if step.finding is Finding.ENDED:
        return about_answers.NONE_OPEN if not meant else about_answers.none_there([each.number for each in meant])
    shown = [each for each in meant if each.shown_at is not None]
    summaries = list(map(_summary, shown[:_LISTED]))
    example = _example(said, next((each for each in shown if not misfit(each.question, said)), (shown or meant)[0]))
    return about_answers.which(summaries, len(meant) - len(summaries), example)


def _summary(open: OpenQuestion) -> str:
    return about_questions.summary(open.number, open.asker.name, open.question)


def _objection(open: OpenQuestion, said: Said) -> str:
    number, how = open.number, about_questions.how_to_answer(open.number, open.question)
    return {
        Misfit.ONLY_ONE_CHOICE: about_answers.only_one_choice(number),
        Misfit.NEEDS_A_CHOICE: about_answers.needs_a_choice(number, how),
        Misfit.NOT_FOR_THE_TURN: about_answers.not_for_the_turn(number),
    }.get(misfit(open.question, said) or Misfit.NO_SUCH_CHOICE, about_answers.no_such_choice(number, how))


def _example(said: Said, open: OpenQuestion) -> str:
    """The same answer with its number, or else one that this question takes."""
    number, question = open.number, open.question
    if said.act is Act.HEDGE or misfit(question, said):
        takes_yes = question.takes_yes and question.topic is not Topic.CHOICE
        said = Said(Act.YES if takes_yes else Act.PICK, said.form, text="A" if question.choices else "")
    return {
        Act.YES: about_answers.numbered_word(about_answers.YES, number),
        Act.NO: about_answers.numbered_word(about_answers.NO, number),
        Act.YES_FOR_TURN: f"/approve {number} turn",
        Act.ALWAYS: f"/approve {number} always",
        Act.PICK: about_answers.numbered_pick(number, said.text.rstrip("。")),
    }[said.act]
