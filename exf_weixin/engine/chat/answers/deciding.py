"""Gives askers what a ruling has decided. The phone is told what each really gets."""

from collections.abc import Iterable, Iterator

from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.questions.askers import is_coverable
from exf_weixin.engine.questions.asking import OpenQuestion, Questions
from exf_weixin.engine.questions.reading import Act
from exf_weixin.engine.questions.ruling import Finding, Ruling, Step
from exf_weixin.engine.questions.states import Move, State
from exf_weixin.engine.queue import entrance
from exf_weixin.model import Decision, Job, Reply, ReplyKind, Status, Verdict
from exf_weixin.phrases import about_answers

_YES = Decision(Verdict.YES)


def carry_out(message: Message, questions: Questions, ruling: Ruling, open: dict[int, OpenQuestion]) -> None:
    agreed_once = []
    for finding, number, decision in _with_each_reason_once(ruling.steps, open):
        if finding in (Finding.FADED, Finding.STALE):
            questions.put_again(message.tx, open[number or 0])
        elif decision and _is_open(message, each := open[number or 0]):
            if finding is Finding.COUNTS_ONCE or (ruling.said.act is Act.YES and decision == _YES):
                questions.decide(message.tx, each, decision)
                agreed_once.append(each.number)
            else:
                told = _decide(message, questions, each, ruling.said.act, finding, decision)
                message.say(told, about=each.lane, question=each.number)
            if decision.verdict is not Verdict.NO:
                _dismiss_remarks(message, each)
    if agreed_once and ruling.said.act is Act.YES_FOR_TURN:
        left = [number for number in open if number not in agreed_once]
        message.say(about_answers.agreed_to_seen(agreed_once, left), question=0)
    elif agreed_once:
        reply = Reply(message.sender, ReplyKind.COMMAND, about_answers.agreed(agreed_once), question=agreed_once[-1])
        if all(step.decision for step in ruling.steps):
            questions.acknowledge_unless_followed(message.tx, reply)
        else:  # alone, the line about the other number would read as if nothing had counted
            message.tx.post(reply)


def _with_each_reason_once(steps: Iterable[Step], open: dict[int, OpenQuestion]) -> Iterator[Step]:
    """The reason for a no can become a message, which one conversation must not get twice."""
    told = set()
    for step in steps:
        decision, each = step.decision, open.get(step.number or 0)
        if each and decision and decision.verdict is Verdict.NO and not each.question.takes_reason:
            asked_in = each.asker.conversation and each.asker.conversation.id  # a guest's is listed in the owner's lane
            yield step._replace(decision=decision._replace(text="")) if asked_in in told else step
            told.add(asked_in)
        else:
            yield step


def _is_open(message: Message, open: OpenQuestion) -> bool:
    """An earlier number of the same 都同意 may have covered it."""
    return message.store.questions.get(open.number).state == State.SHOWN


def _decide(
    message: Message, questions: Questions, open: OpenQuestion, act: Act, finding: Finding, decision: Decision
) -> str:
    if finding is Finding.COUNTS and decision.verdict is Verdict.NO:
        return _deny(message, questions, open, decision.text)
    questions.decide(message.tx, open, decision)
    if finding is Finding.TOO_LATE:
        return about_answers.too_late(open.number)
    if decision.choices:
        names = {choice.id: choice.name for choice in open.question.choices}
        return about_answers.chosen(open.number, [names[id] for id in decision.choices])
    if decision.verdict is Verdict.CHOSEN:
        return about_answers.answered(open.number, decision.text)
    if open.asker.is_guests(message.settings):
        return about_answers.agreed_for_guest(open.number)
    if act is Act.ALWAYS:
        return about_answers.agreed_once_only(open.number)
    if open.asker.consent.is_over:
        return about_answers.agreed_outside_a_turn(open.number)
    return _agree_for_turn(message, questions, open)


def _deny(message: Message, questions: Questions, open: OpenQuestion, reason: str) -> str:
    asker, direct = open.asker, open.question.takes_reason
    # In a guest's turn, the owner's words would become part of the guest's conversation.
    can_tell = not asker.is_guests(message.settings) and bool(direct or asker.pass_on)
    if can_tell and (remarks := _remarks(message, open)):
        reason = "\n".join(dict.fromkeys(filter(None, (*(job.text for job in remarks), reason))))
        for job in remarks:
            entrance.take_back(message.tx, job)
    questions.decide(message.tx, open, Decision(Verdict.NO, text=reason if direct and can_tell else ""))
    if reason and can_tell and not direct and asker.pass_on:
        asker.pass_on(message.tx, open.question, reason)
    return about_answers.denied(open.number, with_reason=bool(reason), reason_lost=bool(reason) and not can_tell)


def _agree_for_turn(message: Message, questions: Questions, open: OpenQuestion) -> str:
    asker, others = open.asker, questions.open_for(message.tx, message.sender)
    covered = [each for each in others if each.asker is asker and is_coverable(each.question)]
    for each in covered:
        questions.decide(message.tx, each, _YES, Move.COVER)
    message.tx.after_commit(lambda: asker.consent.agree_for_turn(1 + len(covered)))
    return about_answers.agreed_for_turn(open.number, asker.name)


def _remarks(message: Message, open: OpenQuestion) -> list[Job]:
    jobs = filter(None, map(message.store.jobs.get, dict.fromkeys(open.remarks)))
    return [job for job in jobs if job.status is Status.DEAD]


def _dismiss_remarks(message: Message, open: OpenQuestion) -> None:
    """They meant a yes, so nobody need be reminded of them. /retry still lists them."""
    for job in _remarks(message, open):
        message.store.jobs.save(job._replace(dismissed=True))
