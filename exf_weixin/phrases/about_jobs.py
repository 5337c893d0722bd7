"""What became of a message."""

import re
from collections.abc import Sequence

from exf_weixin.base.errors import Cause
from exf_weixin.model import Reason
from exf_weixin.phrases import code, hint, label, mention_of, numbered
from exf_weixin.phrases.about_models import top_up_link
from exf_weixin.phrases.about_options import resets

_NO_BALANCE = "模型账户的余额或额度用完了"
CAUSES = {
    Cause.UNREACHABLE: "连不上它的服务，请确认服务已启动",
    Cause.UNAUTHORIZED: "API 密钥被拒绝，请在电脑上更正",
    Cause.MISSING_KEY: "还没有 API 密钥，请在电脑上填入",
    Cause.NO_BALANCE: f"{_NO_BALANCE}，请到服务商的网站充值",
    Cause.FREE_QUOTA_SPENT: "这个模型的免费额度用完了。请到服务商的控制台关闭「免费额度用完即停」，或发 /model 换一个",
    Cause.FILTERED: "内容没有通过服务商的审核。请换个说法；如果问题出在之前的对话或文件，说「新对话」重新开始",
    Cause.MODEL_GONE: "这个模型不存在、已下线或还没开通，请发 /model 换一个",
    Cause.TOO_LONG: "内容太长，模型一次装不下。请分几次发，或发 /model 换一个",
    Cause.UNTRUSTED_CERTIFICATE: "电脑不信任它的服务器证书，请检查电脑的时间、代理和证书设置",
    Cause.RATE_LIMITED: "请求太频繁，被限流了",
    Cause.USAGE_LIMIT: "它的账号用量已到上限",
    Cause.SERVER_ERROR: "它的服务出错了",
    Cause.BAD_RESPONSE: "它的服务返回了无法识别的内容",
    Cause.CONNECTION_LOST: "没等到回应，连接就断了",
    Cause.REFUSED: "它拒绝了这条消息",
    Cause.NO_SSH: "电脑上没有 ssh，请先安装 OpenSSH 客户端",
    Cause.HOST_UNREACHABLE: "连不上它所在的电脑，请确认那台电脑开着、网络通畅",
    Cause.HOST_KEY_UNKNOWN: "还不认识它所在的电脑，请在终端里用 ssh 连一次，核对指纹",
    Cause.HOST_KEY_CHANGED: "它所在电脑的主机密钥变了，可能是重装过，也可能有人冒充，请在终端里用 ssh 连一次查明",
    Cause.HOST_REFUSES_KEY: "它所在的电脑不接受登录，请用 ssh-copy-id 装上公钥；私钥有口令的，先用 ssh-add 解锁",
    Cause.HOST_LOST: "和它所在电脑的连接断了",
    Cause.NOT_COPIED: "附件没能传到它所在的电脑上，请看看那边的磁盘是不是满了",
    Cause.MISSING_PROGRAM: "找不到它的程序，请在电脑上安装",
    Cause.MISSING_DIRECTORY: "工作目录不存在，请恢复目录，或者 /cancel 后用 /cwd 换一个",
    Cause.NEEDS_LOGIN: "它还没登录，或者登录已失效，请在电脑上打开它登录一次",
    Cause.START_FAILED: "它的程序启动失败，请在电脑上手动运行看看",
    Cause.TOO_OLD: "它的程序版本太旧，请在电脑上升级",
    Cause.CRASHED: "它的程序中途退出了",
    Cause.LINE_TOO_LONG: "它的单行输出超过了 64 MiB 的上限",
    Cause.TURN_FAILED: "它在处理时报错了",
    Cause.WRITER_BUSY: "这个对话正被电脑上的 Codex 占用，请等它结束或关掉那边的对话",
    Cause.UNKNOWN_MODE: "看不出它现在的模式会不会先问你，所以没有开始。请发 /mode 选一个模式",
    Cause.CHAT_MISSING: "这个会话已不存在，请发 /sessions 另选一个",
    Cause.MODEL_UNREACHABLE: "连不上模型，还在重试。不想等就说「停」",
    Cause.OPEN_ELSEWHERE: ("这个会话正开在电脑的终端里，现在送不进去。请在那边关掉它，或运行 {command} 后重开"),
    Cause.STOPPED_AT_DESK: "这个会话在电脑上被按停了，要有人在那边操作一下才能再接收消息",
    Cause.INTERRUPTED: "连接器中途停止过",
    Cause.INTERNAL: "连接器内部出错，请在电脑上运行 {command} 查看",
}
_COMMANDS = {
    Cause.OPEN_ELSEWHERE: "desk install",
    Cause.INTERNAL: "logs",
}
_CAUSES_WITH_A_KEY = {
    Cause.UNAUTHORIZED: "API 密钥被拒绝，请在电脑上运行 {command} 更换",
    Cause.MISSING_KEY: "还没有 API 密钥，请在电脑上运行 {command} 填入",
}
FOR_THE_OWNER_TO_MEND = {
    Cause.UNAUTHORIZED: "API 密钥被拒绝，请告诉主人。",
    Cause.MISSING_KEY: "还没有 API 密钥，请告诉主人。",
    Cause.NO_BALANCE: f"{_NO_BALANCE}，请告诉主人。",
}
_STATUS = re.compile(r"HTTP (\d{3})\b\s*")
_CHINESE = re.compile("[一-鿿]")
# With these a model's detail is an address, or the only clue. With the others it says the cause again, in English.
_NEED_THEIR_DETAIL = (Cause.REFUSED, Cause.UNREACHABLE, Cause.UNTRUSTED_CERTIFICATE, Cause.INTERNAL)
_CAUSES_ON_A_HOST = {
    Cause.MISSING_PROGRAM: "找不到它的程序，请在 {host} 上安装",
    Cause.NEEDS_LOGIN: "它还没登录，或者登录已失效，请在 {host} 上打开它登录一次",
    Cause.START_FAILED: "它的程序启动失败，请在 {host} 上手动运行看看",
    Cause.TOO_OLD: "它的程序版本太旧，请在 {host} 上升级",
}
REASONS = {
    Reason.MAX_ATTEMPTS: "多次重试仍失败",
    Reason.MAX_AGE: "太久没能办成",
    Reason.REJECTED: "被拒绝或出错",
    Reason.STALE: "发出太久才收到",
    Reason.LAPSED: "请求没等到答复",
    Reason.INTERRUPTED: "命令中途断了",
    Reason.MISSED: "到时间没能运行",
    Reason.AGENT_REMOVED: "助手已被移除",
    Reason.CONTACT_REMOVED: "当时没有使用权限",
    Reason.QUOTE_UNRESOLVED: "找不到引用的内容",
    Reason.SET_ASIDE: "不确定是在答复什么",
    Reason.UNADDRESSED: "还不知道是发给谁的",
    Reason.SKIPPED: "已跳过",
    Reason.DISCARDED: "已丢弃",
    Reason.UNDELIVERABLE: "回复被微信拒收",
}
NOTHING_TO_RETRY = "没有需要重试的消息。"
FROM_THE_START = "要从头再做，发 /retry。"
NOTHING_TO_SKIP = "没有在等你决定的消息。"


def trouble(cause: Cause) -> str:
    return CAUSES[cause].format(command=hint(_COMMANDS[cause])) if cause in _COMMANDS else CAUSES[cause]


def why(
    cause: Cause,
    detail: str = "",
    resets_at: float | None = None,
    host: str = "",
    *,
    keyed_agent: str = "",
    is_model: bool = False,
) -> str:
    """`keyed_agent` is the agent's id, if `agents key` takes it."""
    if cause is Cause.NO_BALANCE and (link := top_up_link(detail)):
        return f"{_NO_BALANCE}。{link}"  # in a code block it could not be tapped
    said = _CAUSES_ON_A_HOST[cause].format(host=host) if host and cause in _CAUSES_ON_A_HOST else trouble(cause)
    if keyed_agent and cause in _CAUSES_WITH_A_KEY:
        said = _CAUSES_WITH_A_KEY[cause].format(command=hint(f"agents key {keyed_agent}"))
    if status := _STATUS.match(detail):
        said, detail = f"{said}（错误码 {status[1]}）", detail[status.end() :]
    if is_model and cause not in _NEED_THEIR_DETAIL and not _CHINESE.search(detail):
        detail = ""
    return said + (f"，{resets(resets_at)}。" if resets_at else "。") + (f"\n{code(detail)}" if detail else "")


def tried_again_anyway(alias: str, text: str) -> str:
    return f"{label(alias)}的{mention_of(text)}还在自动重试，不用重发。"


def got_through(alias: str, text: str) -> str:
    return f"{label(alias)}已经收到{mention_of(text)}，正在处理，不用重发。"


def will_retry(alias: str, text: str, reason: str) -> str:
    return f"{label(alias)}暂时没收到{mention_of(text)}：{reason}\n消息已保存，会自动重试，不用重发。"


def will_finish(alias: str, text: str, reason: str) -> str:
    return f"{label(alias)}还没答完{mention_of(text)}：{reason}\n之后会自动接着做，不用重发。"


def behind_an_empty_balance(alias: str) -> str:
    return f"消息已保存。{label(alias)}刚才因为余额用完没能回答，充值后会自动按顺序回答，不用重发。"


def will_read_again(alias: str, text: str, reason: str) -> str:
    return f"{label(alias)}已接下{mention_of(text)}，但暂时取不到结果：{reason}\n会继续去取，不会重复执行。"


def held(alias: str, text: str, reason: str, go_on: str = "") -> str:
    if go_on:
        return (
            f"{label(alias)}的{mention_of(text)}中断了：{reason}\n{go_on}"
            "也可以发 /retry 从头再做，或发 /skip 跳过。在这之前，后面的消息先暂停。"
        )
    return (
        f"无法确定{label(alias)}有没有执行{mention_of(text)}：{reason}\n"
        "为免重复执行，这条和后面的消息已暂停。说「重试」再执行一次，或说「跳过」（/retry、/skip）。"
    )


def behind_held(alias: str) -> str:
    return f"消息已排队，但{label(alias)}的上一条还在等你决定：说「重试」再执行一次，或说「跳过」（/retry、/skip）。"


def failed(alias: str, text: str, reason: str) -> str:
    return f"{label(alias)}没能完成{mention_of(text)}：{reason}"


def set_aside(alias: str, text: str, reason: str, go_on: str = "") -> str:
    if go_on:
        return f"{failed(alias, text, reason)}\n{go_on}{FROM_THE_START}"
    return f"{failed(alias, text, reason)}\n消息已搁置，不再自动重试。要再试就说「重试」，或以后发 /retry。"


def agent_gone(alias: str, text: str) -> str:
    return (
        f"{label(alias)}已不可用或换了电脑，{mention_of(text)}已搁置。请 @ 别的助手再发一次，或者恢复它之后发 /retry。"
    )


def gave_up(reason: Reason) -> str:
    return f"{REASONS[reason]}。"


def stale(texts: Sequence[str]) -> str:
    which = mention_of(texts[0]) + (f"等 {len(texts)} 条消息" if len(texts) > 1 else "")
    return f"{which}发出很久后电脑才收到，为免意外，没有执行。还需要的话，说「重试」或发 /retry。"


def warning(alias: str, reason: str) -> str:
    return f"{label(alias)}{reason}"


def retry_entry(alias: str, text: str, reason: Reason | None) -> str:
    return f"{label(alias) if alias else ''}{mention_of(text)}：{REASONS[reason] if reason else '可能已执行过'}"


def retry_menu(entries: Sequence[str], older: int, *, is_a_repeat: bool) -> str:
    more = f"\n\n更早的还有 {older} 条，可在电脑上用 {hint('pending')} 查看。" if older else ""
    how = "回复序号，或说「全部重试」（/retry all；已跳过的、不确定是答复什么或给谁的，只能按序号）。"
    if is_a_repeat:
        how = "这句紧跟着上一句，可能是发重了，所以没有执行。要重试，请回复序号。"
    return f"要重试哪一条？\n{numbered(entries)}\n\n{how}{more}"


def skip_menu(entries: Sequence[str]) -> str:
    return f"要跳过哪一条？\n{numbered(entries)}\n\n回复序号。"


def retrying(texts: Sequence[str], left_out: int = 0) -> str:
    done = f"好，重试{mention_of(texts[0])}。" if len(texts) == 1 else f"好，重试这 {len(texts)} 条消息。"
    return done + (f"另有 {left_out} 条现在无法重试。" if left_out else "")


def cannot_retry(text: str) -> str:
    return f"{mention_of(text)}的助手已不可用，无法重试。请 @ 别的助手再发一次。"


def skipped(text: str) -> str:
    return f"已跳过{mention_of(text)}，后面的消息会继续处理。"


def skip_in_doubt(named: str, asker: str) -> str:
    to_skip = f"/skip {named}".strip()
    to_answer = f"是回答{label(asker)}的，请多说几个字，比如「@{asker} 那就跳过」。" if asker else ""
    return f"不确定「跳过」是指什么，所以什么都没做。搁置的消息不要了，就发 {to_skip}。{to_answer}"


def dismissed(count: int) -> str:
    return f"好，这 {count} 条搁置的消息不再提醒。它们还留着，要重试就发 /retry。"


def with_steered(count: int) -> str:
    return f"中途补充的 {count} 条跟它一起处理。" if count else ""


def skipped_with_it(count: int) -> str:
    return f"中途补充的 {count} 条也一起搁置了。" if count else ""
