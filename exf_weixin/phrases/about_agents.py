"""Choosing an agent."""

from collections.abc import Sequence

from exf_weixin.phrases import label

NO_AGENTS = "还没有可用的助手。请在电脑上运行 `exf-weixin agents add` 或 `exf-weixin agents sync` 添加。"


def agent_list(aliases: Sequence[str], current: str | None = None) -> str:
    if not aliases:
        return NO_AGENTS
    lines = "\n".join(f"- @{alias}" + ("（当前）" if alias == current else "") for alias in aliases)
    return f"可用的助手：\n{lines}\n\n在消息开头 @ 它就行，比如：@{aliases[0]} 你好"


def unknown_agent(name: str, aliases: Sequence[str]) -> str:
    return (
        f"没有叫「{name}」的助手，" if name else "@ 后面缺少名字，"
    ) + f"这条消息没有发出。\n\n{agent_list(aliases)}"


def choose_agent(aliases: Sequence[str]) -> str:
    return f"要交给谁？请 @ 一位助手再发一次。\n\n{agent_list(aliases)}" if aliases else NO_AGENTS


def switched(alias: str) -> str:
    return f"已切换到{label(alias)}，直接发消息就行。"
