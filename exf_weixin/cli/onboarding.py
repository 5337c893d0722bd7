"""What `start` does at a terminal before the daemon starts. Each step is asked until it has been answered."""

from contextlib import suppress

import click

from exf_weixin.admin import idleness, service
from exf_weixin.admin.control import becomes_ready
from exf_weixin.admin.editing import editing_queue
from exf_weixin.admin.status import weixin_state
from exf_weixin.admin.storage import open_store
from exf_weixin.agents.echo.kind import EchoSpec
from exf_weixin.agents.presets import PRESETS
from exf_weixin.agents.spec import AgentSpec
from exf_weixin.base.errors import UserError
from exf_weixin.base.home import Home
from exf_weixin.base.language import _
from exf_weixin.base.presence import wake
from exf_weixin.base.text import printable
from exf_weixin.cli import first_model, login
from exf_weixin.cli.output import Invocation, echo
from exf_weixin.config import editing_config, load_config, roster
from exf_weixin.desk import installing

_CHOOSING_AGENTS = "choosing_agents"  # stays set if that step is interrupted
_DOORBELL_MENTIONED = "doorbell_named_at_start"
_DESK_OFFERED = "desk_offered"
_SERVICE_OFFERED = "service_offered"
_PLACEHOLDER = "echo"
_SERVICE_START_SECONDS = 10


def fill_gaps(run: Invocation, *, find_agents: bool) -> None:
    load_config(run.home)  # a mistake in it is told before the scan
    state = weixin_state(run.home)
    expired = _("WeChat no longer accepted the login when the daemon last ran. Scan again?")
    if not state["connected"] and (not state["account"] or run.confirm(expired, default=True)):
        login.scan(run)
        echo(_("WeChat is connected.") + "\n")
    if not find_agents:
        return
    if not _real_agents(run.home) or _is_set(run.home, _CHOOSING_AGENTS):
        _choose_agents(run)
    else:
        first_model.ask_for_missing_key(run)


def offer_desk(run: Invocation) -> None:
    """Whoever says no can run `desk install` later."""
    names = ", ".join(plugin.name for plugin in installing.plugins(run.home) if plugin.program)
    if not names or run.home.desk_receipt.exists() or _is_set(run.home, _DESK_OFFERED):
        return
    if run.confirm(
        _("Send requests that wait in your terminals ({names}) to your phone too?", names=names), default=True
    ):
        installing.install(run.home)
        wake(run.home)
    _set(run.home, _DESK_OFFERED)


def offer_service(run: Invocation) -> None:
    """Not while the daemon is busy, since the service takes over by restarting it."""
    home = run.home
    if _is_set(home, _SERVICE_OFFERED) or service.is_installed(home):
        return
    if not idleness.is_idle(home):
        return
    question = _("Start by itself whenever you sign in to this computer?")
    if run.confirm(question, default=service.has_manager()):
        try:
            with run.spinner(_("Starting")):
                service.install(home)
                becomes_ready(home, _SERVICE_START_SECONDS)
            echo(_("It will. `exf-weixin service uninstall` undoes that."))
        except (UserError, OSError):
            echo(_("This computer refused that. `exf-weixin service install` tries again, and says why."))
    _set(home, _SERVICE_OFFERED)


def mention_doorbell(run: Invocation) -> None:
    if load_config(run.home).notify_url or _is_set(run.home, _DOORBELL_MENTIONED):
        return
    echo(_("WeChat takes no replies after a day of your silence. `exf-weixin notify set` adds a doorbell."))
    _set(run.home, _DOORBELL_MENTIONED)


def what_to_type(home: Home, added: AgentSpec | None) -> str:
    if added:
        return _(
            "@{alias} works in {cwd} and is now your current agent. Write to it in WeChat.",
            alias=added.alias,
            cwd=added.cwd,
        )
    if not (aliases := [f"@{spec.alias}" for spec in load_config(home).agents.values()]):
        return _("There are no agents yet. Add one with `exf-weixin agents add` or `exf-weixin agents sync`.")
    return "\n".join(
        (
            _("In WeChat, write to the bot: {first} 你好", first=aliases[0]),
            _("Your agents: {aliases}. /help lists the commands.", aliases=", ".join(aliases)),
        )
    )


def must_stay_on(home: Home) -> str:
    text = _("You can close this window, but the computer must stay on, awake and online.")
    if service.is_installed(home):
        return text
    return text + "\n" + _("After it restarts, run `exf-weixin start` again.")


def _choose_agents(run: Invocation) -> None:
    home = run.home
    _set(home, _CHOOSING_AGENTS)
    _offer_exflower(run)
    _offer_programs(run)
    model = first_model.offer(run)
    if real := _real_agents(home):
        _retire_echo(home, model or real[0])
    else:
        if not load_config(home).agents:
            roster.add(home, _PLACEHOLDER, {"kind": EchoSpec.kind, "alias": _PLACEHOLDER})
        echo(
            _("For now there is only @echo, which repeats your words. With a key, run `exf-weixin start` again.") + "\n"
        )
    _set(home, _CHOOSING_AGENTS, to=False)


def _real_agents(home: Home) -> list[AgentSpec]:
    return [spec for spec in load_config(home).agents.values() if not isinstance(spec, EchoSpec)]


def _retire_echo(home: Home, successor: AgentSpec) -> None:
    """What went to an echo goes to `successor` from now on."""
    echoes = [spec.id for spec in load_config(home).agents.values() if isinstance(spec, EchoSpec)]
    if not echoes:
        return
    with editing_config(home) as config:
        config["defaultAgent"] = successor.id
    with editing_queue(home) as tx:
        for contact in tx.store.contacts.all():
            if contact.agent_id in echoes:
                tx.store.contacts.update(contact.id, agent_id=successor.id, track="", bound_at=tx.now())
    if _PLACEHOLDER in echoes:
        roster.remove(home, _PLACEHOLDER)


def _offer_exflower(run: Invocation) -> None:
    known = load_config(run.home).agents
    with suppress(UserError):
        found = roster.exflower_agents(run.home).items()
        names = printable(", ".join(agent["name"] for id, agent in found if agent["connected"] and id not in known))
        if names and run.confirm(_("ExFlower has {names}. Add them?", names=names), default=True):
            roster.sync(run.home)


def _offer_programs(run: Invocation) -> None:
    def directory(typed: str) -> str:
        try:
            return roster.directory(typed)
        except UserError:
            raise click.UsageError(_("That is not a directory.")) from None

    cwd = roster.directory(None)
    for name, preset in PRESETS.items():
        question = _("Found {name}. Add it?", name=name)
        if preset.is_installed and not roster.find_id(run.home, name) and run.confirm(question, default=True):
            cwd = click.prompt("  " + _("Its working directory"), cwd, value_proc=directory)
            roster.add(run.home, name, {"kind": preset.kind, "alias": name, "preset": name, "cwd": cwd})


def _is_set(home: Home, flag: str) -> bool:
    with open_store(home) as store:
        return bool(store.meta.get(flag))


def _set(home: Home, flag: str, *, to: bool = True) -> None:
    with open_store(home) as store, store.transaction():
        store.meta.set(flag, to)
