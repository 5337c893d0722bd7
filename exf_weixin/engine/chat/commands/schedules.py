"""Setting and removing schedules from the phone."""

from collections.abc import Callable

from exf_weixin.base.errors import ScheduleError
from exf_weixin.engine.chat import attachments, lists
from exf_weixin.engine.chat.arguments import number
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.table import Start, command, misuse
from exf_weixin.engine.conversations.mentions import Address
from exf_weixin.engine.schedules import book, reading
from exf_weixin.engine.schedules.timing import Timing
from exf_weixin.model import TERMINAL, Schedule
from exf_weixin.phrases import about_commands, about_schedules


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
    manual="A schedule that runs once",
)
def at(message: Message, argument: str, services: Services) -> None:
    _make(message, argument, "at", reading.single)


@command("schedules", owner_only=True, help="看定时任务", manual="List the schedules")
def schedules(message: Message, argument: str, services: Services) -> None:
    found = _own(message)
    lines = [
        about_schedules.entry(
            book.whose(message.tx, each), each.text, _when(each), book.why_paused(message.tx, each), each.cwd or ""
        )
        for each in found
    ]
    # Not an open list: a stray number must not delete anything.
    message.store.contacts.set_menu(message.sender, "schedules", [each.id for each in found])
    message.say(about_schedules.listing(lines) if found else about_schedules.NONE)


@command(
    "unschedule",
    "N",
    unspaced=Start.NUMBER,
    owner_only=True,
    help="删除定时任务",
    manual="Remove one, by its number in the last list",
)
def unschedule(message: Message, argument: str, services: Services) -> None:
    if (position := number(argument)) is None:
        raise misuse("unschedule")
    if not lists.entries(message, "schedules"):
        message.store.contacts.set_menu(message.sender, "schedules", [each.id for each in _own(message)])
    if not (schedule := message.store.schedules.get(lists.pick(message, "schedules", position))):
        raise Refused("no_schedule", about_schedules.GONE)
    message.store.schedules.remove(schedule.id)
    message.say(about_schedules.removed(schedule.text))


def _make(message: Message, argument: str, name: str, read: Callable[[str, float], tuple[Timing, str]]) -> None:
    if message.sender == TERMINAL:
        raise Refused("not_here", about_schedules.NOT_IN_A_TERMINAL)
    if message.is_stale:
        raise Refused("stale", about_commands.stale_command(name))
    before = message.address(argument)
    try:
        timing, rest = read(before.text, message.tx.now())
        after = message.address(rest, spoken=message.incoming.spoken) if rest else Address((), "")
        if not after.text:
            raise misuse(name)
        message.require_quote()
        runner, *others = message.recipients(after.mentioned or before.mentioned or message.mentioned)
        if others:
            raise Refused("usage", about_schedules.ONE_AGENT)
        files = attachments.take(message.tx, message.sender)
        wanted = book.draft(runner.conversation, after.text, timing)
        wanted = wanted._replace(quoted=message.quoted.context, attachments=files)
        schedule = book.same(message.tx, wanted) or book.add(message.tx, wanted)
    except ScheduleError as error:
        raise Refused(error.code, about_schedules.MISTAKES[error.mistake]) from None
    message.say(book.confirmation(message.tx, schedule))


def _own(message: Message) -> list[Schedule]:
    return [each for each in message.store.schedules.all() if each.contact == message.sender]


def _when(schedule: Schedule) -> str:
    return about_schedules.timing(*book.timing_of(schedule))
