"""Choosing an agent, and the help."""

from collections.abc import Sequence

from exf_weixin.phrases import label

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
