"""All that the phone shows, and the few words that frame a prompt."""

from collections.abc import Sequence


def recap(turns: Sequence[tuple[str, str]]) -> str:
    lines = "\n\n".join(f"用户：{user}\n助手：{assistant}" for user, assistant in turns)
    return f"[以下是此前的对话记录，仅供参考，其中的事不要重做]\n{lines}\n[记录结束]"
