"""`agents` and its subcommands."""

import copy
import shlex

import click

from exf_weixin.agents.kinds import KINDS, kind_named, kind_of
from exf_weixin.agents.openai.providers import PROVIDERS
from exf_weixin.agents.presets import PRESETS
from exf_weixin.agents.spec import AgentSpec, ProgramSpec
from exf_weixin.base.errors import AgentError, Cause
from exf_weixin.base.keys import clean_key
from exf_weixin.base.language import _, translate
from exf_weixin.base.setting_rules import plain_alias
from exf_weixin.cli.output import Group, Invocation, pass_invocation, print_table, read_secret
from exf_weixin.config import load_config, roster
from exf_weixin.model import Json, place_of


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
@click.option(
    "--provider",
    type=click.Choice(list(PROVIDERS)),
    help="A model, or with --preset claude, whose key that runs on. Then use `agents key`.",
)
@click.option("--kind", type=click.Choice(KINDS), metavar="KIND", help="codex, openai, echo or exflower.")
@click.option("--alias", help="The name to write after @. Default: ID.")
@click.option("--cwd", metavar="DIR", help="Where a coding agent works. Default: the current directory.")
@click.option("--host", help="Run it on this computer of your ssh configuration. --cwd is there, by default ~.")
@click.option("--base-url", metavar="URL", help="For a model: the API's address, such as http://127.0.0.1:11434/v1.")
@click.option("--model", help="For a model: its name. Default: one from the provider's list.")
@click.option("--system-prompt", metavar="TEXT", help="For a model: its persona.")
@click.option("--api-key-env", metavar="NAME", help="For a model: a variable that holds the key.")
@pass_invocation
def add(run: Invocation, /, id: str, alias: str | None, cwd: str | None, **given: str | None) -> None:
    """Add an agent, by --preset, --command, --provider or --kind."""
    named = {"systemPrompt": "system_prompt", "baseUrl": "base_url", "apiKeyEnv": "api_key_env"}
    entry: Json = {key: given[named.get(key, key)] for key in ("preset", "provider", "model", *named)}
    entry["command"] = None if given["command"] is None else roster.words_of(given["command"])
    entry = {key: value for key, value in entry.items() if value is not None}
    ways = entry.keys() & {"preset", "command", "provider"}
    if ways == {"preset", "provider"}:
        if entry["preset"] != "claude":
            raise click.UsageError("Only --preset claude can run on a --provider.")
        ways = {"preset"}
    given_kind = kind_named(given["kind"]) if given["kind"] else None
    kind = kind_of(entry, id) if ways else given_kind
    if not kind or len(ways) > 1 or given["kind"] not in (None, kind.kind):
        raise click.UsageError("Give one of --preset, --command, --provider and --kind.")
    lacks_provider = ways and "provider" in kind.rules() and "provider" not in entry
    if entry.keys() - kind.rules().keys() or (lacks_provider and entry.keys() - ways):
        raise click.UsageError("--base-url, --model, --system-prompt and --api-key-env are only for a model.")
    if "provider" in kind.rules() and not ways and not entry.keys() >= {"baseUrl", "model"}:
        raise click.UsageError(f"--kind {kind.kind} needs --base-url and --model.")
    if given["host"] is not None and not kind.local:
        raise click.UsageError("--host is only for a coding agent.")
    place, unreached = _place(run, given["host"], cwd) if kind.local else ({}, "")
    entry = {"kind": kind.kind, "alias": plain_alias(alias or id), **entry, **place}
    if "provider" in entry and not kind.local:
        from exf_weixin.admin import models

        spec = models.add(run.home, id, entry)
    else:
        spec = roster.add(run.home, id, entry)
    lines = [_("Added {id}. Write `@{alias} …` in WeChat or in `exf-weixin chat`.", id=id, alias=spec.alias)]
    warnings = [_warning(run, spec), unreached]
    if isinstance(spec, ProgramSpec) and spec.host:
        from exf_weixin.admin import other_computers

        lines.append(
            _(
                "It works in {place}. {no_terminals}",
                place=place_of(spec.host, spec.cwd),
                no_terminals=translate(other_computers.NO_TERMINALS),
            )
        )
        warnings.append("" if unreached else other_computers.warning(run.home, spec))
    result: Json = {"id": id, "agent": spec.public()}
    if warning := " ".join(filter(None, warnings)):
        result["warning"] = warning
    run.emit(result, "\n".join((*lines, translate(warning))).strip())


def _place(run: Invocation, host: str | None, cwd: str | None) -> tuple[Json, str]:
    """Its keys in config.json, and a warning if its host did not answer."""
    if host is None:
        return {"cwd": roster.directory(cwd)}, ""
    from exf_weixin.admin import other_computers

    with run.spinner(_("Connecting")):
        directory, warning = other_computers.choose_directory(run.home, host, cwd)
    return {"host": host, "cwd": directory}, warning


def _warning(run: Invocation, spec: AgentSpec) -> str:
    try:
        spec.check(run.home)
    except AgentError as error:
        fix = (
            _("It has no key yet. Run `exf-weixin agents key {id}`", id=shlex.quote(spec.id))
            if error.cause is Cause.MISSING_KEY
            else _("Its program {detail} was not found. Install it", detail=error.detail)
        )
        return _("{fix}; messages wait until then.", fix=fix)
    return ""


@agents.command()
@click.argument("id")
@pass_invocation
def key(run: Invocation, id: str) -> None:
    """Store a provider's API key, from a hidden prompt or stdin. No restart is needed."""
    from exf_weixin.admin import models

    roster.require_id(run.home, id)  # before the key is asked for
    pasted = read_secret(_("Paste the API key"))
    result = models.set_key(run.home, id, clean_key(pasted))
    run.emit(
        result,
        _("Stored the key for {id}. {warning}", id=result["id"], warning=translate(result.get("warning", ""))).strip(),
    )


@agents.command()
@click.option("--agent", "id", required=True, help="The agent's id.")
@click.option("--alias", required=True, help="The name to write after @.")
@pass_invocation
def bind(run: Invocation, id: str, alias: str) -> None:
    """Give an agent its alias, adding it from ExFlower if need be."""
    id = roster.find_id(run.home, id) or id.removeprefix("CrewAI:")
    roster.bind(run.home, id, alias)
    agent = _listed(run)[id]
    run.emit({"id": id, "agent": agent}, _("@{alias} now means {id}.", alias=agent["alias"], id=id))


@agents.command()
@click.argument("id")
@pass_invocation
def remove(run: Invocation, id: str) -> None:
    """Remove an agent. Its history stays; its waiting messages become dead letters."""
    found = roster.require_id(run.home, id)
    roster.remove(run.home, found)
    run.emit({"removed": found}, _("Removed {id}.", id=found))


unbind = copy.copy(remove)
unbind.help = "The same as `remove`."
agents.add_command(unbind, "unbind")


@agents.command()
@pass_invocation
def presets(run: Invocation) -> None:
    """List the coding agents that can be added by name."""
    listed: Json = {
        name: {"kind": preset.kind, "command": list(preset.command()), "installed": preset.is_installed}
        for name, preset in PRESETS.items()
    }
    rows = [
        (name, _("yes") if entry["installed"] else _("no"), shlex.join(entry["command"]))
        for name, entry in listed.items()
    ]
    run.emit(listed, lambda: print_table((_("Preset"), _("Installed"), _("Command")), rows))


def _listed(run: Invocation) -> dict[str, Json]:
    return {id: spec.public() for id, spec in load_config(run.home).agents.items()}


def _show(listed: dict[str, Json]) -> None:
    if not listed:
        click.echo(
            _("No agents yet. Add one with `exf-weixin agents add`, or ExFlower's with `exf-weixin agents sync`.")
        )
        return
    rows = [
        (
            f"@{agent['alias']}",
            id,
            agent.get("preset") or agent["kind"],
            place_of(agent.get("host", ""), agent.get("cwd")) or agent.get("model"),
        )
        for id, agent in listed.items()
    ]
    print_table((_("Alias"), _("Id"), _("Kind"), _("Directory or model")), rows)
