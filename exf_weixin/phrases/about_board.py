"""The board: how each conversation stands, in one bubble."""

from collections.abc import Sequence
from typing import NamedTuple

from exf_weixin.base.masking import masked_excerpt
from exf_weixin.base.text import excerpt
from exf_weixin.model import Ending, Report
from exf_weixin.phrases import about_commands, about_turns, ago, duration, label, mention_of

IDLE, ASKS = "空闲", "在等你答复"
NOTHING_AT_WORK = "现在没有任务。"
_FILES_NAMED, _QUESTIONS_SHOWN = 3, 3
ENDINGS = {
    Ending.FINISHED: "已完成",
    Ending.CUT_SHORT: "达到上限，没做完",
    Ending.BROKEN_OFF: "中途断了",
    Ending.STOPPED: "已停止",
}


class Entry(NamedTuple):
    name: str
    head: str  # its task, state and age
    sent_by: str
    behind: int  # messages that wait
    report: Report
    is_over: bool
    questions: Sequence[tuple[int, str]]
    servers: Sequence[str]
    host: str = ""


def _task(text: str) -> str:
    return f"「{masked_excerpt(text, 40)}」" if text.strip() else ""


def running(task: str, seconds: float) -> str:
    return f"{'正在处理' if task.strip() else '正在工作'}{_task(task)}，已用 {duration(max(seconds, 0))}"


def held(task: str, *, can_go_on: bool) -> str:
    return f"{mention_of(task)}在等你决定（{'/continue、' if can_go_on else ''}/retry 或 /skip）"


def unfinished(task: str, name: str) -> str:
    return f"{_task(task)}没做完，发「@{name} 继续」接着做"


def queued(task: str, attempts: int) -> str:
    return mention_of(task) + (f"已失败 {attempts} 次，稍后自动重试" if attempts else "即将开始")


def ended(task: str, ending: Ending, seconds_ago: float) -> str:
    return f"{_task(task)}{ENDINGS[ending]}（{ago(seconds_ago)}）"


def question(number: int, whose: str, gist: str) -> str:
    return f"{whose}#{number} 在等你答复：{gist}"


def footer(questions: Sequence[str], dead: int, draft: int | None, *, any_held: bool) -> list[str]:
    lines = list(questions[:_QUESTIONS_SHOWN])
    if len(questions) > len(lines):
        lines.append(f"脚本还有 {len(questions) - len(lines)} 个问题在等你。")
    if dead:
        # While a message is held, both commands would be about that one.
        advice = "先处理上面等你决定的。" if any_held else "要重试就发 /retry，发 /skip 不再提醒。"
        lines.append(f"有 {dead} 条消息被搁置。{advice}")
    if draft is not None:
        lines.append(about_commands.collected(draft))
    return lines


def board(current: str | None, entries: Sequence[Entry], footer: Sequence[str], room: int, picks: Sequence[int]) -> str:
    """Where they do not all fit in `room` characters, the last ones lose their details, and then are only counted.

    `picks` are the numbers of the questions that take no yes.
    """
    heading = f"当前助手：{current}" if current else "" if entries else "还没有选助手，发 /agents 看看。"
    numbers = [number for entry in entries for number, _ in entry.questions]
    examples = [f"/answer {number} 你的回答" if number in picks else f"同意 {number}" for number in numbers]
    how = [f"答复时请带上编号，比如「{examples[0]}」。"] if examples else []
    room -= sum(map(len, (heading, *how, *footer))) + 2 * len(footer) + 40
    lines = list(map(_brief, entries))
    while lines and sum(map(len, lines)) + len(lines) > room:
        lines.pop()
    room -= sum(map(len, lines)) + len(lines)
    for position, entry in enumerate(entries[: len(lines)]):
        if (longer := len(whole := _whole(entry)) - len(lines[position])) <= room:
            lines[position], room = whole, room - longer
    if len(entries) > len(lines):
        lines.append(f"- 还有 {len(entries) - len(lines)} 个，发 /status 名字 查看")
    return "\n\n".join(filter(None, (heading, "\n".join(lines) or NOTHING_AT_WORK, *how, *footer)))


def _first_line(entry: Entry) -> str:
    cause = f"在 {entry.host} 上，" if entry.host else ""
    cause += f"受{label(entry.sent_by)}委托，" if entry.sent_by else ""
    return f"- {label(entry.name)}{cause}{entry.head}" + (f"；后面还有 {entry.behind} 条排队" if entry.behind else "")


def _brief(entry: Entry) -> str:
    numbers = "、".join(f"#{number}" for number, _ in entry.questions)
    return _first_line(entry) + (f"；{numbers} 在等你答复" if numbers else "")


def _whole(entry: Entry) -> str:
    report, lines = entry.report, [_first_line(entry), *(text for _, text in entry.questions[:_QUESTIONS_SHOWN])]
    if more := entry.questions[_QUESTIONS_SHOWN:]:
        lines.append(f"还有 {'、'.join(f'#{number}' for number, _ in more)}")
    if step := about_turns.latest_step(report):
        lines.append(f"{'最后一步' if entry.is_over else '最近一步'}：{excerpt(step, 60)}")
    if report.files:
        lines.append(about_turns.edited_files(report.files, report.file_count, _FILES_NAMED))
    if entry.servers:
        more_servers = f"等 {len(entry.servers)} 个" if len(entry.servers) > 1 else ""
        lines.append(f"后台还在运行「{excerpt(entry.servers[0], 60)}」{more_servers}")
    return "\n  ".join(lines)
