"""From a sentence to its times and its words. A time is read whole or refused, and never guessed."""

import re
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from exf_weixin.base.errors import Mistake, ScheduleError
from exf_weixin.base.text import NUMERALS
from exf_weixin.engine.schedules import timing, wording
from exf_weixin.engine.schedules.timing import Timing
from exf_weixin.engine.schedules.wording import CLOCK, DATE, MINUTE, NUMBER, PART_OF_DAY, SPAN, WEEK, WEEKDAY

_CRON = re.compile(r"(?:[\d*][\d*/,-]*\s+){2}(?:L|[\d*][\d*/,-]*)\s+[\d*][\d*/,-]*\s+[\d*][\d*/,-]*(?=\s|$)")
_AND = r"[\s,，、]*(?:和|跟|与|以?及|还有)?\s*"
_WEEKDAYS = rf"{WEEK}{WEEKDAY}(?:[、,，和]?{WEEK}?{WEEKDAY}(?![{NUMERALS}]*[点时]))*"
_IN_DIGITS = rf"{WEEK}[1-7](?:[、,，和][1-7](?![\d.]|\s*[点时:：次天个小分号日月]))+"  # 周1,3,5
_DAYS = re.compile(
    rf"(?P<daily>每天|每日|天天|每(?=[早晚]))|每?个?(?P<working>工作日)|每?个?(?P<weekend>周末)"
    rf"|每?个?{WEEK}(?P<first>{WEEKDAY})\s*[到至~～-]\s*{WEEK}?(?P<last>{WEEKDAY})"
    rf"|每?个?(?P<weekdays>{_IN_DIGITS}|{_WEEKDAYS})"
    rf"|每个?月的?\s*(?:(?P<month_end>最后一天|月?[底末])|(?P<dates>{NUMBER}(?:\s*[日号]?[、,，和]{NUMBER}(?=[、,，和日号]))*)\s*[日号])"
    rf"|每年的?\s*(?P<month>{NUMBER})\s*月\s*(?P<day>{NUMBER})\s*[日号]"
)
_INTERVAL = re.compile(rf"(?P<every>每\s*(?P<skipping>隔)?)?\s*{SPAN}(?:\s*[一1]次)?")
_ON_A_WEEKDAY = re.compile(rf"[\s,，的]*{WEEK}(?P<weekday>{WEEKDAY})")
_AFTER = re.compile(rf"(?P<after>再?过\s*)?{SPAN}(?:\s*[以之]?后|(?(after)|(?!)))")
_MONTHS_LATER = re.compile(
    rf"(?:再?过\s*)?(?:(?P<count>{NUMBER})\s*个月|(?:(?P<years>{NUMBER})\s*年(?P<and_a_half>半)?)|半年)[以之]?后"
)
_SAME_DAY = re.compile(rf"[\s,，(（]*{WEEK}(?P<weekday>{WEEKDAY})[)）]?")  # 3月5日（周五）
_MORNING = re.compile("早|上午|清晨|凌晨")
_PAUSES = " \t\n\u3000,，、:：。"

_A_SPAN = rf"(?:{NUMBER}\s*个?半?|半个?)\s*(?:分钟|小时|钟头|刻钟|天|(?<=个)月|{WEEK})"
_A_DAY = rf"(?:[今明]|大?后)天|{WEEK}{WEEKDAY}"
_A_CLOCK = rf"(?:{PART_OF_DAY})?\s*{NUMBER}(?:点半?|[:：]\d\d)"
_ZONES = (
    "北京|中国|国内|当地|美国|美[东西中]|[东西]部|太平洋|纽约|洛杉矶|旧金山|英国|伦敦|欧洲|巴黎|德国|日本|东京|悉尼"
)
_CLAUSE_STARTS, _CLAUSE_ENDS = r"[,，;；。(（]\s*", r"\s*(?:[,，;；。)）]|$)"

# What could still be a part of the time, at the start of the words that are left.
_GOES_ON = re.compile(
    rf"[和跟与及或者还有到至从再的(（~～—-]*\s*(?:{PART_OF_DAY}|{WEEK}{WEEKDAY}|周末|工作日|节假日|每|[今明后]天\W"
    rf"|{NUMBER}\s*(?:[点时][^长间]|[:：]\d|{MINUTE}|分钟|秒|刻|[日号月次](?![楼线房门厅店]))|[整半]点)"
    rf"|[差过零]?{NUMBER}(?:[\s,，。]|$)|差\s*{NUMBER}|[以之][前后]|[前后内起半](?:[\s,，]|提醒)"
    rf"|[(（]?(?:除了?(?:{WEEK}|节|法定)|(?:连续|持续|一?共)\s*{NUMBER}|直?到\S{{0,8}}为止|直到|截[止至]|从[今明下])"
    r"|[(（]?(?:\w{2,4}时间\W|UTC|GMT|[A-Z]{1,2}[SD]T\b)"
    rf"|[(（按]?(?:{_ZONES})(?:时间|[)）])|提前\s*{_A_SPAN}|的?第\s*{NUMBER}\s*分"
    rf"|[和跟与及还有]*\s*(?:(?:{_A_DAY})(?:也|再|{_A_CLOCK})|再过\s*{_A_SPAN}|{_A_SPAN}[以之]?后)"
)
_GOES_ON_WITHOUT_A_PAUSE = re.compile(rf"\d|[二三四五]?十|零|半|[多前后](?![端台喝])|[差过]{NUMBER}(?![下遍])")
# What changes the time from a later clause.
_AFTERTHOUGHT = re.compile(
    rf"[,，;；。(（]\s*(?:(?:周末|节假日|{WEEK}{WEEKDAY})\S{{0,4}}(?:除外|不用)|除了?(?:{WEEK}|节假)"
    rf"|(?:每天|{_A_DAY})?{_A_CLOCK}\s*(?:也|再|提醒我)|(?:{_A_DAY})[也再]提醒|每天{_CLAUSE_ENDS})"
    rf"|提前\s*{_A_SPAN}\s*(?:提醒|(?:叫|喊|通知|告诉)我)|提醒我[\s,，]*提前\s*{_A_SPAN}{_CLAUSE_ENDS}"
    rf"|(?P<task>\w\w)[,，;；]\s*{_A_CLOCK}\s*\w{{0,8}}(?P=task){_CLAUSE_ENDS}"  # 吃药，晚上8点吃药
)
# A clause that does nothing but limit a repetition.
_LIMIT = re.compile(
    rf"{_CLAUSE_STARTS}(?:(?:仅|只|限|仅限)[在有]?(?:工作日|周末|{WEEK}{WEEKDAY}\w{{0,4}})|(?:连续|持续|一?共)\s*(?:{_A_SPAN}|{NUMBER}\s*次)"
    rf"|直?到(?!今天|昨天|目前|现在)\S{{1,8}}为止|从[明后下]\S{{1,6}}(?:开始|起)|(?:{PART_OF_DAY})(?:不用|除外)\w{{0,3}}){_CLAUSE_ENDS}"
)
_HOURS_OF_THE_DAY = re.compile(rf"^白天|{_CLAUSE_STARTS}从?{_A_CLOCK}\s*[到至~～-]\s*{_A_CLOCK}(?:之间)?{_CLAUSE_ENDS}")


class Sentence(NamedTuple):
    timings: list[Timing]  # several, where one rule cannot hold all its times of day
    words: str


def repeating(text: str, now: float) -> Sentence:
    """The times at the start of `text`, and the rest. Raises ScheduleError."""
    sentence = _repetition(text, now)
    if _LIMIT.search(sentence.words[:500]):
        raise ScheduleError(Mistake.UNCLEAR_END)
    return sentence


def _repetition(text: str, now: float) -> Sentence:
    if found := _CRON.match(text):
        if re.match(r"\s+[*?](?:\s|$)", text[found.end() :]):  # a sixth field: the first was the seconds
            raise ScheduleError(Mistake.BAD_CRON)
        return Sentence([timing.by_cron(found[0], now)], text[found.end() :].lstrip(_PAUSES))
    if found := _DAYS.match(text):
        times, end = _times_of_day(text, found.end())
        return Sentence([timing.by_cron(rule, now) for rule in _rules(times, _days(found))], _words(text, end))
    if (found := _INTERVAL.match(text)) and (found["every"] or found["count"] or found["half"]):
        return _at_intervals(text, found, now)
    raise ScheduleError(Mistake.BAD_TIME)


def single(text: str, now: float) -> Sentence:
    """The same for what does not repeat."""
    if months := _MONTHS_LATER.match(text):
        return _months_later(text, months, now)
    found = _AFTER.match(text)
    if found and not (wording.UNITS[found["unit"]] >= wording.DAY_SECONDS and CLOCK.match(text, found.end())):
        if not (found["count"] or found["half"]):
            raise ScheduleError(Mistake.VAGUE)
        when = datetime.fromtimestamp(now + wording.seconds(found)).astimezone()
        return Sentence([timing.once(when, now)], _words(text, found.end()))
    day, start = _day(text, found, datetime.fromtimestamp(now, timing.local_zone()))
    times, end = _times_of_day(text, start)
    if start and "半夜" in text[:end]:  # the night that begins that day, or the one that ends it
        raise ScheduleError(Mistake.AMBIGUOUS)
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


def _months_later(text: str, found: re.Match[str], now: float) -> Sentence:
    today = datetime.fromtimestamp(now, timing.local_zone())
    years, month = divmod(today.month - 1 + _months(found), 12)
    try:
        day = date(today.year + years, month + 1, today.day)
    except ValueError:  # a month after 31 January
        raise ScheduleError(Mistake.VAGUE) from None
    times, end = [today.time()], found.end()
    if CLOCK.match(text, end) or text.startswith(("的", "月初", "月底"), end):
        times, end = _times_of_day(text, end)
    if "半夜" in text[:end]:
        raise ScheduleError(Mistake.AMBIGUOUS)
    return Sentence([timing.once(datetime.combine(day, at), now) for at in times], _words(text, end))


def _months(later: re.Match[str]) -> int:
    if later["years"]:
        return 12 * wording.number(later["years"]) + 6 * bool(later["and_a_half"])
    return wording.number(later["count"]) if later["count"] else 6


def _day(text: str, span: re.Match[str] | None, now: datetime) -> tuple[date, int]:
    """The day of a single time, and where its words end."""
    if span:
        days, rest = divmod(wording.seconds(span), wording.DAY_SECONDS)
        if rest or not span["count"]:
            raise ScheduleError(Mistake.VAGUE)
        return now.date() + timedelta(days), span.end()
    if not (found := DATE.match(text)):
        is_tomorrow = bool(_MORNING.match(text)) and now.hour >= 12  # 早上7点, said in the evening
        return now.date() + timedelta(is_tomorrow), 0
    day = wording.day_of(found, now.date())
    if not (same := _SAME_DAY.match(text, found.end())):
        return day, found.end()
    if day.isoweekday() % 7 != wording.weekday(same["weekday"]):
        raise ScheduleError(Mistake.WRONG_WEEKDAY)
    return day, same.end()


def _at_intervals(text: str, span: re.Match[str], now: float) -> Sentence:
    seconds, unit, end = wording.seconds(span), wording.UNITS[span["unit"]], span.end()
    if not span["count"] and (span["more"] or unit == wording.WEEK_SECONDS):
        raise ScheduleError(Mistake.BAD_TIME)  # 每小时30分 is half past, or every 90 minutes; 每周 lacks its day
    if span["skipping"] and seconds == unit >= wording.DAY_SECONDS:
        raise ScheduleError(Mistake.VAGUE)  # 每隔一天 is daily to some, and every second day to others
    weekday = _ON_A_WEEKDAY.match(text, end) if seconds % wording.WEEK_SECONDS == 0 else None
    if seconds % wording.DAY_SECONDS or not (weekday or CLOCK.match(text, end)):
        if _HOURS_OF_THE_DAY.search((words := _words(text, end))[:500]):
            raise ScheduleError(Mistake.UNCLEAR_END)
        return Sentence([timing.by_interval(seconds, now)], words)
    times, end = _times_of_day(text, weekday.end() if weekday else end)
    if len(times) > 1:
        raise ScheduleError(Mistake.UNCLEAR_END)
    (rule,) = _rules(times, f"* * {wording.weekday(weekday['weekday']) if weekday else '*'}")
    return Sentence([timing.by_cron(rule, now)._replace(interval=seconds)], _words(text, end))


def _times_of_day(text: str, start: int) -> tuple[list[time], int]:
    """One or more, and where they end."""
    if not (clock := CLOCK.match(text, start)):
        raise ScheduleError(Mistake.NO_TIME_OF_DAY if start else Mistake.BAD_TIME)
    times, part = [wording.time_of_day(clock)], clock["part"]
    while (joint := re.compile(_AND).match(text, clock.end())) and (another := CLOCK.match(text, joint.end())):
        is_listed = joint[0].strip(" ,，") or not text[another.end() : another.end() + 1].strip(_PAUSES + "和")
        if not (is_listed or text.startswith(("提醒", "各"), another.end())):
            break  # as in 9:00 10点的会要开了
        shares_the_part = part and not another["part"] and wording.number(another["hour"]) < 12  # 下午2点和4点
        times.append(wording.time_of_day(another, part if shares_the_part else None))
        if shares_the_part and (another["digits"] or times[-1] <= times[-2]):
            raise ScheduleError(Mistake.AMBIGUOUS)  # 晚上8点和9:30, 早上8点和6点
        clock, part = another, part if shares_the_part else another["part"]
    return sorted(set(times)), clock.end()


def _words(text: str, start: int) -> str:
    rest = text[start:]
    words = rest.lstrip(_PAUSES)
    if re.search(r"^[农阴]历\W|[(（]按?[农阴]历[)）]", words[:500]):
        raise ScheduleError(Mistake.LUNAR)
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
        listed = re.findall(f"{WEEKDAY}|[1-7]", found["weekdays"])
        return "* * " + ",".join(str(wording.weekday(char)) for char in listed)
    return "* * " + ("1-5" if found["working"] else "6,0" if found["weekend"] else "*")
