"""People who write, and are not heard."""

from collections.abc import Sequence

from exf_weixin.base.language import command_line
from exf_weixin.phrases import code, hint


def wrote(count: int, ids: Sequence[str], *, is_last_today: bool) -> str:
    who = "有个陌生人" if count == 1 else f"有 {count} 个陌生人"
    lines = [f"{who}给助手发了消息。助手没有看，也没有回。不认识就不用管。"]
    if ids:
        lines += ["想让对方也能用，请在电脑上运行：", code("\n".join(command_line(f"allow add {id}") for id in ids))]
    if len(ids) < count:
        lines.append(f"都有谁，可以在电脑上运行 {hint('logs')} 查看。")
    if is_last_today:
        lines.append("今天再有陌生人来，就不提醒了。")
    return "\n".join(lines)
