"""Replies to the everyday commands."""

import re
from collections.abc import Sequence

from exf_weixin.base.text import excerpt
from exf_weixin.phrases import hint, label, mention_of

OWNER_ONLY = "这个命令只有主人能用。"
NOTHING_MORE = "没有等待发送的内容了。"
TEXT_TOO_LONG = "文字超过了 1 MB 的上限，这条没有收下。请改用文件发送。"
QUEUE_FULL = "排队的消息已达 1000 条的上限，这条没有收下。等前面的处理完再发，或者发 /cancel all 清空。"
ONLY_ITS_START_PASSED = "那个回答太长，只转了开头和结尾。要转全文，请把之前收到的文件发给它。"
NOTHING_TO_PASS = "还没有可以转交的回答。"
BEGUN = "好，接下来的消息和文件先攒着。发 /done 一起提交，发 /cancel 放弃。"
NOT_BEGUN = "现在没有在攒消息。先发 /begin，发完内容再发 /done。"
EMPTY_DRAFT = "没有攒到文字，已结束。如果发过文件，会跟下一条消息一起交给助手。"
DRAFT_NEEDS_A_NAME = "还不知道要交给谁，攒下的内容都还在。请发「@名字 /done」；名字可以发 /agents 查看。"
WHAT_IS_DONE_STAYS = "但它已经做了的事不会撤回，比如设好的提醒仍然有效。不要了，就让它删掉。"
DRAFT_DROPPED = "已放弃攒下的消息。要停止正在进行的任务，请再发一次 /cancel。"
_PLACEHOLDERS = {
    "ALIAS": "名字", "COMMAND": "命令", "DIR": "目录", "ID": "设置项", "N": "序号", "NAME": "名字", "FILE": "文件",
    "PRESET": "类型", "REASON": "理由", "TEXT": "内容", "TIME": "时间", "VALUE": "值", "WORDS": "关键词",
    "WHAT": "序号或文件", "HOST": "主机",
}  # fmt: skip


def may_be_an_answer(word: str, number: int, command: str) -> str:
    return f"不确定「{word}」是不是在答 #{number}，所以什么都没做。指的是之前没做完的事，就发 /{command}。"


def stale_command(name: str) -> str:
    return f"这条 /{name} 是很久以前发的，没有执行。还需要的话，请再发一次。"


def usage(name: str, arguments: str) -> str:
    return f"/{name} {re.sub('[A-Z]+', lambda found: _PLACEHOLDERS[found[0]], arguments)}".strip()


def misused(usage: str, help: str) -> str:
    return f"用法：{usage}\n{help}。"


def what_a_model_does(*, briefly: bool, can_search: bool) -> str:
    if briefly:
        return "对模型直接说，就能设提醒、记笔记、读链接和文件、做 Word 或 Excel。\n"
    search = "- 上网查：「今天猪肉什么价」\n" if can_search else ""
    return (
        "直接打字或发语音就行，比如：\n"
        "- 设提醒：「明天早上八点提醒我交房租」\n"
        "- 记笔记：「记住我对花生过敏」\n"
        f"{search}"
        "- 读链接和文件：发过来，再说想知道什么\n"
        "- 做文件：「整理成 Excel 发给我」，Word、PDF 也行\n\n"
    )


def short_help(
    example: str | None, commands: Sequence[tuple[str, str]], *, for_owner: bool, has_program: bool, is_one_model: bool
) -> str:
    lines = "\n".join(f"- /{name} {help}" for name, help in commands)
    asks = "它来问你时，回「同意」或「拒绝」；" if for_owner else ""
    at_work = f"{asks}它干活时，直接发消息就能插话。\n" if has_program else ""
    naming = "" if is_one_model else f"@{example or '名字'} 加上要说的话，就交给那位助手；之后不用再 @。\n{at_work}\n"
    return f"{naming}{lines}\n\n全部命令：/help all"


def full_help(commands: Sequence[tuple[str, Sequence[str], str]]) -> str:
    return "\n".join(
        f"- {usage}：{help}" + (f"（或说「{words[0]}」）" if words and f"「{words[0]}」" not in help else "")
        for usage, words, help in commands
    )


def not_listed(command: str, count: int) -> str:
    return f"请发 1 到 {count} 之间的序号，或者发 /{command} 重新列出。" if count else f"请先发 /{command} 看列表。"


def near_miss(typed: str, command: str) -> str:
    hint = f"没有 {typed} 这个命令，是想发 {command} 吗？"
    if typed == command:
        hint = f"是想用 {command} 命令吗？它后面要空一格。"
    return f"{hint}要把这条原样交给助手，请再发一次。"


def collected(count: int) -> str:
    return f"已攒 {count} 条，发 /done 提交。"


def cleared(alias: str, *, files_dropped: bool) -> str:
    return f"已和{label(alias)}开始新对话，之前的内容{'和附件' if files_dropped else ''}不再带上。"


def cancelled(alias: str, first: str, count: int, left: int, *, runs_on: bool) -> str:
    what = (mention_of(first) + (f"等 {count} 条消息" if count > 1 else "")) if first else f" {count} 条消息"
    done = f"已取消{label(alias)}的{what}。{queue_goes_on(alias, left)}"
    return done + ("ExFlower 里已开始的任务停不下来，需要的话请在电脑上停止。" if runs_on else "")


def queue_goes_on(alias: str, count: int) -> str:
    return f"后面排队的 {count} 条会接着做，都不要就说「{alias}，全部停」（/cancel {alias} all）。" if count else ""


def still_held(alias: str) -> str:
    return f"{label(alias)}有一条消息在等你决定：发 /retry 重试，或发 /skip 跳过。"


def nothing_to_cancel(alias: str, busy: Sequence[str], *, held: bool, everything: bool) -> str:
    if held:
        return still_held(alias)
    also = " all" if everything else ""
    return f"{label(alias)}现在没有任务。" + (f"要停止{label(busy[0])}，请发 /cancel {busy[0]}{also}" if busy else "")


def files_passed(names: Sequence[str]) -> str:
    return f"附件「{excerpt('、'.join(names), 100)}」也一并转过去了。"


def not_understood() -> str:
    return f"处理这条消息时出了错，它没有执行。请再发一次；还不行的话，在电脑上运行 {hint('logs')} 看原因。"
