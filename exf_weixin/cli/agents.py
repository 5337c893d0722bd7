"""`agents` and its subcommands."""

import shlex

import click

from exf_weixin.agents.kinds import KINDS
from exf_weixin.agents.presets import PRESETS
from exf_weixin.agents.programs import command_of, is_installed, preset_command
from exf_weixin.agents.spec import ProgramSpec
from exf_weixin.cli.output import Group, Invocation, pass_invocation, print_table
from exf_weixin.config import load_config, roster
from exf_weixin.errors import AgentError
from exf_weixin.model import Json
from exf_weixin.setting_rules import plain_alias


@click.group(cls=Group, invoke_without_command=True)
@click.pass_context
def agents(context: click.Context) -> None:
    """List, add and name the agents."""
    if not context.invoked_subcommand:
        context.invoke(list_)


@agents.command("list")
@pass_invocation
def list_(run: Invocation) -> None:
    """List the agents (the default)."""
    listed = _listed(run)
    run.emit(listed, lambda: _show(listed))


@agents.command()
@pass_invocation
def sync(run: Invocation) -> None:
    """Add ExFlower's connected agents; aliases and other kinds are kept."""
    roster.sync(run.home)
    listed = _listed(run)
    run.emit({"count": len(listed), "agents": listed}, lambda: _show(listed))


@agents.command()
@click.argument("id")
@click.option("--preset", type=click.Choice(list(PRESETS)), metavar="NAME", help="See `agents presets`.")
@click.option("--command", metavar="LINE", help="Any program that speaks ACP, with its arguments. No shell is used.")
@click.option("--kind", type=click.Choice(KINDS), metavar="KIND", help="codex, openai, echo or exflower.")
@click.option("--alias", help="The name to write after @. Default: ID.")
@click.option("--cwd", metavar="DIR", help="Where a coding agent works. Default: the current directory.")
@click.option("--base-url", metavar="URL", help="For openai: the API's address, such as http://127.0.0.1:11434/v1.")
@click.option("--model", help="For openai: the model's name.")
@click.option("--api-key-env", metavar="NAME", help="For openai: the variable that holds the key.")
@pass_invocation
def add(run: Invocation, /, id: str, alias: str | None, cwd: str | None, **given: str | None) -> None:
    """Add an agent, by --preset, --command or --kind."""
    preset, command = given["preset"], given["command"]
    implied = PRESETS[preset].kind if preset else "acp" if command is not None else None
    if not (kind := implied or given["kind"]) or (preset and command) or given["kind"] not in (None, kind):
        raise click.UsageError("Give one of --preset, --command and --kind.")
    completion = {"baseUrl": given["base_url"], "model": given["model"], "apiKeyEnv": given["api_key_env"]}
    if kind != "openai" and any(completion.values()):
        raise click.UsageError("--base-url, --model and --api-key-env are only for --kind openai.")
    if kind == "openai" and not (given["base_url"] and given["model"]):
        raise click.UsageError("--kind openai needs --base-url and --model.")
    entry: Json = {"kind": kind, "alias": plain_alias(alias or id), "preset": preset, **completion}
    entry["command"] = None if command is None else roster.words_of(command)
    entry["cwd"] = roster.directory(cwd) if kind in ("acp", "codex") else None
    spec = roster.add(run.home, id, {key: value for key, value in entry.items() if value is not None})
    result, text = (
        {"id": id, "agent": spec.public()},
        f"Added {id}. Write `@{spec.alias} …` in WeChat or in `exf-weixin chat`.",
    )
    try:
        if isinstance(spec, ProgramSpec):
            command_of(spec)
    except AgentError as error:
        result["warning"] = f"Its program {error.detail} was not found. Install it; messages wait until then."
        text += f"\n{result['warning']}"
    run.emit(result, text)


@agents.command()
@click.option("--agent", "id", required=True, help="The agent's id.")
@click.option("--alias", required=True, help="The name to write after @.")
@pass_invocation
def bind(run: Invocation, id: str, alias: str) -> None:
    """Give an agent its alias, adding it from ExFlower if need be."""
    id = roster.find_id(run.home, id) or id.removeprefix("CrewAI:")
    roster.bind(run.home, id, alias)
    agent = _listed(run)[id]
    run.emit({"id": id, "agent": agent}, f"@{agent['alias']} now means {id}.")


@agents.command()
@click.argument("id")
@pass_invocation
def unbind(run: Invocation, id: str) -> None:
    """Remove an agent. Its history stays; its waiting messages become dead letters."""
    if not (found := roster.find_id(run.home, id)):
        raise roster.unknown_agent(run.home, id)
    roster.remove(run.home, found)
    run.emit({"removed": found}, f"Removed {found}.")


@agents.command()
@pass_invocation
def presets(run: Invocation) -> None:
    """List the coding agents that can be added by name."""
    listed: Json = {
        name: {"kind": preset.kind, "command": list(preset_command(preset)), "installed": is_installed(preset)}
        for name, preset in PRESETS.items()
    }
    rows = [
        (name, "yes" if entry["installed"] else "no", shlex.join(entry["command"])) for name, entry in listed.items()
    ]
    run.emit(listed, lambda: print_table(("Preset", "Installed", "Command"), rows))


def _listed(run: Invocation) -> dict[str, Json]:
    return {id: spec.public() for id, spec in load_config(run.home).agents.items()}


def _show(listed: dict[str, Json]) -> None:
    if not listed:
        click.echo("No agents yet. Add one with `exf-weixin agents add`, or ExFlower's with `exf-weixin agents sync`.")
        return
    rows = [
        (f"@{agent['alias']}", id, agent.get("preset") or agent["kind"], agent.get("cwd") or agent.get("model"))
        for id, agent in listed.items()
    ]
    print_table(("Alias", "Id", "Kind", "Directory or model"), rows)
