"""The uncommitted changes in a git working tree.

A repository's config can name programs that git runs while it compares files. An agent can write that config, and
looking at its work must not run them: so only plumbing is used, with every such setting turned off.
"""

import os
import re
import subprocess
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from exf_weixin.base.files import find_program, is_hidden
from exf_weixin.base.text import decode

SECONDS = 5
MOST_BYTES = 2 * 2**20
_NEW_FILE_BYTES = 200_000
_SAFE = ("core.fsmonitor=", f"core.hooksPath={os.devnull}", "protocol.allow=never", "core.quotePath=false")
_COMPARE = ("diff-index", "--no-ext-diff", "--no-textconv", "--ignore-submodules=all", "--relative", "--no-renames")


class NoRepository(Exception):
    pass


class Unreadable(Exception):
    """Its text is git's own complaint; empty if git took too long."""


class Changed(NamedTuple):
    path: str
    added: int | None = None  # None where the lines are not shown: a binary, large or hidden file
    removed: int = 0
    is_new: bool = False


class Changes(NamedTuple):
    files: list[Changed]
    patch: str
    whole: bool


class _Git:
    def __init__(self, directory: Path) -> None:
        if not (program := find_program("git")):
            raise NoRepository
        self._program, self._directory, self.deadline = program, directory, time.monotonic() + SECONDS
        self._settings = list(_SAFE)
        self.whole = True

    def turn_off_filters(self) -> None:
        listed = self.run("config", "-z", "--name-only", "--get-regexp", r"^filter\.", may_fail=True)
        for name in {key.rpartition(".")[0] for key in listed.split("\0") if key}:
            if "=" in name or "\ufffd" in name or not self.whole:
                raise Unreadable("a filter in its config cannot be turned off")
            self._settings += (f"{name}.clean=", f"{name}.process=", f"{name}.required=false")

    def run(self, *arguments: str, may_fail: bool = False) -> str:
        return self.output(*arguments, may_fail=may_fail).decode(errors="replace")

    def output(self, *arguments: str, may_fail: bool = False) -> bytes:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        environment |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
        with subprocess.Popen(
            [self._program, *(word for setting in self._settings for word in ("-c", setting)), *arguments],
            cwd=self._directory,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ) as git:
            assert git.stdout
            (watchdog := threading.Timer(self.deadline - time.monotonic(), git.kill)).start()
            output = git.stdout.read(MOST_BYTES)
            if cut := len(output) == MOST_BYTES:
                self.whole = False
                git.kill()
            git.wait()
            watchdog.cancel()
        late = time.monotonic() >= self.deadline
        if git.returncode and not cut and (late or not may_fail):
            raise Unreadable("" if late else f"git {arguments[0]}: exit {git.returncode}")
        return output


def uncommitted(directory: Path, is_private: Callable[[Path], bool]) -> Changes:
    """Raises NoRepository or Unreadable."""
    if not directory.is_dir():
        raise Unreadable(f"{directory} is missing")
    git = _Git(directory)
    if git.run("rev-parse", "--is-inside-work-tree", may_fail=True).strip() != "true":
        raise NoRepository
    git.turn_off_filters()
    base = git.run("rev-parse", "--verify", "--quiet", "HEAD", may_fail=True)
    base = (base or git.run("hash-object", "-t", "tree", "--stdin")).strip()
    files = []
    for entry in git.run(*_COMPARE, "--numstat", "-z", base).split("\0")[:-1]:
        added, removed, path = entry.split("\t", 2)
        files.append(Changed(path) if added == "-" else Changed(path, int(added), int(removed)))
    patches = [_readable(git.output(*_COMPARE, "--patch", base))]
    room = MOST_BYTES - len(patches[0])
    for path in git.run("ls-files", "--others", "--exclude-standard", "-z").split("\0")[:-1]:
        if room <= 0 or time.monotonic() > git.deadline:
            git.whole, lines = False, None
        else:
            lines = None if is_private(directory / path) else _lines_of(directory, Path(path))
        files.append(Changed(path, None if lines is None else len(lines), is_new=True))
        if lines:
            patches.append(f"--- /dev/null\n+++ b/{path}\n" + "".join(f"+{line}\n" for line in lines))
            room -= len(patches[-1]) + 1000  # so that a great many small files end too
    return Changes(files, "".join(patches), git.whole)


def _readable(patch: bytes) -> str:
    """Each hunk is in its own file's encoding."""
    parts = re.split(rb"(?m)^(?=diff --git |@@ )", patch)
    return "".join(decode(part) or part.decode(errors="replace") for part in parts)


def _lines_of(directory: Path, relative: Path) -> list[str] | None:
    """A new hidden file, such as .env, is named and not shown."""
    path = directory / relative
    try:
        if any(is_hidden(directory / part) for part in (relative, *relative.parents[:-1])):
            return None
        if path.is_symlink() or not path.is_file() or path.stat().st_size > _NEW_FILE_BYTES:
            return None
        text = decode(path.read_bytes())
    except OSError:
        return None
    return None if text is None else text.splitlines()
