"""`schedule` and its subcommands."""

from datetime import datetime

import click

from exf_weixin.admin import schedules
from exf_weixin.admin.editing import editing_queue
from exf_weixin.base.language import _
from exf_weixin.base.presence import daemon_runs
from exf_weixin.base.text import excerpt
from exf_weixin.cli.messages import given_text
from exf_weixin.cli.output import Group, Invocation, pass_invocation, print_table
from exf_weixin.cli.wording import name_of
from exf_weixin.engine.schedules import arrival
from exf_weixin.model import Json

_id = click.argument("id", type=click.IntRange(1, 2**62))


@click.group(cls=Group, invoke_without_command=True)
@click.pass_context
def schedule(context: click.Context) -> None:
    """Give an agent a prompt at set times. Its answers go to WeChat."""
    if not context.invoked_subcommand:
        context.invoke(list_)


@schedule.command()
@click.option("--cron", metavar="EXPR", help="Five fields, in local time: '0 9 * * 1-5'.")
@click.option("--at", metavar="TIME", help="Once, such as 2027-03-01T09:00.")
@click.option("--text", required=True, help="The prompt, which may start with a mention; - reads it from stdin.")
@pass_invocation
def add(run: Invocation, cron: str | None, at: str | None, text: str) -> None:
    """Add a schedule. Its agent is fixed now. A text that starts with 提醒我 is a reminder, and needs none."""
    if (cron is None) == (at is None):
        raise click.UsageError("Give one of --cron and --at.")
    prompt = given_text(text)
    with editing_queue(run.home) as tx:
        added = schedules.add(tx, prompt, cron, at)
        outlook = arrival.outlook(tx, [schedules.find(tx, added["id"])])
    whose, note = added["agentId"] or _("a reminder"), (_arrival(outlook) + _needs_daemon(run)).strip()
    run.emit(
        added | {"note": note},
        _(
            "Added schedule {id} for {whose}. It next runs at {time}.\n{note}",
            id=added["id"],
            whose=whose,
            time=_local(added),
            note=note,
        ).strip(),
    )


@schedule.command("list")
@pass_invocation
def list_(run: Invocation) -> None:
    """List the schedules (the default)."""
    with editing_queue(run.home) as tx:
        listed = [schedules.entry(tx, each) for each in tx.store.schedules.all()]
    rows = [
        (
            each["id"],
            each["agentId"] or _("(reminder)"),
            _("paused") if each["paused"] else _local(each),
            excerpt(each["text"], 60),
        )
        for each in listed
    ]
    run.emit(
        {"schedules": listed},
        (lambda: print_table((_("Id"), _("Agent"), _("Next"), _("Text")), rows)) if rows else _("No schedules."),
    )


@schedule.command()
@_id
@pass_invocation
def remove(run: Invocation, id: int) -> None:
    """Remove a schedule. A run that has begun goes on."""
    with editing_queue(run.home) as tx:
        schedules.remove(tx, id)
    run.emit({"removed": id}, _("Removed schedule {id}.", id=id))


@schedule.command("run")
@_id
@pass_invocation
def run_(run: Invocation, id: int) -> None:
    """Run a schedule now, besides its own times."""
    with editing_queue(run.home) as tx:
        key = schedules.run_now(tx, id)
    run.emit(
        {"id": id, "key": key},
        (_("Queued as {key}.", key=key) if key else _("The reminder is queued.")) + _needs_daemon(run),
    )


def _arrival(outlook: arrival.Outlook) -> str:
    window = _("It arrives on time only if you wrote in WeChat the day before; else it waits for your next message.")
    if outlook.offers_doorbell:
        doorbell = _(" `exf-weixin notify set` adds a doorbell, which rings when something cannot reach WeChat.")
    else:
        doorbell = _(" The doorbell then rings.") if outlook.is_far and outlook.has_doorbell else ""
    return (window if outlook.is_far else "") + doorbell


def _local(entry: Json) -> str:
    time = datetime.fromisoformat(entry["next"]).astimezone()
    return f"{name_of('weekday', f'{time:%a}')} {time:%Y-%m-%d %H:%M}"


def _needs_daemon(run: Invocation) -> str:
    return "" if daemon_runs(run.home) else _(" Nothing runs until `exf-weixin start`.")
