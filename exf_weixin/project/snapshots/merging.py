"""Works out what a directory would be if it took some steps, and kept whatever else has happened in it."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from exf_weixin.computers.workspace import Kind, Workspace
from exf_weixin.model.snapshots import Difference, Gap, Step
from exf_weixin.project.snapshots.comparing import compare, folders_of, left_out
from exf_weixin.project.snapshots.repository import Manifest, NoSnapshot, Repository, Snapshot, gap_for
from exf_weixin.project.snapshots.taking import Snapshots


class Conflict(Exception):
    """Nothing has been changed."""

    def __init__(self, paths: Collection[str]) -> None:
        super().__init__()
        self.paths = sorted(paths)


def obstacle_in(failure: Conflict | NoSnapshot | OSError) -> list[str] | Gap:
    return failure.paths if isinstance(failure, Conflict) else gap_for(failure)


class Plan(NamedTuple):
    now: Snapshot
    target: Snapshot
    differences: list[Difference]

    @property
    def step(self) -> Step:
        return self.now.id, self.target.id


def plan(snapshots: Snapshots, steps: Sequence[Step], spared: Collection[str] = ()) -> Plan:
    """Changes nothing in the directory. Raises Conflict or NoSnapshot."""
    repository, now = snapshots.repository, snapshots.take()
    tree, manifest = now.tree, now.manifest
    for step in steps:
        differences, base, theirs = compare(repository, step, spared)
        tree = _merge(repository, base, tree, theirs)
        old, new = (repository.get(id).manifest for id in step)
        manifest = _with_modes(manifest, old, new, differences)
    differences = repository.differences(now.tree, tree)
    if blocked := in_the_way(snapshots.workspace, now.manifest, differences):
        raise Conflict(blocked)
    return Plan(now, repository.keep(tree, manifest, "planned"), differences)


def in_the_way(workspace: Workspace, now: Manifest, differences: Sequence[Difference]) -> set[str]:
    """The files to be added whose place, or whose folder's place, is taken by something that no snapshot holds."""
    added = [each.path for each in differences if each.is_added]
    # Some file systems ignore letter case.
    going = {each.path.lower() for each in differences if each.is_deleted}
    places = list({*added, *(folder for path in added for folder in folders_of(path))})
    kinds = {path: entry.kind for path, entry in zip(places, workspace.look(places), strict=True) if entry}
    staying = {path: kind for path, kind in kinds.items() if path.lower() not in going}
    not_empty = {folder for path in left_out(now) for folder in folders_of(path)}

    def is_blocked(path: str) -> bool:
        for folder in folders_of(path):
            if folder.lower() in going:
                return False
            if staying.get(folder, Kind.FOLDER) is not Kind.FOLDER:
                return True
        return path in staying and (staying[path] is not Kind.FOLDER or path in not_empty)

    return set(filter(is_blocked, added))


def _merge(repository: Repository, base: str, ours: str, theirs: str) -> str:
    if base == ours:
        return theirs
    parent = repository.git("commit-tree", base, "-m", "base")  # git 2.39 finds the base only by ancestry
    sides = [repository.git("commit-tree", tree, "-p", parent, "-m", "side") for tree in (ours, theirs)]
    merged = repository.run("merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", *sides)
    tree, *conflicts = merged.output.decode(errors="surrogateescape").split("\0")
    if merged.code == 1 and tree:
        # Where a file meets a folder, git names the file after its side.
        raise Conflict({path.removesuffix(f"~{sides[0]}").removesuffix(f"~{sides[1]}") for path in conflicts} - {""})
    if merged.code:
        raise NoSnapshot(Gap.FAILED, merged.errors)
    return tree


def _with_modes(ours: Manifest, old: Manifest, new: Manifest, differences: Sequence[Difference]) -> Manifest:
    """A file keeps a mode that it has been given since."""

    def mode(manifest: Manifest, path: str) -> int:
        return manifest.modes.get(path, manifest.usual_mode)

    following = (each.path for each in differences if each.is_added or mode(ours, each.path) == mode(old, each.path))
    return ours._replace(modes={**ours.modes, **{path: mode(new, path) for path in following}})
