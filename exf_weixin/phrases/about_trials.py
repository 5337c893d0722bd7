"""/try, /keep and /drop."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from exf_weixin.model import Ending
from exf_weixin.model.snapshots import Gap
from exf_weixin.model.trials import MOST_TRIALS, TrialChanges
from exf_weixin.phrases import code, label, mention_of
from exf_weixin.phrases.about_board import ENDINGS
from exf_weixin.phrases.about_undo import cannot_finish, some, why_none

ONE_AT_A_TIME = "一次只能合并一份，什么都没做。请发 /keep 加一个名字。"
ASKED_ALREADY = "要不要删已经在等你确认了。"
_NAMED_IN_ALL = 12  # files, so that the comparison fits one bubble


class Result(NamedTuple):
    name: str
    ending: Ending | None  # None if no turn ever began
    changes: TrialChanges | None = None
    gap: Gap = Gap.FAILED  # why there are none


def begun(names: Sequence[str], projects: Sequence[str]) -> str:
    who = "".join(map(label, names)) + ("各自" if len(names) > 1 else "")
    text = f"{who}在副本里试做，不会动到项目，做完后我把改动列给你。"
    text += "\n副本带着未提交的改动，但不含被 git 忽略的文件（比如 .env、node_modules）。"
    if len(set(projects)) > 1:
        where = "\n".join(f"{name}：{project}" for name, project in zip(names, projects, strict=True))
        text += f"\n注意，它们复制的不是同一个目录：\n{code(where)}"
    return text


def copying(name: str) -> str:
    return f"正在给{label(name)}复制项目，要等一会儿。"


def left_out(name: str, paths: Sequence[str]) -> str:
    return f"{label(name)}的副本里也没有 {some(paths)}：太大或者读不了。"


def not_made(name: str, texts: Sequence[str], gap: Gap) -> str:
    return f"{label(name)}的副本没建成：{why_none(gap)}。{_some_words(texts) or '这件事'}没有执行，项目没动。"


def too_many(open: Sequence[str]) -> str:
    kept = f"现在有：{'、'.join(open)}。先用 /keep 合并或 /drop 删掉一些。" if open else ""
    return f"最多同时留 {MOST_TRIALS} 份试做，这次没有开始。{kept}"


def side_by_side(task: str, results: Sequence[Result]) -> str:
    lines = [f"试做{mention_of(task, otherwise='')}{'都' if len(results) > 1 else ''}结束了："]
    for name, ending, changes, gap in results:
        what = _changes(changes, _NAMED_IN_ALL // len(results)) if changes else f"看不了它的改动：{why_none(gap)}"
        lines.append(f"- {label(name)}{ENDINGS[ending] if ending else '没能开始'}，{what}")
    counts = Counter(path for each in results if each.changes for path in each.changes.paths)
    if shared := [path for path, count in counts.items() if count > 1]:
        lines.append(f"\n不止一份改了：{some(shared, 3)}")
    example = next((each for each in results if each.changes and each.changes.paths), results[0]).name
    return "\n".join((*lines, f"\n/diff {example} 看改动，/keep {example} 合并进项目，/drop {example} 删掉。"))


def has_changed(name: str, count: int) -> str:
    return f"{label(name)}这份试做" + (f"一共改了 {count} 个文件" if count else "没有可以合并的改动")


def cannot_compare(name: str, gap: Gap) -> str:
    return f"看不了{label(name)}的改动：{why_none(gap)}"


def on_the_board(name: str) -> str:
    return f"；是试做，等你 /keep {name} 或 /drop {name}"


def which(command: str, named: str, open: Sequence[str]) -> str:
    start = f"{label(named)}不是现有的试做，什么都没做。" if named else "什么都没做。"
    if not open:
        return f"{start}现在没有试做，用 /try 开始一个。"
    return f"{start}现在的试做有：{'、'.join(open)}，比如发「/{command} {open[0]}」。"


def still_working(name: str) -> str:
    return f"{label(name)}还在干活，什么都没做。等它做完再发一次，或者先发「@{name} 停」。"


def is_gone(name: str) -> str:
    return f"{label(name)}这份试做已经合并或删掉了，什么都没做。"


def title(name: str, task: str) -> str:
    return f"合并 {name}：{task}" if task.strip() else f"合并 {name}"


def nothing_to_keep(name: str, changes: TrialChanges) -> str:
    return f"{label(name)}没有可以合并的改动，项目没动。{_unmergeable(changes)}不要了就发 /drop {name}。"


def conflict(name: str, paths: Sequence[str]) -> str:
    text = f"{label(name)}和项目现在的内容有冲突，文件都没动：{some(paths, 20)}。"
    return f"{text}副本还在，可以发 /diff {name} 看它改了什么。"


def not_kept(name: str, gap: Gap) -> str:
    return f"{label(name)}没有合并：{why_none(gap)}。文件都没动。"


def half_kept(name: str) -> str:
    return (
        f"{label(name)}有文件写不进去，只合并了一部分，没有内容丢失。检查权限、关掉占用它的程序后，再发 /keep {name}。"
    )


def cut_off(name: str) -> str:
    return f"{label(name)}合并时连接断了，可能只合并了一部分，没有内容丢失。等连得上了，再发 /keep {name}。"


def still_unfinished(name: str, obstacle: Sequence[str] | Gap) -> str:
    return f"{label(name)}合并时中断过，可能只合并了一部分，没有内容丢失。{cannot_finish(obstacle, f'/keep {name}')}"


def kept(
    name: str,
    paths: Sequence[str],
    changes: TrialChanges,
    others: Sequence[str],
    awaiting: Sequence[str],
    *,
    stays: bool,
) -> str:
    if paths:
        lines = [f"{label(name)}已合并进项目，没有提交，共 {len(paths)} 个文件：{some(paths)}。想撤回，发 /undo。"]
    else:
        lines = [f"{label(name)}的改动项目里已经有了，文件都没动。"]
    if awaiting:
        lines.append(f"{_some_words(awaiting)}还等着在副本里执行。")
    lines.append(f"{_unmergeable(changes)}副本还留着，不要了就发 /drop {name}。" if stays else "它的副本已删掉。")
    if others:
        lines.append(f"{''.join(map(label, others))}还留着，不要了就发 /drop {' '.join(others)}。")
    return "\n".join(lines)


def now_with(name: str) -> str:
    return f"\n之后的消息会发给{label(name)}。"


def drop_title(name: str, *, has_changed: bool) -> str:
    return f"{name} 在你确认之前又有了改动，还要删掉吗？" if has_changed else f"删掉试做 {name}？"


def loss(changes: TrialChanges) -> str:
    lines = [_changes(changes, 20)] if changes.paths or changes.unmergeable else []
    if changes.has_moved_refs:
        lines.append("副本里有新的 git 提交或分支")
    return "。\n".join((*lines, "删掉就找不回来了。"))


def never_to_run(awaiting: Sequence[str]) -> str:
    return f"{_some_words(awaiting)}还等着在副本里执行，会一起取消。" if awaiting else ""


def unknown_loss(gap: Gap) -> str:
    return f"看不了它有没有改动：{why_none(gap)}。删掉就找不回来了。"


def dropped(name: str, *, is_half_kept: bool) -> str:
    if is_half_kept:
        return f"{label(name)}已删掉。它合并时中断过，已经合并的那部分还在项目里。"
    return f"{label(name)}已删掉，项目没动。"


def not_removed(name: str, folder: str) -> str:
    return f"{label(name)}的副本有文件删不掉，请在电脑上删除这个文件夹：\n{code(folder)}"


def _some_words(texts: Sequence[str]) -> str:
    return "".join(map(mention_of, texts[:3])) + (f"等 {len(texts)} 条" if len(texts) > 3 else "")


def _changes(changes: TrialChanges, most_named: int) -> str:
    text = "没有可以合并的改动"
    if paths := changes.paths:
        text = f"改了 {len(paths)} 个文件（+{changes.added} -{changes.removed}）：{some(paths, most_named)}"
    return text + (f"；另有合并不了的 {some(changes.unmergeable, 2)}" if changes.unmergeable else "")


def _unmergeable(changes: TrialChanges) -> str:
    text = f"{some(paths)} 被 git 忽略、太大或在项目目录之外，合并不了。" if (paths := changes.unmergeable) else ""
    if changes.aside:
        text += f"副本的 git 里，{some(changes.aside)} 上另有改动，没有合并。"
    return text
