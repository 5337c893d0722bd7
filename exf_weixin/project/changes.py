"""The changes in a git working tree and its submodules, since its last commit or an earlier one."""

import re
import time
from collections.abc import Iterator, Sequence

from exf_weixin.base.text import decode
from exf_weixin.computers.secret_files import IsPrivate
from exf_weixin.computers.workspace import Kind, Workspace
from exf_weixin.model.changes import Changed, Changes, Outside
from exf_weixin.project import git as git_program
from exf_weixin.project import patches as patch_text
from exf_weixin.project.git import Git, NoGit, Unreadable
from exf_weixin.project.selection import EVERYTHING, Selection, all_inside

SECONDS = 5
_NEW_FILE_BYTES = 200_000
_MOST_ARGUMENTS = 100
_COST_OF_A_FILE = 1000  # so that a great many small files end too
# To see whether a submodule is dirty, git would run there with that one's config. So we look there ourselves.
_OPTIONS = ("--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty", "--relative", "--no-renames")
_COMPARE = ("diff-index", *_OPTIONS)


class NoRepository(Exception):
    def __init__(self, why: Outside) -> None:
        super().__init__(why)
        self.why = why


class NoDirectory(Unreadable):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(f"{workspace.directory} is missing")


def require_directory(workspace: Workspace) -> None:
    if workspace.look(["."]) == [None]:
        raise NoDirectory(workspace)


def uncommitted(
    workspace: Workspace,
    is_private: IsPrivate,
    reported: Sequence[str] = (),
    *,
    since: str = "",
    selection: Selection = EVERYTHING,
) -> Changes:
    """`reported` are the files that an agent says it has edited, and `since` is from `commit_of`.

    Raises NoRepository or Unreadable.
    """
    git = _open(workspace)
    comparison = _Comparison(selection)
    comparison.add(git, base=since)
    found = Changes(comparison.files, comparison.patches, comparison.whole, _ignored(git, reported))
    return patch_text.showable_changes(found, workspace, is_private, selection)


def between(workspace: Workspace, is_private: IsPrivate, since: str, until: str, selection: Selection) -> Changes:
    """From one commit to another, whatever the files are now. Raises NoRepository or Unreadable."""
    git, compare = _open(workspace), ("diff-tree", "-r", *_OPTIONS, since, until)
    files = [
        Changed(path) if added == "-" else Changed(path, int(added), int(removed))
        for added, removed, path in (entry.split("\t", 2) for entry in git.paths(*compare, "--numstat", "-z"))
        if selection.includes(path)
    ]
    patches = patch_text.by_path(git.output(*compare, "--patch", "--", *selection.pathspecs()))
    return patch_text.showable_changes(Changes(files, patches, git.whole), workspace, is_private, selection)


def ends_of(workspace: Workspace, revisions: str) -> tuple[str, str] | None:
    """The two commits of `A..B`, or of `A...B`, which begins where they parted. Raises Unreadable."""
    if not (found := re.fullmatch(r"(.*?)(\.{2,3})(.*)", revisions)) or not (found[1] or found[3]):
        return None
    since, until = (commit_of(workspace, each or "HEAD") for each in (found[1], found[3]))
    if since and until and found[2] == "...":
        since = _open(workspace).run("merge-base", since, until, may_fail=True).strip()
    return (since, until) if since and until else None


def commit_of(workspace: Workspace, revision: str) -> str | None:
    """The id of the commit that a person's words name. Raises Unreadable."""
    if not re.fullmatch(r"[^-\s\0][^\s\0]{0,200}", revision):  # git would read a leading dash as an option
        return None
    try:
        found = _open(workspace).run("rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}", may_fail=True)
    except NoRepository:
        return None
    return found.strip() if re.fullmatch(r"[0-9a-f]+\n", found) else None


def _open(workspace: Workspace) -> Git:
    git = Git(workspace, time.monotonic() + SECONDS)
    try:
        place = git.run("rev-parse", "--is-inside-work-tree", "--show-prefix", may_fail=True)
    except (NoGit, FileNotFoundError, NotADirectoryError):
        raise _why_not_open(workspace) from None
    is_inside, _, prefix = place.partition("\n")
    if is_inside != "true":
        raise _why_not_open(workspace)
    if prefix.strip() and git.run("check-ignore", ".", may_fail=True):
        raise NoRepository(Outside.IGNORED)
    return git


def _why_not_open(workspace: Workspace) -> NoRepository | NoDirectory:
    directory, own_git = workspace.look([".", ".git"])
    if not directory:
        return NoDirectory(workspace)
    return NoRepository(Outside.UNREADABLE if own_git else Outside.NO_REPOSITORY)


def _ignored(git: Git, reported: Sequence[str]) -> list[str]:
    inside = sorted(all_inside(git.workspace.directory, reported))
    if not inside or time.monotonic() > git.deadline:
        return []
    return git.paths("check-ignore", "-z", "--stdin", given=inside, may_fail=True)


class _Comparison:
    def __init__(self, selection: Selection) -> None:
        self.files: list[Changed] = []
        self.patches: dict[str, str] = {}
        self.whole = True
        self._room, self._selection = git_program.MOST_BYTES, selection

    def add(self, git: Git, prefix: str = "", base: str = "") -> None:
        """`prefix` leads from the agent's directory to a submodule."""
        git.turn_off_filters()
        base = base or git.run("rev-parse", "--verify", "--quiet", "HEAD", may_fail=True)
        base = (base or git.run("hash-object", "-t", "tree", "--stdin")).strip()
        tracked = list(self._tracked(git, base, prefix))
        new = git.paths("ls-files", "--others", "--exclude-standard", "-z")
        same = _as_committed(git, base, sorted({file.path for file in tracked}.intersection(new)))
        for path in same:
            self.patches.pop(prefix + path, None)
        self.files += (file._replace(path=prefix + file.path) for file in tracked if file.path not in same)
        folders = (entry.partition("\t") for entry in git.paths("ls-tree", "-r", "-d", "-z", base))
        committed = [path for kind, _, path in folders if kind.startswith("160000")]
        inside = [path for path in (*committed, *(file.path for file in tracked)) if not path.startswith(("./", "../"))]
        for path in _with_a_repository(git.workspace, list(dict.fromkeys(inside))):
            self._add_submodule(git, path, prefix)
        new = [path for path in new if path not in same and self._selection.includes(prefix + path)]
        self._add_new(git, new, prefix)
        self.whole &= git.whole

    def _tracked(self, git: Git, base: str, prefix: str) -> Iterator[Changed]:
        counts = [entry.split("\t", 2) for entry in git.paths(*_COMPARE, "--numstat", "-z", base)]
        counts = [each for each in counts if self._selection.includes(prefix + each[2])]
        patches = _patches(git, base, prefix, self._selection.pathspecs(prefix)) if counts else {}
        uncounted = [path for added, removed, path in counts if added == removed and added in ("-", "0")]
        # A file that was only touched is listed too, but has no patch.
        compared = uncounted if git.whole else uncounted[:_MOST_ARGUMENTS]
        if compared and not git.whole:
            patches |= _patches(git, base, prefix, Selection(compared).pathspecs())
        touched = set(compared) - patches.keys()
        doubtful = [*uncounted[len(compared) :], *_filtered(git, uncounted)]
        unknown = {path for path, entry in zip(doubtful, git.workspace.look(doubtful), strict=True) if entry}
        for added, removed, path in counts:
            if path in touched:
                continue
            if path in unknown:
                yield Changed(path, is_unknown=True)
                continue
            if path in patches:
                self._keep(prefix + path, patches[path])
            yield Changed(path) if added == "-" else Changed(path, int(added), int(removed))

    def _add_submodule(self, git: Git, path: str, prefix: str) -> None:
        try:
            inner = Git(git.workspace.at(path), git.deadline)
            if inner.run("rev-parse", "--show-prefix").strip():
                raise Unreadable("no repository of its own")
            self.add(inner, f"{prefix}{path}/")
        except Unreadable:
            self.files.append(Changed(f"{prefix}{path}/", is_unknown=True))

    def _add_new(self, git: Git, paths: Sequence[str], prefix: str) -> None:
        largest = git_program.MOST_BYTES if self._selection.paths else _NEW_FILE_BYTES
        looked_at = paths[: max(self._room, 0) // _COST_OF_A_FILE] if git.whole else []
        self.whole &= len(looked_at) == len(paths)
        sizes, room = {}, self._room
        for path, entry in zip(looked_at, git.workspace.look(looked_at), strict=True):
            if entry and entry.kind is Kind.FILE and entry.size <= largest:
                if room > 0:
                    sizes[path] = entry.size
                self.whole &= room > 0
                room -= entry.size
        contents = dict(zip(sizes, git.workspace.heads(list(sizes), largest), strict=True))
        for path in paths:
            is_read = path in contents and bool(contents[path] or not sizes[path])
            if is_read and time.monotonic() > git.deadline:
                self.whole = is_read = False
            text = decode(contents[path]) if is_read else None
            lines = (text or "").splitlines()
            self.files.append(Changed(prefix + path, None if text is None else len(lines), is_new=True))
            if lines:
                heading = f"--- /dev/null\n+++ b/{prefix}{path}\n@@ -0,0 +1,{len(lines)} @@\n"
                self._keep(prefix + path, heading + "".join(f"+{line}\n" for line in lines))

    def _keep(self, path: str, patch: str) -> None:
        if self._room <= 0:
            self.whole = False
            return
        self.patches[path] = self.patches.get(path, "") + patch
        self._room -= len(patch)


def _as_committed(git: Git, base: str, paths: Sequence[str]) -> set[str]:
    """Of files that only the index lacks, as after an /undo of `git rm`. Git calls them both deleted and new."""
    entries = zip(paths, git.workspace.look(paths) if paths else [], strict=True)
    files = [path for path, entry in entries if entry and entry.kind is Kind.FILE and entry.size <= _NEW_FILE_BYTES]
    if not (files := files[:_MOST_ARGUMENTS]):
        return set()
    rows = (row.partition("\t") for row in git.paths("ls-tree", "-z", base, "--", *(f"./{path}" for path in files)))
    committed = {path: about.split()[-1] for about, _, path in rows}
    ids = git.run("hash-object", "--", *files, may_fail=True).split()
    return {path for path, id in zip(files, ids, strict=False) if committed.get(path) == id}


def _with_a_repository(workspace: Workspace, paths: Sequence[str]) -> list[str]:
    entries = zip(paths, workspace.look(paths), strict=True)
    folders = [path for path, entry in entries if entry and entry.kind is Kind.FOLDER]
    found = workspace.look([f"{folder}/.git" for folder in folders])
    return [folder for folder, entry in zip(folders, found, strict=True) if entry]


def _patches(git: Git, base: str, prefix: str, pathspecs: Sequence[str]) -> dict[str, str]:
    """By their paths in the directory of `git`."""
    prefixes = f"--src-prefix=a/{prefix}", f"--dst-prefix=b/{prefix}"
    output = git.output(*_COMPARE, "--patch", *prefixes, base, "--", *pathspecs)
    return {path.removeprefix(prefix): text for path, text in patch_text.by_path(output).items()}


def _filtered(git: Git, paths: Sequence[str]) -> list[str]:
    """Those that git stores in another form, as LFS does. With the filter off, they always seem to differ."""
    found = git.paths("check-attr", "-z", "--stdin", "filter", given=paths) if paths else []
    return [path for path, value in zip(found[::3], found[2::3], strict=False) if value not in ("unspecified", "unset")]
