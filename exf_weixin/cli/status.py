"""`status`."""

from datetime import datetime

import click

from exf_weixin.admin.status import report
from exf_weixin.base.language import _, translate
from exf_weixin.cli.output import Command, Invocation, echo, pass_invocation
from exf_weixin.cli.wording import name_of
from exf_weixin.model import Json


@click.command(cls=Command)
@pass_invocation
def status(run: Invocation) -> None:
    """Show the login, the daemon, the queue and the last error."""
    state = report(run.home)
    run.emit(state, lambda: _show(state))
    if "warning" in state and not run.json:
        echo("\n" + translate(state["warning"]))


def _show(state: Json) -> None:
    daemon, outbox, error = state["daemon"], state["outbox"], state["lastError"]
    at_work = (each for each in state["conversations"] if each["state"] != "idle")
    questions = (
        f"#{each['number']}" + ("" if each["delivered"] else _(" (not sent yet)")) for each in state["questions"]
    )
    lines = {
        _("WeChat"): _login(state["weixin"]),
        _("Owner"): state["weixin"]["owner"],
        _("Daemon"): _("running, pid {pid}", pid=daemon["pid"]) if daemon else _("not running; run `exf-weixin start`"),
        _("Agents"): _agents(state["config"]),
        _("Messages"): _queue(state),
        _("At work"): ", ".join(f"@{each['name']} ({name_of('conversation', each['state'])})" for each in at_work),
        _("Questions"): ", ".join(questions),
        _("Outbox"): _("{queued} queued, {unconfirmed} unconfirmed", **outbox),
        _("Last error"): error and translate(error["message"]),
        _("Log"): state["log"],
    }
    for name, value in lines.items():
        columns = sum(1 if letter.isascii() else 2 for letter in name)
        echo(name + " " * (12 - columns) + (value or _("none")))


def _login(weixin: Json) -> str:
    if weixin["connected"]:
        time = _local(weixin["lastPollAt"]) if weixin["lastPollAt"] else _("not yet")
        return _("connected as {account}; last answer {time}", account=weixin["account"], time=time)
    return _("not connected; run `exf-weixin login{flag}`", flag=" --relogin" if weixin["account"] else "")


def _local(stamp: str) -> str:
    return f"{datetime.fromisoformat(stamp).astimezone():%Y-%m-%d %H:%M:%S}"


def _agents(config: Json | None) -> str:
    if not config:
        return _("see the last error")
    aliases = ", ".join(f"@{agent['alias']}" for agent in config["agents"].values())
    return aliases or _("none; run `exf-weixin agents add`")


def _queue(state: Json) -> str:
    held, dead = state["held"], state["deadLetterCount"]
    counts = _(
        "{waiting} waiting ({held} held), {dead} dead, {done} done",
        waiting=state["pending"],
        held=held,
        dead=dead,
        done=state["processed"],
    )
    return counts + (_("; see `exf-weixin pending`") if held or dead else "")
