"""Runs the command that a message is, if it is one."""

import re
from difflib import get_close_matches

from exf_weixin.agents.base import HasCommands
from exf_weixin.base.text import excerpt, fold
from exf_weixin.engine.chat import mistyped_names
from exf_weixin.engine.chat.arguments import plain, position_in
from exf_weixin.engine.chat.commands import COMMANDS, SLASHES
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.parsing import Call, parse_command
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.conversations.mentions import Address
from exf_weixin.engine.questions import reading
from exf_weixin.engine.queue import going_on
from exf_weixin.model import TERMINAL, Event, Lane, Topic
from exf_weixin.phrases import about_commands, about_going_on

_SLASHED_WORD = re.compile(r"/[a-z][a-z-]{1,20}(?![\w/.-])", re.ASCII)
_SETTLING = ("retry", "skip", "continue")
_NEAR_MISS = "near miss"
_AGAIN_SECONDS = 600


def picks_from_list(message: Message) -> bool:
    quotes_another = message.quoted.lane or message.quoted.question
    return bool(message.open_list) and not quotes_another and position_in(message.incoming.text) is not None


def run_command(message: Message, services: Services) -> bool:
    """False if the message is no command."""
    if not (call := _meant(message, services)):
        return False
    command, message.word = call.command, call.word
    if command.owner_only:
        message.require_owner()
    if command.for_each:
        message.for_each(call.mentioned, lambda: command.run(message, call.argument, services))
    else:
        message.mentioned = call.mentioned
        command.run(message, call.argument, services)
    message.store.meta.count_processed()
    return True


def suggest_command(message: Message, services: Services) -> bool:
    """True if the message nearly is a command, and was not run. Sent again, it goes to the agent."""
    contacts, found = message.store.contacts, message.opening
    if not isinstance(found, Address) or not (typed := _SLASHED_WORD.match(fold(found.text.lstrip()[:40]))):
        return False
    spellings = [slash for slash, command in SLASHES.items() if message.is_owner or not command.owner_only]
    if typed[0] == "/auto" or not (close := get_close_matches(typed[0], spellings, 1, 0.76)):
        return False
    sessions = (services.sessions.of(lane) for lane in found.mentioned or filter(None, [message.current]))
    if any(isinstance(session, HasCommands) and typed[0][1:] in session.known_commands for session in sessions):
        return False
    words, now = excerpt(fold(found.text[:200]), 200), message.tx.now()
    last = contacts.menu(message.sender, _NEAR_MISS)
    again = last[:1] == [words] and len(last) == 2 and now - last[1] < _AGAIN_SECONDS
    contacts.set_menu(message.sender, _NEAR_MISS, [] if again else [words, now])
    if not again:
        message.say(about_commands.near_miss(typed[0], close[0]))
    return not again


def _meant(message: Message, services: Services) -> Call | None:
    incoming, aliases = message.incoming, message.settings.config.command_aliases
    if message.open_list and picks_from_list(message):
        return Call(COMMANDS[message.open_list.command], str(position_in(incoming.text)))
    if message.open_list and message.open_list.command == "cancel" and (named := _only_a_name(message)):
        return Call(COMMANDS["cancel"], mentioned=(named,))
    call = parse_command(incoming.text, aliases, message.opening, spoken=incoming.spoken)
    if call and call.command.name == "auto" and message.sender == TERMINAL:
        return None  # any program on this computer can write there, so it is only text
    if call and call.word == "!" and message.in_draft:
        return None
    mistyped_names.refuse_what_is_for_us(message, services)
    if call and call.word and call.command.owner_only and not message.is_owner:
        if call.command.name == "continue" and not message.in_draft:
            _refuse_behind_a_held_turn(message, call.mentioned or message.meant)
        return None  # from a guest, 我走了 is just something to say
    if call and call.word in call.command.timely_words and call.command.when:
        message.mentioned = call.mentioned
        if not call.command.when(message, services) or _names_a_choice(message, services, call):
            message.mentioned = ()
            return None
        if call.command.name in _SETTLING and (asked := _question_in_the_way(message, services)):
            raise Refused("in_doubt", about_commands.may_be_an_answer(call.word, asked, call.command.name))
    return call


def _refuse_behind_a_held_turn(message: Message, lanes: tuple[Lane, ...]) -> None:
    """A guest cannot go on. Queued as words, 继续 would take up the very task that they then skip."""
    if held := next(filter(message.store.jobs.is_held, lanes), None):
        raise Refused("nothing_to_continue", about_going_on.nothing(message.name_at(held), is_held=True), held)


def _names_a_choice(message: Message, services: Services, call: Call) -> bool:
    """An agent may offer 重试 or 继续 as an answer to its question. A word that stops work always does that."""
    if call.command.name == "cancel" or message.in_draft or call.argument:
        return False
    asked = _question_before(message)
    return any(
        each.number == asked and reading.picked(message.opening.text, each.question)
        for each in services.questions.open_for(message.tx, message.sender)
        if not call.mentioned or each.lane in call.mentioned
    )


def _question_in_the_way(message: Message, services: Services) -> int | None:
    """One that the word may answer, as 重试 does 重试备份: that of the last bubble, or any open one with choices.

    A question of the very turn that has broken off does not count, since it offers these words.
    """
    if message.mentioned:
        return None
    open = services.questions.open_for(message.tx, message.sender)
    choices = [] if message.quoted.lane else [each.number for each in open if each.question.topic is Topic.CHOICE]
    guests = services.questions.of_guests(message.tx, message.sender)
    meant = map(message.host_of, message.meant)
    broken = [lane for lane in meant if message.store.jobs.is_held(lane) or going_on.broken_off(message.tx, lane)]
    above = None if message.incoming.quote else message.bubble_above
    numbers = filter(None, [_question_before(message), above and above.question, *choices])
    lane_of = message.store.questions.lane_of
    return next((each for each in numbers if each in guests or lane_of(each) not in broken), None)


def _question_before(message: Message) -> int | None:
    """The one that is quoted, or else was the last bubble when the message was written. It may have lapsed since."""
    if message.incoming.quote:
        return message.quoted.question
    shown = (each for each in reversed(message.timeline) if each.event is Event.SHOWN)
    return next((each.question for each in shown if each.at <= message.incoming.written_at), None)


def _only_a_name(message: Message) -> Lane | None:
    named, rest = message.names.leading(plain(message.incoming.text[:100]))
    return None if rest else named
