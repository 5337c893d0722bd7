"""`start`, `restart`, `stop` and `daemon run`."""

import gc
import os
import sys
from pathlib import Path

import click

from exf_weixin.admin import control
from exf_weixin.base.credentials import require_credentials
from exf_weixin.base.errors import UserError
from exf_weixin.base.files import read_json
from exf_weixin.base.language import N_, _, set_reader, translate
from exf_weixin.base.presence import daemon_runs
from exf_weixin.base.release import version_warning
from exf_weixin.cli.output import Command, Group, Invocation, echo, pass_invocation

_allow_first = click.option("--allow-first", is_flag=True, help="With no owner, the first sender becomes the owner.")


@click.command(cls=Command)
@click.option("--agent", metavar="PRESET_OR_COMMAND", help="Add this agent for the directory, and switch to it.")
@click.option("--cwd", metavar="DIR", help="The directory for --agent. Default: the current one.")
@_allow_first
@pass_invocation
def start(run: Invocation, agent: str | None, cwd: str | None, allow_first: bool) -> None:
    """Start the daemon. At a terminal, first log in and find agents if need be."""
    from exf_weixin.admin import projects
    from exf_weixin.cli import onboarding

    if cwd and agent is None:
        raise click.UsageError("--cwd needs --agent.")
    control.refuse_another_config(run.home)
    directory = None if agent is None else projects.check_project(run.home, agent, cwd)
    was_running = daemon_runs(run.home)
    if run.interactive:
        try:
            onboarding.fill_gaps(run, find_agents=agent is None)
            onboarding.offer_desk(run)
        except (click.Abort, KeyboardInterrupt):
            raise UserError("interrupted", "Set-up was interrupted. `exf-weixin start` goes on from there.") from None
    require_credentials(run.home)
    added = projects.open_project(run.home, agent, directory) if agent and directory else None
    flags = [flag for flag, wanted in (("--allow-first", allow_first), ("-v", run.verbose)) if wanted]
    if run.interactive:
        if not flags:  # a service would start the daemon without them
            onboarding.offer_service(run)
        onboarding.mention_doorbell(run)
    with run.spinner(_("Starting")):
        result = control.start(run.home, flags)
    if result["status"] == "started" or not was_running:
        state = _("Started, pid {pid}.", pid=result["pid"])
    else:
        state = _("Already running, pid {pid}.", pid=result["pid"])
    lines = [state + _kept_config(run), onboarding.what_to_type(run.home, added), onboarding.must_stay_on(run.home)]
    if allow_first and result["status"] != "started":
        lines.append(_("--allow-first applies only when the daemon starts: run `exf-weixin stop` first."))
    if warning := version_warning(run.home):
        lines.append(translate(warning))
        result["warning"] = warning
    result |= {"log": str(run.home.log), "config": str(run.home.config)}
    result |= {"agentId": added.id, "alias": added.alias} if added else {}
    run.emit(result, "\n".join(lines))


def _kept_config(run: Invocation) -> str:
    if run.config or not run.home.has_own_config:
        return ""
    return _(" It uses {config}, as it did last time; --config names another file.", config=run.home.config)


@click.command(cls=Command)
@click.option("--when-idle", is_flag=True, help="First wait until no turn runs and no question is open.")
@pass_invocation
def restart(run: Invocation, when_idle: bool) -> None:
    """Stop the daemon and start it again. A running turn is held."""
    from exf_weixin.admin import idleness, service

    if when_idle:
        control.refuse_from_own_agent(run.home)  # it would wait for its own turn
        idleness.wait_until_idle(run.home, lambda cause: echo(translate(cause), err=True))
    with run.spinner(_("Restarting")):
        result = service.restart(run.home)
    run.emit(
        result | {"config": str(run.home.config)}, _("Restarted, pid {pid}.", pid=result["pid"]) + _kept_config(run)
    )


@click.command(cls=Command)
@click.option("--force", is_flag=True, help="Even from one of its own agents, which ends with it.")
@pass_invocation
def stop(run: Invocation, force: bool) -> None:
    """Stop the daemon and every agent process that it started."""
    if not force:
        control.refuse_from_own_agent(run.home, N_(", or add --force if they want it off"))
    with run.spinner(_("Stopping")):
        ran = control.stop(run.home)
    run.emit({"status": "stopped", "wasRunning": ran}, _("Stopped.") if ran else _("No daemon was running."))


@click.group(cls=Group)
def daemon() -> None:
    """Run the daemon in the foreground."""


@daemon.command("run")
@click.option("--once", is_flag=True, help="Poll once, do the work that is due, and exit.")
@_allow_first
@click.option("--env-file", type=click.Path(path_type=Path), hidden=True)
@pass_invocation
def run_(run: Invocation, once: bool, allow_first: bool, env_file: Path | None) -> None:
    """Run until interrupted. One daemon runs in a home."""
    gc.set_threshold(5000)  # more often than in a short command, since garbage counts as the daemon's memory
    set_reader(is_person=False)  # what it stores and logs is English
    if env_file:
        os.environ.update(read_json(env_file, "bad_service", N_("Run `exf-weixin service install` again.")) or {})
    # Optional parts that would load if they could: httpx's command line (5 MiB), and the ACP SDK's tracing.
    for unwanted in ("httpx._main", "opentelemetry"):
        sys.modules.setdefault(unwanted, None)  # type: ignore[arg-type]
    from exf_weixin.daemon import runner

    control.check_startable(run.home)
    gc.freeze()  # what is loaded by now stays for good, so collections need not walk it
    runner.run(run.home, once=once, allow_first=allow_first, verbose=run.verbose, as_service=bool(env_file))
    if run.json:
        run.emit({"status": "stopped"}, "")
