"""The system's ssh with the user's own configuration, and what its complaints mean."""

import os
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.base.files import find_program
from exf_weixin.base.text import excerpt

CONNECT_SECONDS = 13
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


def command(host: str, withheld: Collection[str] = (), options: Sequence[str] = ()) -> Command:
    """It starts a shell that reads its script from stdin, so that nothing of ours is on a command line."""
    if not (program := find_program("ssh")):
        raise HostError(Cause.NO_SSH, "ssh")
    settings = (word for option in _OPTIONS for word in ("-o", option))
    env = {name: value for name, value in os.environ.items() if name not in withheld}
    argv = [program, "-T", "-a", "-x", *settings, *options, "--", host, "exec sh -s"]
    return Command(argv, env | {"SSH_ASKPASS_REQUIRE": "never"})


def not_connected(host: str, complaints: str) -> HostError:
    """`complaints` is what ssh wrote before it ended, or before we gave up."""
    cause = next((cause for sign, cause in _CAUSES.items() if re.search(sign, complaints)), Cause.HOST_UNREACHABLE)
    return HostError(cause, _naming(host, complaints or "no answer"))


def lost(host: str) -> HostError:
    return HostError(Cause.HOST_LOST, host)


def _naming(host: str, complaints: str) -> str:
    return f"{host}: {excerpt(' '.join(complaints.strip().splitlines()[-2:]), 300)}"
