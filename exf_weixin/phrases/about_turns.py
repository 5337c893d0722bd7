"""A turn while it runs, and how it ended."""

from collections.abc import Sequence
from pathlib import PurePath

from exf_weixin.base.text import excerpt
from exf_weixin.model import Ending, Report, TurnRecord, Verdict
from exf_weixin.phrases import code, duration, label, mention_of

ENDINGS = {
    Ending.FINISHED: "",
    Ending.CUT_SHORT: "（回答达到长度或步数上限，被截断了。发「继续」可以接着来。）",
    Ending.BROKEN_OFF: "（这一轮中途断了，没有做完。）",
    Ending.STOPPED: "（这一轮已停下，没有做完。）",
}
_WITHOUT_WORDS = {
    Verdict.NO: "请求被拒绝后，这一轮就结束了。想换个做法，直接告诉它。",
    Verdict.UNANSWERED: "请求没等到答复，这一轮就结束了。发「继续」可以让它再试。",
}
SESSION_LOST = "（原来的会话接不上了，已另开一个，只带上了最近的对话记录。）"
HISTORY_SHORTENED = "（对话太长，较早的内容这次没有全部带上。）"
OUTPUT_LOST = "（它的输出里有一段读不懂，这个回答可能不完整。）"
STOPPED_TOO_LATE = "（取消之前，这一轮已经结束了。）"
NO_MORE_WORDS = "这一轮结束了，它没有再说什么。"
COMPACTED = "已压缩对话，腾出了上下文空间。"


def no_words(verdict: Verdict | None, steps: int) -> str:
    if verdict and verdict in _WITHOUT_WORDS:
        return _WITHOUT_WORDS[verdict]
    if steps:
        return f"{NO_MORE_WORDS}发 /log 看它做了哪些事。"
    return "这一轮结束了，但没有返回任何内容。可以换个说法再问一次。"


def steered(alias: str, texts: Sequence[str]) -> str:
    what = (mention_of(texts[0]) if texts[0] else "附件") + (f"等 {len(texts)} 条" if len(texts) > 1 else "")
    return f"已把{what}插进{label(alias)}正在做的这一轮。"


def waits(alias: str, running: str) -> str:
    return f"{label(alias)}还在处理{mention_of(running)}，新消息已排队，做完就轮到。不想等就发「停」。"


def later(alias: str) -> str:
    return f"好，等{label(alias)}做完这一轮再交给它。"


def command_after_later(command: str) -> str:
    advice = (
        "/auto 本来就会等这一轮做完，去掉 /later 再发。" if command == "/auto" else f"要用 {command}，请去掉 /later。"
    )
    return f"/later 后面要写交代的事，不能接命令，所以这条没有执行。{advice}"


def latest_step(report: Report) -> str:
    """The agent's own list says more than its last tool call."""
    return f"{report.plan.position}/{report.plan.total} {report.plan.title}" if report.plan else report.last_step


def edited_files(paths: Sequence[str], count: int, most_named: int) -> str:
    names = "、".join(excerpt(PurePath(path).name) for path in paths[:most_named])
    return f"改了 {count} 个文件：{names}{' 等' if count > most_named else ''}"


def progress(alias: str, seconds: float, step: str) -> str:
    return f"{label(alias)}已做了 {duration(seconds)}" + (
        f"，最近一步：{excerpt(step, 60)}" if step else "，还在继续。"
    )


def mode_changed(name: str) -> str:
    return f"（它的模式已变为 {excerpt(name, 60)}，发 /mode 可以改。）"


def background_ended(commands: Sequence[str]) -> str:
    which = f"「{excerpt(commands[0], 60)}」" + (f"等 {len(commands)} 个" if len(commands) > 1 else "")
    return f"的会话已关闭，它留在后台的命令{which}也一并结束了。"


def log(name: str, turn: TurnRecord) -> str:
    report, task = turn.report, mention_of(turn.task, otherwise="")
    parts = [f"{label(name)}{'上一轮' if turn.ended_at else '正在处理'}{task}"]
    for unit, latest, count in (
        ("步", report.steps, report.step_count),
        ("次同意", report.granted, report.grant_count),
    ):
        if latest:
            parts += (f"共 {count} {unit}" + (f"，最近的 {len(latest)} 个：" if count > len(latest) else "："),)
            parts += (code("\n".join(latest)),)
    return "\n".join(parts) if len(parts) > 1 else parts[0] + "，没有报告任何步骤。"


def no_log(alias: str) -> str:
    return f"{label(alias)}还没有可看的步骤。"
