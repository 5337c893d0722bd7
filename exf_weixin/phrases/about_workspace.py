"""An agent's settings, directory and chats."""

from collections.abc import Sequence

from exf_weixin.model import Chat, Option
from exf_weixin.phrases import code, label, numbered
from exf_weixin.text import excerpt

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
    titles = numbered(excerpt(chat.title, 40) or "（无标题）" for chat in chats)
    return f"最近的 Codex 对话：\n{titles}\n\n回复序号，就接着那个对话聊。"


def chat_chosen(alias: str, title: str, cwd: str) -> str:
    return f"{label(alias)}已接上对话「{excerpt(title, 40)}」，直接发消息就行。工作目录：\n{code(cwd)}"
