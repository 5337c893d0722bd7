"""An agent's settings, directory and chats."""

from collections.abc import Sequence

from exf_weixin.base.text import excerpt
from exf_weixin.model import Chat
from exf_weixin.phrases import code, hint, label, numbered

NO_CHATS = "这台电脑上还没有 Codex 对话。直接 @ Codex 助手就能开始一个。"


def no_directory(alias: str) -> str:
    return f"{label(alias)}没有工作目录，只有在这台电脑上运行的编程助手才有。"


def directory(name: str, cwd: str, *, can_move: bool) -> str:
    return f"{label(name)}的工作目录：\n{code(cwd)}" + ("\n更换：/cwd 路径" if can_move else "")


def moved(alias: str, cwd: str) -> str:
    return f"{label(alias)}之后的消息会在这个目录处理：\n{code(cwd)}"


def no_such_directory(path: str) -> str:
    return f"找不到这个目录，工作目录没有变：\n{code(excerpt(path, 300))}"


def chat_menu(chats: Sequence[Chat]) -> str:
    titles = numbered(excerpt(chat.title, 40) or "（无标题）" for chat in chats)
    return f"最近的 Codex 对话：\n{titles}\n\n回复序号，就接着那个对话聊。"


def chat_chosen(alias: str, title: str, cwd: str) -> str:
    return f"{label(alias)}已接上对话「{excerpt(title, 40)}」，直接发消息就行。工作目录：\n{code(cwd)}"


def _paths(paths: Sequence[str]) -> str:
    return numbered(f"`{path}`" for path in paths)


def folder(name: str, entries: Sequence[str], count: int) -> str:
    if not entries:
        return f"「{excerpt(name, 60)}」里没有可列出的文件。"
    more = f"只列了前 {len(entries)} 项，其余的用 /get 名字 来找。" if count > len(entries) else ""
    return f"「{excerpt(name, 60)}」里有 {count} 项：\n{_paths(entries)}\n\n回复序号取回或打开。{more}"


def found(name: str, paths: Sequence[str], count: int, *, whole: bool) -> str:
    cut = "" if whole else "目录太大，没有找完，请写出所在的文件夹。"
    if not paths:
        return f"找不到「{excerpt(name, 60)}」。{cut or '可以发 /get . 看看目录里有什么。'}"
    more = f"只列了前 {len(paths)} 个，请把名字写全，或者带上文件夹。" if count > len(paths) else ""
    return f"找到 {count} 个「{excerpt(name, 60)}」：\n{_paths(paths)}\n\n回复序号取回。{more}{cut}"


def directory_gone(name: str, directory: str) -> str:
    return f"{label(name)}的目录不见了，没法取文件：\n{code(directory)}"


def named(paths: Sequence[str]) -> str:
    return f"上一条回答提到了这些文件：\n{_paths(paths)}\n\n回复序号取回。"


def nothing_named(alias: str) -> str:
    return f"{label(alias)}的上一条回答没有提到它目录里的文件。发 /get 文件名 来找，或发 /get . 看目录。"


def no_codex() -> str:
    return f"还没有 Codex 助手。请在电脑上运行 {hint('agents add codex --preset codex')}。"
