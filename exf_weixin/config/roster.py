"""Edits the agents in config.json, for `agents` and `start`."""

import asyncio
import itertools
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from exf_weixin.agents.kinds import kind_of
from exf_weixin.agents.presets import PRESETS
from exf_weixin.agents.spec import AgentSpec, ProgramSpec
from exf_weixin.base.errors import AgentError, UserError
from exf_weixin.base.files import user_path
from exf_weixin.base.home import Home
from exf_weixin.base.keys import store_key
from exf_weixin.base.language import N_
from exf_weixin.base.presence import wake
from exf_weixin.base.setting_rules import SettingError, plain_alias, split_command
from exf_weixin.base.text import fold
from exf_weixin.computers import places
from exf_weixin.config import editing_config, load_config, parse_config, read_raw_config
from exf_weixin.model import Json


def unknown_agent(home: Home, name: str) -> UserError:
    known = ", ".join(load_config(home).agents) or "none"
    return UserError("unknown_agent", f"There is no agent {name!r}. Known: {known}.")


def find_id(home: Home, name: str) -> str | None:
    """The id of the agent with this id or alias."""
    return _owner(home, name, None) if name not in (agents := load_config(home).agents) else agents[name].id


def require_id(home: Home, name: str) -> str:
    if id := find_id(home, name):
        return id
    raise unknown_agent(home, name)


def words_of(command: str) -> list[str]:
    try:
        if words := split_command(command):
            return list(words)
    except SettingError as error:
        raise UserError("bad_command", f"Cannot use that command: {error}.") from None
    raise UserError("bad_command", "The command is empty. Give the program that speaks ACP, with its arguments.")


def directory(given: str | None) -> str:
    path = user_path(given or ".").resolve()
    if not path.is_dir():
        raise UserError("no_directory", f"{path} is not a directory. Create it, or give another with --cwd.")
    return str(path)


def add(home: Home, id: str, entry: Json) -> AgentSpec:
    with editing_config(home) as config:
        if id in config["agents"]:
            raise UserError("agent_exists", f"There is already an agent {id!r}. Choose another id, or remove it first.")
        for name in (id, entry["alias"]):
            _require_free(home, name, id)
        config["agents"][id] = entry
        try:
            parse_config(config, home.config, home.root)
        except UserError as error:
            raise UserError(
                "bad_agent", str(error).replace(f"{home.config}: ", N_("Nothing was added") + ": ")
            ) from None
    wake(home)
    return load_config(home).agents[id]


def program_entry(agent: str) -> Json:
    """A preset's name or a command line, as config.json has it."""
    return {"preset": agent} if agent in PRESETS else {"command": words_of(agent)}


def add_for_directory(home: Home, entry: Json, cwd: str, alias: str | None = None) -> AgentSpec:
    """Under the directory's name, unless `alias` gives another. One that is already there is used as it is."""
    entry = {"kind": kind_of(entry, "").kind} | entry
    host = entry.get("host", "")
    real = partial(places.known_path, home.root, host)
    for spec in load_config(home).agents.values():
        wanted = (entry["kind"], entry.get("preset"), tuple(entry.get("command", ())))
        same = isinstance(spec, ProgramSpec) and (spec.kind, spec.preset, spec.command) == wanted
        same = same and (spec.host, spec.public().get("provider")) == (host, entry.get("provider"))
        if same and spec.cwd and real(spec.cwd) == real(cwd) and alias in (None, spec.alias):
            return spec
    base = plain_alias(host.rpartition("@")[2] if cwd.rstrip("/") == "~" else Path(cwd).name) or "root"
    suffix = entry.get("preset") or Path(entry.get("command", [entry["kind"]])[0]).stem
    names = itertools.chain((base, f"{base}-{suffix}"), (f"{base}-{suffix}-{n}" for n in itertools.count(2)))
    name = plain_alias(alias) if alias else next(name for name in names if not find_id(home, name))
    return add(home, name, {"alias": name, **entry, "cwd": cwd})


def add_persona(home: Home, model: AgentSpec, alias: str, prompt: str, chosen: Mapping[str, str]) -> AgentSpec:
    """`chosen` are the options set for `model` in the chat. The same persona again is no mistake."""
    stored = read_raw_config(home).get("agents", {})
    entry = {key: value for key, value in stored.get(model.id, {}).items() if key not in ("name", "aliases")}
    entry |= {**chosen, "alias": alias, "systemPrompt": prompt, "keyOf": model.key_name}
    return load_config(home).agents[alias] if stored.get(alias) == entry else add(home, alias, entry)


def change_persona(home: Home, id: str, prompt: str) -> AgentSpec:
    with editing_config(home) as config:
        if id not in config["agents"]:
            raise unknown_agent(home, id)
        config["agents"][id]["systemPrompt"] = prompt
    wake(home)
    return load_config(home).agents[id]


def bind(home: Home, id: str, alias: str) -> None:
    name = None if id in load_config(home).agents else exflower_agents(home).get(id, {}).get("name")
    with editing_config(home) as config:
        if id not in config["agents"] and not name:
            raise unknown_agent(home, id)
        _require_free(home, alias, id)
        _keep_default(home, config)
        config["agents"].setdefault(id, {"name": name})["alias"] = plain_alias(alias)
    wake(home)


def remove(home: Home, id: str) -> None:
    """Its stored key goes too, unless a persona still uses it."""
    agents = dict(load_config(home).agents)
    key_name = agents.pop(id).key_name
    with editing_config(home) as config:
        _keep_default(home, config)
        config["agents"].pop(id, None)
        if config.get("defaultAgent") == id:
            del config["defaultAgent"]
    if key_name and all(spec.key_name != key_name for spec in agents.values()):
        store_key(home, key_name, None)
    wake(home)


def sync(home: Home) -> None:
    """Add ExFlower's connected agents. Aliases, and agents of other kinds, stay as they are."""
    remote = {id: agent["name"] for id, agent in exflower_agents(home).items() if agent["connected"]}
    with editing_config(home) as config:
        known = load_config(home).agents
        taken = {fold(name) for spec in known.values() for name in (spec.id, *spec.names)}
        for id, name in remote.items():
            if id not in known:
                others = taken | {fold(other) for other in remote if other != id}
                choices = itertools.chain((plain_alias(name), id), (f"{id}-{n}" for n in itertools.count(2)))
                alias = next(choice for choice in choices if choice and fold(choice) not in others)
                config["agents"][id] = {"name": name, "alias": alias}
                taken.add(fold(alias))
            elif known[id].has_task_ids:
                config["agents"][id] |= {"name": name, "alias": known[id].alias}
    wake(home)


def exflower_agents(home: Home) -> dict[str, Json]:
    from exf_weixin.agents.exflower.client import ExFlower

    async def ask() -> dict[str, Json]:
        async with ExFlower(config.exflower_url, config.api_key, seconds=5) as server:
            return await server.agents()

    config = load_config(home)
    try:
        return asyncio.run(ask())
    except AgentError as error:
        raise UserError(
            "exflower_unreachable", f"Cannot list ExFlower's agents: {error.cause} ({error.detail})."
        ) from None


def _keep_default(home: Home, config: Json) -> None:
    """It may be given by an alias that is about to change."""
    if config.get("defaultAgent"):
        config["defaultAgent"] = load_config(home).default_agent


def _owner(home: Home, name: str, besides: str | None) -> str | None:
    wanted = fold(plain_alias(name))
    specs = (spec for spec in load_config(home).agents.values() if spec.id != besides)
    return next((spec.id for spec in specs if wanted in map(fold, (spec.id, *spec.names))), None)


def _require_free(home: Home, alias: str, id: str) -> None:
    if not plain_alias(alias):
        raise UserError("bad_alias", "The alias is empty. Give the name to write after @.")
    if owner := _owner(home, alias, id):
        raise UserError("alias_taken", f"{alias!r} already means the agent {owner}. Choose another.")
