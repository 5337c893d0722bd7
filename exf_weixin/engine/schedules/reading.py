"""From a sentence to its times and its words. A time is read whole or refused, and never guessed."""

import re
from datetime import datetime, time
from typing import NamedTuple

from exf_weixin.base.errors import Mistake, ScheduleError
from exf_weixin.base.text import NUMERALS
from exf_weixin.engine.schedules import timing, wording
from exf_weixin.engine.schedules.timing import Timing
from exf_weixin.engine.schedules.wording import CLOCK, DATE, MINUTE, NUMBER, PART_OF_DAY, SPAN, WEEK, WEEKDAY

_CRON = re.compile(r"(?:[\d*][\d*/,-]*\s+){2}(?:L|[\d*][\d*/,-]*)\s+[\d*][\d*/,-]*\s+[\d*][\d*/,-]*(?=\s|$)")
_AND = r"[\s,，、]*(?:和|跟|与|以?及|还有)?\s*"
_WEEKDAYS = rf"{WEEK}{WEEKDAY}(?:[、,，和]?{WEEK}?{WEEKDAY}(?![{NUMERALS}]*[点时]))*"
_DAYS = re.compile(
    rf"(?P<daily>每天|每日|天天|每(?=[早晚]))|每?个?(?P<working>工作日)|每?个?(?P<weekend>周末)"
    rf"|每?个?{WEEK}(?P<first>{WEEKDAY})\s*[到至~～-]\s*{WEEK}?(?P<last>{WEEKDAY})"
    rf"|每?个?(?P<weekdays>{_WEEKDAYS})"
    rf"|每个?月的?\s*(?:(?P<month_end>最后一天|月?[底末])|(?P<dates>{NUMBER}(?:\s*[日号]?[、,，和]{NUMBER}(?=[、,，和日号]))*)\s*[日号])"
    rf"|每年的?\s*(?P<month>{NUMBER})\s*月\s*(?P<day>{NUMBER})\s*[日号]"
)
_INTERVAL = re.compile(rf"(?P<every>每\s*(?P<skipping>隔)?)?\s*{SPAN}(?:\s*[一1]次)?")
_ON_A_WEEKDAY = re.compile(rf"[\s,，的]*{WEEK}(?P<weekday>{WEEKDAY})")
_AFTER = re.compile(rf"(?P<after>再?过\s*)?{SPAN}(?:\s*[以之]?后|(?(after)|(?!)))")
_PAUSES = " \t\n\u3000,，、:：。"

# What could still be a part of the time, at the start of the words that are left.
_GOES_ON = re.compile(
    rf"[和跟与及或者还有到至从再的(（~～—-]*\s*(?:{PART_OF_DAY}|{WEEK}{WEEKDAY}|周末|工作日|节假日|每|[今明后]天\W"
    rf"|{NUMBER}\s*(?:[点时][^长间]|[:：]\d|{MINUTE}|分钟|秒|刻|[日号月次](?![楼线房门厅店]))|[整半]点)"
    rf"|[差过零]?{NUMBER}(?:[\s,，。]|$)|差\s*{NUMBER}|[以之][前后]|[前后内起半](?:[\s,，]|提醒)"
    rf"|[(（]?(?:除了?(?:{WEEK}|节|法定)|(?:连续|持续|一?共)\s*{NUMBER}|直?到\S{{0,8}}为止|直到|截[止至]|从[今明下])"
    r"|[(（]?(?:\w{2,4}时间\W|UTC|GMT|[A-Z]{1,2}[SD]T\b)"
)
_GOES_ON_WITHOUT_A_PAUSE = re.compile(rf"\d|[二三四五]?十|零|半|[多前后](?![端台喝])|[差过]{NUMBER}(?![下遍])")
# What changes the time from a later clause.
_AFTERTHOUGHT = re.compile(
    rf"[,，;；。(（]\s*(?:(?:周末|节假日|{WEEK}{WEEKDAY})\S{{0,4}}(?:除外|不用)|除了?(?:{WEEK}|节假)"
    rf"|(?:每天)?(?:{PART_OF_DAY})?\s*{NUMBER}(?:点半?|[:：]\d\d)\s*(?:也|再|提醒我))"
)


class Sentence(NamedTuple):
    timings: list[Timing]  # several, where one rule cannot hold all its times of day
    words: str


def repeating(text: str, now: float) -> Sentence:
    """The times at the start of `text`, and the rest. Raises ScheduleError."""
    if found := _CRON.match(text):
        return Sentence([timing.by_cron(found[0], now)], text[found.end() :].lstrip(_PAUSES))
    if found := _DAYS.match(text):
        times, end = _times_of_day(text, found.end())
        return Sentence([timing.by_cron(rule, now) for rule in _rules(times, _days(found))], _words(text, end))
    if (found := _INTERVAL.match(text)) and (found["every"] or found["count"] or found["half"]):
        return _at_intervals(text, found, now)
    raise ScheduleError(Mistake.BAD_TIME)


def single(text: str, now: float) -> Sentence:
    """The same for what does not repeat."""
    found = _AFTER.match(text)
    if found and not (wording.UNITS[found["unit"]] >= wording.DAY_SECONDS and CLOCK.match(text, found.end())):
        if not (found["count"] or found["half"]):
            raise ScheduleError(Mistake.VAGUE)
        when = datetime.fromtimestamp(now + wording.seconds(found)).astimezone()
        return Sentence([timing.once(when, now)], _words(text, found.end()))
    today, found = datetime.fromtimestamp(now, timing.local_zone()).date(), DATE.match(text)
    times, end = _times_of_day(text, found.end() if found else 0)
    if found and "半夜" in text[:end]:  # the night that begins that day, or the one that ends it
        raise ScheduleError(Mistake.AMBIGUOUS)
    day = wording.day_of(found, today) if found else today
    return Sentence([timing.once(datetime.combine(day, at), now) for at in times], _words(text, end))


def exactly(text: str, now: float) -> Timing:
    """For the command line and the tools: ISO 8601, or nothing but one time in words."""
    try:
        if not re.search(r"\d[T ]\d", text):  # a date alone would mean midnight
            raise ValueError(text)
        return timing.once(datetime.fromisoformat(text.strip()), now)
    except (ValueError, OverflowError):
        (when, *others), words = single(text.strip(), now)
    if words or others:
        raise ScheduleError(Mistake.BAD_TIME)
    return when


def _at_intervals(text: str, span: re.Match[str], now: float) -> Sentence:
    seconds, unit, end = wording.seconds(span), wording.UNITS[span["unit"]], span.end()
    if not span["count"] and (span["more"] or unit == wording.WEEK_SECONDS):
        raise ScheduleError(Mistake.BAD_TIME)  # 每小时30分 is half past, or every 90 minutes; 每周 lacks its day
    if span["skipping"] and seconds == unit >= wording.DAY_SECONDS:
        raise ScheduleError(Mistake.VAGUE)  # 每隔一天 is daily to some, and every second day to others
    weekday = _ON_A_WEEKDAY.match(text, end) if seconds % wording.WEEK_SECONDS == 0 else None
    if seconds % wording.DAY_SECONDS or not (weekday or CLOCK.match(text, end)):
        return Sentence([timing.by_interval(seconds, now)], _words(text, end))
    times, end = _times_of_day(text, weekday.end() if weekday else end)
    if len(times) > 1:
        raise ScheduleError(Mistake.UNCLEAR_END)
    (rule,) = _rules(times, f"* * {wording.weekday(weekday['weekday']) if weekday else '*'}")
    return Sentence([timing.by_cron(rule, now)._replace(interval=seconds)], _words(text, end))


def _times_of_day(text: str, start: int) -> tuple[list[time], int]:
    """One or more, and where they end."""
    if not (clock := CLOCK.match(text, start)):
        raise ScheduleError(Mistake.NO_TIME_OF_DAY if start else Mistake.BAD_TIME)
    times = [wording.time_of_day(clock)]
    while (joint := re.compile(_AND).match(text, clock.end())) and (another := CLOCK.match(text, joint.end())):
        is_listed = joint[0].strip(" ,，") or not text[another.end() : another.end() + 1].strip(_PAUSES + "和")
        if not (is_listed or text.startswith(("提醒", "各"), another.end())):
            break  # as in 9:00 10点的会要开了
        if clock["part"] and not another["part"] and wording.number(another["hour"]) < 12:
            raise ScheduleError(Mistake.AMBIGUOUS)  # 晚上8点和9:30
        times.append(wording.time_of_day(clock := another))
    return sorted(set(times)), clock.end()


def _words(text: str, start: int) -> str:
    rest = text[start:]
    words = rest.lstrip(_PAUSES)
    if _GOES_ON.match(words) or _GOES_ON_WITHOUT_A_PAUSE.match(rest) or _AFTERTHOUGHT.search(words[:500]):
        raise ScheduleError(Mistake.UNCLEAR_END)
    return words


def _rules(times: list[time], days: str) -> list[str]:
    """Cron pairs every hour with every minute, so each minute gets a rule of its own."""
    hours = {at.minute: ",".join(str(each.hour) for each in times if each.minute == at.minute) for at in times}
    return [f"{minute} {its_hours} {days}" for minute, its_hours in hours.items()]


def _days(found: re.Match[str]) -> str:
    """The last three fields of a cron rule."""
    if found["month"]:
        return f"{wording.number(found['day'])} {wording.number(found['month'])} *"
    if found["month_end"]:
        return "L * *"
    if found["dates"]:
        return ",".join(str(wording.number(each)) for each in re.findall(NUMBER, found["dates"])) + " * *"
    if found["first"]:
        first, last = wording.weekday(found["first"]), wording.weekday(found["last"])
        return "* * " + ",".join(str((first + step) % 7) for step in range((last - first) % 7 + 1))
    if found["weekdays"]:
        return "* * " + ",".join(str(wording.weekday(char)) for char in re.findall(WEEKDAY, found["weekdays"]))
    return "* * " + ("1-5" if found["working"] else "6,0" if found["weekend"] else "*")
