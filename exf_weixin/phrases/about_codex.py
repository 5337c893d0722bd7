"""Codex's options, in the words of its own terminal, and what is particular to its chats."""

from collections.abc import Sequence

from exf_weixin.base.text import excerpt

SAME_COMMAND = "Yes, and don't ask again for this command in this session"
SAME_FILES = "Yes, and don't ask again for these files"
SAME_TOOL = "Allow for this session"
WRITES_A_RULE = "会写进 Codex 的规则，一直有效"
KEPT_STRICTER = (
    "（这个对话保留着比你现在的 Codex 设置更严的权限。"
    "想按现在的设置来，发 /new 开新对话，或在 Codex 里用 /permissions 修改。）"
)
SECRET_QUESTION = "它想问一个保密的值，这不宜经过微信，没有转给你。"


def prefix_rule(prefix: str) -> str:
    return f"Yes, and don't ask again for commands that start with `{prefix}`"


def host_rule(host: str) -> str:
    return f"Yes, and allow {host} in the future"


def kept_for(commands: Sequence[str]) -> str:
    return (
        f"（后台还在运行「{excerpt(commands[0], 60)}」，"
        "所以这个对话暂时不能在电脑上打开。等它结束，或发 /new 结束它。）"
    )
