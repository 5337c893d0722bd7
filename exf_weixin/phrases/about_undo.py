"""Snapshots, /undo and /redo."""

from collections.abc import Sequence

from exf_weixin.model.snapshots import Changeset, Difference, Gap
from exf_weixin.phrases import code, label, mention_of, path_on_a_line

AGAIN = "再发一次 /undo，可以撤销更早的一轮。"
ONLY_A_PART = "这件事中断过，上面只是接着做之后的改动。要撤销中断之前的，撤销后再发一次 /undo。"
ASKED_ALREADY = "这次撤销已经在等你确认了。"
NOT_UNDONE_YET = "这次撤销还在等你确认，文件没有动。不想撤销了，就回「拒绝」。"
REDO_ASKED_ALREADY = "要不要改回来，已经在等你确认了。"
MAY_BE_ANOTHER = "不确定你要改回的是不是这一次，所以先问你。"
_NAMED = 5
_GAPS = {
    Gap.OFF: "配置里关掉了快照",
    Gap.HOME: "它在主目录里干活，主目录不做快照（用 /cwd 换到具体的项目目录就有了）",
    Gap.TOO_LARGE: "目录太大，没有做快照（把不需要的文件夹写进 .gitignore 就能变小）",
    Gap.NO_GIT: "做快照要用 git 2.38 或更新的版本，电脑上没有",
    Gap.GONE: "目录不见了",
    Gap.UNREACHABLE: "连不上它所在的电脑",
    Gap.DISK_FULL: "磁盘快满了，存不下快照",
    Gap.UNFINISHED: "那一轮开始时，快照还没做完",
    Gap.HEARD_LATE: "那一轮是在终端里开始的，没来得及做快照",
    Gap.EXPIRED: "那一轮的快照已经过期清理了",
    Gap.FAILED: "快照没做成",
}


def why_none(gap: Gap) -> str:
    return _GAPS[gap]


def cannot(name: str, gap: Gap) -> str:
    return f"{label(name)}的改动没法恢复：{why_none(gap)}。文件都没动。"


def cannot_undo(name: str, gap: Gap, directory: str, *, is_for_good: bool) -> str:
    """A directory may have been missing during that turn, or be missing now while its snapshot is still there."""
    if gap is not Gap.GONE:
        return cannot(name, gap)
    if is_for_good:
        return f"{label(name)}那一轮进行时目录不在，所以没有快照，改动没法恢复。文件都没动。"
    advice = "如果是这一轮删掉的，就到它所在的电脑上重建这个空文件夹，再发 /undo 找回文件："
    return f"{label(name)}的目录不见了，不过这一轮之前的快照还在。{advice}\n{code(directory)}"


def busy(name: str) -> str:
    return f"{label(name)}正在这个目录里干活，文件都没动。等它做完再发一次，或者先说「停」。"


def task_waits(name: str, task: str) -> str:
    return f"{label(name)}还有{_turn(task)}没做，文件都没动。等它做完再发一次，或者先说「停」。"


def nothing(name: str, *, is_quoted: bool) -> str:
    which = "那一轮" if is_quoted else ""
    return f"{label(name)}{which}没有可以撤销的改动。被 git 忽略的文件和目录之外的操作不在快照里。"


def nothing_to_redo(name: str) -> str:
    return f"{label(name)}没有要改回来的改动了。"


def undone_already(name: str) -> str:
    return f"{label(name)}那一轮已经撤销过了。想改回来，发 /redo。"


def as_before(name: str, task: str) -> str:
    return f"{label(name)}{_turn(task)}改的文件已经是原来的样子了。"


def title(task: str, *, is_latest: bool) -> str:
    return f"撤销{'' if is_latest else '更早的'}{_turn(task)}的改动？"


def detail(
    differences: Sequence[Difference],
    changeset: Changeset,
    beyond: Sequence[str],
    committed: bool,
    pushed: bool,
    repositories: Sequence[str],
    *,
    moved_in: Sequence[str],
) -> str:
    lines = [code("\n".join(f"{_action(each)} {path_on_a_line(each.path)}" for each in differences))]
    if changeset.beside:
        lines.append(f"注意：{''.join(map(label, changeset.beside))}当时也在这个目录里干活，上面可能有它的改动。")
    listed = {each.path for each in differences}
    if mixed := [path for path in changeset.by_command if path in listed]:
        lines.append(f"注意：{some(mixed)} 在你的 /sh 命令执行期间也变过，那部分会一起撤销。")
    if owners := [path for path in changeset.by_command if path in changeset.spared]:
        lines.append(f"{some(owners)} 是在你的 /sh 命令执行期间变的，留着不动。")
    if changeset.ended_late:
        lines.append("注意：这一轮结束或中断时没做成快照，那之后别人做的改动可能也在上面。")
    if moved_in:
        lines.append(_moved_in(moved_in))
    stays = []
    if committed:
        stays.append("git 的提交和分支切换（只恢复文件）")
    if pushed:
        stays.append("已经推送或拉取的内容")
    if repositories:
        stays.append(f"被删掉或移走的 {some(repositories)}（只恢复文件，不恢复那个仓库的提交历史）")
    if beyond:
        stays.append(f"被忽略或太大的文件 {some(beyond)}")
    lines.append("撤不回的：" + "；".join((*stays, "目录之外的操作。")))
    return "\n".join(lines)


def only_moved_in(name: str, paths: Sequence[str]) -> str:
    return f"{label(name)}文件都没动：{_moved_in(paths)}"


def _moved_in(paths: Sequence[str]) -> str:
    return f"{some(paths)} 像是从别处移来的，可能只有这一份，所以留着不动。"


def conflict(name: str, paths: Sequence[str], *, can_quote: bool = False) -> str:
    other = "要撤销别的轮次，引用那一轮的回答发 /undo。" if can_quote else ""
    return f"{label(name)}文件都没动：{some(paths, 20)} 后来又改过同一处，恢复会盖掉后来的改动。{other}"


def changed_meanwhile(name: str) -> str:
    return f"{label(name)}的目录在你确认之前又变了，文件都没动。请再发一次 /undo。"


def not_written(name: str, why: str) -> str:
    return f"{label(name)}的目录读写不了{f'（{why}）' if why else ''}，文件都没动。"


def half_done(name: str, *, is_redo: bool) -> str:
    again = "/redo" if is_redo else "/undo"
    advice = f"检查权限、关掉占用它的程序后，再发 {again} 接着恢复。"
    return f"{label(name)}有文件写不进去，只恢复了一部分，没有内容丢失。{advice}"


def cut_off(name: str, *, is_redo: bool) -> str:
    again = "/redo" if is_redo else "/undo"
    return f"{label(name)}恢复文件时连接断了，可能只恢复了一部分，没有内容丢失。等连得上了，再发 {again} 接着恢复。"


def still_unfinished(name: str, obstacle: Sequence[str] | Gap, *, is_redo: bool) -> str:
    again = "/redo" if is_redo else "/undo"
    return f"{label(name)}恢复文件时中断过，可能只恢复了一部分，没有内容丢失。{cannot_finish(obstacle, again)}"


def cannot_finish(obstacle: Sequence[str] | Gap, again: str) -> str:
    """The obstacle is the files that have been edited since, or why there is no snapshot."""
    if isinstance(obstacle, Gap):
        return f"现在没法做完：{why_none(obstacle)}。解决之后，再发 {again}。"
    return f"现在没法做完：{some(obstacle, 20)} 后来又改过同一处。把那些改动另存一份、改回原样，再发 {again}。"


def undone(name: str, task: str, count: int) -> str:
    return f"{label(name)}已撤销{_turn(task)}，恢复了 {count} 个文件。想改回来，发 /redo。"


def title_of_redo(task: str) -> str:
    return f"把{_turn(task)}的改动改回来？"


def redone(name: str, task: str, count: int) -> str:
    return f"{label(name)}{_turn(task)}的改动又回来了，共 {count} 个文件。"


def changed_by_both(other: str, paths: Sequence[str]) -> str:
    return f"（{label(other)}同时也在这个目录里干活，{some(paths)} 可能两边都改过，请发 /diff 核对。）"


def _turn(task: str) -> str:
    return mention_of(task, otherwise="那一轮")


def _action(difference: Difference) -> str:
    return "删除" if difference.is_deleted else "找回" if difference.is_added else "还原"


def some(paths: Sequence[str], most: int = _NAMED) -> str:
    named = "、".join(f"`{path_on_a_line(path)}`" for path in paths[:most])
    return named + (f" 等 {len(paths)} 个" if len(paths) > most else "")
