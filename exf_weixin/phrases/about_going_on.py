"""Work that nobody watches: a yes in advance, a turn that broke off, and a usage limit."""

from collections.abc import Sequence

from exf_weixin.model import Report
from exf_weixin.phrases import about_turns, code, label, mention_of
from exf_weixin.phrases.about_schedules import moment

AUTO_MUST_BE_TYPED = "/auto 会预先同意所有权限请求，所以只认打字。这条没有执行，请打字再发一次。"
REST_NOT_SENT = "后面的话没有发出，要说的话请单独发一条。"
AUTO_IN_A_DRAFT = (
    "正在攒消息，/auto 不能只管其中一条，所以这条没有执行。请先发 /done 或 /cancel，再把整件事写在 /auto 后面。"
)
AUTO_FOR_WHOM = "不确定是要交给谁，所以这条没有执行。请在 /auto 后面先 @ 要交给的那一位，再写要做的事。"
TOO_LATE_FOR_A_YES = "这一轮没有预先同意；等它来问时，可以回「都同意」。"
AUTO = "权限请求都预先同意"
AUTO_IN_EACH_RUN = f"运行时的{AUTO}。\n"
WHEN_IT_ENDS = "等用量恢复后自动继续"
OTHER_WAYS = "也可以发「继续」现在就试，或发 /retry 从头再做。"
HOW_TO_BY_QUOTING = "引用这条回复「继续」，从断的地方接着做。"
ASKED_AGAIN_LATER = "先不用答：连接器停止了，恢复后会再问你"
_STEPS_SHOWN, _FILES_NAMED = 3, 5


def agreed_in_advance(name: str, *, waits: bool) -> str:
    turn = "做到这一条时" if waits else "这一轮"
    return f"{label(name)}{turn}的{AUTO}，直到它做完或你再插话。计划、提问和队友的请求仍会问你。"


def command_after_auto(command: str) -> str:
    timed = "要定时又预先同意，把 /auto 写在时间后面，比如：/at 明天 4:00 /auto 迁移数据库"
    advice = {
        "/at": timed,
        "/every": timed,
        "/continue": "要接着做又预先同意，发 /auto 继续。",
        "/later": "/auto 本来就会等这一轮做完，去掉 /later 再发。",
    }
    return f"/auto 后面要写交代的事，不能接 {command}，所以这条没有执行。{advice.get(command, '')}"


def name_out_of_place(name: str) -> str:
    return (
        f"不确定是不是要交给{label(name)}，所以这条没有执行。"
        f"是的话，把名字写成 @{name}，紧跟在 /auto 后面，整条再发一次；"
        "不是的话，在 /auto 后面先 @ 要交给的那一位。"
    )


def auto_is_off(names: Sequence[str]) -> str:
    others = "要收回其他对话的，单独发 /auto off。" if names else ""
    return (
        f"{'、'.join(map(label, names))}正在做的和排队的都没有预先同意，不用关。{others}"
        "定时任务里写的 /auto，要用 /unschedule 删掉重设。"
    )


def done_so_far(report: Report) -> str:
    lines = []
    if report.plan:
        lines.append(f"做到了 {about_turns.latest_step(report)}。")
    steps = list(report.steps)
    for request in reversed(report.not_granted):
        if steps and steps[-1] == request:  # an agent reports a step before it asks for it
            steps.pop()
    if steps:
        count = report.step_count - len(report.steps) + len(steps)
        lines += (f"已经开始了 {count} 步，最后是：", code("\n".join(steps[-_STEPS_SHOWN:])))
    if report.files:
        lines.append(about_turns.edited_files(report.files, report.file_count, _FILES_NAMED))
    if report.not_granted:
        lines += ("这一轮里没得到同意、没有执行的：", code("\n".join(report.not_granted[-_STEPS_SHOWN:])))
    return "".join(f"{line}\n" for line in lines)


def how_to(name: str) -> str:
    """`name` is empty for the current conversation."""
    return f"发「{f'@{name} ' if name else ''}继续」从断的地方接着做。"


def going_on(name: str, task: str) -> str:
    return f"好，{label(name)}接着做{mention_of(task)}。"


def for_whom(names: Sequence[str]) -> str:
    ways = "或".join(f"「@{name} 继续」" for name in names)
    return f"不确定是让谁继续，所以什么都没做。请说{ways}。"


def gone_on_by_itself(name: str, task: str) -> str:
    return f"{label(name)}的用量恢复了，接着做{mention_of(task)}。"


def may_have_missed(added: Sequence[str]) -> str:
    words = "、".join(mention_of(text, "附件") for text in added)
    return f"你中途补充的{words}，它中断前可能还没看到，我没有替你重发。要紧的话请再发一遍。" if added else ""


def already_going_on(name: str) -> str:
    return f"{label(name)}已经在接着做了。"


def nothing(name: str, *, is_held: bool) -> str:
    if is_held:
        return f"{label(name)}的那一条没法接着做。发 /retry 从头再来，或发 /skip 跳过。"
    return f"{label(name)}最近的一轮没有中断，没什么要接着做的。有新的要求，直接告诉它。"


def auto_for_which(name: str) -> str:
    return (
        f"{label(name)}中断的不是这个对话，所以这条没有执行。要接着做那件事，请引用那条中断通知发 /auto 继续；"
        "要在这个对话里做，请把事情写完整。"
    )


def only_elsewhere(name: str) -> str:
    return f"{label(name)}中断的不是这个对话。要接着做，请引用那条中断通知说「继续」。"


def lapsed(name: str, task: str) -> str:
    return f"{label(name)}的请求一直没等到答复，{mention_of(task)}先停下了，没有当作拒绝。"


def limit_met(task: str, resets_at: float) -> str:
    return f"用量已到上限，{moment(resets_at)} 恢复。{mention_of(task)}还没做完，怎么办？"


def hand_to(alias: str, *, is_elsewhere: bool) -> str:
    return f"交给 {alias} 接着做" + ("（它在另一台电脑上，看不到已做的改动）" if is_elsewhere else "")


def will_go_on(name: str, task: str, at: float) -> str:
    return f"{label(name)}的用量已到上限，{mention_of(task)}会在 {moment(at)} 自动继续。不要了就说「停」。"


def waiting(task: str, at: float | None) -> str:
    return f"{mention_of(task)}遇到用量上限，" + (f"{moment(at)} 自动继续" if at else "在等你决定")


def behind_a_limit(name: str, waiting: str) -> str:
    return f"消息已排队。{label(name)}的{waiting}；不要那一条了就说「停」。"


def not_gone_on(name: str, task: str) -> str:
    return f"{label(name)}的{mention_of(task)}已搁置，不会自动继续。"


def overtaken_at_the_desk(name: str, task: str) -> str:
    return f"{label(name)}的会话后来在电脑上用过了，所以{mention_of(task)}没有自动继续，免得做两遍。"


def too_late(name: str) -> str:
    return f"{label(name)}的请求等得太久，那一轮已经停下。发「@{name} 继续」接着做，它还需要的话会重新问你。"


def nothing_to_agree_to(name: str) -> str:
    return f"{label(name)}被设为拒绝所有权限请求，/auto 对它不起作用，这条按普通消息处理。"


def stopped(name: str, task: str) -> str:
    return f"好，{label(name)}的{mention_of(task)}不再继续。"


def wait_ended(name: str, task: str) -> str:
    return f"{label(name)}在等用量恢复的{mention_of(task)}也不再继续。"
