"""`desk`, `away` and `back`."""

import click

from exf_weixin.admin.editing import editing_queue
from exf_weixin.agents.acp.claude import ClaudeHome
from exf_weixin.base.language import N_, _, translate
from exf_weixin.base.presence import daemon_runs, wake
from exf_weixin.cli.output import Command, Group, Invocation, pass_invocation, print_table
from exf_weixin.desk import installing
from exf_weixin.desk import status as desk_status
from exf_weixin.engine.terminals.away import set_away

_STILL_OPEN = N_(
    "Start the open Claude Code terminals again: until then they report a missing hook, which does no harm."
)


@click.group(cls=Group, invoke_without_command=True)
@click.pass_context
def desk(context: click.Context) -> None:
    """Connect Claude Code, Codex and OpenCode terminals to your phone."""
    if not context.invoked_subcommand:
        context.invoke(status)


@desk.command()
@pass_invocation
def install(run: Invocation) -> None:
    """Add our plugins. No file of the agents' own is changed."""
    installing.install(run.home)
    wake(run.home)
    _report(run)


@desk.command()
@pass_invocation
def uninstall(run: Invocation) -> None:
    """Remove the plugins. Nothing from the desk is forwarded any more."""
    installing.uninstall(run.home)
    wake(run.home)
    _report(run, translate(_STILL_OPEN) if ClaudeHome().open_sessions() else "")


@desk.command()
@pass_invocation
def status(run: Invocation) -> None:
    """Show which agents' terminals are connected (the default)."""
    _report(run)


@click.command(cls=Command)
@pass_invocation
def away(run: Invocation) -> None:
    """Forward requests and finished turns from your terminals at once, and keep the computer awake."""
    with editing_queue(run.home) as tx:
        set_away(tx, away=True)
    missing = (("desk install", run.home.desk_receipt.exists()), ("start", daemon_runs(run.home)))
    warning = " ".join(
        _("Nothing is forwarded until `exf-weixin {command}`.", command=command)
        for command, done in missing
        if not done
    )
    run.emit(
        {"away": True} | ({"warning": warning} if warning else {}),
        _("Away. {effect}", effect=warning or _("Everything goes to your phone at once.")),
    )


@click.command(cls=Command)
@pass_invocation
def back(run: Invocation) -> None:
    """Forward only what has waited at the desk."""
    with editing_queue(run.home) as tx:
        set_away(tx, away=False)
    run.emit({"away": False}, _("Back. Only what waits here for a while goes to your phone."))


def _report(run: Invocation, warning: str = "") -> None:
    agents = desk_status.agents(run.home)
    rows = [(each["name"], translate(each["detail"])) for each in agents]

    def show() -> None:
        print_table((_("Agent"), _("State")), rows)
        if warning:
            click.echo(warning)

    run.emit({"agents": agents} | ({"warning": warning} if warning else {}), show)
