"""Sessions in the user's terminals, and being away from them."""

from collections.abc import Sequence

from exf_weixin.base.text import clip, excerpt
from exf_weixin.phrases import ago, code, hint, label, numbered
from exf_weixin.phrases.about_options import resets

AWAY = "好，电脑上的请求和结果都会马上发给你。回来后说「我回来了」。"
BACK = "欢迎回来。电脑上等久了的请求，仍然会发到这里。"
NO_SESSIONS = "还没有可以接着聊的会话。"
NO_WAY_IN = "（这个终端收不到手机发的话：它的版本较旧，或者是在 desk install 之前打开的。通知和批准不受影响。）"
SUBAGENT_WAITS = "的子任务有个请求在等你，这一个只能在电脑上答。说「我走了」以后，这类请求就会发到手机上。"
ASKED_UNHEARD = "有个请求在等你。连接中断过，它只能在电脑上答了。"
CLOSED_MID_TURN = "的终端关闭了，这一轮没有做完。引用这条消息回复，可以接着做。"
UNREADABLE_REQUEST = "在电脑上等你答复，但这个请求的格式读不懂，只能在电脑上处理。"
ALLOWED_FIRST = "的那个请求，电脑上抢先同意了，你的拒绝没有生效。"
REFUSED_FIRST = "的那个请求没有执行：电脑上抢先拒绝或打断了它。"
ANSWER_NOT_TAKEN = "没有收下你刚才的答复，可能是电脑上已经先答了。"
ANSWER_UNREADABLE = "（没能读到它的回答，请在电脑上查看。）"
FOR_THIS_SESSION = "只在这个会话里有效"
UNTIL_IT_IS_CLOSED = "到这个终端关闭为止"
STOPPED = "已让它停下。已经启动的命令可能还在跑。"
LEFT_WAITING = "暂时不能在手机上答了：连接器停止了。它还在电脑上等着，连接器恢复后会再通知你"
WAITS_AT_THE_DESK = "在电脑上等你答复"
OPEN, WORKING, WAITING, HELD = "开着", "正在工作", "在等答复", "在等你决定"
STATES = {"idle": OPEN, "busy": WORKING, "active": WORKING, "waiting": WAITING}


def not_run(texts: Sequence[str]) -> str:
    quoted = "".join(f"「{excerpt(text, 200)}」" if text.strip() else "你发的附件" for text in texts)
    return f"停下时还没读到{quoted}，所以没有执行。还需要的话，请再发一次。"


def no_more_asking(rules: str) -> str:
    return f"不再问 {rules}"


def switch_mode(mode: str) -> str:
    return f"切换到 {mode} 模式（改文件不再问）" if mode == "acceptEdits" else f"切换到 {mode} 模式"


def form_waits(server: str, message: str, *, hint: bool = False) -> str:
    """`hint` where being away would have brought it to the phone."""
    asker = f"的工具 {excerpt(server)} " if server else ""
    line = f"{asker}在等你答复：「{excerpt(message, 200)}」这一个只能在电脑上答。"
    return f"{line}说「我走了」以后，这类问题就会发到手机上。" if hint else line


def allow_access(directories: str) -> str:
    return f"允许访问 {directories}"


def entry(alias: str, project: str, title: str, age: float | None, state: str) -> str:
    when = "" if age is None else ago(age)
    return (
        f"{label(alias)}{excerpt(project)}："
        f"{excerpt(title, 40) or '（无标题）'}（{'，'.join(filter(None, (when, state))) or '时间不详'}）"
    )


def listing(entries: Sequence[str], notes: Sequence[str], failures: Sequence[str]) -> str:
    if failures and not entries:
        return "\n".join(("没能列出会话：", *failures, *notes))
    listed = f"最近的会话：\n{numbered(entries)}\n\n回复序号，就接着那个会话聊。" if entries else NO_SESSIONS
    return "\n".join((listed, *failures, *notes))


def reopening(alias: str, command: str) -> str:
    return f"想在电脑上接着和{label(alias)}聊，在它的目录里运行：`{command}`"


def reopening_over_ssh(alias: str, command: str) -> str:
    return f"想在电脑上接着和{label(alias)}聊，在终端里运行：`{command}`"


def continued(alias: str, title: str, cwd: str, last_answer: str) -> str:
    said = f"\n它最后说：\n{clip(last_answer, 1500)}\n" if last_answer.strip() else ""
    return f"{label(alias)}已接上「{excerpt(title, 40) or '这个会话'}」，直接发消息就行。工作目录：\n{code(cwd)}{said}"


def directory_gone(cwd: str) -> str:
    return f"这个会话的目录已经不在了，没法接着聊：\n{code(cwd)}"


def at_a_limit(ends_at: float | None, *, continues: bool) -> str:
    reached = f"用量已到上限，{resets(ends_at)}。" if ends_at else "用量已到上限，不知道何时恢复。"
    if not continues:
        return f"{reached}电脑上的 Claude 不会自己接着做，恢复后请再给它发消息。"
    certainly = "会" if ends_at else "可能会"
    return f"{reached}按电脑上 Claude 的设置，只要终端开着、电脑没休眠，它到时{certainly}自己接着做，不用再发一遍。"


def not_installed() -> str:
    return f"不过终端还没有接上：请先在电脑上运行 {hint('desk install')}。"
