"""`status`."""

import click

from exf_weixin.admin.status import report
from exf_weixin.cli.output import Command, Invocation, echo, pass_invocation
from exf_weixin.model import Json


@click.command(cls=Command)
@pass_invocation
def status(run: Invocation) -> None:
    """Show the login, the daemon, the queue and the last error."""
    state = report(run.home)
    run.emit(state, lambda: _show(state))


def _show(state: Json) -> None:
    weixin, daemon, outbox = state["weixin"], state["daemon"], state["outbox"]
    if weixin["connected"]:
        login = f"connected as {weixin['account']}; last answer {weixin['lastPollAt'] or 'not yet'}"
    else:
        login = "not connected; run `exf-weixin login" + (" --relogin`" if weixin["account"] else "`")
    agents = state["config"] and ", ".join(f"@{agent['alias']}" for agent in state["config"]["agents"].values())
    at_work = [each for each in state["conversations"] if each["state"] != "idle"]
    held = state["held"]
    queue = f"{state['pending']} waiting ({held} held), {state['deadLetterCount']} dead, {state['processed']} done"
    lines = {
        "WeChat": login,
        "Owner": weixin["owner"] or "none",
        "Daemon": f"running, pid {daemon['pid']}" if daemon else "not running; run `exf-weixin start`",
        "Agents": agents or ("none; run `exf-weixin agents add`" if state["config"] else "see the last error"),
        "Messages": queue + ("; see `exf-weixin pending`" if held or state["deadLetterCount"] else ""),
        "At work": ", ".join(f"@{each['name']} ({each['state']})" for each in at_work) or "none",
        "Questions": ", ".join(
            f"#{each['number']}{'' if each['delivered'] else ' (not sent yet)'}" for each in state["questions"]
        )
        or "none",
        "Outbox": f"{outbox['queued']} queued, {outbox['unconfirmed']} unconfirmed",
        "Last error": state["lastError"]["message"] if state["lastError"] else "none",
        "Log": state["log"],
    }
    for name, value in lines.items():
        echo(f"{name:<12}{value}")
