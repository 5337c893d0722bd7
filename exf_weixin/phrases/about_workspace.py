"""An agent's settings, directory and chats."""

from collections.abc import Sequence

from exf_weixin.base.text import excerpt
from exf_weixin.model import Chat
from exf_weixin.model.changes import Changed, Outside
from exf_weixin.phrases import code, label, numbered

PATCH_FILE = "改动.txt"
WITHHELD = "（内容不显示）"
_CHANGES_LISTED = 30
_OUTSIDE = {
    Outside.NO_REPOSITORY: "不是 git 仓库",
    Outside.IGNORED: "被 git 忽略了，没法比较",
    Outside.UNREADABLE: "没法用 git 比较（没装 git，或者 git 不肯读这个仓库）",
}
NO_CODEX = "还没有 Codex 助手。请在电脑上运行 `exf-weixin agents add codex --preset codex`。"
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


def changes(alias: str, files: Sequence[Changed], ignored: Sequence[str], *, whole: bool) -> str:
    unseen = code("\n".join(ignored[:_CHANGES_LISTED]))
    unseen = f"\n上一轮还改了 {len(ignored)} 个被 git 忽略的文件，没法比较：\n{unseen}" if ignored else ""
    if not files:
        verdict = "没有未提交的改动。" if whole else "文件太多，没有比完；比过的部分没有改动。"
        return f"{label(alias)}的目录里{verdict}{unseen}"
    lines = [_change(file) for file in files[:_CHANGES_LISTED]]
    more = f"还有 {len(files) - len(lines)} 个没列出。" if len(files) > len(lines) else ""
    cut = "" if whole else "改动太多，只取了开头一部分，完整的请在电脑上看。"
    state = "未提交或没法比较" if any(file.is_unknown for file in files) else "未提交"
    listing = code("\n".join(lines)) + f"\n{more}{cut}".rstrip()
    return f"{label(alias)}有 {len(files)} 个文件{state}：\n{listing}{unseen}"


def _change(file: Changed) -> str:
    name = f"新增 {file.path}" if file.is_new else file.path
    if file.is_unknown:
        return f"{name}（没法比较，不确定有没有改）"
    if file.added is None:
        return f"{name}{WITHHELD}"
    return f"{name} +{file.added}" if file.is_new else f"{name} +{file.added} -{file.removed}"


def reported_edits(alias: str, paths: Sequence[str], why: Outside) -> str:
    outside = f"{label(alias)}的目录{_OUTSIDE[why]}"
    if not paths:
        return f"{outside}，上一轮也没有报告改动。可以发 /get . 看看有哪些文件。"
    return f"{outside}。它上一轮报告改了 {len(paths)} 个文件：\n" + code("\n".join(paths[:_CHANGES_LISTED]))


def with_patch(summary: str, patch: str) -> str:
    return f"{summary}\n{code(patch.rstrip(), 'diff')}" if patch.strip() else summary


def patch_follows(summary: str) -> str:
    return f"{summary}\n具体改动见随后的文件。"


def no_diff(complaint: str) -> str:
    why = f"读不出改动：\n{code(complaint)}\n" if complaint else "这个目录太大，几秒内比不完。"
    return f"{why}请在电脑上查看，或者用 /cwd 换到具体的项目目录。"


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


def named(paths: Sequence[str]) -> str:
    return f"上一条回答提到了这些文件：\n{_paths(paths)}\n\n回复序号取回。"


def nothing_named(alias: str) -> str:
    return f"{label(alias)}的上一条回答没有提到它目录里的文件。发 /get 文件名 来找，或发 /get . 看目录。"
