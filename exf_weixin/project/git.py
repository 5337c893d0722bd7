"""Runs git in an agent's directory.

A repository's config can name programs that git runs while it compares files. An agent can write that config, and
looking at its work must not run them: so only plumbing is used, with every such setting turned off.
"""

import time
from collections.abc import Iterable
from contextlib import suppress

from exf_weixin.computers.workspace import NoProgram, Workspace

MOST_BYTES = 2 * 2**20
_ASKING_SECONDS = 10
_ENVIRONMENT = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
_SAFE = ("core.fsmonitor=", "core.hooksPath=/dev/null", "protocol.allow=never", "core.quotePath=false")


class NoGit(Exception):
    pass


class Unreadable(Exception):
    """Its text is git's own complaint; empty if git took too long."""


class Git:
    def __init__(self, workspace: Workspace, deadline: float) -> None:
        self.workspace, self.deadline = workspace, deadline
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
        argv = ["git", *(word for setting in self._settings for word in ("-c", setting)), *arguments]
        if (seconds := self.deadline - time.monotonic()) <= 0:
            raise Unreadable("")
        try:
            ran = self.workspace.run(argv, seconds, env=_ENVIRONMENT, stdin=stdin, most_bytes=MOST_BYTES)
        except NoProgram:
            raise NoGit from None
        except TimeoutError:
            raise Unreadable("") from None
        self.whole &= not ran.is_cut
        if ran.code and not ran.is_cut and not may_fail:
            raise Unreadable(f"git {arguments[0]}: exit {ran.code}")
        return ran.output


def ask(workspace: Workspace, *arguments: str, stdin: bytes = b"") -> str:
    """Empty where git cannot say, as outside a repository."""
    with suppress(NoGit, Unreadable):
        git = Git(workspace, time.monotonic() + _ASKING_SECONDS)
        return git.output(*arguments, may_fail=True, stdin=stdin).decode(errors="replace")
    return ""
