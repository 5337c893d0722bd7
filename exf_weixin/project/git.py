"""Runs git in an agent's directory.

A repository's config can name programs that git runs while it compares files. An agent can write that config, and
looking at its work must not run them: so only plumbing is used, with every such setting turned off.
"""

import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from exf_weixin.base.files import find_program

MOST_BYTES = 2 * 2**20
_SAFE = ("core.fsmonitor=", f"core.hooksPath={os.devnull}", "protocol.allow=never", "core.quotePath=false")


class NoGit(Exception):
    pass


class Unreadable(Exception):
    """Its text is git's own complaint; empty if git took too long."""


class Git:
    def __init__(self, directory: Path, deadline: float) -> None:
        if not (program := find_program("git")):
            raise NoGit
        self._program, self.directory, self.deadline = program, directory, deadline
        self._settings = list(_SAFE)
        self.whole = True

    def turn_off_filters(self) -> None:
        listed = self.run("config", "-z", "--name-only", "--get-regexp", r"^filter\.", may_fail=True)
        for name in {key.rpartition(".")[0] for key in listed.split("\0") if key}:
            if "=" in name or "\ufffd" in name or not self.whole:
                raise Unreadable("a filter in its config cannot be turned off")
            self._settings += (f"{name}.clean=", f"{name}.process=", f"{name}.required=false")

    def paths(self, *arguments: str, may_fail: bool = False, given: Iterable[str] = ()) -> list[str]:
        """For a command with -z. `given` is its input."""
        stdin = "".join(f"{path}\0" for path in given).encode(errors="replace")
        return self.output(*arguments, may_fail=may_fail, stdin=stdin).decode(errors="replace").split("\0")[:-1]

    def run(self, *arguments: str, may_fail: bool = False) -> str:
        return self.output(*arguments, may_fail=may_fail).decode(errors="replace")

    def output(self, *arguments: str, may_fail: bool = False, stdin: bytes = b"") -> bytes:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        environment |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
        with (
            _file_with(stdin) as given,
            subprocess.Popen(
                [self._program, *(word for setting in self._settings for word in ("-c", setting)), *arguments],
                cwd=self.directory,
                env=environment,
                stdin=given,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            ) as git,
        ):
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


@contextmanager
def _file_with(data: bytes) -> Iterator[IO[bytes] | int]:
    """Not a pipe, which could fill up while we wait for the output."""
    if not data:
        yield subprocess.DEVNULL
        return
    with tempfile.TemporaryFile() as file:
        file.write(data)
        file.seek(0)
        yield file
