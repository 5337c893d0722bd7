"""WeChat's limits on sending."""

from exf_weixin.model import ReplyKind

MORE_WAITS = "（微信限制了连续发送的条数，还有内容没发完。回复 /more 继续。）"
MORE_MAY_FOLLOW = "（微信限制了连续发送的条数。如果还在等后续内容，请回复 /more。）"


def undeliverable(kind: ReplyKind) -> str:
    if kind is ReplyKind.REQUEST:
        return "有一个请求发不到微信，已按拒绝处理。这一步需要的话，请在电脑上做。"
    return "有一条回复可能没发到微信，已搁置。发 /retry 重发，或在电脑上用 `exf-weixin pending` 查看。"


def part(number: int, count: int) -> str:
    return f"（{number}/{count}）"
