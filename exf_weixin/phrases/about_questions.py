"""Questions, and what became of their answers."""

import unicodedata
from collections.abc import Sequence

from exf_weixin.model import Grant, Permission
from exf_weixin.phrases import code, duration, label
from exf_weixin.text import excerpt

NO_OPEN_REQUEST = "现在没有等待答复的权限请求，之前的都已结束。"
GUEST_WAITS = "这一步需要主人同意，正在询问。"


def _visible(text: str) -> str:
    """With control and direction characters spelled out, since they could hide part of a command."""
    hidden = ("Cc", "Cf", "Cs", "Zl", "Zp")
    return "".join(ascii(c)[1:-1] if c not in "\n\t" and unicodedata.category(c) in hidden else c for c in text)


def request_summary(request: Permission) -> str:
    return _visible(request.detail if request.title in request.detail else f"{request.title}\n{request.detail}".strip())


def permission_request(number: int, alias: str, summary: str, guest: str | None, seconds: float) -> str:
    cause = f"（由访客 {guest} 发起）" if guest else ""
    always = "" if guest else f"同意且不再问：/approve {number} always。"
    return (
        f"权限请求 #{number}：{label(alias)}想执行{cause}\n{code(summary)}\n"
        f"回复「同意」或「拒绝」，也可以发 /approve {number} 或 /deny {number}。{always}"
        f"{duration(seconds)}内不答复视为拒绝。"
    )


def request_menu(requests: Sequence[tuple[int, str, str]], *, lapsed: bool) -> str:
    entries = "\n".join(f"#{n} {label(alias)}\n{code(excerpt(summary, 200))}" for n, alias, summary in requests)
    intro = "刚有请求过期了，为免弄错，请带上编号答复。" if lapsed else "请带上编号答复。"
    return f"{intro}正在等待的：\n{entries}\n比如 /approve {requests[0][0]} 或 /deny {requests[0][0]}"


def not_seen_yet(number: int) -> str:
    return f"你答复时，权限请求 #{number} 还没送到手机上，所以不算数。请看过后再答复。"


def answered_too_late(number: int) -> str:
    return f"对权限请求 #{number} 的答复来得太晚，为免意外，已按拒绝处理。还需要的话，请让助手再做一次。"


def no_such_request(number: int) -> str:
    return f"权限请求 #{number} 不存在或已结束。发 /status 看哪些还在等待。"


def decided(number: int, decision: Grant) -> str:
    return {
        Grant.ONCE: f"已同意 #{number}，仅此一次。",
        Grant.ALWAYS: f"已同意 #{number}，并请助手记住这个选择。",
        Grant.DENY: f"已拒绝 #{number}。",
    }[decision]


def request_expired(number: int, alias: str) -> str:
    return f"{label(alias)}的权限请求 #{number} 没等到答复，已自动拒绝。"
