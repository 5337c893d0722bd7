"""`pending` and `recover`: the operator's view of the queue."""

from datetime import datetime

import click

from exf_weixin.admin import repair
from exf_weixin.admin.editing import editing_queue
from exf_weixin.admin.status import dead_entry, pending_entry
from exf_weixin.admin.storage import open_store
from exf_weixin.base.errors import UserError
from exf_weixin.base.language import _, speaks_chinese, translate
from exf_weixin.base.presence import daemon_runs, wake
from exf_weixin.cli.output import Command, Group, Invocation, pass_invocation, print_table
from exf_weixin.cli.wording import name_of
from exf_weixin.config import editing_config, load_config
from exf_weixin.model import Json
from exf_weixin.model.jobs import Reason
from exf_weixin.phrases.about_jobs import REASONS

_key = click.option("--key", required=True, help="As `exf-weixin pending` shows it.")
_force = click.option("--force", is_flag=True, help="For a held job, which may already have run.")


@click.group(cls=Group, invoke_without_command=True)
@click.pass_context
def pending(context: click.Context) -> None:
    """See and mend waiting messages and dead letters."""
    if not context.invoked_subcommand:
        context.invoke(list_)


@pending.command("list")
@pass_invocation
def list_(run: Invocation) -> None:
    """List the waiting and held jobs and the dead letters (the default)."""
    with open_store(run.home, create=False) as store:
        bot = store.meta.get("bot", "")
        waiting = [pending_entry(job, bot) for job in store.jobs.live()]
        letters = [dead_entry(job, bot) for job in store.jobs.dead()]

    def show() -> None:
        _show_waiting(waiting)
        click.echo()
        _show_dead(letters)

    run.emit({"pending": waiting, "deadLetters": letters, "policy": load_config(run.home).retry_policy}, show)


@pending.command()
@pass_invocation
def dead(run: Invocation) -> None:
    """List the dead letters alone."""
    with open_store(run.home, create=False) as store:
        bot = store.meta.get("bot", "")
        letters = [dead_entry(job, bot) for job in store.jobs.dead()]
    run.emit({"deadLetters": letters}, lambda: _show_dead(letters))


@pending.command()
@_key
@pass_invocation
def show(run: Invocation, key: str) -> None:
    """Show one job with its text."""
    with open_store(run.home, create=False) as store:
        job, bot = repair.find(store, key), store.meta.get("bot", "")
        files = [store.attachments.get(id).path for id in job.attachments]
    files += [str(run.home.outbox / job.file)] if job.file else []
    entry = {"status": job.status} | pending_entry(job, bot) | (dead_entry(job, bot) if job.reason else {})
    entry |= {"files": list(filter(None, files)), "quoted": job.quoted, "text": job.text}
    run.emit(
        entry, "\n".join(f"{name_of('field', name)}: {_value(name, value)}" for name, value in entry.items() if value)
    )


@pending.command()
@click.option("--max-attempts", type=click.IntRange(1, 10**9), metavar="N", help="Give up after N failures.")
@click.option("--max-age-hours", type=click.FloatRange(0, 1e9, min_open=True), metavar="H", help="Or after H hours.")
@pass_invocation
def policy(run: Invocation, max_attempts: int | None, max_age_hours: float | None) -> None:
    """Show or set when a failing message becomes a dead letter."""
    hours = int(max_age_hours) if max_age_hours and max_age_hours.is_integer() else max_age_hours
    if changes := {
        key: value for key, value in (("pendingMaxAttempts", max_attempts), ("pendingMaxAgeHours", hours)) if value
    }:
        with editing_config(run.home) as config:
            config.update(changes)
        wake(run.home)
    now = load_config(run.home).retry_policy
    run.emit(
        {"policy": now},
        _(
            "A message is given up after {attempts} failures or {hours} hours.",
            attempts=now["maxAttempts"],
            hours=now["maxAgeHours"],
        ),
    )


@pending.command()
@_key
@_force
@pass_invocation
def retry(run: Invocation, key: str, force: bool) -> None:
    """Run a dead letter or a held job again."""
    with editing_queue(run.home) as tx:
        repair.retry(tx, key, force=force, daemon_runs=daemon_runs(run.home))
    run.emit({"key": key, "status": "requeued"}, _("Requeued {key}.{when}", key=key, when=_when(run)))


@pending.command()
@_key
@click.option("--yes", is_flag=True, help="Confirm that it must never run.")
@_force
@pass_invocation
def discard(run: Invocation, key: str, yes: bool, force: bool) -> None:
    """Archive a job for good. Its text is kept."""
    with editing_queue(run.home) as tx:
        repair.find(tx.store, key)
        if not yes:
            raise UserError("needs_yes", "A discarded message can never be retried. Add --yes to confirm.")
        repair.discard(tx, key, force=force, daemon_runs=daemon_runs(run.home))
    run.emit({"key": key, "status": "discarded", "preserved": True}, _("Discarded {key}. Its text is kept.", key=key))


@click.command(cls=Command)
@_key
@click.option("--task-id", required=True, help="The task as ExFlower shows it.")
@click.option("--force", is_flag=True, help="Replace a task id that was wrong.")
@pass_invocation
def recover(run: Invocation, key: str, task_id: str, force: bool) -> None:
    """Fetch a held job's answer from its ExFlower task, without running it again."""
    if not (task_id := task_id.strip()):
        raise click.UsageError("--task-id is empty.")
    with editing_queue(run.home) as tx:
        repair.recover(tx, key, task_id, force=force, daemon_runs=daemon_runs(run.home))
    run.emit(
        {"key": key, "status": "attached", "taskId": task_id},
        _("Attached {task_id} to {key}.{when}", task_id=task_id, key=key, when=_when(run)),
    )


def _when(run: Invocation) -> str:
    return "" if daemon_runs(run.home) else _(" It goes on once the daemon is started.")


def _reason(reason: str) -> str:
    return REASONS[Reason(reason)] if speaks_chinese() and reason in REASONS else reason


def _value(field: str, value: object) -> object:
    match field, value:
        case "lastError", str(error):
            return translate(error)
        case "reason", str(reason):
            return _reason(reason)
        case "status" | "invokeState", str(state):
            return name_of("job", state)
        case _, True if speaks_chinese():
            return _("yes")
    return value


def _show_waiting(jobs: list[Json]) -> None:
    click.echo(_("Waiting: {count}", count=len(jobs) or _("none")))
    if jobs:
        rows = [
            (
                job["key"],
                job["agentId"],
                name_of("job", "HELD" if job["blocked"] else job["invokeState"]),
                job["attempts"],
                translate(job["lastError"] or ""),
            )
            for job in jobs
        ]
        print_table((_("Key"), _("Agent"), _("State"), _("Tries"), _("Last error")), rows)
    if any(job["blocked"] for job in jobs):
        click.echo(_("A held job may have run. Use `recover`, `pending retry --force` or `pending discard --force`."))


def _show_dead(jobs: list[Json]) -> None:
    click.echo(_("Dead letters: {count}", count=len(jobs) or _("none")))
    if jobs:
        rows = [
            (
                job["key"],
                job["agentId"],
                _reason("discarded" if job["discarded"] else job["reason"]),
                datetime.fromisoformat(job["deadAt"]).astimezone().date(),
                translate(job["lastError"] or ""),
            )
            for job in jobs
        ]
        print_table((_("Key"), _("Agent"), _("Reason"), _("Since"), _("Last error")), rows)
