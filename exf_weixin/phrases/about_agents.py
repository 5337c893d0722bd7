"""Choosing an agent."""

from collections.abc import Sequence
from itertools import zip_longest

from exf_weixin.base.errors import Cause
from exf_weixin.base.text import excerpt
from exf_weixin.phrases import code, hint, label

STUCK = "有消息没办成，说「查状态」看看"
BAD_ALIAS = "这个名字不能用，没有添加。请换一个。"
NO_TERMINALS = "\n那台电脑上的终端不会转到手机。"


def agent_list(aliases: Sequence[str], current: str | None = None, details: Sequence[str] = ()) -> str:
    if not aliases:
        return no_agents()
    lines = "\n".join(
        f"- @{alias}{'（当前）' if alias == current else ''}{detail}"
        for alias, detail in zip_longest(aliases, details, fillvalue="")
    )
    return f"可用的助手：\n{lines}\n\n在消息开头 @ 它就行，比如：@{aliases[0]} 你好"


def unknown_agent(name: str, aliases: Sequence[str], others: Sequence[str] = ()) -> str:
    return (
        f"没有叫「{name}」的助手，" if name else "@ 后面缺少名字，"
    ) + f"这条消息没有发出。\n\n{agent_list([*aliases, *others])}"


def choose_agent(aliases: Sequence[str]) -> str:
    return f"要交给谁？请 @ 一位助手再发一次。\n\n{agent_list(aliases)}" if aliases else no_agents()


def switched(alias: str, cwd: str = "") -> str:
    return f"已切换到{label(alias)}，直接发消息就行。{works_in(cwd)}"


def works_in(cwd: str) -> str:
    return f"工作目录：\n{code(cwd)}" if cwd else ""


def details(kind: str, cwd: str, mode: str, *, busy: bool, trouble: str) -> str:
    state = trouble or ("正在工作" if busy else "空闲")
    return "：" + "，".join(filter(None, (kind, cwd and f"`{cwd}`", mode and f"模式 {mode}", state)))


def session_details(cwd: str, *, in_terminal: bool) -> str:
    return f"：{'终端' if in_terminal else '会话'}，`{cwd}`"


def added(alias: str, cwd: str) -> str:
    return f"已添加{label(alias)}并切换过去，以后 @{alias} 就能找到它。{works_in(cwd)}"


def no_such_folder(path: str) -> str:
    return f"电脑上找不到这个目录，没有添加。请写完整路径，比如 /add ~/code/blog\n{code(excerpt(path, 300))}"


def bad_host(name: str) -> str:
    return f"这不是主机名，没有添加。请写 ssh 认得的名字，比如 /add box:~/api\n{code(excerpt(name, 300))}"


def lacking(cause: Cause, what: str) -> str:
    """Empty unless the host has answered, and lacks something."""
    advice = {
        Cause.MISSING_DIRECTORY: "那台电脑上找不到这个目录，请核对路径",
        Cause.MISSING_PROGRAM: "那台电脑上找不到这个程序，请先在那里安装，或者换一种类型",
    }.get(cause)
    return f"{advice}：\n{code(excerpt(what, 300))}" if advice else ""


def not_added(why: str) -> str:
    return f"没有添加。{why}"


def no_preset(presets: Sequence[str]) -> str:
    return f"没找到已安装的编程助手。请先在电脑上装一个，再写明类型：{'、'.join(presets)}。"


def no_program(program: str) -> str:
    return f"电脑上找不到 {program}，没有添加。请先安装它，或者换一种类型。"


def alias_taken(alias: str) -> str:
    return f"已有助手叫「{excerpt(alias)}」，没有添加。请换个名字，或先在电脑上用 {hint('agents remove')} 删掉它。"


def alias_too_long(most: int) -> str:
    return f"名字最多 {most} 个字，没有添加。名字和后面的内容之间要空一格。"


def already_there(alias: str, cwd: str = "") -> str:
    return f"{label(alias)}已经有了，不用再添加，已切换过去。{works_in(cwd)}"


def key_not_sent(agent_id: str | None) -> str:
    """`agent_id` is for the owner, who can change the key."""
    said = "这看起来是一个 API 密钥，没有发给模型，也没有保存。"
    advice = f"要换密钥，请在电脑上运行 {hint(f'agents key {agent_id}')}。" if agent_id else "这里用不着密钥。"
    return f"{said}{advice}它还留在微信的聊天记录里，建议撤回或删除；担心泄露的话，到服务商那里作废再建一个。"


def no_persona(alias: str) -> str:
    alias = excerpt(alias)
    return f"没有叫「{alias}」的角色。要添加，请在名字后面写上设定，如：/persona 翻译 把我的话译成英文"


def persona_shown(alias: str, text: str, *, can_be_removed: bool) -> str:
    offer = "\n要删除这个角色，回复 1。" if can_be_removed else ""
    return f"{label(alias)}的设定：\n{text}\n\n要修改，发 /persona {alias} 加上新的设定。{offer}"


def persona_changed(alias: str, before: str) -> str:
    return f"已修改{label(alias)}的设定并切换过去。原来的是：\n{before}"


def persona_removed(alias: str, text: str, switched_to: str | None) -> str:
    switched = f"，已切换到{label(switched_to)}" if switched_to else ""
    return f"已删除{label(alias)}{switched}。想加回来就发：\n/persona {alias} {text}"


def persona_is_busy(alias: str) -> str:
    return f"{label(alias)}还有消息没处理完，没有删除。等它做完，或者先发 /cancel {alias} all"


def persona_holds_key(alias: str, agent_id: str) -> str:
    return f"{label(alias)}是在电脑上添加的模型，没有删除。请在电脑上运行 {hint(f'agents remove {agent_id}')}。"


def persona_added(alias: str, model: str) -> str:
    return f"已添加{label(alias)}并切换过去，它用{label(model)}的模型。以后 @{alias} 就能找到它。"


def no_model() -> str:
    return f"要先有一个模型助手才能加角色。请在电脑上运行 {hint('agents add ds --provider deepseek')}。"


def config_broken() -> str:
    return f"电脑上的配置文件有错，没有添加。请在电脑上运行 {hint('doctor')} 查看。"


def no_agents() -> str:
    return f"还没有可用的助手。请在电脑上运行 {hint('start')}，照着提示添加。"
