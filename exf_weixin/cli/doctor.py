"""`doctor`."""

import asyncio
import shutil
from collections.abc import Callable, Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

import click

from exf_weixin.admin import node
from exf_weixin.admin.status import daemon_state, problems, weixin_state
from exf_weixin.admin.storage import open_store
from exf_weixin.agents.exflower.driver import ExFlower, server_url
from exf_weixin.agents.openai.driver import api_key
from exf_weixin.agents.openai.kind import ModelSpec
from exf_weixin.agents.programs import command_of
from exf_weixin.agents.spec import AgentSpec, ProgramSpec
from exf_weixin.cli.output import Command, Invocation, pass_invocation
from exf_weixin.config import Config, load_config, read_raw_config
from exf_weixin.config.schema import unknown_keys
from exf_weixin.credentials import STALE_LOGIN
from exf_weixin.errors import AgentError, Cause, Outcome, UserError
from exf_weixin.home import Home
from exf_weixin.model import Json
from exf_weixin.setting_rules import public_url
from exf_weixin.store import StoreError

_LEAST_FREE_BYTES = 20 * 2**20


class Check(NamedTuple):
    name: str
    ok: bool
    detail: str
    fix: str | None = None


@click.command(cls=Command)
@pass_invocation
def doctor(run: Invocation) -> None:
    """Check the config, the storage, the login and every agent."""
    home, config = run.home, Config()
    checks = [_guarded("config", lambda: _config(home))]
    if checks[0].ok:
        config = load_config(home)
    exflower_error = asyncio.run(_exflower_error(config))
    checks += (_guarded("storage", lambda: _storage(home)), login := _guarded("weixin", lambda: _login(home)))
    checks += (_guarded("daemon", lambda: _daemon(home)), _exflower(config, exflower_error), *_agents(config))
    result: Json = {
        "exflowerUrl": public_url(server_url(config.exflower_url)),
        "exflowerReachable": exflower_error is None,
        "weixin": weixin_state(home) if login.ok else {"connected": False},
        "daemon": daemon_state(home),
        "checks": [check._asdict() for check in checks],
    }
    if not run.json:
        for check in checks:
            mark = click.style("ok  ", fg="green") if check.ok else click.style("FAIL", fg="red")
            click.echo(f"{mark} {check.name}: {check.detail}" + (f"\n     {check.fix}" if check.fix else ""))
    if failed := [check for check in checks if not check.ok]:
        told = (f"{check.name}: {check.detail} {check.fix or ''}".strip() for check in failed)
        message = " ".join(told) if run.json else f"Failed: {', '.join(check.name for check in failed)}."
        raise UserError("doctor_failed", message, **result)
    run.emit(result, lambda: None)


def _guarded(name: str, check: Callable[[], Check]) -> Check:
    try:
        return check()
    except (UserError, StoreError, OSError) as error:
        return Check(name, False, str(error))


def _config(home: Home) -> Check:
    count, ignored = len(load_config(home).agents), []
    for key, valid in unknown_keys(read_raw_config(home)):
        close = get_close_matches(key.rpartition(".")[2], valid, 1)
        ignored.append(key + (f" (did you mean {close[0]}?)" if close else ""))
    detail = f"{count} agents in {home.config}." + (f" Keys with no effect: {', '.join(ignored)}." if ignored else "")
    return Check("config", True, detail, None if count else "Add one with `exf-weixin agents add` or `agents sync`.")


def _storage(home: Home) -> Check:
    with open_store(home, create=False) as store:
        if damage := store.integrity_problem():
            return Check("storage", False, f"{home.database} is damaged: {damage}.", "Restore it from a backup.")
    free = shutil.disk_usage(next(folder for folder in (home.root, *home.root.parents) if folder.exists())).free
    enough = free >= _LEAST_FREE_BYTES
    return Check(
        "storage", enough, f"{free // 2**20} MiB free for {home.root}.", None if enough else "Free some space."
    )


def _login(home: Home) -> Check:
    state = weixin_state(home)
    if state["account"] is None:
        return Check("weixin", True, "Not logged in yet.", "Run `exf-weixin login`.")
    if not state["connected"]:
        return Check("weixin", False, STALE_LOGIN)
    fix = None if state["owner"] else "Run `exf-weixin owner set ID`, or start with --allow-first."
    return Check("weixin", True, f"Logged in as {state['account']}; the owner is {state['owner'] or 'nobody'}.", fix)


def _daemon(home: Home) -> Check:
    node.refuse_if_running(home)
    if not (state := daemon_state(home)):
        return Check("daemon", True, "Not running.", "Run `exf-weixin start`.")
    troubles = [problem["message"] for problem in problems(home)]
    with open_store(home, create=False) as store:
        # This shell may well have the variable that the daemon was started without.
        keyless = {
            job.agent_id for job in store.jobs.live() if (job.last_error or "").startswith(Cause.MISSING_KEY.code)
        }
    troubles += [
        f"It has no key for {id}: start it, or install its service, again from here." for id in sorted(keyless)
    ]
    return Check("daemon", not troubles, " ".join((f"Running, pid {state['pid']}.", *troubles)))


async def _exflower_error(config: Config) -> AgentError | None:
    try:
        async with ExFlower(config.exflower_url, config.api_key, seconds=5) as server:
            await server.check_health()
    except AgentError as error:
        return error
    return None


def _exflower(config: Config, error: AgentError | None) -> Check:
    url = public_url(server_url(config.exflower_url))
    if not error:
        return Check("exflower", True, f"ExFlower answers at {url}.")
    if not any(spec.has_task_ids for spec in config.agents.values()):
        return Check("exflower", True, "ExFlower is not running, and no agent needs it.")
    return Check("exflower", False, f"ExFlower does not work at {url} ({error.cause.code}).", _sentence(error.cause))


def _agents(config: Config) -> Iterator[Check]:
    for spec in config.agents.values():
        try:
            if detail := _agent(spec):
                yield Check(f"agent {spec.id}", True, detail)
        except AgentError as error:
            yield Check(f"agent {spec.id}", False, f"{error.detail} is missing.", _sentence(error.cause))


def _agent(spec: AgentSpec) -> str | None:
    if isinstance(spec, ModelSpec):
        api_key(spec)
        return f"{spec.model} at {public_url(spec.base_url or '')}."
    if not isinstance(spec, ProgramSpec) or not spec.cwd:
        return None
    if not Path(spec.cwd).is_dir():
        raise AgentError(Outcome.NOT_STARTED, Cause.MISSING_DIRECTORY, spec.cwd)
    return f"{command_of(spec)[0]} in {spec.cwd}."


def _sentence(cause: Cause) -> str:
    return f"{cause[0].upper()}{cause[1:]}."
