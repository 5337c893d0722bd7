"""What `start` does before the daemon starts: a login, some agents, a project to work in."""

from contextlib import suppress

import click

from exf_weixin.admin.editing import editing_queue
from exf_weixin.admin.status import weixin_state
from exf_weixin.agents.presets import PRESETS
from exf_weixin.agents.programs import command_of, is_installed
from exf_weixin.agents.spec import AgentSpec, ProgramSpec
from exf_weixin.cli import login
from exf_weixin.cli.output import Invocation
from exf_weixin.config import Config, editing_config, load_config, roster
from exf_weixin.errors import AgentError, UserError
from exf_weixin.home import Home
from exf_weixin.queue import conversations


def fill_gaps(run: Invocation, *, find_agents: bool) -> None:
    has_agents, state = bool(load_config(run.home).agents), weixin_state(run.home)
    expired = "WeChat no longer accepted the login when the daemon last ran. Scan again?"
    if not state["connected"] and (not state["account"] or click.confirm(expired, default=True)):
        login.scan(run)
        click.echo("WeChat is connected.\n")
    if find_agents and not has_agents:
        _offer_agents(run.home)


def _offer_agents(home: Home) -> None:
    with suppress(UserError):
        names = [agent["name"] for agent in roster.exflower_agents(home).values() if agent["connected"]]
        if names and click.confirm(f"ExFlower has {', '.join(names)}. Add them?", default=True):
            roster.sync(home)
    cwd = roster.directory(None)
    for name, preset in PRESETS.items():
        if (
            is_installed(preset)
            and not roster.find_id(home, name)
            and click.confirm(f"Found {name}. Add it?", default=True)
        ):
            cwd = click.prompt("  Its working directory", cwd, value_proc=_directory)
            roster.add(home, name, {"kind": preset.kind, "alias": name, "preset": name, "cwd": cwd})
    if not load_config(home).agents:
        roster.add(home, "echo", {"kind": "echo", "alias": "echo"})
        click.echo(
            "With no other agent, @echo was added: it repeats what you write. See `exf-weixin agents add --help`."
        )


def _directory(typed: str) -> str:
    try:
        return roster.directory(typed)
    except UserError:
        raise click.UsageError("That is not a directory.") from None


def check_project(agent: str, cwd: str | None) -> str:
    """Returns the directory. A mistyped preset would otherwise be saved as a command."""
    directory = roster.directory(cwd)
    try:
        if agent not in PRESETS:
            command_of(ProgramSpec("", command=tuple(roster.words_of(agent)), cwd=directory))
    except AgentError as error:
        message = f"{error.detail!r} is neither a program nor a preset. The presets are {', '.join(PRESETS)}."
        raise UserError("missing_program", message) from None
    return directory


def open_project(home: Home, agent: str, directory: str) -> AgentSpec:
    spec = roster.add_for_directory(home, agent, directory)
    with editing_queue(home) as core:
        if owner := core.settings().owner:
            conversations.move(core.store, owner, spec, spec.cwd or directory)
            core.store.contacts.update(owner, agent_id=spec.id, bound_at=core.now())
    if not owner:
        with editing_config(home) as config:
            config["defaultAgent"] = spec.id
    return spec


def what_to_type(config: Config, added: AgentSpec | None) -> str:
    if added:
        return f"@{added.alias} works in {added.cwd} and is now your current agent. Write to it in WeChat."
    if not config.agents:
        return "There are no agents yet. Add one with `exf-weixin agents add` or `exf-weixin agents sync`."
    aliases = [f"@{spec.alias}" for spec in config.agents.values()]
    return (
        f"In WeChat, write to the bot: {aliases[0]} 你好\nYour agents: {', '.join(aliases)}. /help lists the commands."
    )
