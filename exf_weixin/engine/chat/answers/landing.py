"""Gathers what the ruling needs to know of a message, and carries out what it rules."""

import asyncio

from exf_weixin.engine.chat import addressees, choosing, submitting
from exf_weixin.engine.chat.addressees import Addressee
from exf_weixin.engine.chat.answers import deciding, explaining, withdrawing
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.undoing import in_a_row
from exf_weixin.engine.conversations.mentions import Address
from exf_weixin.engine.questions import reading
from exf_weixin.engine.questions.asking import OpenQuestion
from exf_weixin.engine.questions.reading import Act, Said
from exf_weixin.engine.questions.ruling import Candidate, Finding, Ruling, Written, rule
from exf_weixin.model import ConversationKind, Lane, Offer, Reason, Role, Verdict
from exf_weixin.phrases import about_answers

_REPLY_LAG_SECONDS = 3  # nobody reads a question and has their reply reach WeChat sooner than this


def take_words(message: Message, services: Services) -> bool:
    """For a message that is no command. False if it is to go on as an ordinary one."""
    found = message.opening
    if not isinstance(found, Address) or not found.text or message.settings.role(message.sender) is Role.SCRIPT:
        return False
    return _land(message, services, found, None)


def take_command(message: Message, services: Services, said: Said) -> None:
    _land(message, services, Address(message.mentioned, said.text), said)


def remind(message: Message, services: Services, *, is_a_command: bool = False) -> None:
    """After a task for a conversation that waits for an answer, or words that a question could have taken."""
    lanes = {each.lane for each in message.sent_to}
    open = services.questions.open_for(message.tx, message.sender) if lanes else []
    numbers = [
        each.number
        for each in open
        if lanes & set(each.asker.holds_up) or (each.question.takes_text and not is_a_command)
    ]
    if numbers:
        asking = {lane for each in open for lane in each.asker.holds_up}
        is_held_up = lanes <= asking and all(_is_behind_another(message, lane) for lane in lanes)
        message.say(about_answers.still_open(numbers, is_held_up=is_held_up), question=0)


def _is_behind_another(message: Message, lane: Lane) -> bool:
    """A question that an agent asks between turns keeps no message from running."""
    head = message.store.jobs.head(lane)
    return bool(head and head.message_key != message.incoming.key)


def _land(message: Message, services: Services, found: Address[Lane], command: Said | None) -> bool:
    open = {each.number: each for each in services.questions.open_for(message.tx, message.sender)}
    if not (open or command or reading.could_answer(found.text)):
        return False  # as for most messages, which need no look at the timeline
    is_only_an_answer = not command and not message.in_draft and reading.is_bare(found.text)
    if is_only_an_answer and not open and services.slow_commands.may_ask_soon(message.tx, message.sender):
        message.say(about_answers.NOT_ASKED_YET)  # an agent would take it for a yes to what it last proposed
        in_a_row.go_on(message)
        return True
    is_unaddressed = not (found.mentioned or message.incoming.quote)
    if (
        is_only_an_answer
        and not open
        and is_unaddressed
        and services.slow_commands.confirmations.follows_a_command(message)
    ):
        message.say(about_answers.NOTHING_ASKED)
        in_a_row.go_on(message)
        return True
    written = _written(message, found, command, open)
    candidates = [_candidate(message, services, each) for each in open.values()]
    ruling = rule(written, candidates, message.timeline, message.tx.channel.longest_lag)
    message.event = ruling.event
    deciding.carry_out(message, services.questions, ruling, open)
    withdrawn = withdrawing.after_a_no(message, services, ruling, found.text, written.mentioned)
    is_understood = bool(withdrawn) and withdrawing.finds_nothing_open(ruling)
    lines = [*([] if is_understood else explaining.why_not(message, ruling, open, written.mentioned)), withdrawn]
    about = open.get(ruling.steps[0].number or 0) if ruling.steps else None
    if ruling.keep:
        lines.append(_keep(message, found, ruling, about, list(open.values()), is_understood=is_understood))
    if left := _named_but_left_open(ruling, open):
        lines.append(about_answers.still_waits(left))
    if lines := [line for line in lines if line]:
        # A quote of a reply about one question answers it, so that needs the question to be on the phone.
        number = about.number if about and len(ruling.steps) == 1 and not left else 0
        message.say("\n".join(lines), about=about.lane if about and number else None, question=number)
    if ruling.said.then and not ruling.keep and ruling.steps:
        _send_the_rest(message, found, ruling, open)
    return bool(ruling.steps or ruling.keep)


def _named_but_left_open(ruling: Ruling, open: dict[int, OpenQuestion]) -> list[int]:
    """In 拒绝1，同意2, the second half is only the reason. Its writer must learn that #2 still waits."""
    if ruling.said.act is not reading.Act.NO or not (ruling.said.text and ruling.said.numbers):
        return []
    ruled = {step.number for step in ruling.steps}
    return [each for each in reading.figures_in(ruling.said.text) if each in open and each not in ruled]


def _written(message: Message, found: Address[Lane], command: Said | None, open: dict[int, OpenQuestion]) -> Written:
    quoted, incoming = message.quoted, message.incoming
    named = found.mentioned or ((quoted.lane,) if quoted.lane and not quoted.question else ())
    mentioned = tuple(dict.fromkeys(each for lane in named for each in _speaking_for(message, lane, open)))
    recipient = quoted.lane or message.current
    recipient = recipient and message.host_of(recipient)
    addressed = [message.host_of(lane) for lane in found.mentioned] or ([recipient] if recipient else [])
    return Written(
        found.text,
        incoming.written_at,
        command,
        mentioned,
        recipient,
        quotes=bool(incoming.quote),
        quoted_question=quoted.question,
        is_stale=message.is_stale,
        in_draft=message.in_draft,
        interrupts=reading.is_bare(found.text) and any(_was_speaking(message, lane) for lane in addressed),
    )


def _speaking_for(message: Message, lane: Lane, open: dict[int, OpenQuestion]) -> list[Lane]:
    """An agent's name also stands for its runs and tasks, while its chat has no question of its own."""
    lanes = [message.host_of(lane), lane]
    if lane.track or message.incoming.quote or any(each.lane in lanes for each in open.values()):
        return lanes
    one_offs = (ConversationKind.SCHEDULE, ConversationKind.TASK)
    askers = (each.asker.conversation for each in open.values() if each.lane.chat == lane)
    return lanes + [each.lane for each in askers if each and each.kind in one_offs and not each.program]


def _candidate(message: Message, services: Services, open: OpenQuestion) -> Candidate:
    """The clock may have been moved since the question was shown, so that time is worked out from the loop's."""
    shown_at = moved = open.shown_at
    if shown_at is not None:
        by_the_loop = message.tx.now() - (asyncio.get_running_loop().time() - open.shown_tick)
        moved = by_the_loop if abs(by_the_loop - shown_at) > 0.1 else shown_at
        shown_at = min(shown_at, moved)
    lane = open.lane if open.lane.agent_id else None
    commanded_at = services.slow_commands.confirmations.commanded_at.get(message.sender, 0) if open.asker.command else 0
    return Candidate(open.number, open.question, lane, shown_at, open.seconds, open.asker.holds_up, moved, commanded_at)


def _was_speaking(message: Message, lane: Lane) -> bool:
    store = message.store
    if store.jobs.head(lane) or any(turn.lane == lane for turn in store.turns.running(lane.contact)):
        return True
    if not (answer := store.outbox.latest_answer(lane)):
        return False
    asks = any(mark in answer.text for mark in "?？")
    margin = min(_REPLY_LAG_SECONDS, message.tx.channel.longest_lag) if asks else 0
    shown_at = store.outbox.ended_at(answer.id)
    return shown_at is None or (shown_at <= message.tx.now() and message.incoming.written_at < shown_at + margin)


def _keep(
    message: Message,
    found: Address[Lane],
    ruling: Ruling,
    about: OpenQuestion | None,
    open: list[OpenQuestion],
    *,
    is_understood: bool,
) -> str:
    """Sets the words aside, and returns what their writer is told of that."""
    own = _conversation_of(message, about)
    if not (own or found.mentioned or message.quoted.lane or message.current):
        return ""
    recipients = [own] if own else message.recipients(found.mentioned)
    words = ruling.said.then or found.text
    kept = submitting.submit(message, recipients, words, "" if own else message.quoted.context, Reason.SET_ASIDE)
    message.store.contacts.update(message.sender, offer=Offer.RETRY)
    if about and ruling.steps[0].finding is Finding.ABOUT_A_PLAN:
        about.remarks.append(kept[0].key)  # at once, for the next message of the same batch
        return ""
    if ruling.steps or is_understood:
        return about_answers.kept(words, recipients[0].name)
    lanes = {each.lane for each in recipients}
    numbers = [each.number for each in open if lanes & set(each.asker.holds_up) and each.shown_at]
    return about_answers.set_aside(words, recipients[0].name) + (about_answers.still_waits(numbers) if numbers else "")


def _send_the_rest(message: Message, found: Address[Lane], ruling: Ruling, open: dict[int, OpenQuestion]) -> None:
    """What follows 顺便 is for whoever got the yes. After 都同意 it waits, since steering would end that."""
    agreed = [step for step in ruling.steps if step.decision and step.decision.verdict is not Verdict.NO]
    own = {each.lane: each for step in agreed if (each := _conversation_of(message, open[step.number or 0]))}
    words, later = ruling.said.then, ruling.said.act is Act.YES_FOR_TURN
    if len(own) == 1:
        submitting.submit(message, list(own.values()), words, "", later=later)
    else:
        kept = submitting.keep_unaddressed(message, words, "", own_words=found.text, later=later)
        choosing.ask_for_a_name(message, kept, None)


def _conversation_of(message: Message, open: OpenQuestion | None) -> Addressee | None:
    """Where the owner's words about this question belong. Not in a guest's conversation, and a script has none."""
    conversation = open and open.asker.conversation
    if not conversation or conversation.lane.contact != message.sender:
        return None
    return addressees.of(message.tx, message.store.conversations.get(conversation.id))
