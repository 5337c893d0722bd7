"""What `doctor` checks."""

import asyncio
import os
import shutil
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from itertools import chain
from typing import NamedTuple

from exf_weixin.admin import control, node, other_computers, service
from exf_weixin.admin.status import blocked, daemon_state, problems, weixin_state
from exf_weixin.admin.storage import open_store
from exf_weixin.agents import probing
from exf_weixin.agents.base import Examinable, Findings, Surroundings
from exf_weixin.agents.exflower.driver import ExFlower, own_url, server_url
from exf_weixin.agents.source import Agents
from exf_weixin.agents.spec import AgentSpec, ProgramSpec
from exf_weixin.agents.surprises import Surprises
from exf_weixin.base.credentials import STALE_LOGIN
from exf_weixin.base.errors import AgentError, Cause, UserError
from exf_weixin.base.home import Home
from exf_weixin.base.language import _, translate
from exf_weixin.base.release import version_warning
from exf_weixin.base.setting_rules import public_url
from exf_weixin.channels.doorbell import ringing
from exf_weixin.computers.threads import call
from exf_weixin.config import Config, load_config, read_raw_config
from exf_weixin.config.schema import unknown_keys
from exf_weixin.desk import status as desk_status
from exf_weixin.model import Json, place_of
from exf_weixin.store import StoreError
from exf_weixin.store.faults import explain

_LEAST_FREE_BYTES = 20 * 2**20
_GREETING_SECONDS = 20


class Check(NamedTuple):
    name: str
    ok: bool
    detail: str
    fix: str | None = None


def examine(home: Home) -> tuple[list[Check], Json]:
    """The checks, and the other keys of the result."""
    checks = [_guarded("config", home, _config)]
    config = load_config(home) if checks[0].ok else Config()
    exflower_error = asyncio.run(_exflower_error(config))
    checks += (_guarded("storage", home, _storage), login := _guarded("weixin", home, _login))
    checks += (
        _guarded("daemon", home, _daemon),
        _exflower(config, exflower_error),
        *asyncio.run(_agents(home, config)),
    )
    if not (installed_service := _guarded("service", home, _service)).ok:
        checks.append(installed_service)
    checks.append(_guarded("desk", home, _desk))
    if config.notify_url:
        checks.append(_doorbell(config.notify_url))
    return checks, {
        "exflowerUrl": public_url(server_url(config.exflower_url)),
        "exflowerReachable": exflower_error is None,
        "weixin": weixin_state(home) if login.ok else {"connected": False},
        "daemon": daemon_state(home),
    }


def _guarded(name: str, home: Home, check: Callable[[Home], Check]) -> Check:
    try:
        return check(home)
    except StoreError as error:
        return Check(name, False, explain(error, home.database))
    except (UserError, OSError) as error:
        return Check(name, False, str(error))


def _config(home: Home) -> Check:
    control.require_own_config(home)
    count, ignored = len(load_config(home).agents), []
    for key, valid in unknown_keys(read_raw_config(home)):
        close = get_close_matches(key.rpartition(".")[2], valid, 1)
        ignored.append(key + (_(" (did you mean {key}?)", key=close[0]) if close else ""))
    detail = _("{count} agents in {config}.", count=count, config=home.config) + (
        _(" Keys with no effect: {ignored}.", ignored=", ".join(ignored)) if ignored else ""
    )
    return Check("config", True, detail, None if count else _("Add one with `exf-weixin agents add` or `agents sync`."))


def _storage(home: Home) -> Check:
    written = (home.root, home.outbox, *home.root.glob(f"{home.database.name}*"))
    if denied := [str(path) for path in written if path.exists() and not os.access(path, os.W_OK)]:
        # SQLite would open the database all the same, and give its journals the same mode.
        fix = _("Correct the owner and permissions, also those of any {name}-wal and -shm.", name=home.database.name)
        return Check("storage", False, _("Cannot write to {denied}.", denied=", ".join(denied)), fix)
    with open_store(home, create=False) as store:
        store.check_integrity()
        store.check_writable()
    free = shutil.disk_usage(next(folder for folder in (home.root, *home.root.parents) if folder.exists())).free
    enough = free >= _LEAST_FREE_BYTES
    return Check(
        "storage",
        enough,
        _("{free} MiB free for {root}.", free=free // 2**20, root=home.root),
        None if enough else _("Free some space."),
    )


def _login(home: Home) -> Check:
    state = weixin_state(home)
    if state["account"] is None:
        return Check("weixin", True, _("Not logged in yet."), _("Run `exf-weixin login`."))
    if not state["connected"]:
        return Check("weixin", False, STALE_LOGIN)
    with suppress(StoreError), open_store(home, create=False) as store:  # the check of the storage says what is wrong
        if faults := blocked(store, state["owner"]):
            return Check("weixin", False, faults[0]["message"])
    fix = None if state["owner"] else _("Run `exf-weixin owner set ID`, or start with --allow-first.")
    return Check(
        "weixin",
        True,
        _(
            "Logged in as {account}; the owner is {owner}.",
            account=state["account"],
            owner=state["owner"] or _("nobody"),
        ),
        fix,
    )


def _daemon(home: Home) -> Check:
    node.refuse_if_running(home)
    troubles = [translate(problem["message"]) for problem in problems(home)]
    if not (state := daemon_state(home)):
        return Check("daemon", not troubles, " ".join((_("Not running."), *troubles)), _("Run `exf-weixin start`."))
    if warning := version_warning(home):
        return Check("daemon", False, " ".join((translate(warning), *troubles)))
    with open_store(home, create=False) as store:
        # This shell may well have the variable that the daemon was started without.
        keyless = {
            job.agent_id for job in store.jobs.live() if (job.last_error or "").startswith(Cause.MISSING_KEY.code)
        }
    troubles += [_("It has no key for {id}: run `exf-weixin agents key {id}`.", id=id) for id in sorted(keyless)]
    return Check("daemon", not troubles, " ".join((_("Running, pid {pid}.", pid=state["pid"]), *troubles)))


def _service(home: Home) -> Check:
    if missing := service.missing_part(home):
        detail = _("The installed service starts {missing}, which is gone.", missing=missing)
        return Check("service", False, detail, _("Run `exf-weixin service install` again."))
    return Check("service", True, "")


def _desk(home: Home) -> Check:
    if not home.desk_receipt.exists():
        return Check(
            "desk",
            True,
            _("No terminal is connected to the phone."),
            _("To connect them, run `exf-weixin desk install`."),
        )
    return Check(
        "desk", True, " ".join(f"{each['name']}: {translate(each['detail'])}" for each in desk_status.agents(home))
    )


def _doorbell(url: str) -> Check:
    try:
        asyncio.run(ringing.ring(url, None))
    except UserError as error:
        return Check("doorbell", False, str(error))
    return Check("doorbell", True, _("Apprise knows the URL. `exf-weixin notify test` rings it."))


async def _exflower_error(config: Config) -> AgentError | None:
    try:
        async with ExFlower(config.exflower_url, config.api_key, seconds=5) as server:
            await server.check_health()
    except AgentError as error:
        return error
    return None


def _exflower(config: Config, error: AgentError | None) -> Check:
    url = public_url(server_url(config.exflower_url))
    source = _("`exflowerUrl` in the config") if config.exflower_url else "EXFLOWER_URL"
    overridden = own_url() not in (None, url) and _(
        "{source} overrides ExFlower's own address, {url}. Remove it to follow that.", source=source, url=own_url()
    )
    if not error:
        return Check("exflower", True, _("ExFlower answers at {url}.", url=url), overridden or None)
    if not any(spec.has_task_ids for spec in config.agents.values()):
        return Check("exflower", True, _("ExFlower is not running, and no agent needs it."))
    return Check(
        "exflower",
        False,
        _("ExFlower does not work at {url} ({code}).", url=url, code=error.cause.code),
        overridden or _sentence(error.cause),
    )


async def _agents(home: Home, config: Config) -> list[Check]:
    around = Surroundings(home=home, withheld=config.withheld)
    examinations: dict[str, asyncio.Task[Findings]] = {}  # by program, so that ten projects start it once
    names = dict.fromkeys(spec.host for spec in config.agents.values() if spec.host)
    hosts = {host: asyncio.create_task(_host(home, host)) for host in names}

    async def check(spec: AgentSpec) -> Check:
        name, shown = f"agent {spec.id}", spec.public()
        try:
            spec.check(home)
            if not isinstance(spec, ProgramSpec):
                return Check(name, True, _("{title} at {url}.", title=spec.title, url=shown["baseUrl"]))
            if spec.host and not (await hosts[spec.host])[0].ok:
                return Check(name, False, _("It cannot be checked until {host} is reached.", host=spec.host))
            argv = await call(probing.command, home, spec) if spec.host else tuple(spec.argv())
            if (program := repr(spec.program_entry)) not in examinations:
                runnable = replace(spec, command=argv) if spec.host else spec
                examinations[program] = asyncio.create_task(_examine_program(runnable, around))
            findings = await examinations[program]
            surprises = sorted({*findings.surprises, *Surprises(home, spec.id).found})
            where = _("{program} in {place}.", program=argv[0], place=place_of(spec.host, spec.cwd))
            detail = " ".join(filter(None, (where, findings.version, *map(translate, surprises))))
            return Check(name, not surprises, detail, _("Look for a newer exf-weixin.") if surprises else None)
        except AgentError as error:
            missing = error.cause in (Cause.MISSING_DIRECTORY, Cause.MISSING_KEY, Cause.MISSING_PROGRAM)
            detail = _("{detail} is missing.", detail=error.detail) if missing else f"{error.detail}."
            fix = other_computers.fix_for_agent(spec.host, error.cause) if spec.host else ""
            return Check(name, False, detail, fix or _sentence(error.cause))

    agents = await asyncio.gather(*(check(spec) for spec in config.agents.values() if spec.local or spec.key_name))
    return [*chain.from_iterable(await asyncio.gather(*hosts.values())), *agents]


async def _host(home: Home, host: str) -> list[Check]:
    """The first is of the connection and the keys."""
    name = f"host {host}"
    try:
        git = await call(probing.git_version, home, host)
    except AgentError as error:
        complaint = error.detail.removeprefix(f"{host}: ").rstrip(".")
        return [Check(name, False, f"{complaint}.", other_computers.fix(host, error.cause))]
    fix = None if git else _("Install git on {host}: /diff, /undo and /try need it.", host=host)
    return [
        Check(
            name,
            True,
            _(
                "ssh knows its host key, and signs in without a prompt. {no_terminals}",
                no_terminals=translate(other_computers.NO_TERMINALS),
            ),
        ),
        Check(f"git on {host}", bool(git), _("It is {version}.", version=git) if git else _("It is missing."), fix),
    ]


async def _examine_program(spec: ProgramSpec, around: Surroundings) -> Findings:
    """With the version as a sentence."""
    if spec.needs_download:
        return Findings(_("It is fetched when it is first needed, so its version is not known."))
    session = await Agents(f"doctor/{uuid.uuid4().hex}").open(spec, around)
    try:
        async with asyncio.timeout(_GREETING_SECONDS):
            findings = await session.examine() if isinstance(session, Examinable) else Findings("")
        return findings._replace(version=_("It is {version}.", version=findings.version) if findings.version else "")
    except TimeoutError:
        return Findings(_("It gave no answer within {greeting_seconds} s.", greeting_seconds=_GREETING_SECONDS))
    finally:
        await session.close()


def _sentence(cause: Cause) -> str:
    words = translate(f"{cause}.")
    return words[0].upper() + words[1:] if words.isascii() else words
