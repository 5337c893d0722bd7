"""WeChat's limits on sending."""

from exf_weixin.model import ReplyKind
from exf_weixin.phrases import hint

WRITE_A_WORD = "你快一天没发消息了，再过一会儿微信就不让我发了。随便回一句，接下来的结果才能按时送到。"
BELL_TITLE = "微信助手"
BELL_TEST = "门铃通了。以后有消息发不到微信，会在这里提醒你。"


def bell(count: int, *, login_is_stale: bool) -> str:
    """It passes through another service, so it tells nothing but a number."""
    waiting = f"有 {count} 条消息发不到微信。" if count else ""
    if login_is_stale:
        # No whole command, whose path could tell that service the user's name.
        return f"{waiting}微信登录已失效。请在电脑上像第一次那样运行 start 命令，重新扫码。"
    return f"{waiting}在微信里给助手随便发一句，就能收到。"


def budget_spent(*, more_waits: bool, any_word_will_do: bool = True) -> str:
    how = "随便回一句或发 /more" if any_word_will_do else "发 /more"
    if more_waits:
        return f"（微信限制了连续发送的条数，还有内容没发完。{how} 就能接着收。）"
    return f"（微信限制了连续发送的条数。如果还在等后续内容，请{how}。）"


def undeliverable(kind: ReplyKind) -> str:
    if kind is ReplyKind.REQUEST:
        return "有一个请求发不到微信，已按拒绝处理。这一步需要的话，请在电脑上做。"
    return f"有一条回复可能没发到微信，已搁置。发 /retry 重发，或在电脑上用 {hint('pending')} 查看。"


def part(number: int, count: int) -> str:
    return f"（{number}/{count}）"
