"""`allow` and `owner`: who is heard."""

from collections.abc import Callable

import click

from exf_weixin.base.credentials import load_credentials, set_owner
from exf_weixin.base.errors import UserError
from exf_weixin.base.language import _
from exf_weixin.base.presence import wake
from exf_weixin.cli.output import Group, Invocation, pass_invocation
from exf_weixin.config import editing_config, load_config
from exf_weixin.model import TERMINAL


def _contact(context: click.Context, argument: click.Parameter, given: str) -> str:
    if len(given.split()) != 1 or given.strip() == TERMINAL:
        raise click.BadParameter("give a WeChat user id, as `exf-weixin logs` shows for an ignored message.")
    return given.strip()


@click.group(cls=Group, invoke_without_command=True)
@click.pass_context
def allow(context: click.Context) -> None:
    """Let guests write to the agents."""
    if not context.invoked_subcommand:
        context.invoke(list_)


@allow.command("list")
@pass_invocation
def list_(run: Invocation) -> None:
    """List the guests (the default)."""
    _show_guests(run)


@allow.command()
@click.argument("id", callback=_contact)
@pass_invocation
def add(run: Invocation, id: str) -> None:
    """Hear this WeChat user. Coding agents stay closed to guests unless opened in the config."""
    _edit_guests(run, lambda guests: list(dict.fromkeys([*guests, id])))


@allow.command()
@click.argument("id", callback=_contact)
@pass_invocation
def remove(run: Invocation, id: str) -> None:
    """Stop hearing this guest."""
    if id not in load_config(run.home).allow_from:
        raise UserError("unknown_guest", f"{id} is not a guest. See `exf-weixin allow list`; letter case matters.")
    _edit_guests(run, lambda guests: [guest for guest in guests if guest.strip() != id])


def _edit_guests(run: Invocation, change: Callable[[list[str]], list[str]]) -> None:
    with editing_config(run.home) as config:
        config["allowFrom"] = change(config.get("allowFrom") or [])
    wake(run.home)
    _show_guests(run)


def _show_guests(run: Invocation) -> None:
    guests = load_config(run.home).allow_from
    run.emit({"allowFrom": list(guests)}, "\n".join(guests) or _("No guests: only the owner is heard."))


@click.group(cls=Group, invoke_without_command=True)
@click.pass_context
def owner(context: click.Context) -> None:
    """Show or change who answers permission requests."""
    if not context.invoked_subcommand:
        context.invoke(show)


@owner.command()
@pass_invocation
def show(run: Invocation) -> None:
    """Show the owner (the default). It is whoever scanned, unless changed here."""
    _show_owner(run)


@owner.command("set")
@click.argument("id", callback=_contact)
@pass_invocation
def set_(run: Invocation, id: str) -> None:
    """Make this WeChat user the owner."""
    _change_owner(run, id)


@owner.command()
@pass_invocation
def clear(run: Invocation) -> None:
    """Have no owner: every permission request is denied."""
    _change_owner(run, None)


def _change_owner(run: Invocation, id: str | None) -> None:
    set_owner(run.home, id)
    wake(run.home)
    _show_owner(run)


def _show_owner(run: Invocation) -> None:
    credentials = load_credentials(run.home)
    id = credentials.owner if credentials else None
    run.emit({"owner": id}, id or _("There is no owner."))
