"""The uncommitted changes in a git working tree and its submodules."""

import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from exf_weixin.base.text import decode
from exf_weixin.model.changes import Changed, Outside
from exf_weixin.project import git as git_program
from exf_weixin.project.git import Git, NoGit, Unreadable
from exf_weixin.project.patches import Patch, showable

SECONDS = 5
_NEW_FILE_BYTES = 200_000
_MOST_ARGUMENTS = 100
# To see whether a submodule is dirty, git would run there with that one's config. So we look there ourselves.
_COMPARE = ("diff-index", "--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty", "--relative", "--no-renames")


class NoRepository(Exception):
    def __init__(self, why: Outside) -> None:
        super().__init__(why)
        self.why = why


class Changes(NamedTuple):
    files: list[Changed]
    patches: dict[str, str]  # by path, masked; only of the files that may be shown
    whole: bool
    ignored: list[str]  # those of the reported edits that git does not follow

    @property
    def patch(self) -> str:
        return "".join(self.patches.values())


def uncommitted(directory: Path, is_private: Callable[[Path], bool], reported: Sequence[str] = ()) -> Changes:
    """`reported` are the files that an agent says it has edited. Raises NoRepository or Unreadable."""
    git = _open(directory)
    comparison = _Comparison()
    comparison.add(git)
    patches = [Patch((path,), text) for path, text in comparison.patches.items()]
    shown = showable(patches, directory, is_private)
    texts = {patch.paths[0]: text for patch, text in zip(patches, shown, strict=True) if text is not None}
    withheld = comparison.patches.keys() - texts.keys()
    files = [file._replace(added=None, removed=0) if file.path in withheld else file for file in comparison.files]
    return Changes(files, texts, comparison.whole, _ignored(git, reported))


def _open(directory: Path) -> Git:
    if not directory.is_dir():
        raise Unreadable(f"{directory} is missing")
    refusal = NoRepository(Outside.UNREADABLE if os.path.lexists(directory / ".git") else Outside.NO_REPOSITORY)
    try:
        git = Git(directory, time.monotonic() + SECONDS)
    except NoGit:
        raise refusal from None
    is_inside, _, prefix = git.run("rev-parse", "--is-inside-work-tree", "--show-prefix", may_fail=True).partition("\n")
    if is_inside != "true":
        raise refusal
    if prefix.strip() and git.run("check-ignore", ".", may_fail=True):
        raise NoRepository(Outside.IGNORED)
    return git


def _ignored(git: Git, reported: Sequence[str]) -> list[str]:
    paths = (Path(os.path.normpath(git.directory / path)) for path in reported)
    inside = [path.relative_to(git.directory).as_posix() for path in paths if git.directory in path.parents]
    if not inside or time.monotonic() > git.deadline:
        return []
    return git.paths("check-ignore", "-z", "--stdin", given=inside, may_fail=True)


class _Comparison:
    def __init__(self) -> None:
        self.files: list[Changed] = []
        self.patches: dict[str, str] = {}
        self.whole = True
        self._room = git_program.MOST_BYTES

    def add(self, git: Git, prefix: str = "") -> None:
        """`prefix` leads from the agent's directory to a submodule."""
        git.turn_off_filters()
        base = git.run("rev-parse", "--verify", "--quiet", "HEAD", may_fail=True)
        base = (base or git.run("hash-object", "-t", "tree", "--stdin")).strip()
        tracked = list(self._tracked(git, base, prefix))
        self.files += (file._replace(path=prefix + file.path) for file in tracked)
        folders = (entry.partition("\t") for entry in git.paths("ls-tree", "-r", "-d", "-z", base))
        committed = [path for kind, _, path in folders if kind.startswith("160000")]
        for path in dict.fromkeys((*committed, *(file.path for file in tracked))):
            self._add_submodule(git, path, prefix)
        for path in git.paths("ls-files", "--others", "--exclude-standard", "-z"):
            self._add_new(git, path, prefix)
        self.whole &= git.whole

    def _tracked(self, git: Git, base: str, prefix: str) -> Iterator[Changed]:
        counts = [entry.split("\t", 2) for entry in git.paths(*_COMPARE, "--numstat", "-z", base)]
        patches = _patches(git, base, prefix)
        uncounted = [path for added, removed, path in counts if added == removed and added in ("-", "0")]
        # A file that was only touched is listed too, but has no patch.
        compared = uncounted if git.whole else uncounted[:_MOST_ARGUMENTS]
        if compared and not git.whole:
            patches |= _patches(git, base, prefix, compared)
        touched = set(compared) - patches.keys()
        unknown = {*uncounted[len(compared) :], *_filtered(git, uncounted)}
        for added, removed, path in counts:
            if path in touched:
                continue
            if path in unknown and os.path.lexists(git.directory / path):
                yield Changed(path, is_unknown=True)
                continue
            if path in patches:
                self._keep(prefix + path, patches[path])
            yield Changed(path) if added == "-" else Changed(path, int(added), int(removed))

    def _add_submodule(self, git: Git, path: str, prefix: str) -> None:
        folder = git.directory / path
        if path.startswith(("./", "../")) or os.path.islink(folder) or not os.path.lexists(folder / ".git"):  # noqa: PTH114
            return
        try:
            inner = Git(folder, git.deadline)
            if inner.run("rev-parse", "--show-prefix").strip():
                raise Unreadable("no repository of its own")
            self.add(inner, f"{prefix}{path}/")
        except Unreadable:
            self.files.append(Changed(f"{prefix}{path}/", is_unknown=True))

    def _add_new(self, git: Git, path: str, prefix: str) -> None:
        if self._room <= 0 or not git.whole or time.monotonic() > git.deadline:
            self.whole, lines = False, None
        else:
            lines = _lines_of(git.directory / path)
        self.files.append(Changed(prefix + path, None if lines is None else len(lines), is_new=True))
        if lines:
            body = "".join(f"+{line}\n" for line in lines)
            self._keep(prefix + path, f"--- /dev/null\n+++ b/{prefix}{path}\n{body}")
            self._room -= 1000  # so that a great many small files end too

    def _keep(self, path: str, patch: str) -> None:
        if self._room <= 0:
            self.whole = False
            return
        self.patches[path] = self.patches.get(path, "") + patch
        self._room -= len(patch)


def _patches(git: Git, base: str, prefix: str, only: Sequence[str] = ()) -> dict[str, str]:
    """By their paths in the directory of `git`."""
    names = (f":(literal){path}" for path in only)
    output = git.output(
        *_COMPARE, "--patch", f"--src-prefix=a/{prefix}", f"--dst-prefix=b/{prefix}", base, "--", *names
    )
    whole_lines = output[: output.rfind(b"\n") + 1]  # a token that is cut would escape the mask
    patches: dict[str, str] = {}
    for part in re.split(rb"(?m)^(?=diff --git )", whole_lines)[1:]:
        path = _path_of(part).removeprefix(prefix)
        patches[path] = patches.get(path, "") + _readable(part)  # a file that became a link has two
    return patches


def _path_of(patch: bytes) -> str:
    """Its first line names it twice, and in C's quotes if the name is odd."""
    both = patch.partition(b"\n")[0].removeprefix(b"diff --git ")
    name = both[: len(both) // 2]
    if name.startswith(b'"'):
        name = name[1:-1].decode("unicode_escape").encode("latin-1")
    return name.removeprefix(b"a/").decode(errors="replace")


def _filtered(git: Git, paths: Sequence[str]) -> list[str]:
    """Those that git stores in another form, as LFS does. With the filter off, they always seem to differ."""
    found = git.paths("check-attr", "-z", "--stdin", "filter", given=paths) if paths else []
    return [path for path, value in zip(found[::3], found[2::3], strict=False) if value not in ("unspecified", "unset")]


def _readable(patch: bytes) -> str:
    """A hunk is in its file's encoding, and the heading is not."""
    return "".join(
        part.decode() if part.isascii() else decode(part) or part.decode(errors="replace")
        for part in re.split(rb"(?m)^(?=@@ )", patch)
    )


def _lines_of(path: Path) -> list[str] | None:
    try:
        if path.is_symlink() or not path.is_file() or path.stat().st_size > _NEW_FILE_BYTES:
            return None
        text = decode(path.read_bytes())
    except OSError:
        return None
    return None if text is None else text.splitlines()
