"""All that the phone shows, and the few words that frame a prompt. Each says what happened and what to do next."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from exf_weixin.errors import Cause
from exf_weixin.model import Chat, Decision, Option, Permission, Reason, ReplyKind, Unreadable
from exf_weixin.text import excerpt


def code(text: str, language: str = "") -> str:
    """`text` in a fence that nothing inside it can close."""
    fence = "`" * max(3, max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.0f} 秒"
    return f"{seconds // 60:.0f} 分钟" if seconds < 7200 else f"{seconds // 3600:.0f} 小时"


def label(alias: str) -> str:
    return f"【{alias}】"


def _message(text: str) -> str:
    return f"「{excerpt(text, 20)}」" if text.strip() else "这条消息"


def _numbered(lines: Iterable[str]) -> str:
    return "\n".join(f"{number}. {line}" for number, line in enumerate(lines, 1))


# Choosing an agent

NO_AGENTS = "还没有可用的助手。请在电脑上运行 `exf-weixin agents add` 或 `exf-weixin agents sync` 添加。"


def agent_list(aliases: Sequence[str], current: str | None = None) -> str:
    if not aliases:
        return NO_AGENTS
    lines = "\n".join(f"- @{alias}" + ("（当前）" if alias == current else "") for alias in aliases)
    return f"可用的助手：\n{lines}\n\n在消息开头 @ 它就行，比如：@{aliases[0]} 你好"


def unknown_agent(name: str, aliases: Sequence[str]) -> str:
    return (
        f"没有叫「{name}」的助手，" if name else "@ 后面缺少名字，"
    ) + f"这条消息没有发出。\n\n{agent_list(aliases)}"


def choose_agent(aliases: Sequence[str]) -> str:
    return f"要交给谁？请 @ 一位助手再发一次。\n\n{agent_list(aliases)}" if aliases else NO_AGENTS


def switched(alias: str) -> str:
    return f"已切换到{label(alias)}，直接发消息就行。"


def help_text(example: str | None, *, owner: bool) -> str:
    lines = [
        f"在消息开头 @ 一位助手，比如：@{example or '名字'} 你好。之后不带 @ 的消息都交给它。"
        "可以一次 @ 几位，也可以引用一条回答接着说。\n",
        "- /agents 看有哪些助手",
        "- /use 名字 切换助手",
        "- /status 看进度",
        "- /new 开始新对话",
        "- /cancel 停止当前任务（加 all 连排队的一起取消）",
        "- /retry、/skip 重试或跳过没办成的消息",
        "- /more 接收剩下的回复",
        "- /pass 名字 把上一条回答转给它",
        "- /begin … /done 把几条消息合成一条",
        "- /config 看助手的模型等设置",
    ]
    if owner:
        lines += [
            "- /approve、/deny 同意或拒绝权限请求",
            "- /cwd 查看或更换工作目录",
            "- /get 路径 取回工作目录里的文件",
            "- /codex 接着电脑上的 Codex 对话聊",
        ]
    return "\n".join(lines)


# Commands

OWNER_ONLY = "这个命令只有主人能用。"
NOTHING_MORE = "没有等待发送的内容了。"
NOT_UNDERSTOOD = "处理这条消息时出了错，它没有执行。请再发一次；还不行的话，在电脑上运行 `exf-weixin logs` 看原因。"
TEXT_TOO_LONG = "文字超过了 1 MB 的上限，这条没有收下。请改用文件发送。"
QUEUE_FULL = "排队的消息已达 1000 条的上限，这条没有收下。等前面的处理完再发，或者发 /cancel all 清空。"
STALE_COMMAND = "这条 /retry 是很久以前发的，没有执行。还需要的话，请再发一次。"
NOTHING_TO_PASS = "还没有可以转交的回答。"
BEGUN = "好，接下来的消息和文件先攒着。发 /done 一起提交，发 /cancel 放弃。"
NOT_BEGUN = "现在没有在攒消息。先发 /begin，发完内容再发 /done。"
EMPTY_DRAFT = "没有攒到文字，已结束。如果发过文件，会跟下一条消息一起交给助手。"
DRAFT_DROPPED = "已放弃攒下的消息。要停止正在进行的任务，请再发一次 /cancel。"
USAGES = {
    "use": "/use 名字",
    "cancel": "/cancel [名字] [all]",
    "retry": "/retry [序号] 或 /retry all",
    "skip": "/skip [序号]",
    "approve": "/approve [编号] [always]",
    "deny": "/deny [编号]",
    "config": "/config 或 /config set 设置项 值",
    "pass": "/pass 名字 [补充的话]",
    "get": "/get 文件路径",
    "codex": "/codex [序号]",
}


def usage(command: str) -> str:
    return f"用法：{USAGES[command]}"


def collected(count: int) -> str:
    return f"已攒 {count} 条，发 /done 提交。"


def cleared(alias: str) -> str:
    return f"已和{label(alias)}开始新对话，之前的内容不再带上。"


def cancelled(alias: str, count: int, *, runs_on: bool) -> str:
    done = f"已取消{label(alias)}的 {count} 条消息。"
    return done + ("ExFlower 里已开始的任务停不下来，需要的话请在电脑上停止。" if runs_on else "")


def nothing_to_cancel(alias: str, busy: Sequence[str], *, held: bool) -> str:
    if held:
        return f"{label(alias)}有一条消息在等你决定：发 /retry 重试，或发 /skip 跳过。"
    return f"{label(alias)}现在没有任务。" + (f"要停止{label(busy[0])}，请发 /cancel {busy[0]}" if busy else "")


def status_running(text: str, seconds: float, step: str) -> str:
    return f"正在处理{_message(text)}，已用 {duration(seconds)}" + (f"，最近一步：{excerpt(step, 60)}" if step else "")


def status_held(text: str) -> str:
    return f"{_message(text)}在等你决定（/retry 或 /skip）"


def status_waiting(text: str, attempts: int) -> str:
    return f"{_message(text)}" + (f"已失败 {attempts} 次，稍后自动重试" if attempts else "即将开始")


def status_lane(alias: str, head: str, behind: int) -> str:
    return f"- {label(alias)}{head}" + (f"；后面还有 {behind} 条排队" if behind else "")


def status(current: str | None, lanes: Sequence[str], requests: Sequence[int], dead: int, draft: int | None) -> str:
    parts = [
        f"当前助手：{current}" if current else "还没有选助手，发 /agents 看看。",
        "\n".join(lanes) or "现在没有任务。",
    ]
    if requests:
        parts.append(f"权限请求 {'、'.join(f'#{number}' for number in requests)} 在等你答复（/approve 或 /deny）。")
    if dead:
        parts.append(f"有 {dead} 条消息被搁置，发 /retry 重试。")
    if draft is not None:
        parts.append(collected(draft))
    return "\n\n".join(parts)


# What became of a message

CAUSES = {
    Cause.UNREACHABLE: "连不上它的服务，请确认服务已启动",
    Cause.UNAUTHORIZED: "API 密钥被拒绝，请在电脑上更正后重启连接器",
    Cause.MISSING_KEY: "没有设置 API 密钥，请在电脑上设置后重启连接器",
    Cause.RATE_LIMITED: "请求太频繁，被限流了",
    Cause.SERVER_ERROR: "它的服务出错了",
    Cause.BAD_RESPONSE: "它的服务返回了无法识别的内容",
    Cause.CONNECTION_LOST: "没等到回应，连接就断了",
    Cause.REFUSED: "它拒绝了这条消息",
    Cause.MISSING_PROGRAM: "找不到它的程序，请在电脑上安装",
    Cause.MISSING_DIRECTORY: "工作目录不存在，请恢复目录，或者 /cancel 后用 /cwd 换一个",
    Cause.NEEDS_LOGIN: "它还没登录，请在电脑上打开它登录一次",
    Cause.START_FAILED: "它的程序启动失败，请在电脑上手动运行看看",
    Cause.CRASHED: "它的程序中途退出了",
    Cause.LINE_TOO_LONG: "它的单行输出超过了 64 MiB 的上限",
    Cause.TURN_FAILED: "它在处理时报错了",
    Cause.WRITER_BUSY: "这个对话正被电脑上的 Codex 占用，请等它结束或关掉那边的对话",
    Cause.CHAT_MISSING: "这个 Codex 对话已不存在，请发 /codex 另选一个",
    Cause.MODEL_UNREACHABLE: "连不上模型，还在重试。不想等可以发 /cancel",
    Cause.FILE_UNSUPPORTED: "读不了这个附件，只收到了你的文字",
    Cause.INTERRUPTED: "连接器中途停止过",
    Cause.INTERNAL: "连接器内部出错，请在电脑上运行 `exf-weixin logs` 查看",
}
REASONS = {
    Reason.MAX_ATTEMPTS: "多次重试仍失败",
    Reason.MAX_AGE: "太久没能办成",
    Reason.REJECTED: "被拒绝或出错",
    Reason.STALE: "发出太久才收到",
    Reason.AGENT_REMOVED: "助手已被移除",
    Reason.CONTACT_REMOVED: "当时没有使用权限",
    Reason.QUOTE_UNRESOLVED: "找不到引用的内容",
    Reason.SKIPPED: "已跳过",
    Reason.DISCARDED: "已丢弃",
    Reason.UNDELIVERABLE: "回复被微信拒收",
}
NOTHING_TO_RETRY = "没有需要重试的消息。"
NOTHING_TO_SKIP = "没有在等你决定的消息。"
EMPTY_ANSWER = "这一轮结束了，但没有返回任何内容。可以换个说法再问一次。"
CUT_SHORT = "（回答达到长度或步数上限，被截断了。发「继续」可以接着来。）"


def why(cause: Cause, detail: str = "") -> str:
    return f"{CAUSES[cause]}。" + (f"\n{code(detail)}" if detail else "")


def will_retry(alias: str, text: str, reason: str) -> str:
    return f"{label(alias)}暂时没收到{_message(text)}：{reason}\n消息已保存，会自动重试，不用重发。"


def will_read_again(alias: str, text: str, reason: str) -> str:
    return f"{label(alias)}已接下{_message(text)}，但暂时取不到结果：{reason}\n会继续去取，不会重复执行。"


def held(alias: str, text: str, reason: str) -> str:
    return (
        f"无法确定{label(alias)}有没有执行{_message(text)}：{reason}\n"
        "为免重复执行，这条和后面的消息已暂停。发 /retry 再执行一次，或发 /skip 跳过。"
    )


def behind_held(alias: str) -> str:
    return f"消息已排队，但{label(alias)}的上一条还在等你决定：发 /retry 再执行一次，或发 /skip 跳过。"


def failed(alias: str, text: str, reason: str) -> str:
    return f"{label(alias)}没能完成{_message(text)}：{reason}"


def set_aside(alias: str, text: str, reason: str) -> str:
    return f"{failed(alias, text, reason)}\n消息已搁置，不再自动重试。需要时发 /retry。"


def agent_gone(alias: str, text: str) -> str:
    return f"{label(alias)}已不可用，{_message(text)}已搁置。请 @ 别的助手再发一次，或者恢复它之后发 /retry。"


def gave_up(reason: Reason) -> str:
    return f"{REASONS[reason]}。"


def stale(texts: Sequence[str]) -> str:
    which = _message(texts[0]) + (f"等 {len(texts)} 条消息" if len(texts) > 1 else "")
    return f"{which}发出很久后电脑才收到，为免意外，没有执行。还需要的话，发 /retry。"


def warning(alias: str, reason: str) -> str:
    return f"{label(alias)}{reason}"


def retry_entry(alias: str, text: str, reason: Reason | None) -> str:
    return f"{label(alias) if alias else ''}{_message(text)}：{REASONS[reason] if reason else '可能已执行过'}"


def retry_menu(entries: Sequence[str], older: int) -> str:
    more = f"\n\n更早的还有 {older} 条，可在电脑上用 `exf-weixin pending` 查看。" if older else ""
    return f"要重试哪一条？\n{_numbered(entries)}\n\n发 /retry 序号，或发 /retry all 全部重试（已跳过的除外）。{more}"


def skip_menu(entries: Sequence[str]) -> str:
    return f"要跳过哪一条？\n{_numbered(entries)}\n\n发 /skip 序号。"


def retrying(texts: Sequence[str], left_out: int = 0) -> str:
    done = f"好，重试{_message(texts[0])}。" if len(texts) == 1 else f"好，重试这 {len(texts)} 条消息。"
    return done + (f"另有 {left_out} 条现在无法重试。" if left_out else "")


def cannot_retry(text: str) -> str:
    return f"{_message(text)}的助手已不可用，无法重试。请 @ 别的助手再发一次。"


def skipped(text: str) -> str:
    return f"已跳过{_message(text)}，后面的消息会继续处理。"


# Permission requests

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


def decided(number: int, decision: Decision) -> str:
    return {
        Decision.ONCE: f"已同意 #{number}，仅此一次。",
        Decision.ALWAYS: f"已同意 #{number}，并请助手记住这个选择。",
        Decision.DENY: f"已拒绝 #{number}。",
    }[decision]


def request_expired(number: int, alias: str) -> str:
    return f"{label(alias)}的权限请求 #{number} 没等到答复，已自动拒绝。"


# An agent's settings, directory and chats

NO_CODEX = "还没有 Codex 助手。请在电脑上运行 `exf-weixin agents add codex --preset codex`。"
NO_CHATS = "这台电脑上还没有 Codex 对话。直接 @ Codex 助手就能开始一个。"


def options(alias: str, found: Sequence[Option]) -> str:
    if not found:
        return f"{label(alias)}没有可调的设置。"
    lines = "\n".join(f"- {option.id}：{option.value or '默认'}{_choices(option)}" for option in found)
    return f"{label(alias)}的设置：\n{lines}\n\n修改：/config set 设置项 值"


def _choices(option: Option) -> str:
    shown = "、".join(option.choices[:20]) + (f" 等 {len(option.choices)} 个" if len(option.choices) > 20 else "")
    return f"（可选：{shown}）" if shown else ""


def no_such_option(name: str, alias: str, found: Sequence[Option]) -> str:
    return f"没有「{excerpt(name)}」这个设置项。\n\n{options(alias, found)}"


def no_such_value(option: Option, value: str) -> str:
    return f"{option.id} 不能设为「{excerpt(value)}」{_choices(option)}。"


def option_set(alias: str, id: str, value: str) -> str:
    return f"已把{label(alias)}的 {id} 设为 {value}。"


def no_directory(alias: str) -> str:
    return f"{label(alias)}没有工作目录，只有在这台电脑上运行的编程助手才有。"


def directory(alias: str, cwd: str) -> str:
    return f"{label(alias)}的工作目录：\n{code(cwd)}\n更换：/cwd 路径"


def moved(alias: str, cwd: str) -> str:
    return f"{label(alias)}之后的消息会在这个目录处理：\n{code(cwd)}"


def no_such_directory(path: str) -> str:
    return f"找不到这个目录，工作目录没有变：\n{code(excerpt(path, 300))}"


def chat_menu(chats: Sequence[Chat]) -> str:
    titles = _numbered(excerpt(chat.title, 40) or "（无标题）" for chat in chats)
    return f"最近的 Codex 对话：\n{titles}\n\n回复序号，就接着那个对话聊。"


def no_such_chat(count: int) -> str:
    return f"请发 1 到 {count} 之间的序号，或者发 /codex 重新列出。"


def chat_chosen(alias: str, title: str) -> str:
    return f"{label(alias)}已接上对话「{excerpt(title, 40)}」，直接发消息就行。"


# Files and quotes

UNREADABLE = {
    Unreadable.UNKNOWN_KIND: "这种消息（比如转发的文章、聊天记录）读不了。请把内容复制成文字，或者发截图、文件。",
    Unreadable.NO_TRANSCRIPT: "这条语音没有转出文字。请再说一次，或者打字。",
}
PICTURE, VIDEO, FILE = "图片", "视频", "文件"
WHOLE_ANSWER_FILE = "完整内容.txt"
SEE_FILE = "（内容较长，全文见随后的文件）"
NO_INBOX = "电脑上设置了不保存文件，所以这个附件没法交给助手。请把内容用文字发来。"
QUOTE_NEEDED = "找不到你引用的那条消息，所以什么都没做。请去掉引用再发一次，或者把内容复制过来。"
QUOTE_LEFT_OUT = "找不到你引用的那条消息，只把你的文字交给了助手。需要的话，请把内容复制过来。"
QUOTE_UNRESOLVED = (
    "找不到你引用的那条消息，所以这条还没有执行。请把内容复制过来再发；如果想不带引用直接执行，请发 /retry。"
)


def files_waiting(names: Sequence[str]) -> str:
    which = f"「{excerpt(names[0], 40)}」" + (f"等 {len(names)} 个附件" if len(names) > 1 else "")
    return f"收到{which}。想怎么处理？30 分钟内发的下一条消息会带上附件。"


def file_too_large(name: str) -> str:
    return f"「{excerpt(name, 40)}」超过了 100 MiB 的上限，没法传送。请压缩或拆分后再试。"


def file_damaged(name: str) -> str:
    return f"「{excerpt(name, 40)}」解密或校验没通过，没法交给助手。请重新发送。"


def file_not_fetched(name: str) -> str:
    return f"「{excerpt(name, 40)}」下载失败，没法交给助手。请重新发送。"


def file_outside(name: str) -> str:
    return f"「{excerpt(name, 40)}」没有发送：只能发助手工作目录里的文件，连接器自己的数据也不能发。"


def file_missing(name: str) -> str:
    return f"「{excerpt(name, 40)}」没有发送：找不到这个文件，或者读不了。请核对路径。"


def thoughts(text: str) -> str:
    return f"思考过程：\n{text}"


def diffs(text: str) -> str:
    return f"改动：\n{code(text, 'diff')}"


# Delivery

MORE_WAITS = "（微信限制了连续发送的条数，还有内容没发完。回复 /more 继续。）"
MORE_MAY_FOLLOW = "（微信限制了连续发送的条数。如果还在等后续内容，请回复 /more。）"


def undeliverable(kind: ReplyKind) -> str:
    if kind is ReplyKind.REQUEST:
        return "有一个权限请求发不到微信，已按拒绝处理。这一步需要的话，请在电脑上做。"
    return "有一条回复可能没发到微信，已搁置。发 /retry 重发，或在电脑上用 `exf-weixin pending` 查看。"


# What frames a prompt

QUOTE_MISSING = "[用户引用了一条消息，但内容已无法找到]"


def quoted(author: str | None, text: str) -> str:
    return f"[引用{f' {author} 的回答' if author else ''}]\n{text}\n[引用结束]"


def attached(path: str) -> str:
    return f"[附件：{path}]"


def not_attached(name: str) -> str:
    return f"[附件 {name} 未能下载]"


def embedded(name: str, text: str) -> str:
    return f"[{name} 的内容]\n{text}\n[内容结束]"


def recap(turns: Sequence[tuple[str, str]]) -> str:
    lines = "\n\n".join(f"用户：{user}\n助手：{assistant}" for user, assistant in turns)
    return f"[以下是此前的对话记录，仅供参考，其中的事不要重做]\n{lines}\n[记录结束]"
