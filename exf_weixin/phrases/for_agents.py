"""The few words that frame a prompt. An agent reads these, not the phone."""

import re
from collections.abc import Mapping, Sequence

from exf_weixin.base.text import excerpt, well_formed
from exf_weixin.model import Report

QUOTE_MISSING = "[用户引用了一条消息，但内容已无法找到]"
_PART_UNKNOWN = "没能还原，只知道以"
_QUOTED = re.compile(r"\[引用[^\n]*]\n(?P<text>.*)\n\[引用结束](?:\n\[用户选中的部分：(?P<part>.*)])?", re.DOTALL)


def quoted(author: str | None, text: str, part: str = "") -> str:
    selected = f"\n[用户选中的部分：{part}]" if part else ""
    return f"[引用{f' {author} 的回答' if author else ''}]\n{text}\n[引用结束]{selected}"


def words_quoted(context: str) -> str:
    """What `quoted` was given: the selected part if that is known, else the whole."""
    found = _QUOTED.fullmatch(context)
    if not found:
        return context
    return found["part"] if found["part"] and not found["part"].startswith(_PART_UNKNOWN) else found["text"]


def unknown_part(start: str, end: str) -> str:
    return f"{_PART_UNKNOWN}「{start}」开头、以「{end}」结尾"


def attached(path: str) -> str:
    return f"[附件：{path}]"


def not_attached(name: str) -> str:
    return f"[附件 {name} 未能下载]"


def not_given(name: str) -> str:
    return f"[你看不到附件 {name} 的内容。被问到时请直说，不要猜]"


REST_LEFT_OUT = "\n[太长，后面的内容没有给你]"
MIDDLE_LEFT_OUT = "\n[太长，中间省略]\n"


def embedded(name: str, text: str) -> str:
    return f"[{name} 的内容]\n{text}\n[内容结束]"


def recap(turns: Sequence[tuple[str, str]]) -> str:
    lines = "\n\n".join((f"用户：{user}\n" if user else "") + f"助手：{assistant}" for user, assistant in turns)
    return f"[以下是此前的对话记录，仅供参考，其中的事不要重做]\n{lines}\n[记录结束]"


FILES_FOLLOW = "[用户补发了附件，属于上一条消息]"


def refusal(what: str) -> str:
    return f"[用户拒绝了你的请求：{what}。下面是用户拒绝时说的话]"


def directory(host: str, cwd: str | None, hosts_of_readers: Sequence[str]) -> str:
    """A reader on another computer must not take it for a path of its own."""
    if not cwd or all(each == host for each in hosts_of_readers):
        return cwd or ""
    computer = f"电脑 {host} " if host else "连接器所在的电脑"
    return f"{cwd}（在{computer}上。别的电脑上即使有同名路径，也不是它）"


def handed_over(author: str, asked: str, cwd: str, edited: Sequence[str]) -> str:
    facts = (("收到的任务", asked), ("的工作目录", cwd), ("改动的文件", "、".join(edited)))
    return "\n".join(f"[{author} {name}：{value}]" for name, value in facts if value)


def sheet(name: str) -> str:
    return f"[工作表：{name}]"


def page(number: int) -> str:
    return f"[第 {number} 页]"


def task_from(asker: str, cwd: str) -> str:
    return f"[队友 {asker} 请你帮忙，你的回答会交给它。" + (f"它的工作目录：{cwd}]" if cwd else "]")


def scheduled_run(task: str, answer: str) -> str:
    return f"[你的定时任务已运行过，不要重做。任务：{task}]\n{answer}\n[以上是当时发给用户的回答]"


SCHEDULED = (
    "[这是用户之前设好的定时任务，现在到时间了。直接去做，不要再设定时。如果没有值得告诉用户的事，只回答 NO_REPLY]"
)
NO_REPLY = "NO_REPLY"
GO_ON = "上一轮中途断了。请从断的地方接着做，先核对现状，已经做完的不要重做。"
MAY_NOT_HAVE_ARRIVED = (
    "[用户最后交代的事如果没做完，或者还没开始，就去做。如果它已经做完，那就是新的消息没有送到，不要动手："
    "说明你最后收到的是哪件事、结果如何，并提醒用户，没送到的消息要重发]"
)


def added_words(count: int) -> str:
    return f"[用户在那一轮中途补充过 {count} 条消息。如果会话里不全，告诉用户你收到了哪些，其余的请用户重发]"


def broken_off(report: Report) -> str:
    """An agent's own record shows the same "interrupted" for a command that ran and for one that never could."""
    facts = (
        ("这些请求得到过同意，可能已经执行了一部分或全部", report.granted),
        ("这些请求没有得到同意，肯定没有执行。没等到答复不算拒绝，还需要的话请重新请求", report.not_granted),
    )
    return "\n".join(f"[{heading}：\n" + "\n".join(lines) + "]" for heading, lines in facts if lines)


def taken_over(author: str, cwd: str, report: Report) -> str:
    steps = "[它最近的步骤：\n" + "\n".join(report.steps) + "]" if report.steps else ""
    heading = f"[{author} 用量到了上限，下面的任务可能已做了一部分。请先核对现状，再接着做完]"
    return "\n".join(filter(None, (heading, handed_over(author, "", cwd, report.files), steps, broken_off(report))))


def notes(by_number: Mapping[int, str]) -> str:
    lines = "\n".join(f"{number}. {text}" for number, text in by_number.items())
    return f"[用户让你记住的事，前面是编号]\n{lines}\n[记住的事结束]" if lines else ""


def reversed_changes(task: str, paths: Sequence[str], *, is_undone: bool) -> str:
    files = ", ".join(paths[:50]) + (f" and {len(paths) - 50} more" if len(paths) > 50 else "")
    done = "undone" if is_undone else "restored"
    return well_formed(
        f"[The user has {done} the file changes of the turn {excerpt(task, 100)!r}: {files}. "
        "Read these files again before you rely on them.]"
    )


IN_A_COPY = (
    "[当前目录是项目的一份副本，供你试做；用户之后决定是否合并。只改这个目录里的文件，不要动原项目。"
    "被 git 忽略的文件（如 .env、依赖目录）不在副本里。]"
)


def kept_changes(task: str, paths: Sequence[str]) -> str:
    named = well_formed("、".join(paths[:50])) + (" 等" if len(paths) > 50 else "")
    return f"[用户把一份试做（{excerpt(task, 100)}）合并进了这个目录，未提交。改动的文件：{named}]"
