"""Models, and what they were not given."""

import re
from collections.abc import Sequence

from exf_weixin.base.errors import Cause
from exf_weixin.model import HISTORY_TURNS, MOST_TOOL_CALLS
from exf_weixin.model.usage import Tally

TURNS_DROPPED = "（模型的上下文满了，较早的对话这次没有带上。）"
RESULTS_CUT = "（模型的上下文满了，它查到的内容这次只带上了一部分。）"
TOO_MANY_CALLS = f"一轮最多用 {MOST_TOOL_CALLS} 次工具，已经用完了，事情可能还没办完。发「继续」可以接着来。"
CALL_NOT_MADE = "模型最后还想用一次工具，但那一步没有执行。"
NO_LAST_WORDS = "（模型用了工具，但没有给出回答。）"
NOT_ASKED = "这条消息没有交给模型。"
BROKEN_OFF_BY = {
    Cause.FILTERED: "后面的内容没有通过服务商的审核。如果接下来的消息也被拦下，说「新对话」重新开始。",
    Cause.TOO_LONG: "模型的上下文满了，写不下去。可以说「新对话」重新开始。",
    Cause.SERVER_ERROR: "服务商那边繁忙或出错了，发「继续」可以接着来。",
}


def did_not_fit(name: str, chars: int) -> str:
    return f"模型一次装不下「{name}」的全文，这次只给它看了开头约 {chars:,} 字。"


def cut_by_the_server(tokens: int) -> str:
    return (
        f"注意：模型的服务只读了约 {tokens:,} 个 token，其余内容被它截掉了，这个回答可能不可靠。"
        "请调大它的上下文长度，或说「新对话」后分几次发。"
    )


def cannot_see(name: str) -> str:
    return f"这个模型看不了图片「{name}」。"


def seen_by_another(chosen: str, seeing: str) -> str:
    return f"（对话里有图片，{chosen} 看不了，这次由 {seeing} 回答。）"


def scan_cut(name: str, given: int, count: int) -> str:
    return f"「{name}」有 {count} 页扫描页，模型这次只看了其中 {given} 页。其余的请拆开再发。"


def where_to_top_up(page: str) -> str:
    return f"去这里充值：{page}"


def top_up_link(detail: str) -> str:
    """Those words, if a failure's detail begins with them and they have a link."""
    found = re.match(where_to_top_up(r"https://\S+"), detail)
    return found[0] if found else ""


def tokens_used(today: Tally, month: Tally, month_of_all: Tally) -> str:
    lines = [f"今天：{_tally(today)}", f"本月：{_tally(month)}"]
    if month_of_all != month:
        lines.append(f"本月所有模型和角色合计：{_tally(month_of_all)}")
    return "\n".join((*lines, "费用以服务商的账单为准。"))


def _tally(used: Tally) -> str:
    if not used.calls:
        return "还没有用过"
    if used.uncounted == used.calls:
        return f"调用 {used.calls:,} 次，服务商没有报告 token 数"
    cached = f"（其中 {used.cached:,} 命中缓存）" if used.cached else ""
    uncounted = f"，另有 {used.uncounted:,} 次调用没有报告用量" if used.uncounted else ""
    return f"{used.prompt + used.answer:,} 个 token，输入 {used.prompt:,}{cached}，输出 {used.answer:,}{uncounted}"


def too_large_to_see(name: str) -> str:
    return f"图片「{name}」太大，没法交给模型。请不要选「原图」，或少发几张。"


def never_arrived(name: str) -> str:
    return f"「{name}」没能下载下来，模型看不到它。"


def aged_out(names: Sequence[str]) -> str:
    return f"（模型只记得最近 {HISTORY_TURNS} 轮对话，从这一轮起看不到{_listed(names)}了。还要用的话，请再发一次。）"


def not_given_again(names: Sequence[str]) -> str:
    return f"（之前的{_listed(names)}这次没能带给模型。还要用的话，请再发一次。）"


def _listed(names: Sequence[str]) -> str:
    return "".join(f"「{name}」" for name in names)
