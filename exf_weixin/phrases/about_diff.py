"""/diff."""

import re
from collections.abc import Sequence

from exf_weixin.base.text import excerpt
from exf_weixin.model.changes import Changed, Changes, Outside
from exf_weixin.model.documents import Hindrance
from exf_weixin.model.snapshots import Gap
from exf_weixin.phrases import about_undo, code, label, mention_of, path_on_a_line

PATCH_FILE = "改动.txt"
PDF_FILE = "改动.pdf"
WITHHELD = "（内容不显示）"
NO_TURN = "还没有在这里干过活"
_LISTED = 30
# It would name the file twice more, on a narrow screen. A mode that is not the usual one stays.
_GITS_HEADING = re.compile(r"(?m)^diff --git .*\n(?:(?:new|deleted) file mode 100644\n)?index .*\n(?=--- )")
_OUTSIDE = {
    Outside.NO_REPOSITORY: "不是 git 仓库",
    Outside.IGNORED: "被 git 忽略了，没法比较",
    Outside.UNREADABLE: "没法用 git 比较（没装 git，或者 git 不肯读这个仓库）",
}
_NO_PDF = {
    Hindrance.NO_CHINESE_FONT: "电脑上没有中文字体",
    Hindrance.NO_FONT: "有些字符电脑上的字体显示不了",
    Hindrance.TOO_BIG: "改动太多",
    Hindrance.TOO_SLOW: "改动太多",
}


def uncommitted(name: str, found: Changes) -> str:
    if not found.files:
        return label(name) + (
            "的目录里没有未提交的改动" if found.whole else "的目录里文件太多，没有比完；比过的部分没有改动"
        )
    state = "未提交或没法比较" if any(file.is_unknown for file in found.files) else "未提交"
    return f"{label(name)}有 {len(found.files)} 个文件{state}"


def outside(name: str, why: Outside) -> str:
    return f"{label(name)}的目录{_OUTSIDE[why]}"


def since(name: str, revision: str, count: int) -> str:
    return f"{label(name)}自 {revision} 以来" + (f"改了 {count} 个文件" if count else "没有改动")


def between(name: str, revisions: str, count: int) -> str:
    return f"{label(name)}的 {revisions} " + (f"改了 {count} 个文件" if count else "没有改动")


def earlier(task: str) -> str:
    """Before the title of that task's turn."""
    return f"上一轮没有改文件，更早的{mention_of(task)}"


def of_turn(count: int, *, is_latest: bool, is_running: bool, is_undone: bool) -> str:
    which = _turn(is_latest=is_latest, is_running=is_running)
    if not count:
        return f"{which}没有改文件（要看别的轮次，引用它的回答发 /diff）"
    return f"{which}改了 {count} 个文件" + ("（已经撤销）" if is_undone else "")


def reported(count: int, gap: Gap, *, is_latest: bool, is_running: bool) -> str:
    said = f"它自己报告改了 {count} 个文件，可能不全" if count else "它也没有报告改动"
    return f"{_turn(is_latest=is_latest, is_running=is_running)}没有快照：{about_undo.why_none(gap)}。{said}"


def _turn(*, is_latest: bool, is_running: bool) -> str:
    return "这一轮到现在" if is_running else "上一轮" if is_latest else "那一轮"


def summary(title: str, found: Changes, shown: Sequence[tuple[int, Changed]]) -> str:
    """`shown` are all of the files or the chosen ones, with their numbers."""
    unseen = code("\n".join(map(path_on_a_line, found.ignored[:_LISTED])))
    unseen = f"\n另有 {len(found.ignored)} 个被忽略或太大的文件也改过，没法比较：\n{unseen}" if found.ignored else ""
    if not shown:
        return f"{title}。{unseen}"
    is_a_part = len(shown) < len(found.files)
    listing = code("\n".join(line(number, file) for number, file in shown[:_LISTED]))
    notes = f"还有 {len(shown) - _LISTED} 个没列出。" if len(shown) > _LISTED else ""
    notes += "" if found.whole else "改动太多，只取了开头一部分。"
    if len(shown) > 1 or shown[0][1].is_folded:
        notes += "回复序号单看一个。"
    return (
        f"{title}{'，其中' if is_a_part else ''}：\n{listing}" + f"\n{notes}".rstrip() + ("" if is_a_part else unseen)
    )


def line(number: int, file: Changed) -> str:
    name = f"{number}. {'新增 ' if file.is_new else ''}{path_on_a_line(file.path)}"
    if file.is_unknown:
        return f"{name}（没法比较，不确定有没有改）"
    folded = "（锁文件，已折叠）" if file.is_folded else ""
    if file.added is None:
        return name + (folded or WITHHELD)
    return f"{name} +{file.added}{'' if file.is_new else f' -{file.removed}'}{folded}"


def with_patch(summary: str, patch: str) -> str:
    patch = _GITS_HEADING.sub("", patch)
    return f"{summary}\n{code(patch.rstrip(), 'diff')}" if patch.strip() else summary


def pdf_follows(summary: str) -> str:
    return f"{summary}\n具体改动见随后的 PDF；要文本，在命令后面加 patch。"


def patch_follows(summary: str, instead_of_pdf: Hindrance | None) -> str:
    why = f"{_NO_PDF.get(instead_of_pdf, '排版出了错')}，没做成 PDF。" if instead_of_pdf else ""
    return f"{summary}\n{why}具体改动见随后的文件。"


def left_out(name: str, words: str) -> str:
    return f"{label(name)}的{mention_of(words)}改过，但它被 git 忽略或者太大，没法比较。"


def not_changed(name: str, typed: str) -> str:
    return (
        f"{label(name)}改过的文件里没有「{excerpt(typed, 60)}」，也没有叫这个名字的提交。\n"
        "发 /diff 看列表。后面可以跟助手的名字、序号、文件、turn（上一轮）或提交，比如 /diff HEAD~1。"
    )


def no_longer_changed(name: str, path: str) -> str:
    return f"{label(name)}的「{path_on_a_line(path)}」现在没有改动了，发 /diff 重新列出。"


def no_such_number(title: str, count: int) -> str:
    return f"{title}，请发 1 到 {count} 之间的序号。" if count else f"{title}。"


def gone(name: str, directory: str) -> str:
    return f"{label(name)}的目录不见了，没法看改动：\n{code(directory)}\n可以用 /cwd 换一个。"


def no_diff(complaint: str) -> str:
    why = f"读不出改动：\n{code(complaint)}\n" if complaint else "这个目录太大，几秒内比不完。"
    return f"{why}请在电脑上查看，或者用 /cwd 换到具体的项目目录。"
