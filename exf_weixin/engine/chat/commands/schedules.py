"""Setting and removing schedules from the phone."""

import re
from collections.abc import Callable

from exf_weixin.base.errors import ScheduleError
from exf_weixin.base.text import excerpt
from exf_weixin.engine.chat import attachments, lists
from exf_weixin.engine.chat.arguments import number
from exf_weixin.engine.chat.commands.auto import is_no_task, refuse_a_bare_name
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.table import WORDS, Start, as_a_word, command, leading_slash, misuse
from exf_weixin.engine.conversations.mentions import Address
from exf_weixin.engine.schedules import book, reading, reminders
from exf_weixin.engine.schedules.timing import Timing
from exf_weixin.model import TERMINAL, Lane, Schedule
from exf_weixin.phrases import about_going_on, about_schedules, for_agents

_AUTO = re.compile(r"[/／]auto(?![\w/.-])[\s:：,，]*", re.ASCII | re.IGNORECASE)


@command(
    "every",
    "TIME TEXT",
    unspaced=Start.TIME,
    owner_only=True,
    help="定期做一件事，如 /every 每天 9:00 @名字 整理资讯",
    manual="A [schedule](team.md#schedules) that repeats",
)
def every(message: Message, argument: str, services: Services) -> None:
    _make(message, argument, "every", reading.repeating)


@command(
    "at",
    "TIME TEXT",
    unspaced=Start.TIME,
    owner_only=True,
    help="到时做一次，如 /at 明天 8:30 提醒我开会",
    manual="A schedule that runs once. With 提醒我…, either is a reminder",
)
def at(message: Message, argument: str, services: Services) -> None:
    _make(message, argument, "at", reading.single)


@command("schedules", help="看定时任务", manual="List the schedules")
def schedules(message: Message, argument: str, services: Services) -> None:
    found = book.of(message.tx, message.sender)
    lines = [_entry(message, each) for each in found]
    # Not an open list: a stray number must not delete anything.
    message.store.contacts.set_menu(message.sender, "schedules", [each.id for each in found])
    none = about_schedules.NONE if message.is_owner else about_schedules.NO_REMINDERS
    message.say(about_schedules.listing(lines) if found else none)


@command(
    "unschedule",
    "N",
    unspaced=Start.NUMBER,
    help="删除定时任务",
    manual="Remove one, by its number in the last list",
)
def unschedule(message: Message, argument: str, services: Services) -> None:
    if (position := number(argument)) is None:
        raise misuse("unschedule")
    if not lists.entries(message, "schedules"):
        message.store.contacts.set_menu(
            message.sender, "schedules", [each.id for each in book.of(message.tx, message.sender)]
        )
    if not (schedule := message.store.schedules.get(lists.pick(message, "schedules", position))):
        raise Refused("no_schedule", about_schedules.GONE)
    book.remove(message.tx, schedule)
    message.say(about_schedules.removed(schedule.text))


def _make(message: Message, argument: str, name: str, read: Callable[[str, float], reading.Sentence]) -> None:
    if message.sender == TERMINAL:
        raise Refused("not_here", about_schedules.not_in_a_terminal())
    message.require_fresh(name)
    before = message.address(argument)
    from_the_time = reminders.subject(before.text)  # as in 提醒我明天八点交房租
    try:
        timings, rest = read(from_the_time, min(message.incoming.written_at, message.tx.now()))
        after = message.address(rest, spoken=message.incoming.spoken) if rest else Address((), "")
        if auto := _AUTO.match(after.text):
            if message.incoming.spoken:
                raise Refused("typed_only", about_going_on.AUTO_MUST_BE_TYPED)
            last = message.address(after.text[auto.end() :])
            after = Address(last.mentioned or after.mentioned, last.text)
        if not after.text:
            raise misuse(name)
        message.require_quote()
        words = before.text.removesuffix(from_the_time) + after.text
        mentioned = after.mentioned or before.mentioned or message.mentioned
        if auto and is_no_task(message, words, is_addressed=bool(mentioned)):
            raise Refused("usage", about_schedules.command_as_task(f"/auto {excerpt(words)}"))
        if auto and not mentioned:
            refuse_a_bare_name(message, words)
        wanted = _draft(message, words, timings[0], mentioned)
        wanted = wanted._replace(
            quoted=message.quoted.context,
            attachments=attachments.take(message.tx, message.sender),
            quotes_foreign_text=message.quotes_foreign_text,
        )
        wanted = wanted._replace(auto=bool(auto) and not wanted.is_reminder)
        alike = [wanted._replace(next_at=at, cron=cron, interval=interval) for at, cron, interval in timings]
        made = [book.same(message.tx, each) or book.add(message.tx, each) for each in alike]
    except ScheduleError as error:
        raise Refused(error.code, about_schedules.MISTAKES[error.mistake]) from None
    message.say(book.confirmation(message.tx, *made))


def _draft(message: Message, words: str, timing: Timing, mentioned: tuple[Lane, ...]) -> Schedule:
    if reminders.is_one(words):
        return book.reminder(message.sender, words, timing)
    if inner := leading_slash(words[:200]) or _word_about_a_turn(words):
        raise Refused("usage", about_schedules.command_as_task(inner))
    runner, *others = message.recipients(mentioned)
    if others:
        raise Refused("usage", about_schedules.ONE_AGENT)
    return book.draft(runner.conversation, words, timing)


def _word_about_a_turn(words: str) -> str | None:
    """A run has a conversation of its own, where 继续 or 停 would reach no other turn."""
    meant = WORDS.get(word := as_a_word(words[:200]))
    return word if meant and meant.name in ("continue", "cancel", "retry", "skip") else None


def _entry(message: Message, schedule: Schedule) -> str:
    name, when = book.whose(message.tx, schedule), about_schedules.timing(*book.timing_of(schedule))
    notes = [book.why_paused(message.tx, schedule), about_going_on.AUTO if schedule.auto else ""]
    if (last := message.store.turns.latest_run(schedule.id)) and last.ended_at:
        ending = message.store.turns.output(last.id).answer[-20:]
        was_quiet = for_agents.NO_REPLY in ending and not message.store.turns.was_posted(last.id)
        notes.append(about_schedules.last_ran(last.began_at, was_quiet=was_quiet))
    return about_schedules.entry(
        name, schedule.text, when, "；".join(filter(None, notes)), schedule.cwd or "", schedule.host
    )
