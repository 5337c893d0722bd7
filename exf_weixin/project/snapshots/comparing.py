"""What has changed from one snapshot to another. A file that either has left out has not, as far as is known."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from exf_weixin.computers.workspace import MOST_BYTES
from exf_weixin.model.changes import Changed, Changes
from exf_weixin.model.snapshots import Difference, Step
from exf_weixin.project.patches import by_path
from exf_weixin.project.selection import Selection
from exf_weixin.project.snapshots.repository import Manifest, Repository, encode

_COARSEST_CLOCK_SECONDS = 2  # of a file system


class Comparison(NamedTuple):
    differences: list[Difference]
    old_tree: str
    new_tree: str  # the old one with these differences and no others


class Beyond(NamedTuple):
    """What else happened, which no snapshot can take back."""

    files: list[str]  # left out of the snapshots, and changed or gone
    committed: bool
    pushed: bool  # or fetched
    repositories: list[str]  # each nested .git that is gone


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


def changes_of(repository: Repository, steps: Sequence[Step], spared: Collection[str], selection: Selection) -> Changes:
    """Each step's patches one after the other, cut at MOST_BYTES. They are not yet fit to be shown."""
    files: dict[str, Changed] = {}
    patches: dict[str, str] = {}
    room = MOST_BYTES
    for found, old, new in (compare(repository, step, spared) for step in steps):
        comparing = ("diff-tree", "-r", "--no-renames", old, new)
        new_paths = {each.path for each in found if each.is_added}
        for entry in repository.paths(*comparing, "-z", "--numstat") if found else ():
            added, removed, path = entry.split("\t", 2)
            name = encode(path).decode(errors="replace")
            file = files.get(name) or Changed(name, 0, is_new=path in new_paths)
            if added == "-" or file.added is None:
                files[name] = file._replace(added=None, removed=0)
            else:
                files[name] = file._replace(added=file.added + int(added), removed=file.removed + int(removed))
        if found and room > 0:
            output = repository.run(*comparing, "--patch", "--", *selection.pathspecs(), most_bytes=room).output
            room -= len(output)
            patches |= {name: patches.get(name, "") + text for name, text in by_path(output).items()}
    return Changes(list(files.values()), patches, whole=room > 0)


def count_lines(repository: Repository, comparison: Comparison) -> tuple[int, int]:
    """Added and removed. A binary file has none."""
    rows = repository.paths(
        "diff-tree", "-r", "-z", "--numstat", "--no-renames", comparison.old_tree, comparison.new_tree
    )
    counts = [row.split("\t", 2) for row in rows if not row.startswith("-")]
    return sum(int(each[0]) for each in counts), sum(int(each[1]) for each in counts)


def beyond(repository: Repository, steps: Sequence[Step], reported: Collection[str]) -> Beyond:
    """`reported` are the files that the agent says it has edited, relative to the directory."""
    files, committed, pushed = set[str](), False, False
    repositories = set[str]()
    for step in steps:
        old, new = (repository.get(id).manifest for id in step)
        before, after = left_out(old), left_out(new)
        files |= {path for path, _ in old.skipped.items() ^ new.skipped.items()}
        files |= {path for path, stamp in old.stamps.items() if new.stamps.get(path, stamp) != stamp}
        files |= {path for path in reported if is_among(path, before) or is_among(path, after)}
        unlisted = [path for path in old.ignored if not is_among(path, after)]
        found = repository.workspace.look(unlisted)
        files |= {path for path, entry in zip(unlisted, found, strict=True) if not entry}
        committed, pushed = committed or old.head != new.head, pushed or old.remotes != new.remotes
        repositories |= set(old.repositories) - set(new.repositories)
    return Beyond(sorted(files), committed, pushed, sorted(repositories))


def moved_in(repository: Repository, steps: Sequence[Step], seconds_ago: float) -> list[str]:
    """The files that came in steps which began `seconds_ago`, but were written earlier, and that no snapshot held.

    They come from an ignored place or from outside, so each may be the only copy.
    """
    come = [each for step in steps for each in compare(repository, step).differences if not each.is_deleted]
    trees = {repository.get(old).tree for old, _ in steps}
    held = {blob for tree in trees for blob in repository.git("ls-tree", "-r", "--object-only", tree).split()}
    paths = sorted({each.path for each in come if each.new_blob not in held})
    repository.workspace.put(clock := str(repository.folder / "clock"), [b""])  # its computer's may differ from ours
    now, *entries = repository.workspace.look([clock, *paths])
    start = (now.written_at if now else 0) - seconds_ago - _COARSEST_CLOCK_SECONDS
    return [path for path, entry in zip(paths, entries, strict=True) if entry and entry.written_at < start]


def left_out(manifest: Manifest) -> set[str]:
    return {*manifest.ignored, *manifest.skipped}


def is_among(path: str, listed: Collection[str]) -> bool:
    return path in listed or any(f"{folder}/" in listed for folder in folders_of(path))


def folders_of(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[:count]) for count in range(1, len(parts))]
