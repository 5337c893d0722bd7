"""The parts of a time as people say it in Chinese: a number, a span, a time of day and a date."""

import re
from datetime import date, time, timedelta

from exf_weixin.base.errors import Mistake, ScheduleError
from exf_weixin.base.text import NUMERALS, spoken_number

NUMBER = rf"(?:\d{{1,4}}|[{NUMERALS}]{{1,5}})"
_EXACT = re.compile(
    r"\d+|零?[一二三四五六七八九]|[零两]|[一二三四五六七八九]?十[一二三四五六七八九]?|[一二两三]百(?:零.|.十.?)?"
)

WEEK = "(?:周|星期|礼拜)"
WEEKDAY = r"(?:[一二三四五六日天]|(?<=[周期拜])[1-7](?![\d.]|\s*[点时:：次天个小分号日月]))"  # 周5, but not 每周5次
DAY_SECONDS, WEEK_SECONDS = 86_400, 604_800
UNITS = {"秒": 1, "秒钟": 1, "分": 60, "分钟": 60, "刻钟": 900, "小时": 3600, "钟头": 3600, "天": DAY_SECONDS}
UNITS |= dict.fromkeys(("周", "星期", "礼拜"), WEEK_SECONDS)
MINUTE = "分(?![析享类店配发别组支部页钟])"  # and not the first half of another word
SPAN = (
    rf"(?P<count>\d{{1,4}}\.\d|{NUMBER})?\s*个?\s*(?P<half>半)?\s*个?\s*"
    rf"(?P<unit>秒钟?|分钟|{MINUTE}|小时|钟头|天|刻钟|{WEEK})"
    rf"(?:\s*零?(?P<more>{NUMBER})\s*个?\s*(?P<smaller>分钟|{MINUTE}|小时))?"  # 1小时30分钟
)

# For each part of the day, the hour as it is said and the hour that it means.
_HOURS = {
    "凌晨": {12: 0, **{hour: hour for hour in range(7)}},
    "早": {hour: hour for hour in range(3, 12)},
    "中午": {11: 11, 12: 12, 1: 13, 2: 14, 13: 13},
    "下午": {12: 12, **{hour + shift: hour + 12 for hour in range(1, 8) for shift in (0, 12)}},
    "晚": {hour + shift: hour + 12 for hour in range(5, 12) for shift in (0, 12)},
}
_PARTS = {
    **dict.fromkeys(("早上", "早晨", "清晨", "上午"), "早"),
    **dict.fromkeys(("傍晚", "晚上", "夜里"), "晚"),
    "半夜": "凌晨",
    **{part: part for part in _HOURS},
}
PART_OF_DAY = "|".join(part for part in _PARTS if len(part) > 1)
_QUARTERS = {"半": 30, "一刻": 15, "三刻": 45}
# In 三点十楼开会 the number belongs to the words, so minutes without 分 count only where the time clearly ends.
_CLEARLY_ENDS = r"(?=[\s,，、。:：@＠和]|$|提醒|叫我|喊我|通知|告诉|左右|的时候)"
CLOCK = re.compile(
    rf"[\s,，的]*(?P<part>{'|'.join(_PARTS)})?\s*(?P<hour>{NUMBER})\s*"
    rf"(?:[:：](?P<digits>\d\d)(?:[:：]00)?(?![:：]?\d)|[点时]钟?(?:整(?![理合])"
    rf"|(?:\s*(?P<before>差)|过)?(?:(?P<quarters>半(?![年天个小导价])|[一三]刻)|\s*(?P<minutes>{NUMBER})\s*{MINUTE})"
    rf"|(?P<bare>\d\d|[一二三四五]?十[一二三四五六七八九]?|零[一二三四五六七八九]){_CLEARLY_ENDS})?)"
    r"(?:\s*(?P<latin>[AaPp])\.?[Mm]\.?(?![A-Za-z]))?(?:\s*(?:左右|的时候|准时))?"
)
DATE = re.compile(
    r"(?P<near>今|明|大?后)(?!年)[天日]?"
    rf"|(?P<next>下{{1,2}}个?|这个?|本)?{WEEK}(?P<weekday>{WEEKDAY})"
    rf"|(?:(?P<year>\d{{4}})\s*[-/.年]\s*|(?P<near_year>[今明])年\s*)?"
    rf"(?P<month>{NUMBER})\s*[-/.月]\s*(?P<day>{NUMBER})\s*[日号T]?"
    rf"|(?:(?P<which>下|这|本)个?月)?\s*(?P<nth>{NUMBER})\s*[日号]"
    r"|(?:(?P<end_of>下|这|本)个?)?月(?:月?[底末]|的?最后一天)"
)


def number(written: str) -> int:
    """一两 and 二三十 are estimates, and 一百二 is said for both 102 and 120."""
    if not _EXACT.fullmatch(written):
        raise ScheduleError(Mistake.VAGUE)
    return spoken_number(written)


def seconds(span: re.Match[str]) -> int:
    written = span["count"] or ("0" if span["half"] else "1")
    count = float(written) if "." in written else number(written)
    more = number(span["more"]) * UNITS[span["smaller"]] if span["more"] else 0
    return round((count + 0.5 * bool(span["half"])) * UNITS[span["unit"]]) + more


def time_of_day(clock: re.Match[str], earlier_part: str | None = None) -> time:
    hour, written = number(clock["hour"]), clock["digits"] or clock["minutes"] or clock["bare"]
    minute = number(written) if written else _QUARTERS.get(clock["quarters"], 0)
    if hour > 23 or minute > 59:
        raise ScheduleError(Mistake.BAD_TIME)
    part = clock["part"] or earlier_part
    hours = _HOURS[_PARTS[part]] if part else None
    if clock["latin"]:
        hours = {said: said % 12 + 12 * (clock["latin"].lower() == "p") for said in range(1, 13)}
    # 9:00 is read as a digital clock shows it, but 九点 is said of the morning and of the evening alike.
    if hour not in hours if hours else (1 <= hour <= 12 and not clock["digits"]):
        raise ScheduleError(Mistake.AMBIGUOUS)
    minutes = (hours[hour] if hours else hour) * 60 + (-minute if clock["before"] else minute)
    if minutes < 0:  # on the day before
        raise ScheduleError(Mistake.AMBIGUOUS)
    return time(*divmod(minutes, 60))


def day_of(found: re.Match[str], today: date) -> date:
    if re.search(rf"[{NUMERALS}]月[{NUMERALS}]+\s*$", found[0]):  # 八月十五, with no 日 or 号
        raise ScheduleError(Mistake.LUNAR)
    if found["near"]:
        return today + timedelta(("今", "明", "后", "大后").index(found["near"]))
    if found["weekday"]:
        ahead = (weekday(found["weekday"]) - 1) % 7 - today.weekday()
        return today + timedelta(ahead + 7 * found["next"].count("下") if found["next"] else ahead % 7)
    if not (found["nth"] or found["month"]):  # 月底
        following = today.replace(day=1) + timedelta(62 if found["end_of"] == "下" else 31)
        return following.replace(day=1) - timedelta(1)
    try:
        if found["nth"]:
            nth = number(found["nth"])
            later = found["which"] == "下" or (not found["which"] and nth < today.day)
            return (today.replace(day=1) + timedelta(31 * later)).replace(day=nth)
        year = int(found["year"] or today.year) + (found["near_year"] == "明")
        day = date(year, number(found["month"]), number(found["day"]))
        # In December, 1月5日 is next year's. A day that has only just passed is more likely a slip.
        is_next_year = not (found["year"] or found["near_year"]) and (today - day).days > 60
        return day.replace(year=year + 1) if is_next_year else day
    except ValueError:
        raise ScheduleError(Mistake.BAD_TIME) from None


def weekday(char: str) -> int:
    """As cron counts them, from Sunday."""
    return int(char) % 7 if char.isdecimal() else "日一二三四五六".index(char.replace("天", "日"))
