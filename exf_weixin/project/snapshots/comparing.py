"""What has changed from one snapshot to another. A file that either has left out has not, as far as is known."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from exf_weixin.model.snapshots import Difference, Step
from exf_weixin.project.snapshots.repository import Manifest, Repository
from exf_weixin.project.workspace import MOST_BYTES


class Comparison(NamedTuple):
    differences: list[Difference]
    old_tree: str
    new_tree: str  # the old one with these differences and no others


class Beyond(NamedTuple):
    """What else happened, which no snapshot can take back."""

    files: list[str]  # left out of the snapshots, and changed or gone
    committed: bool
    pushed: bool  # or fetched


def compare(repository: Repository, step: Step, spared: Collection[str] = ()) -> Comparison:
    old, new = map(repository.get, step)
    found = repository.differences(old.tree, new.tree)
    before, after, spared = left_out(old.manifest), left_out(new.manifest), set(spared)
    real = [
        each
        for each in found
        if each.path not in spared
        and not (each.is_added and is_among(each.path, before))
        and not (each.is_deleted and is_among(each.path, after))
    ]
    return Comparison(real, old.tree, new.tree if len(real) == len(found) else repository.tree_with(old.tree, real))


def changed_paths(repository: Repository, steps: Sequence[Step], spared: Collection[str] = ()) -> list[str]:
    comparisons = (compare(repository, step, spared) for step in steps if step[0] != step[1])
    return sorted({each.path for comparison in comparisons for each in comparison.differences})


def patch_of(repository: Repository, steps: Sequence[Step], spared: Collection[str]) -> tuple[list[Difference], bytes]:
    """Each step's, one after the other, and cut at MOST_BYTES."""
    differences, patch = [], b""
    for found, old, new in (compare(repository, step, spared) for step in steps):
        differences += found
        if found and (room := MOST_BYTES - len(patch)) > 0:
            patch += repository.run("diff-tree", "-r", "--patch", "--no-renames", old, new, most_bytes=room).output
    return differences, patch


def beyond(repository: Repository, steps: Sequence[Step], reported: Collection[str]) -> Beyond:
    """`reported` are the files that the agent says it has edited, relative to the directory."""
    files, committed, pushed = set[str](), False, False
    for step in steps:
        old, new = (repository.get(id).manifest for id in step)
        before, after = left_out(old), left_out(new)
        files |= {path for path, _ in old.skipped.items() ^ new.skipped.items()}
        files |= {path for path in reported if is_among(path, before) or is_among(path, after)}
        unlisted = [path for path in old.ignored if not is_among(path, after)]
        found = repository.workspace.look(unlisted)
        files |= {path for path, entry in zip(unlisted, found, strict=True) if not entry}
        committed, pushed = committed or old.head != new.head, pushed or old.remotes != new.remotes
    return Beyond(sorted(files), committed, pushed)


def left_out(manifest: Manifest) -> set[str]:
    return {*manifest.ignored, *manifest.skipped}


def is_among(path: str, listed: Collection[str]) -> bool:
    return path in listed or any(f"{folder}/" in listed for folder in folders_of(path))


def folders_of(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[:count]) for count in range(1, len(parts))]
