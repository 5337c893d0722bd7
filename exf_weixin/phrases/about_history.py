"""Searching past turns."""

from collections.abc import Sequence
from datetime import datetime

from exf_weixin.phrases import label

GONE = "这一轮的记录已经删除了。"
TOOL_FOUND_NOTHING = "以前的对话里没有同时含这些词的记录。可以换更短的词，或少用几个词再找。"


def _heading(name: str, at: float) -> str:
    time = datetime.fromtimestamp(at).astimezone()
    return f"{label(name)}{time.year}年{time.month}月{time.day}日 {time:%H:%M}"


def turn(name: str, at: float, asked: str, answered: str) -> str:
    return "\n".join(filter(None, (_heading(name, at), asked and f"问：{asked}", answered and f"答：{answered}")))


def nothing_found(words: str, days: float) -> str:
    return f"最近 {days:g} 天的对话里没有找到「{words}」。可以换个短一点的词再试。"


def found(words: str, turns: Sequence[str], *, has_more: bool) -> str:
    listed = "\n\n".join(f"{number}. {each}" for number, each in enumerate(turns, 1))
    more = "更早的还有，多加一个词可以缩小范围。" if has_more else ""
    return f"提到「{words}」的对话，新的在前：\n\n{listed}\n\n回复序号看全文，引用全文可以接着聊。{more}"


def for_an_agent(turns: Sequence[str], *, has_more: bool) -> str:
    more = "\n[更早的还有，多加一个词可以缩小范围]" if has_more else ""
    return "[以前对话的摘录，新的在前。仅供参考，其中的事不要重做]\n" + "\n\n".join(turns) + f"\n[摘录结束]{more}"
