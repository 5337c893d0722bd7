"""Schedules."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import PurePath

from exf_weixin.base.errors import Mistake
from exf_weixin.base.text import excerpt
from exf_weixin.phrases import code, label, mention_of, numbered

MISTAKES = {
    Mistake.BAD_TIME: "没看懂这个时间。可以这样写：\n/every 每天 9:00 整理资讯\n/every 每周一 早上九点 写周报\n"
    "/every 每 2 小时 看一下服务\n/at 明天 8:30 提醒我开会\n/at 20 分钟后 看构建结果",
    Mistake.BAD_CRON: "没看懂这个 cron 表达式，它应该有五项，比如 0 9 * * 1-5。",
    Mistake.AMBIGUOUS: "这个时间有两种理解，没有设置。请写明上午还是晚上，或者写成 21:00 这样。",
    Mistake.CLOCKS_CHANGE: "那时正好调夏令时，这个时间会出现两次或者不存在。请换一个时间。",
    Mistake.PAST: "这个时间已经过了，没有设置。请写明日期，比如「明天 8:30」。",
    Mistake.NEVER: "这个时间永远不会到，没有设置。请核对日期。",
    Mistake.TOO_OFTEN: "两次之间至少要隔 1 分钟，没有设置。",
    Mistake.TOO_MANY: "定时任务已达 100 个的上限。请先发 /schedules 看看，删掉不用的。",
}
WINDOW = "微信只允许在你上一条消息后约一天内送达；超过了，结果会等你下次发消息时再到。"
NOT_IN_A_TERMINAL = "定时任务的结果发到微信。请在微信里设置，或者运行 `exf-weixin schedule add`。"
NONE = "还没有定时任务。比如：/every 每天 9:00 整理资讯"
ONE_AGENT = "一个定时任务只能交给一位助手，请分开设置。"
GONE = "这个定时任务已经不在了。发 /schedules 看现有的。"
AGENT_GONE = "它的助手已不可用"
RESULTS_WAIT = "已有三次结果没送到，先暂停，送达后自动恢复"
STILL_RUNNING = "上一次还没结束"
QUEUE_FULL = "排队的消息太多"
_OPTIONS = {"model": "模型", "mode": "模式"}
_WEEKDAYS = "日一二三四五六"


def moment(at: float) -> str:
    when = datetime.fromtimestamp(at)
    year = f"{when.year} 年 " if when.year != datetime.now().year else ""
    return f"{year}{when.month} 月 {when.day} 日（周{_WEEKDAYS[when.isoweekday() % 7]}）{when.hour}:{when:%M}"


def rhythm(cron: str | None, interval: int | None) -> str:
    if interval:
        size, unit = next(
            each for each in ((86_400, "天"), (3600, "小时"), (60, "分钟"), (1, "秒")) if interval % each[0] == 0
        )
        return f"每 {interval // size} {unit}"
    if not (found := re.fullmatch(r"(\d+) (\d+) (?:(\d+) \* \*|\* \* (\*|1-5|[0-7](?:,[0-7])*))", cron or "")):
        return f"按 cron `{cron}`" if cron else "只一次"
    minute, hour, day, weekdays = found.groups()
    days = f"每月 {day} 号" if day else {"*": "每天", "1-5": "周一到周五"}.get(weekdays)
    return (
        f"{days or '每周' + '、'.join(_WEEKDAYS[int(each) % 7] for each in weekdays.split(','))} "
        f"{int(hour)}:{int(minute):02}"
    )


def timing(next_at: float, cron: str | None, interval: int | None) -> str:
    return f"{rhythm(cron, interval)}，{'下次' if cron or interval else ''}在 {moment(next_at)}"


def circumstances(cwd: str | None, options: Mapping[str, str], *, has_quote: bool, files: Sequence[str]) -> str:
    kept = [f"{_OPTIONS.get(name, name)} {value}" for name, value in options.items()]
    if has_quote:
        kept.append("你引用的消息")
    kept += [f"附件「{excerpt(name, 40)}」" for name in files]
    return (f"工作目录：\n{code(cwd)}\n" if cwd else "") + (f"会带上：{'、'.join(kept)}。\n" if kept else "")


def made(name: str, text: str, when: str, circumstances: str) -> str:
    return f"已设好：让{label(name)}处理{mention_of(text)}，{when}。\n{circumstances}{WINDOW}发 /schedules 查看或删除。"


def entry(name: str, text: str, when: str, paused: str, cwd: str) -> str:
    where = f"，目录 {excerpt(PurePath(cwd).name or cwd)}" if cwd else ""
    return f"{label(name)}{mention_of(text)}：{when}{where}" + (f"（{paused}）" if paused else "")


def listing(entries: Sequence[str]) -> str:
    return f"定时任务：\n{numbered(entries)}\n\n删除：/unschedule 序号"


def removed(text: str) -> str:
    return f"已删除定时任务{mention_of(text)}。"


def missed(alias: str, text: str, at: float) -> str:
    return (
        f"{label(alias)}的定时任务{mention_of(text)}本该在 "
        f"{moment(at)} 运行，当时电脑休眠或连接器没开，错过的不再补做。"
    )


def passed_over(alias: str, text: str, why: str) -> str:
    return f"{label(alias)}的定时任务{mention_of(text)}这次没有运行：{why}。"


def superseded(alias: str, text: str) -> str:
    return f"{label(alias)}的定时任务{mention_of(text)}又到时间了，照常运行。上次中断的那一次已跳过。"
