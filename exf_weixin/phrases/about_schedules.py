"""Schedules."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import pairwise
from pathlib import PurePath

from exf_weixin.base.errors import Mistake
from exf_weixin.base.text import excerpt
from exf_weixin.phrases import code, for_agents, hint, label, mention_of, numbered
from exf_weixin.phrases.about_options import NOUNS

MISTAKES = {
    Mistake.BAD_TIME: "没看懂这个时间，没有设置。时间要写在最前面，比如："
    "\n/every 每天 9:00 整理资讯\n/every 每周一 早上九点 写周报\n"
    "/every 每 2 小时 看一下服务\n/at 明天 8:30 提醒我开会\n/at 20 分钟后 看构建结果",
    Mistake.BAD_CRON: "没看懂这个 cron 表达式，它应该有五项，比如 0 9 * * 1-5。",
    Mistake.AMBIGUOUS: "这个时间有两种理解，没有设置。请说成「晚上九点」「明天凌晨一点」，或者写成 21:00 这样。",
    Mistake.VAGUE: "这个时间不够确切，没有设置。请给一个准数，比如「90 分钟后」「每 2 天」。",
    Mistake.NO_TIME_OF_DAY: "还差几点，或者没看懂是几点，没有设置。请写上，比如「明天 8:30」「每天早上九点」。",
    Mistake.UNCLEAR_END: "后面的话像是还在说时间，怕弄错，没有设置。你指的是什么时候？\n"
    "请把时间写全，比如「明天 15:10」，再用「提醒我」或「请」开始写内容。几个不同的安排请分开设置。",
    Mistake.CLOCKS_CHANGE: "那时正好调夏令时，这个时间会出现两次或者不存在。请换一个时间。",
    Mistake.LUNAR: "这像是农历的日子，没有设置。请写公历日期，比如「8月15日」。",
    Mistake.WRONG_WEEKDAY: "日期和星期对不上，没有设置。请核对一下。",
    Mistake.PAST: "这个时间已经过了，没有设置。请写明日期，比如「明天 8:30」。",
    Mistake.NEVER: "这个时间永远不会到，没有设置。请核对日期。",
    Mistake.TOO_OFTEN: "两次之间至少要隔 1 分钟，没有设置。",
    Mistake.TOO_MANY: "定时任务已达 100 个的上限。请先发 /schedules 看看，删掉不用的。",
}
NONE = "还没有定时任务。比如：/every 每天 9:00 整理资讯"
HOW_TO_MANAGE = "发 /schedules 查看或删除。"
NO_REMINDERS = "还没有提醒。"
ONE_AGENT = "一个定时任务只能交给一位助手，请分开设置。"
GONE = "这个定时任务已经不在了。发 /schedules 看现有的。"
AGENT_GONE = "它的助手已不可用"
RESULTS_WAIT = "已有三次结果没送到，先暂停，送达后自动恢复"
STILL_RUNNING = "上一次还没结束"
WAS_OFF = "当时可能是电脑休眠、磁盘已满或连接器没开"
REMINDER = "提醒"
QUEUE_FULL = "排队的消息太多"
_WEEKDAYS = "日一二三四五六"
_UNITS = ((604_800, "周"), (86_400, "天"), (3600, "小时"), (60, "分钟"), (1, "秒"))
_PLAIN_CRON = re.compile(
    r"(?P<minutes>\d+(?:,\d+)*) (?P<hours>\d+(?:,\d+)*) "
    r"(?:(?P<day>\d+) (?P<month>\d+(?:,\d+)*) \*|(?P<dates>L|\d+(?:,\d+)*) \* \*"
    r"|\* \* (?P<weekdays>\*|[0-7](?:,[0-7])*))"
)
_RANGE = re.compile(r"(?:\*|(?P<first>\d{1,2})-(?P<last>\d{1,2}))(?:/(?P<step>[1-9]\d?))?")
_MOST_TIMES_LISTED = 12


def moment(at: float) -> str:
    when = datetime.fromtimestamp(at)
    year = f"{when.year} 年 " if when.year != datetime.now().year else ""
    return f"{year}{when.month} 月 {when.day} 日（周{_WEEKDAYS[when.isoweekday() % 7]}）{when.hour}:{when:%M}"


def rhythm(cron: str | None, interval: int | None) -> str:
    if not cron:
        return _every(interval) if interval else "只一次"
    found = _PLAIN_CRON.fullmatch(_spelled_out(cron))
    if not found or not (times := _times_of_day(found["minutes"], found["hours"])):
        return f"按 cron `{cron}`"
    if interval:
        return f"{_every(interval)}{'' if found['weekdays'] == '*' else '的' + _weekdays(found['weekdays'])} {times}"
    if found["month"]:
        return f"每年 {found['month'].replace(',', '、')} 月 {found['day']} 日 {times}"
    if found["dates"] == "L":
        return f"每月最后一天 {times}"
    if found["dates"]:
        is_often_missing = max(map(int, found["dates"].split(","))) > 28
        return f"每月 {found['dates'].replace(',', '、')} 号 {times}" + (
            "（没有这天的月份跳过）" if is_often_missing else ""
        )
    usual = {"*": "每天", "1,2,3,4,5": "周一到周五", "1,2,3,4,5,6": "周一到周六"}
    days = usual.get(found["weekdays"]) or f"每{_weekdays(found['weekdays'])}"
    return f"{days} {times}"


def _spelled_out(cron: str) -> str:
    """With lists in place of ranges and steps, which models like to write. Any day or month stays `*`."""
    fields = cron.split()
    for position, (lowest, highest) in enumerate(((0, 59), (0, 23), (1, 31), (1, 12), (0, 6))[: len(fields)]):
        if position < 2 or fields[position] != "*":
            fields[position] = ",".join(_listed(part, lowest, highest) for part in fields[position].split(","))
    return " ".join(fields)


def _listed(part: str, lowest: int, highest: int) -> str:
    if not (found := _RANGE.fullmatch(part)):
        return part
    numbers = range(int(found["first"] or lowest), int(found["last"] or highest) + 1, int(found["step"] or 1))
    return ",".join(map(str, numbers))


def _times_of_day(minutes: str, hours: str) -> str:
    """Empty if they are many and uneven."""
    times = sorted({int(hour) * 60 + int(minute) for hour in hours.split(",") for minute in minutes.split(",")})
    clock = [f"{each // 60}:{each % 60:02}" for each in times]
    gaps = {later - earlier for earlier, later in pairwise(times)}
    if len(times) > _MOST_TIMES_LISTED and len(gaps) == 1:
        return f"{clock[0]} 到 {clock[-1]} {_every(gaps.pop() * 60)}一次"
    return "、".join(clock) if len(times) <= 2 * _MOST_TIMES_LISTED else ""


def _every(interval: int) -> str:
    size, unit = next(each for each in _UNITS if interval % each[0] == 0)
    return f"每 {interval // size} {unit}"


def _weekdays(numbers: str) -> str:
    return "周" + "、".join(_WEEKDAYS[int(each) % 7] for each in numbers.split(","))


def timing(next_at: float, cron: str | None, interval: int | None) -> str:
    return f"{rhythm(cron, interval)}，{'下次' if cron or interval else ''}在 {moment(next_at)}"


def circumstances(cwd: str | None, options: Mapping[str, str], *, has_quote: bool, files: Sequence[str]) -> str:
    kept = [f"{NOUNS.get(name, name)} {value}" for name, value in options.items()]
    if has_quote:
        kept.append("你引用的消息")
    kept += [f"附件「{excerpt(name, 40)}」" for name in files]
    return (f"工作目录：\n{code(cwd)}\n" if cwd else "") + (f"会带上：{'、'.join(kept)}。\n" if kept else "")


def arrival(is_far: bool, has_doorbell: bool, offers_doorbell: bool) -> str:
    window = "微信有限制：前一天你发过消息，它才能按时送到，否则要等你下次发消息。" if is_far else ""
    if offers_doorbell:
        return f"{window}怕错过，每天随便发一句就行。也可以照说明书设个「门铃」，送不到时用邮件等通知你。\n"
    return window and window + ("送不到时，门铃会通知你。\n" if has_doorbell else "\n")


def made(name: str, text: str, when: str, circumstances: str) -> str:
    return f"已设好：让{label(name)}处理{mention_of(text)}，{when}。\n{circumstances}".rstrip()


def reminder_made(subject: str, when: str, circumstances: str) -> str:
    what = mention_of(subject) if subject else ""
    return f"已设好提醒{what}，{when}。\n{circumstances}".rstrip()


def reminder(subject: str, due: float, quoted: str, files: Sequence[str], *, is_late: bool) -> str:
    when = f"这条提醒晚了，本该在 {moment(due)} 送到：{WAS_OFF}。" if is_late else f"定在 {moment(due)}"
    attached = f"当时的附件：{'、'.join(files)}" if files else ""
    return "\n".join(
        filter(None, (f"⏰ 提醒：{subject or '时间到了'}", _as_a_quotation(quoted), attached, f"（{when}）"))
    )


def _as_a_quotation(quoted: str) -> str:
    words = for_agents.words_quoted(quoted)
    return "".join(f"> {line}\n" for line in words.splitlines())


def entry(name: str, text: str, when: str, notes: str, cwd: str, host: str) -> str:
    where = f"，{host and f'{host} 上的'}目录 {excerpt(PurePath(cwd).name or cwd)}" if cwd else ""
    return f"{label(name)}{mention_of(text)}：{when}{where}" + (f"（{notes}）" if notes else "")


def last_ran(at: float, *, was_quiet: bool) -> str:
    return f"上次在 {moment(at)} 运行" + ("，没有要报告的" if was_quiet else "")


def listing(entries: Sequence[str]) -> str:
    return f"定时任务：\n{numbered(entries)}\n\n删除：/unschedule 序号"


def removed(text: str) -> str:
    return f"已删除定时任务{mention_of(text)}。"


def missed(alias: str, text: str, at: float) -> str:
    return f"{label(alias)}的定时任务{mention_of(text)}本该在 {moment(at)} 运行，{WAS_OFF}，错过的不再补做。"


def kept_for_retry(alias: str, text: str, at: float, why: str) -> str:
    return (
        f"{label(alias)}的定时任务{mention_of(text)}本该在 {moment(at)} 运行，但{why}。"
        "已搁置，还要做就说「重试」，或以后发 /retry。"
    )


def passed_over(alias: str, text: str, why: str) -> str:
    return f"{label(alias)}的定时任务{mention_of(text)}这次没有运行：{why}。"


def command_as_task(command: str) -> str:
    return f"「{command}」不能定时，没有设置。定时任务在单独的对话里运行，请把要做的事写完整。"


def would_overlap(text: str, *, was_to_go_on: bool = False) -> str:
    again = "，再引用那条通知说「继续」" if was_to_go_on else "发 /retry"
    return f"定时任务{mention_of(text)}的另一次还没结束，所以这次没有执行。还需要的话，请等它结束后{again}。"


def superseded(alias: str, text: str) -> str:
    return f"{label(alias)}的定时任务{mention_of(text)}又到时间了，照常运行。上次中断的那一次已跳过。"


def not_in_a_terminal() -> str:
    return f"定时任务的结果发到微信。请在微信里设置，或者运行 {hint('schedule add')}。"
