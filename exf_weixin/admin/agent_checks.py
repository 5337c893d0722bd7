"""What `doctor` checks of ExFlower, of each agent and of the hosts that they run on."""

import asyncio
import uuid
from dataclasses import replace
from itertools import chain

from exf_weixin.admin import other_computers
from exf_weixin.admin.check import Check
from exf_weixin.agents import probing
from exf_weixin.agents.base import Examinable, Findings, Surroundings
from exf_weixin.agents.exflower.client import ExFlower, own_url, server_url
from exf_weixin.agents.source import Agents
from exf_weixin.agents.spec import AgentSpec, ProgramSpec
from exf_weixin.agents.surprises import Surprises
from exf_weixin.base.errors import AgentError, Cause
from exf_weixin.base.home import Home
from exf_weixin.base.language import _, translate
from exf_weixin.base.setting_rules import public_url
from exf_weixin.computers.threads import call
from exf_weixin.config import Config
from exf_weixin.model import place_of

_GREETING_SECONDS = 20


async def exflower_error(config: Config) -> AgentError | None:
    try:
        async with ExFlower(config.exflower_url, config.api_key, seconds=5) as server:
            await server.check_health()
    except AgentError as error:
        return error
    return None


def exflower(config: Config, error: AgentError | None) -> Check:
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


async def agents(home: Home, config: Config) -> list[Check]:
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

    checks = await asyncio.gather(*(check(spec) for spec in config.agents.values() if spec.local or spec.key_name))
    return [*chain.from_iterable(await asyncio.gather(*hosts.values())), *checks]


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
