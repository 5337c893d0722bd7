"""The private repository. Git reads no configuration but ours here, so nothing that a project names is run."""

import errno
import hashlib
import json
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache
from pathlib import PurePath
from typing import NamedTuple

from exf_weixin.computers.workspace import NoProgram, Ran, Workspace
from exf_weixin.model.snapshots import Difference, Gap

OLDEST_GIT = (2, 38)  # for `merge-tree --write-tree`
MOST_STORED_BYTES = 2 * 2**30
KEPT_DAYS = 14
LATEST = "heads/latest"  # the branch of HEAD, so that `status` has little to compare
SECONDS = 120
ISOLATED = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1", "LC_ALL": "C"}
_SPARE_BYTES = 200 * 2**20  # of the disk, which the messages need more
_MOST_LISTED_BYTES = 32 * 2**20
_SETTINGS = (
    *("core.hooksPath=/dev/null", "core.quotePath=false", "core.longPaths=true", "core.looseCompression=1"),
    *("pack.compression=1", "gc.auto=0", "maintenance.auto=false", "merge.directoryRenames=false"),
    *("core.logAllRefUpdates=always", "user.name=exf-weixin", "user.email=exf-weixin@invalid"),
)
_ATTRIBUTES = b"* -text -eol -filter -ident -working-tree-encoding !merge !diff\n"


class NoSnapshot(Exception):
    def __init__(self, gap: Gap, complaint: str = "") -> None:
        super().__init__(gap)
        self.gap, self.complaint = gap, complaint


def gap_for(failure: NoSnapshot | OSError) -> Gap:
    if isinstance(failure, NoSnapshot):
        return failure.gap
    if isinstance(failure, ConnectionError):
        return Gap.UNREACHABLE
    return Gap.DISK_FULL if failure.errno == errno.ENOSPC else Gap.FAILED


class Manifest(NamedTuple):
    """What a snapshot knows beside its files. It is the message of its commit."""

    ignored: Sequence[str] = ()  # a folder ends with a slash
    skipped: Mapping[str, str] = {}  # too large or unreadable, each with its stamp
    usual_mode: int = 0o644
    modes: Mapping[str, int] = {}  # where they are not the usual one, since git keeps only the executable bit
    head: str = ""  # of the project's own repository
    remotes: str = ""  # a digest of its remote branches
    stamps: Mapping[str, str] = {}  # of some ignored files, to tell that one has changed
    repositories: Sequence[str] = ()  # each .git that has been seen in it, of which no snapshot holds anything

    def mode_of(self, path: str, *, is_executable: bool) -> int:
        return with_executable(self.modes.get(path, self.usual_mode), is_executable=is_executable)


class Snapshot(NamedTuple):
    id: str
    tree: str
    manifest: Manifest


class Repository:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.get = lru_cache(8)(self._read)

    @cached_property
    def folder(self) -> PurePath:
        key = hashlib.sha256(encode(str(self.workspace.directory))).hexdigest()[:20]
        return self.workspace.storage / "snapshots" / key

    def create(self) -> None:
        """Safe to repeat."""
        version = self.git("version").split()[2].split(".")[:2]
        if tuple(map(int, version)) < OLDEST_GIT:
            raise NoSnapshot(Gap.NO_GIT)
        self.workspace.put(str(self.folder / "info" / "attributes"), [_ATTRIBUTES])
        init = ["git", "init", "--bare", "--template=", "--initial-branch=latest"]
        checked(self.workspace.run(init, SECONDS, env=self._environment()))

    def run(
        self, *arguments: str, stdin: str = "", index: str = "index", seconds: float = SECONDS, most_bytes: int = 0
    ) -> Ran:
        env = {"GIT_WORK_TREE": str(self.workspace.directory), "GIT_INDEX_FILE": str(self.folder / index)}
        argv = ["git", *(word for setting in _SETTINGS for word in ("-c", setting)), *arguments]
        try:
            return self.workspace.run(
                argv,
                seconds,
                env=self._environment() | env,
                stdin=encode(stdin),
                most_bytes=most_bytes or _MOST_LISTED_BYTES,
            )
        except NoProgram:
            raise NoSnapshot(Gap.NO_GIT) from None
        except TimeoutError:
            raise NoSnapshot(Gap.TOO_LARGE) from None

    def git(self, *arguments: str, stdin: str = "", index: str = "index", seconds: float = SECONDS) -> str:
        """Raises NoSnapshot."""
        return checked(self.run(*arguments, stdin=stdin, index=index, seconds=seconds)).removesuffix("\n")

    def paths(self, *arguments: str, seconds: float = SECONDS) -> list[str]:
        """For a command with -z."""
        return self.git(*arguments, seconds=seconds).split("\0")[:-1]

    def keep(self, tree: str, manifest: Manifest, ref: str) -> Snapshot:
        """It has no parent, so the ref's log alone keeps it, and `prune` can let it go."""
        id = self.git("commit-tree", tree, stdin=json.dumps(manifest._asdict()))
        self.git("update-ref", f"refs/{ref}", id)
        return Snapshot(id, tree, manifest)

    def fetch(self, other: "Repository", ids: Sequence[str]) -> None:
        """Snapshots of another directory on the same computer. They last as long as its own."""
        wanted = (f"+{id}:refs/fetched-{position}" for position, id in enumerate(ids))
        quietly = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
        self.git("fetch", *quietly, "--", str(other.folder), *wanted)

    @contextmanager
    def index_of(self, tree: str) -> Iterator[str]:
        """The name of a temporary index."""
        name = f"index-{uuid.uuid4().hex}"
        try:
            self.git("read-tree", tree, index=name)
            yield name
        finally:
            self.workspace.remove([str(self.folder / name)])

    def tree_with(self, tree: str, differences: Iterable[Difference]) -> str:
        entries = joined(f"{each.new_mode} {each.new_blob}\t{each.path}" for each in differences)
        with self.index_of(tree) as index:
            self.git("update-index", "-z", "--index-info", stdin=entries, index=index)
            return self.git("write-tree", index=index)

    def differences(self, old: str, new: str) -> list[Difference]:
        fields = self.paths("diff-tree", "-r", "-z", "--no-renames", old, new) if old != new else []
        rows = ((path, *about[1:].split()) for about, path in zip(fields[::2], fields[1::2], strict=True))
        return [Difference(path, old_mode, new_mode, blob) for path, old_mode, new_mode, _, blob, _ in rows]

    def prune(self) -> None:
        """Old snapshots go, and younger ones too while they take too much room. Others may use it meanwhile."""
        for age in (f"{KEPT_DAYS}.days.ago", "3.days.ago", "1.day.ago", "2.hours.ago", "10.minutes.ago", "now"):
            self.git("reflog", "expire", f"--expire={age}", f"--expire-unreachable={age}", "--all")
            if int(self.git("rev-list", "--objects", "--disk-usage", "--all", "--reflog")) <= MOST_STORED_BYTES:
                break
        gently = ("pack.threads=1", "pack.windowMemory=32m", "gc.reflogExpire=never")
        settings = (word for setting in gently for word in ("-c", setting))
        self.git(*settings, "gc", "--quiet", "--cruft", "--prune=10.minutes.ago", seconds=10 * SECONDS)

    def remove(self) -> None:
        self.workspace.at(self.workspace.storage).remove_tree(str(self.folder))

    def _read(self, name: str) -> Snapshot:
        found = self.run("show", "--no-patch", "--format=%H %T %B", name, "--")
        if found.code:
            raise NoSnapshot(Gap.EXPIRED)
        id, tree, message = found.output.decode().split(" ", 2)
        return Snapshot(id, tree, Manifest(**json.loads(message)))

    def _environment(self) -> dict[str, str]:
        return ISOLATED | {"GIT_DIR": str(self.folder)}


def require_room(workspace: Workspace, size: int) -> None:
    """For that many bytes in its storage. Raises NoSnapshot."""
    if size > 2**20 and workspace.free_bytes() < size + _SPARE_BYTES:
        raise NoSnapshot(Gap.DISK_FULL)


def with_executable(mode: int, *, is_executable: bool) -> int:
    if bool(mode & 0o100) == is_executable:
        return mode
    return mode | (mode & 0o444) >> 2 if is_executable else mode & ~0o111


def joined(entries: Iterable[str]) -> str:
    return "".join(f"{entry}\0" for entry in entries)


def encode(text: str) -> bytes:
    """A file's name need not be UTF-8."""
    return text.encode(errors="surrogateescape")


def checked(ran: Ran) -> str:
    if ran.is_cut:
        raise NoSnapshot(Gap.TOO_LARGE)
    if ran.code:
        raise NoSnapshot(Gap.DISK_FULL if ran.met_a_full_disk else Gap.FAILED, ran.errors)
    return ran.output.decode(errors="surrogateescape")
