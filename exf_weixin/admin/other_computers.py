"""`agents add --host`, and the fixes for a host that does not let us in."""

from pathlib import Path

from exf_weixin.agents import probing
from exf_weixin.agents.spec import ProgramSpec, is_host
from exf_weixin.base.errors import AgentError, Cause, UserError
from exf_weixin.base.home import Home
from exf_weixin.base.language import N_

NO_TERMINALS = N_("Terminals there are not relayed.")
_FIXES = {
    Cause.NO_SSH: N_("Install OpenSSH's client on this computer."),
    Cause.HOST_KEY_UNKNOWN: N_(
        "Its host key is unknown. Run `ssh {host}` once in a terminal, and check the fingerprint."
    ),
    Cause.HOST_KEY_CHANGED: N_(
        "Its host key has changed. Find out why; only then replace it, as `ssh {host}` describes."
    ),
    Cause.HOST_REFUSES_KEY: N_("Install your key with `ssh-copy-id {host}`. If it has a passphrase, run `ssh-add`."),
}
_FIXES_FOR_AGENTS = {
    Cause.MISSING_DIRECTORY: N_("Create it on {host}, or add the agent again with another --cwd."),
    Cause.MISSING_PROGRAM: N_("Install it on {host}, in a folder that is on your login PATH there."),
    Cause.NEEDS_LOGIN: N_("Open it once on {host}, and sign in."),
    Cause.TOO_OLD: N_("Upgrade it on {host}."),
}


def fix_for_agent(host: str, cause: Cause) -> str:
    return _FIXES_FOR_AGENTS.get(cause, "").format(host=host)


def fix(host: str, cause: Cause) -> str:
    return _FIXES.get(cause, N_("See that it is on, and that `ssh {host}` works in a terminal.")).format(host=host)


def choose_directory(home: Home, host: str, given: str | None) -> tuple[str, str]:
    """With a warning if the host could not be asked."""
    if not is_host(host):
        raise UserError("bad_host", f"{host!r} is not a host. Give a name that ssh knows, such as box or me@box.")
    readings = _readings(given or "~")
    try:
        return probing.directory(home, host, *readings), ""
    except AgentError as error:
        if error.cause is Cause.MISSING_DIRECTORY:
            message = N_(f"{host} has no directory {' or '.join(readings)}. Create it, or give another with --cwd.")
            raise UserError("no_directory", message) from None
        return readings[-1], _unreached(host, error)


def warning(home: Home, spec: ProgramSpec) -> str:
    try:
        probing.command(home, spec)
    except AgentError as error:
        if error.cause is not Cause.MISSING_PROGRAM:
            return _unreached(spec.host, error)
        program = spec.commands_to_try[0][0]
        return N_(f"Its program {program} was not found on {spec.host}. Install it there; messages wait until then.")
    return ""


def _readings(given: str) -> list[str]:
    """The shell may have turned ~ into this computer's home."""
    if not Path(given).is_relative_to(Path.home()):
        return [given]
    from_home = Path("~", Path(given).relative_to(Path.home())).as_posix()
    return [given, from_home] if given.startswith("/") else [from_home]


def _unreached(host: str, error: AgentError) -> str:
    return N_(f"It could not be checked ({error.detail}). {fix(host, error.cause)} Messages wait until then.")
