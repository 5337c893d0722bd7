"""Which files a snapshot leaves out: those that the project's own git would, and a few folders that tools fill."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from exf_weixin.computers.workspace import Entry
from exf_weixin.project.git import ask
from exf_weixin.project.snapshots.repository import Repository, encode

STAGING = ".exf-weixin-restoring"
_GENERATED = ("node_modules/", "__pycache__/", ".venv/")


class Ignoring:
    def __init__(self, repository: Repository) -> None:
        self._repository, self._workspace = repository, repository.workspace
        self._sources: list[str] = []  # the files that the rules were read from
        self._stamps: list[Entry | None] = []
        self._own = [f"{STAGING}/"]
        directory, storage = self._workspace.resolve([".", str(self._workspace.storage)])
        if storage.is_relative_to(directory):
            self._own.append(f"{storage.relative_to(directory).as_posix()}/")
        self.tracked: set[str] = set()  # by the project, although they are ignored

    def is_ours(self, path: str) -> bool:
        """These are in the rules too, but a .gitignore could overrule those."""
        return path.startswith(tuple(self._own))

    def has_changed(self) -> bool:
        return not self._sources or self._workspace.look(self._sources) != self._stamps

    def read(self) -> None:
        asked = ("--is-inside-work-tree", "--git-path", "index", "--git-path", "info/exclude", "--show-prefix")
        found = ask(self._workspace, "rev-parse", *asked).split("\n")
        rules: list[str] = []
        self._sources, self.tracked = [".git"], set()
        if found[0] == "true" and not (found[3] and ask(self._workspace, "check-ignore", ".")):
            _, index, exclude, prefix, *_ = found
            users = ask(self._workspace, "config", "--type=path", "core.excludesFile").strip()
            parts = PurePosixPath(prefix).parts
            # Each with the way from its own folder down to the directory, the weakest first.
            files = [(file, prefix) for file in (users, exclude) if file]
            files += [("../" * (len(parts) - n) + ".gitignore", "/".join(parts[n:]) + "/") for n in range(len(parts))]
            self._sources = [index, *(file for file, _ in files)]
            self._stamps = self._workspace.look(self._sources)
            rules = [rule for file, way in files for rule in _as_seen_from(way, self._lines(file))]
            generated = (f"--exclude={pattern}" for pattern in _GENERATED)
            self.tracked = set(
                ask(self._workspace, "ls-files", "-z", "-ci", "--exclude-standard", *generated).split("\0")
            ) - {""}
        else:
            self._stamps = self._workspace.look(self._sources)
        own = ("/" + re.sub(r"([\\*?\[])", r"\\\1", folder) for folder in self._own)
        text = "".join(f"{rule}\n" for rule in (*_GENERATED, *rules, *own))
        self._workspace.put(str(self._repository.folder / "info" / "exclude"), [encode(text)])

    def project_state(self) -> tuple[str, str]:
        """Its HEAD and a digest of its remote branches, which show a commit and a push."""
        refs = ask(self._workspace, "show-ref", "--head").splitlines() if self._stamps[0] else []
        head = next((line.split()[0] for line in refs[:1] if line.endswith(" HEAD")), "")
        remotes = "".join(line for line in refs if " refs/remotes/" in line)
        return head, hashlib.sha256(encode(remotes)).hexdigest()[:16] if remotes else ""

    def _lines(self, path: str) -> list[str]:
        return self._workspace.heads([path], 2**20)[0].decode("utf-8-sig", errors="surrogateescape").splitlines()


def _as_seen_from(way: str, rules: Iterable[str]) -> Iterator[str]:
    """The rules of a folder above, for the directory that lies `way` below it."""
    for rule in rules:
        sign, pattern = ("!", rule[1:]) if rule.startswith("!") else ("", rule)
        if not way or "/" not in pattern.rstrip("/") or pattern.startswith("**/"):
            yield rule
            continue
        steps, parts = PurePosixPath(way).parts, pattern.lstrip("/").split("/")
        while steps and parts[1:] and parts[0] != "**" and PurePosixPath(steps[0]).match(parts[0] or "/"):
            steps, parts = steps[1:], parts[1:]
        if any(parts) and (not steps or parts[0] == "**"):
            yield f"{sign}/{'/'.join(parts)}"
