"""Takes snapshots. The repository's index knows every file, so a further one reads only what has changed."""

import re
import time
from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress

from exf_weixin.computers.workspace import Entry, Kind, Workspace
from exf_weixin.model.snapshots import Gap
from exf_weixin.project.snapshots.comparing import folders_of
from exf_weixin.project.snapshots.ignoring import Ignoring
from exf_weixin.project.snapshots.repository import (
    LATEST,
    Manifest,
    NoSnapshot,
    Repository,
    Snapshot,
    gap_for,
    joined,
    require_room,
    with_executable,
)

MOST_FILES = 100_000
MOST_FILE_BYTES = 10 * 2**20
MOST_NEW_BYTES = 2**30
_LISTING_SECONDS = 8
_PACKED_FROM = 200  # files
_MOST_UNREADABLE = 50
_MOST_STAMPED = 100  # ignored files
_NOT_STAMPED = ("/", ".log", ".jsonl", ".pyc", ".swp", ".DS_Store")  # these change all the time
_TOO_LARGE_SECONDS = 600
_STATUS = ("--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "-uall", "--ignored=matching")
_EMPTY_BLOB = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
_UNREADABLE = re.compile(r"(?s)fatal: Unable to process path (.*)\n\Z")


class Snapshots:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.repository = workspace, Repository(workspace)
        self.bytes_taken = 0
        self.real_place = workspace.directory  # without links, once it is open
        self._ignoring: Ignoring | None = None  # once it is open
        self._last: Snapshot | None = None
        self._forced: set[str] = set()  # those of `Ignoring.tracked` that the index has
        self._too_large_until = 0.0

    def take(self) -> Snapshot:
        """Raises NoSnapshot."""
        if time.monotonic() < self._too_large_until:
            raise NoSnapshot(Gap.TOO_LARGE)
        try:
            return self._take()
        except NoSnapshot as failure:
            if failure.gap is Gap.TOO_LARGE:
                self._too_large_until = time.monotonic() + _TOO_LARGE_SECONDS
            if failure.gap is not Gap.FAILED:
                raise
        self._start_over()
        return self._take()

    def _take(self) -> Snapshot:
        try:
            return self._update(self._open())
        except BaseException as failure:
            self._ignoring = None
            if isinstance(failure, OSError):
                raise NoSnapshot(gap_for(failure)) from failure
            raise

    def _start_over(self) -> None:
        """A crash can leave a lock or half an index. The snapshots themselves need neither."""
        names = ("index", "index.lock", "config.lock", f"refs/{LATEST}.lock")
        with suppress(OSError):
            self.workspace.remove([str(self.repository.folder / name) for name in names])

    def _open(self) -> Ignoring:
        workspace, repository = self.workspace, self.repository
        directory, head = workspace.look([".", str(repository.folder / "HEAD")])
        if not directory or directory.kind is not Kind.FOLDER:
            raise NoSnapshot(Gap.GONE)
        if not (self._ignoring and head):
            real, home = workspace.resolve([".", str(workspace.user_home)])
            if home.is_relative_to(real):
                raise NoSnapshot(Gap.HOME)
            self.real_place = real
            repository.create()
            repository.get.cache_clear()
            self._ignoring, self._last, self._forced = Ignoring(repository), None, set()
            with suppress(NoSnapshot):
                self._last = repository.get(f"refs/{LATEST}")
        return self._ignoring

    def _update(self, ignoring: Ignoring) -> Snapshot:
        repository, last = self.repository, self._last
        if has_new_rules := ignoring.has_changed():
            ignoring.read()
        paths, ignored = self._walk(ignoring)
        if any(path.rpartition("/")[2] == ".gitignore" for path in paths):
            has_new_rules = True
            ignoring.read()
        paths |= ignoring.tracked - self._forced
        manifest = self._add(paths, last.manifest if last else None, ignoring)
        if has_new_rules:
            dropped = set(repository.paths("ls-files", "-z", "-ci", "--exclude-standard")) - ignoring.tracked
            self._drop(dropped)
            if dropped or ignoring.tracked:  # that has changed what the index holds of the ignored files
                _, ignored = self._walk(ignoring)
        head, remotes = ignoring.project_state()
        manifest = manifest._replace(ignored=ignored, head=head, remotes=remotes, stamps=self._stamps(ignored))
        manifest = manifest._replace(repositories=self._repositories(paths, last.manifest.repositories if last else ()))
        tree = repository.git("write-tree")
        if not last or (tree, manifest) != (last.tree, last.manifest):
            self._last = last = repository.keep(tree, manifest, LATEST)
        return last

    def _repositories(self, changed: Collection[str], known: Collection[str]) -> list[str]:
        """A new one is looked for only above the files that have changed."""
        places = sorted({*known, *(f"{folder}/.git" for path in changed for folder in folders_of(path))})
        entries = self.workspace.look(places) if places else []
        return [place for place, entry in zip(places, entries, strict=True) if entry]

    def _stamps(self, ignored: Collection[str]) -> dict[str, str]:
        files = (path for path in ignored if not path.endswith(_NOT_STAMPED))
        paths = sorted(files, key=lambda path: (path.count("/"), path))[:_MOST_STAMPED]
        entries = zip(paths, self.workspace.look(paths) if paths else [], strict=True)
        return {path: _stamp(entry) for path, entry in entries if entry}

    def _walk(self, ignoring: Ignoring) -> tuple[set[str], list[str]]:
        """The files that are new or changed, and what is ignored.

        Git passes over a nested repository until the index has something in it, so each gets a seed.
        """
        repository, seeds = self.repository, set[str]()
        while True:
            lines = repository.paths(*_STATUS, seconds=_LISTING_SECONDS)
            new = [line[3:] for line in lines if line.startswith("??") and not ignoring.is_ours(line[3:])]
            if len(new) > MOST_FILES:
                raise NoSnapshot(Gap.TOO_LARGE)
            if not (nested := {f"{path}.exf-weixin-seed" for path in new if path.endswith("/")} - seeds):
                break
            seeds |= nested
            entries = joined(f"100644 {_EMPTY_BLOB}\t{seed}" for seed in nested)
            repository.git("update-index", "-z", "--index-info", stdin=entries)
        # Unlike `status`, this also names a file whose mode alone has changed.
        touched = repository.paths("diff-files", "-z", "--name-only", seconds=_LISTING_SECONDS)
        return {*new, *touched}, [line[3:] for line in lines if line.startswith("!!")]

    def _add(self, paths: Collection[str], known: Manifest | None, ignoring: Ignoring) -> Manifest:
        """Brings the index up to date with these."""
        entries = dict(zip(paths, self.workspace.look(list(paths)), strict=True))
        files = {path: entry for path, entry in entries.items() if entry and entry.kind in (Kind.FILE, Kind.LINK)}
        self._forced = (self._forced - entries.keys()) | (ignoring.tracked & files.keys())
        were_skipped = known.skipped if known else {}
        skipped = {
            path: _stamp(entry)
            for path, entry in files.items()
            if entry.size > MOST_FILE_BYTES or were_skipped.get(path) == _stamp(entry)
        }
        taken = {path: entry for path, entry in files.items() if path not in skipped}
        self._make_sure_of_room(sum(entry.size for entry in taken.values()))
        self._drop(entries.keys() - taken.keys())
        while unreadable := self._store(taken, may_skip=len(skipped) < len(were_skipped) + _MOST_UNREADABLE):
            skipped[unreadable] = _stamp(taken.pop(unreadable))
            self._drop([unreadable])
        self._forced -= skipped.keys()
        return _with_modes(known, entries, taken)._replace(skipped=skipped)

    def _store(self, files: Collection[str], *, may_skip: bool) -> str | None:
        """Returns a file that could not be read, and then has stored none."""
        packed = ("-c", "core.bigFileThreshold=1") if len(files) >= _PACKED_FROM else ()
        try:
            if files:
                update = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
                self.repository.git(*packed, *update, stdin=joined(sorted(files)))
        except NoSnapshot as failure:
            found = _UNREADABLE.search(failure.complaint) if failure.gap is Gap.FAILED else None
            if not (found and found[1] in files and may_skip):
                raise
            return found[1]
        return None

    def _drop(self, paths: Collection[str]) -> None:
        if paths:
            self.repository.git("update-index", "--force-remove", "-z", "--stdin", stdin=joined(paths))

    def _make_sure_of_room(self, size: int) -> None:
        if size > MOST_NEW_BYTES:
            raise NoSnapshot(Gap.TOO_LARGE)
        require_room(self.workspace, size)
        self.bytes_taken += size


def _stamp(entry: Entry) -> str:
    return f"{entry.stamp}:{entry.mode:o}"


def _with_modes(known: Manifest | None, looked_at: Collection[str], taken: Mapping[str, Entry]) -> Manifest:
    found = {path: entry.mode for path, entry in taken.items() if entry.kind is Kind.FILE}
    if not known:
        counts = Counter(mode & ~0o111 for mode in found.values())
        known = Manifest(usual_mode=counts.most_common(1)[0][0]) if counts else Manifest()
    usual = (known.usual_mode, with_executable(known.usual_mode, is_executable=True))
    modes = {path: mode for path, mode in known.modes.items() if path not in looked_at}
    return known._replace(modes=modes | {path: mode for path, mode in found.items() if mode not in usual})
