"""Makes a trial's copy: a snapshot's files, in a clone that shares nothing with the project and leads nowhere."""

import hashlib
from pathlib import PurePath
from typing import NamedTuple

from exf_weixin.computers.workspace import TRIALS, Workspace
from exf_weixin.model.snapshots import Gap
from exf_weixin.project.git import ask
from exf_weixin.project.snapshots.repository import (
    ISOLATED,
    NoSnapshot,
    Repository,
    Snapshot,
    checked,
    encode,
    joined,
    require_room,
)

_COPYING_SECONDS = 600
_MOST_HISTORY_BYTES = 500 * 2**20  # of a longer history, only the latest commits are copied
_ENVIRONMENT = ISOLATED | {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "file"}


class Layout(NamedTuple):
    top: PurePath  # of the copy
    origin: str = ""  # the top of the project's repository, if it has one
    prefix: str = ""  # the way from there down to the project

    @property
    def directory(self) -> PurePath:
        return self.top / self.prefix


def folder_of(project: Workspace, key: str) -> PurePath:
    return project.storage / TRIALS / key


def lay_out(project: Workspace, key: str) -> Layout:
    """The copy has the project's own name, which some tools go by."""
    found = ask(project, "rev-parse", "--is-inside-work-tree", "--show-toplevel", "--show-prefix").split("\n")
    if len(found) != 4 or found[0] != "true" or (found[2] and ask(project, "check-ignore", ".")):
        return Layout(folder_of(project, key) / project.directory.name)
    return Layout(folder_of(project, key) / (PurePath(found[1]).name or "project"), found[1], found[2])


def make(repository: Repository, snapshot: Snapshot, layout: Layout) -> None:
    """Safe to repeat. Raises NoSnapshot or OSError."""
    project = repository.workspace
    copy, top = project.at(layout.directory), project.at(layout.top)
    project.remove_tree(str(layout.top))
    history = _history_bytes(project) if layout.origin else 0
    needed = 2 * _file_bytes(repository, snapshot) + min(history, _MOST_HISTORY_BYTES)  # it gets snapshots too
    require_room(project, needed)
    copy.put(".new", [])  # which makes its folders, and makes them private
    copy.remove([".new"])
    with repository.index_of(snapshot.tree) as index:
        into = f"--prefix={layout.directory.as_posix()}/"
        repository.git("checkout-index", "--all", into, index=index, seconds=_COPYING_SECONDS)
    if layout.origin and _clone(top, layout.origin, is_shallow=history > _MOST_HISTORY_BYTES):
        _carry_settings_over(project, top)
        _fill_the_index(top, layout.prefix)
    elif layout.prefix or ask(top, "rev-parse", "--git-dir"):
        _git(top, "init", "--template=")  # or an agent's git would write to a repository that lies above our folder


def refs_of(copy: Workspace) -> str:
    """Differs after a commit, a new branch or a stash."""
    return hashlib.sha256(encode(ask(copy, "show-ref", "--head"))).hexdigest()[:16]


def work_aside(copy: Workspace, project: Workspace) -> list[str]:
    """The copy's branches, tags and stash that hold commits which are neither checked out there nor in the project."""
    merged = set(ask(copy, "for-each-ref", "--merged=HEAD", "--format=%(refname)").splitlines())
    refs = (line.split(" ", 1) for line in ask(copy, "show-ref").splitlines())
    aside = {name: id for id, name in refs if name not in merged}
    known = ask(
        project, "cat-file", "--batch-check=%(objectname)", stdin="".join(f"{id}\n" for id in aside.values()).encode()
    )
    found = set(known.splitlines())  # one that it lacks is followed by "missing"
    return [name.split("/", 2)[-1] for name, id in aside.items() if id not in found]


def _clone(top: Workspace, origin: str, *, is_shallow: bool) -> bool:
    """False if git cannot read that repository. Bare at first, which keeps every branch and tracks none."""
    how = ("--no-local", "--depth=50", "--no-single-branch") if is_shallow else ("--no-hardlinks", "--dissociate")
    try:
        _git(top, "clone", "--quiet", "--bare", "--template=", *how, "--", origin, ".git")
    except NoSnapshot as failure:
        if failure.gap is not Gap.FAILED:
            raise
        top.remove_tree(".git")
        return False
    _git(top, "config", "--file", ".git/config", "core.bare", "false")
    _git(top, "config", "--file", ".git/config", "--remove-section", "remote.origin")
    return True


def _carry_settings_over(project: Workspace, top: Workspace) -> None:
    """Only those that name no program: what is ignored, and who commits."""
    exclude = ask(project, "rev-parse", "--git-path", "info/exclude").removesuffix("\n")
    top.put(".git/info/exclude", project.heads([exclude], 2**20))
    wanted = r"^(user\.(name|email)|core\.(excludesfile|autocrlf))$"
    for setting in ask(project, "config", "--local", "-z", "--get-regexp", wanted).split("\0")[:-1]:
        name, _, value = setting.partition("\n")
        _git(top, "config", "--", name, value)


def _fill_the_index(top: Workspace, prefix: str) -> None:
    """What is uncommitted in the project is so in the copy. The rest of its repository is as last committed."""
    if not ask(top, "rev-parse", "--verify", "--quiet", "HEAD"):
        return
    _git(top, "read-tree", "HEAD")
    if prefix:
        outside = (path for path in _git(top, "ls-files", "-z").split("\0")[:-1] if not path.startswith(prefix))
        _git(top, "checkout-index", "-z", "--stdin", stdin=joined(outside))


def _file_bytes(repository: Repository, snapshot: Snapshot) -> int:
    return sum(map(int, repository.git("ls-tree", "-r", "--format=%(objectsize)", snapshot.tree).split()))


def _history_bytes(project: Workspace) -> int:
    lines = (line.partition(": ") for line in ask(project, "count-objects", "-v").splitlines())
    return sum(1024 * int(value) for name, _, value in lines if name in ("size", "size-pack"))


def _git(top: Workspace, *arguments: str, stdin: str = "") -> str:
    """Only while the copy is made, when its configuration is still all ours."""
    argv = ["git", "-c", "core.longPaths=true", *arguments]
    try:
        return checked(top.run(argv, _COPYING_SECONDS, env=_ENVIRONMENT, stdin=encode(stdin), most_bytes=32 * 2**20))
    except TimeoutError:
        raise NoSnapshot(Gap.TOO_LARGE) from None
