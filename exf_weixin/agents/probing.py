"""What an agent's host has of the things that it needs. Each function blocks, and raises AgentError."""

from collections.abc import Iterator
from contextlib import contextmanager

from exf_weixin.agents.spec import ProgramSpec
from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.base.home import Home
from exf_weixin.computers import places, ssh
from exf_weixin.computers.workspace import Workspace

_SECONDS = 10
_IS_INSTALLED = 'PATH=${2:-$PATH}; command -v -- "$1" || exit 1'


def directory(home: Home, host: str, *readings: str) -> str:
    """The first of `readings` that is a directory there, in full."""
    with _asking(home, host) as there:
        for path in map(there.path_of, readings):
            if there.run(["test", "-d", str(path)], _SECONDS).code == 0:
                return str(path)
    raise AgentError(Outcome.NOT_STARTED, Cause.MISSING_DIRECTORY, f"{host}:{readings[-1]}")


def command(home: Home, spec: ProgramSpec) -> tuple[str, ...]:
    """The one that would start it."""
    cwd, search = directory(home, spec.host, spec.cwd or "~"), spec.env.get("PATH", "")
    with _asking(home, spec.host) as there:
        for words in spec.commands_to_try:
            program = str(there.at(cwd).path_of(words[0])) if "/" in words[0] else words[0]
            if there.run(["sh", "-c", _IS_INSTALLED, "sh", program, search], _SECONDS).code == 0:
                return words
    raise AgentError(Outcome.NOT_STARTED, Cause.MISSING_PROGRAM, f"{spec.host}:{spec.commands_to_try[0][0]}")


def git_version(home: Home, host: str) -> str:
    """Empty if no git works there."""
    with _asking(home, host) as there:
        ran = there.run(["sh", "-c", "git --version || exit 1"], _SECONDS)
    return "" if ran.code else ran.output.decode(errors="replace").strip()


@contextmanager
def _asking(home: Home, host: str) -> Iterator[Workspace]:
    """Yields the user's home there."""
    try:
        yield places.workspace_at(home.root, host, places.absolute(home.root, host, "~"))
    except ssh.HostError as error:
        raise error.as_failure() from None
    except OSError as error:
        raise AgentError(Outcome.NOT_STARTED, Cause.HOST_UNREACHABLE, f"{host}: {error}") from None
