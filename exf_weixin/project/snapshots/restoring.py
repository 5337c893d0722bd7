"""Carries a plan out. All new contents are written beside the files first, and each then takes its place in one step.

So a full disk changes nothing, and after a crash every file is either old or new: planning the same step again
finishes it.
"""

from contextlib import suppress

from exf_weixin.computers.workspace import Move
from exf_weixin.project.snapshots.ignoring import STAGING
from exf_weixin.project.snapshots.merging import Conflict, Plan, in_the_way
from exf_weixin.project.snapshots.repository import joined
from exf_weixin.project.snapshots.taking import Snapshots

_LINK, _EXECUTABLE = "120000", "100755"


class HalfDone(Exception):
    """Some files may be in place, and others not."""


def apply(snapshots: Snapshots, plan: Plan) -> None:
    """Raises HalfDone; or else Conflict, NoSnapshot or OSError, and then nothing has changed."""
    workspace = snapshots.workspace
    try:
        moves = _stage(snapshots, plan)
        _look_again(snapshots, plan)
        try:
            workspace.remove([each.path for each in plan.differences if each.is_deleted])
            workspace.move(moves)
        except OSError as error:
            raise HalfDone from error
    finally:
        with suppress(OSError):
            workspace.remove_tree(STAGING)


def _stage(snapshots: Snapshots, plan: Plan) -> list[Move]:
    workspace, repository, folder = snapshots.workspace, snapshots.repository, f"{STAGING}/files/"
    written = [each for each in plan.differences if not each.is_deleted]
    workspace.remove_tree(STAGING)
    workspace.put(f"{STAGING}/.gitignore", [b"*\n"])  # which also makes the folder private
    with repository.index_of(plan.target.tree) as index:
        paths = joined(each.path for each in written)
        repository.git("checkout-index", f"--prefix={folder}", "-z", "--stdin", stdin=paths, index=index)
    moves = []
    for path, _, git_mode, _ in written:
        mode = plan.target.manifest.mode_of(path, is_executable=git_mode == _EXECUTABLE)
        moves.append(Move(folder + path, path, None if git_mode == _LINK else mode))
    return moves


def _look_again(snapshots: Snapshots, plan: Plan) -> None:
    """For an edit that was made while we planned."""
    now = snapshots.take()
    edited = {each.path for each in snapshots.repository.differences(plan.now.tree, now.tree)}
    touched = edited & {each.path for each in plan.differences}
    if conflicts := touched | in_the_way(snapshots.workspace, now.manifest, plan.differences):
        raise Conflict(conflicts)
