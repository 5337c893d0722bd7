"""The system's ssh with the user's own configuration, and what its complaints mean."""

import os
import re
import shlex
import subprocess
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.base.files import find_program
from exf_weixin.base.text import excerpt

CONNECT_SECONDS = 13
_MOST_JUMPS = 5
_NEEDED_BY_SSH = re.compile(r"LANG|LC_\w+|PATH|HOME|SSH_AUTH_SOCK|SYSTEMROOT|PROGRAMDATA")
# These come before the user's configuration, and so overrule a lax one.
_OPTIONS = (
    *("BatchMode=yes", "StrictHostKeyChecking=yes", "UpdateHostKeys=no", "GSSAPIDelegateCredentials=no"),
    *("PermitLocalCommand=no", "RemoteCommand=none", "ExitOnForwardFailure=no", "LogLevel=INFO"),
    *("ConnectTimeout=10", "ConnectionAttempts=1", "ServerAliveInterval=15", "ServerAliveCountMax=3"),
    "ControlPath=none",  # Windows has none, and a master's forwards would outlive our session
)
_CAUSES = {
    "REMOTE HOST IDENTIFICATION HAS CHANGED": Cause.HOST_KEY_CHANGED,
    "Host key verification failed": Cause.HOST_KEY_UNKNOWN,
    r"Permission denied \(|Too many authentication failures": Cause.HOST_REFUSES_KEY,
}


class HostError(ConnectionError):
    """The other computer cannot be reached, or no longer is."""

    def __init__(self, cause: Cause, detail: str) -> None:
        super().__init__(None, detail)
        self.cause, self.detail = cause, detail

    def as_failure(self, outcome: Outcome = Outcome.NOT_STARTED) -> AgentError:
        return AgentError(outcome, self.cause, self.detail)


class Command(NamedTuple):
    argv: list[str]
    env: dict[str, str]


def command(host: str, options: Sequence[str] = ()) -> Command:
    """It starts a shell that reads its script from stdin, so that nothing of ours is on a command line. Blocks."""
    if not (program := find_program("ssh")):
        raise HostError(Cause.NO_SSH, "ssh")
    configured = _configuration(program, host)
    sent = [pattern for name, pattern in configured if name == "sendenv"]
    env = {name: value for name, value in os.environ.items() if not _would_leak(name, sent)}
    argv = [*_strictly(program, _jumps(configured)), *options, "--", host, "exec sh -s"]
    return Command(argv, env | {"SSH_ASKPASS_REQUIRE": "never"})


def _strictly(program: str, jumps: Sequence[str], depth: int = 0) -> list[str]:
    """A ProxyJump does not inherit options, so each hop is spelled out with its own."""
    argv = [program, "-T", "-a", "-x", *(word for option in _OPTIONS for word in ("-o", option))]
    if not jumps:
        return argv
    hop = f"ssh://{jumps[-1].removeprefix('ssh://')}"
    if depth > _MOST_JUMPS:
        raise HostError(Cause.HOST_UNREACHABLE, f"{jumps[-1]}: its ProxyJump leads in a circle")
    before = _strictly(program, jumps[:-1] or _jumps(_configuration(program, hop)), depth + 1)
    proxy = [*(word.replace("%", "%%") for word in before), "-W", "[%h]:%p", "--", hop.replace("%", "%%")]
    return [*argv, "-o", f"ProxyCommand={(subprocess.list2cmdline if os.name == 'nt' else shlex.join)(proxy)}"]


def _configuration(program: str, host: str) -> list[tuple[str, str]]:
    try:
        printed = subprocess.run(
            [program, "-G", "--", host],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,  # the connection will meet the same complaint
            timeout=CONNECT_SECONDS,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ).stdout
    except subprocess.TimeoutExpired:
        raise not_connected(host, "") from None
    return [line.partition(" ")[::2] for line in printed.decode(errors="replace").splitlines()]


def _jumps(configured: Sequence[tuple[str, str]]) -> list[str]:
    return [hop for name, value in configured if name == "proxyjump" and value != "none" for hop in value.split(",")]


def _would_leak(variable: str, sent: Sequence[str]) -> bool:
    """`SendEnv` can be as wide as `*`, and no option takes it back."""
    return any(fnmatchcase(variable, pattern) for pattern in sent) and not _NEEDED_BY_SSH.fullmatch(variable)


def not_connected(host: str, complaints: str) -> HostError:
    """`complaints` is what ssh wrote before it ended, or before we gave up."""
    cause = next((cause for sign, cause in _CAUSES.items() if re.search(sign, complaints)), Cause.HOST_UNREACHABLE)
    return HostError(cause, _naming(host, complaints or "no answer"))


def lost(host: str) -> HostError:
    return HostError(Cause.HOST_LOST, host)


def _naming(host: str, complaints: str) -> str:
    return f"{host}: {excerpt(' '.join(complaints.strip().splitlines()[-2:]), 300)}"
