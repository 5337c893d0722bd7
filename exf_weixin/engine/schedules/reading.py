"""Times as people say them in Chinese. What can be read two ways is refused, never guessed."""

import re
from datetime import date, datetime, time, timedelta

from exf_weixin.base.errors import Mistake, ScheduleError
from exf_weixin.base.text import NUMERALS, spoken_number
from exf_weixin.engine.schedules import timing
from exf_weixin.engine.schedules.timing import Timing

_N = rf"(?:\d{{1,4}}|[{NUMERALS}]{{1,5}})"
_WEEKDAYS = "日一二三四五六"
_WEEK = "(?:周|星期|礼拜)"
_DAY = "[一二三四五六日天]"
_UNITS = {"秒": 1, "秒钟": 1, "分": 60, "分钟": 60, "小时": 3600, "钟头": 3600, "天": 86_400}
_UNITS |= {"刻钟": 900, "周": 604_800, "星期": 604_800}
_SPAN = rf"(?P<count>\d{{1,4}}\.\d|{_N})?\s*个?\s*(?P<half>半)?\s*个?\s*(?P<unit>秒钟?|分钟?|小时|钟头|天|刻钟|周|星期)"
_SPAN += rf"(?:\s*零?(?P<more>{_N})\s*个?\s*(?P<smaller>分钟|分(?![析享类])|小时))?"  # 1小时30分钟
# For each part of the day, the hour as it is said and the hour that it means.
_PARTS = {
    "凌晨": {12: 0, **{hour: hour for hour in range(7)}},
    "早": {hour: hour for hour in range(3, 12)},
    "中午": {11: 11, 12: 12, 1: 13, 2: 14, 13: 13},
    "下午": {12: 12, **{hour + shift: hour + 12 for hour in range(1, 8) for shift in (0, 12)}},
    "晚": {hour + shift: hour + 12 for hour in range(5, 12) for shift in (0, 12)},
}
_PART_WORDS = {
    **dict.fromkeys(("早上", "早晨", "清晨", "上午"), "早"),
    **dict.fromkeys(("傍晚", "晚上", "夜里"), "晚"),
    "半夜": "凌晨",
    **{part: part for part in _PARTS},
}
_CLOCK = re.compile(
    rf"[\s,，的]*(?P<part>{'|'.join(_PART_WORDS)})?\s*(?P<hour>{_N})\s*"
    rf"(?:[:：](?P<digits>\d\d)(?:[:：]00)?(?![:：]?\d)|[点时]钟?(?:整(?![理合])|(?P<word>半|一刻|三刻)"
    rf"|\s*(?P<minutes>{_N})\s*分(?![析享类])"
    rf"|(?P<bare>\d\d|[零二三四五]?十[一二三四五六七八九]?|零[一二三四五六七八九])(?![\d个条份篇]))?)"
    r"(?:\s*(?P<latin>[AaPp][Mm])(?![A-Za-z]))?(?:左右|的时候)?"
)
_AND = re.compile(r"\s*[、和及到至~～-]")
_FURTHER_RULE = re.compile(r"[\s,，(（]*(?:\d+[:：]\d\d(?:[\s,，]|$)|除了?(?:周|星期|节假)|(?:周末|节假日)除外)")
_DATE = re.compile(
    rf"(?P<days>{_N})\s*天[以之]?后|(?P<near>今|明|大?后)[天日]?"
    rf"|(?P<next>下{{1,2}}个?|这个?|本)?{_WEEK}(?P<weekday>{_DAY})"
    rf"|(?:(?P<year>\d{{4}})\s*[-/.年]\s*)?(?P<month>{_N})\s*[-/.月]\s*(?P<day>{_N})\s*[日号T]?"
    rf"|(?:(?P<which>下|这|本)个?月)?\s*(?P<nth>{_N})\s*[日号]"
)
_REPEAT = re.compile(
    rf"(?P<daily>每天|每日|天天|每(?=[早晚]))|每?个?(?P<working>工作日)|每?个?(?P<weekend>周末)"
    rf"|每?个?{_WEEK}(?P<first>{_DAY})\s*[到至~～-]\s*{_WEEK}?(?P<last>{_DAY})"
    rf"|每?个?(?P<days>{_WEEK}{_DAY}(?:[、,，和]?{_WEEK}?{_DAY}(?![{NUMERALS}]*[点时]))*)"
    rf"|每个?月\s*(?P<monthly>{_N})\s*[日号]"
)


def repeating(text: str, now: float) -> tuple[Timing, str]:
    """The timing at the start of `text`, and the rest. Raises ScheduleError."""
    if found := re.match(r"(?:[\d*][\d*/,-]*\s+){4}[\d*][\d*/,-]*(?=\s|$)", text):
        return timing.by_cron(found[0], now), _rest(text, found)
    if found := _REPEAT.match(text):
        at, clock = _clock(text, found.end())
        if _FURTHER_RULE.match(text, clock.end()):  # it would become part of the prompt, and have no effect
            raise ScheduleError(Mistake.BAD_TIME)
        day = spoken_number(found["monthly"]) if found["monthly"] else "*"
        return timing.by_cron(f"{at.minute} {at.hour} {day} * {_weekdays(found)}", now), _rest(text, clock)
    if found := re.match(rf"(?:每\s*隔?)?\s*{_SPAN}", text):
        if _CLOCK.match(text, found.end()):  # every third day at nine is no fixed span, and no cron either
            raise ScheduleError(Mistake.BAD_TIME)
        if not found["count"] and (found["more"] or re.match(rf"的?第?{_N}分", text[found.end() :])):
            raise ScheduleError(Mistake.BAD_TIME)  # 每小时30分 is half past, or every 90 minutes
        if found["unit"] in ("周", "星期") and not found["count"]:  # 每周一 with its time left out
            raise ScheduleError(Mistake.BAD_TIME)
        return timing.by_interval(_seconds(found), now), _rest(text, found)
    raise ScheduleError(Mistake.BAD_TIME)


def single(text: str, now: float) -> tuple[Timing, str]:
    """The same for one time."""
    found = re.match(rf"(?P<after>再?过\s*)?{_SPAN}(?:\s*[以之]?后|(?(after)|(?!)))", text)
    if found and not (_UNITS[found["unit"]] >= _UNITS["天"] and _CLOCK.match(text, found.end())):
        return timing.once(datetime.fromtimestamp(now + _seconds(found)).astimezone(), now), _rest(text, found)
    today, found = datetime.fromtimestamp(now, timing.local_zone()).date(), _DATE.match(text)
    at, clock = _clock(text, found.end() if found else 0)
    return timing.once(datetime.combine(_date(found, today) if found else today, at), now), _rest(text, clock)


def exactly(text: str, now: float) -> Timing:
    """For the command line and the tool: ISO 8601, or nothing but a time in words."""
    try:
        if not re.search(r"\d[T ]\d", text):  # a date alone would mean midnight
            raise ValueError(text)
        return timing.once(datetime.fromisoformat(text.strip()), now)
    except (ValueError, OverflowError):
        when, rest = single(text.strip(), now)
    if rest:
        raise ScheduleError(Mistake.BAD_TIME)
    return when


def _rest(text: str, found: re.Match[str]) -> str:
    return text[found.end() :].lstrip(" \t\n\u3000,，:：。")


def _seconds(span: re.Match[str]) -> int:
    written = span["count"] or ("0" if span["half"] else "1")
    count = float(written) if "." in written else spoken_number(written)
    more = spoken_number(span["more"]) * _UNITS[span["smaller"]] if span["more"] else 0
    return round((count + 0.5 * bool(span["half"])) * _UNITS[span["unit"]]) + more


def _clock(text: str, start: int) -> tuple[time, re.Match[str]]:
    if not (found := _CLOCK.match(text, start)):
        raise ScheduleError(Mistake.BAD_TIME)
    if (joint := _AND.match(text, found.end())) and _CLOCK.match(text, joint.end()):  # the second would be dropped
        raise ScheduleError(Mistake.BAD_TIME)
    hour, written = spoken_number(found["hour"]), found["digits"] or found["minutes"] or found["bare"]
    minute = spoken_number(written) if written else {"半": 30, "一刻": 15, "三刻": 45, None: 0}[found["word"]]
    if hour > 23 or minute > 59:
        raise ScheduleError(Mistake.BAD_TIME)
    hours = _PARTS[_PART_WORDS[found["part"]]] if found["part"] else None
    if found["latin"]:
        hours = {said: said % 12 + 12 * (found["latin"].lower() == "pm") for said in range(1, 13)}
    # 9:00 is read as a digital clock shows it, but 九点 is said of the morning and of the evening alike.
    if hour not in hours if hours else (1 <= hour <= 12 and not found["digits"]):
        raise ScheduleError(Mistake.AMBIGUOUS)
    return time(hours[hour] if hours else hour, minute), found


def _date(found: re.Match[str], today: date) -> date:
    if found["days"]:
        return today + timedelta(spoken_number(found["days"]))
    if found["near"]:
        return today + timedelta(("今", "明", "后", "大后").index(found["near"]))
    if found["weekday"]:
        ahead = (_weekday(found["weekday"]) - 1) % 7 - today.weekday()
        return today + timedelta(ahead + 7 * found["next"].count("下") if found["next"] else ahead % 7)
    try:
        if found["nth"]:
            nth = spoken_number(found["nth"])
            later = found["which"] == "下" or (not found["which"] and nth < today.day)
            return (today.replace(day=1) + timedelta(31 * later)).replace(day=nth)
        day = date(int(found["year"] or today.year), spoken_number(found["month"]), spoken_number(found["day"]))
        # In December, 1月5日 is next year's. A day that has only just passed is more likely a slip.
        return day.replace(year=day.year + 1) if not found["year"] and (today - day).days > 60 else day
    except ValueError:
        raise ScheduleError(Mistake.BAD_TIME) from None


def _weekday(char: str) -> int:
    return _WEEKDAYS.index(char.replace("天", "日"))


def _weekdays(found: re.Match[str]) -> str:
    if found["first"]:
        first, last = _weekday(found["first"]), _weekday(found["last"])
        return ",".join(str((first + step) % 7) for step in range((last - first) % 7 + 1))
    if found["days"]:
        return ",".join(str(_weekday(char)) for char in re.findall(_DAY, found["days"]))
    return "1-5" if found["working"] else "6,0" if found["weekend"] else "*"
