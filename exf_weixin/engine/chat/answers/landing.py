"""Lands the owner's words on the question that they were meant for, or says why they land on none."""

import asyncio

from exf_weixin.engine.chat.answers import deciding
from exf_weixin.engine.chat.mentions import Address
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.questions import reading
from exf_weixin.engine.questions.asking import OpenQuestion
from exf_weixin.engine.questions.reading import Act, Said
from exf_weixin.engine.questions.ruling import Candidate, Finding, Form, Ruling, Written, rule, surely_seen
from exf_weixin.model import Event, Lane, Offer, Reason, Role, Topic
from exf_weixin.phrases import about_answers, about_questions

_LISTED = 8
_REPLY_LAG_SECONDS = 3  # nobody reads a question and has their reply reach WeChat sooner than this


def take_words(message: Message, services: Services) -> bool:
    """For a message that is no command. False if it is to go on as an ordinary one."""
    if not isinstance(found := message.opening, Address) or not found.text:
        return False
    said, open = reading.read(found.text), services.questions.open_for(message.sender)
    if open and (numbered := reading.with_number(found.text)) and any(each.number == numbered.number for each in open):
        said = numbered
    if message.in_draft and (said.form is not Form.EXPLICIT or not open):
        return False
    if message.is_owner and _answers(message, services, said, found, open):
        return True
    if not message.in_draft and _could_answer_something_later(message, found):
        _set_aside(message, found)
        recipients = found.agent_ids or _recipient(message)
        if numbers := [each.number for each in open if each.asker.holds_up in recipients and each.shown_at]:
            message.say(about_answers.still_waits(numbers), question=0)
        return True
    return False


def remind(message: Message, services: Services) -> None:
    """After an ordinary message to an agent that waits for an answer."""
    open = services.questions.open_for(message.sender)
    if numbers := [
        each.number
        for each in open
        if message.sent_to and (each.asker.holds_up in message.sent_to or each.question.takes_text)
    ]:
        message.say(about_answers.still_open(numbers), question=0)


def give(message: Message, services: Services, said: Said) -> None:
    """For a slash command, which is an answer whatever it finds."""
    open = services.questions.open_for(message.sender)
    ruling = _ruling(message, said, message.mentioned, open)
    _follow(message, services, said, ruling, _of_agents(open, message.mentioned))


def _answers(message: Message, services: Services, said: Said, found: Address, open: list[OpenQuestion]) -> bool:
    agent_ids, quoted = found.agent_ids, message.quoted
    if said.act is Act.PICK and said.form is Form.SOFT and not open:
        return False  # as for most messages
    if said.act is Act.PICK and said.form is Form.SOFT and not said.number and not quoted.question and not agent_ids:
        # Free text is for the agent that the message would go to, unless it is the very name of a choice.
        by_name = [each for each in open if reading.picked(said.text, each.question)]
        agent_ids = () if by_name else _recipient(message) or ("",)
    ruling = _ruling(message, said, agent_ids, open)
    meant = [each for each in _of_agents(open, agent_ids) if ruling.number in (None, each.number)]
    if ruling.finding is Finding.NO_QUESTION or (
        quoted.agent_id and not quoted.question and said.form is not Form.EXPLICIT
    ):
        return False
    if said.act is Act.PICK and not any(_takes(each, said) for each in meant):
        if ruling.finding is not Finding.ENDED or said.form is not Form.LETTER:
            return False
    elif said.act is Act.NO and said.text and not meant and not said.number and not quoted.question:
        return False  # a sentence that happens to begin with 拒绝
    early = ruling.finding in (Finding.UNSEEN, Finding.TOO_SOON, Finding.AMBIGUOUS)
    if ruling.finding is Finding.UNSEEN and said.form is Form.SOFT and not said.number:
        if not any(each.asker.holds_up in (found.agent_ids or _recipient(message)) for each in meant):
            return False
        _set_aside(message, found)
        return True
    _follow(message, services, said, ruling, _of_agents(open, agent_ids))
    if early and said.act is Act.PICK and said.form is Form.SOFT and message.current:
        _set_aside(message, found)
    return True


def _takes(open: OpenQuestion, said: Said) -> bool:
    question = open.question
    by_name = question.topic is Topic.CHOICE and reading.picked(said.text, question)
    return bool(question.takes_text or by_name or reading.letters(said.text))


def _ruling(message: Message, said: Said, agent_ids: tuple[str, ...], open: list[OpenQuestion]) -> Ruling:
    number = message.quoted.question if said.number is None else said.number
    answer = Written(message.incoming.written_at, said.form, number, agent_ids)
    candidates = [_candidate(message, each, numbered=number is not None) for each in open]
    ruling = rule(answer, candidates, message.store.timeline.recent(message.sender), message.core.channel.longest_lag)
    quotes_something_else = message.incoming.quote and number is None
    return Ruling(Finding.AMBIGUOUS) if quotes_something_else and ruling.finding is Finding.COUNTS else ruling


def _candidate(message: Message, open: OpenQuestion, *, numbered: bool) -> Candidate:
    """The clock may have been moved since the question was shown, so that time is worked out from the loop's."""
    shown_at = open.shown_at
    if shown_at is not None:
        by_the_loop = message.core.now() - (asyncio.get_running_loop().time() - open.shown_tick)
        if abs(by_the_loop - shown_at) > 0.1:
            shown_at = min(shown_at, by_the_loop) if numbered else by_the_loop
    return Candidate(open.number, open.asker.agent_id, shown_at)


def _follow(message: Message, services: Services, said: Said, ruling: Ruling, open: list[OpenQuestion]) -> None:
    message.event = Event.ANSWERED
    number = ruling.number or 0
    if said.act is Act.NO and ruling.finding in (Finding.COUNTS, Finding.TOO_SOON, Finding.AMBIGUOUS):
        # At once, for the next message of the same batch. Should this transaction fail, it only asks for a number.
        for each in open:
            each.maybe_refused = ruling.finding is not Finding.COUNTS and each.shown_at is not None
    match ruling.finding:
        case Finding.COUNTS:
            meant = next(each for each in open if each.number == number)
            if meant.maybe_refused and said.number is None and not message.quoted.question:
                message.say(about_answers.maybe_refused(number, _example(said, meant)), question=number)
            else:
                deciding.decide(message, services.questions, meant, said)
        case Finding.UNSEEN:
            message.say(about_answers.unseen(number), question=number)
        case Finding.TOO_SOON:
            meant = next(each for each in open if each.number == number)
            told = deciding.objection(meant, said) or about_answers.too_soon(number, _example(said, meant))
            message.say(told, question=number)
        case Finding.AMBIGUOUS:
            lag, at = message.core.channel.longest_lag, message.incoming.written_at
            seen = [each for each in open if surely_seen(_candidate(message, each, numbered=False), at, lag)]
            if not (
                said.act is Act.YES_FOR_TURN
                and len(open) > 1
                and deciding.agree_to_seen(message, services.questions, seen, open)
            ):
                _list(message, said, open)
        case _:
            message.say(about_answers.NONE_OPEN if ruling.number is None else about_answers.ended(number), question=0)


def _list(message: Message, said: Said, open: list[OpenQuestion]) -> None:
    shown = [each for each in open if each.shown_at is not None]
    summaries = [about_questions.summary(each.number, each.asker.name, each.question) for each in shown[:_LISTED]]
    example = _example(said, next((each for each in shown if not deciding.objection(each, said)), (shown or open)[0]))
    lapsed = len(open) == 1 and not message.incoming.quote
    message.say(about_answers.which(summaries, len(open) - len(summaries), example, lapsed=lapsed), question=0)


def _example(said: Said, open: OpenQuestion) -> str:
    """The same answer with its number, or else one that this question takes."""
    number, question = open.number, open.question
    if deciding.objection(open, said):
        takes_yes = question.takes_yes and question.topic is not Topic.CHOICE
        said = Said(Act.YES if takes_yes else Act.PICK, said.form, text="A" if question.choices else "")
    return {
        Act.YES: about_answers.numbered_word(about_answers.YES, number),
        Act.NO: about_answers.numbered_word(about_answers.NO, number),
        Act.YES_FOR_TURN: f"/approve {number} turn",
        Act.ALWAYS: f"/approve {number} always",
        Act.PICK: about_answers.numbered_pick(number, said.text.rstrip("。")),
    }[said.act]


def _of_agents(open: list[OpenQuestion], agent_ids: tuple[str, ...]) -> list[OpenQuestion]:
    return [each for each in open if not agent_ids or each.asker.agent_id in agent_ids]


def _recipient(message: Message) -> tuple[str, ...]:
    return tuple(filter(None, [message.quoted.agent_id or (message.current.id if message.current else None)]))


def _could_answer_something_later(message: Message, found: Address) -> bool:
    """A bare word that was written before its agent had finished speaking."""
    store, sender, written_at = message.store, message.sender, message.incoming.written_at
    is_letter = len(reading.letters(found.text)) == 1
    if not (is_letter or reading.is_bare(found.text)) or message.settings.role(sender) is Role.SCRIPT:
        return False
    agent_ids = found.agent_ids or _recipient(message)
    if not agent_ids or (message.incoming.quote and not message.quoted.question):
        return False
    written = [each for each in store.timeline.recent(sender) if each.event in (Event.WROTE, Event.ANSWERED)]
    if (
        written
        and written[-1].event is Event.ANSWERED
        and written_at - written[-1].at < message.core.channel.longest_lag
    ):
        return True  # the same answer, said twice
    return not is_letter and any(_was_speaking(message, agent_id) for agent_id in agent_ids)


def _was_speaking(message: Message, agent_id: str) -> bool:
    store = message.store
    if store.jobs.head(Lane(message.sender, agent_id)):
        return True
    if not (answer := store.outbox.latest_answer(message.sender, agent_id)):
        return False
    asks = any(mark in answer.text for mark in "?？")
    margin = min(_REPLY_LAG_SECONDS, message.core.channel.longest_lag) if asks else 0
    shown_at = store.outbox.ended_at(answer.id)
    return shown_at is None or (shown_at <= message.core.now() and message.incoming.written_at < shown_at + margin)


def _set_aside(message: Message, found: Address) -> None:
    specs = message.recipients(found.agent_ids)
    message.event = Event.ANSWERED
    message.submit(specs, found.text, message.quoted.context, Reason.SET_ASIDE)
    message.say(about_answers.set_aside(found.text, specs[0].alias), Offer.RETRY, question=0)
