"""The few words that frame a prompt. An agent reads these, not the phone."""

from collections.abc import Sequence

QUOTE_MISSING = "[用户引用了一条消息，但内容已无法找到]"


def quoted(author: str | None, text: str) -> str:
    return f"[引用{f' {author} 的回答' if author else ''}]\n{text}\n[引用结束]"


def attached(path: str) -> str:
    return f"[附件：{path}]"


def not_attached(name: str) -> str:
    return f"[附件 {name} 未能下载]"


def embedded(name: str, text: str) -> str:
    return f"[{name} 的内容]\n{text}\n[内容结束]"


def recap(turns: Sequence[tuple[str, str]]) -> str:
    lines = "\n\n".join(f"用户：{user}\n助手：{assistant}" for user, assistant in turns)
    return f"[以下是此前的对话记录，仅供参考，其中的事不要重做]\n{lines}\n[记录结束]"
