"""`doctor`."""

import click

from exf_weixin.admin.check import Check
from exf_weixin.admin.doctor import examine
from exf_weixin.base.errors import UserError
from exf_weixin.base.language import _, translate
from exf_weixin.cli.output import Command, Invocation, echo, pass_invocation
from exf_weixin.cli.wording import name_of
from exf_weixin.model import Json


@click.command(cls=Command)
@click.option(
    "--live",
    is_flag=True,
    help="Instead, try bubbles, files and quotes on your phone, and web search.",
)
@pass_invocation
def doctor(run: Invocation, live: bool) -> None:
    """Check the config, the storage, the login, and every host and agent."""
    checks, result = _live(run) if live else examine(run.home)
    result["checks"] = [check._asdict() for check in checks]
    if not run.json and not live:
        for check in checks:
            _show(check)
    if failed := [check for check in checks if not check.ok]:
        told = (f"{check.name}: {check.detail} {check.fix or ''}".strip() for check in failed)
        message = " ".join(told) if run.json else _("Failed: {checks}.", checks=", ".join(map(_name, failed)))
        raise UserError("doctor_failed", message, **result)
    run.emit(result, lambda: None)


def _live(run: Invocation) -> tuple[list[Check], Json]:
    from exf_weixin.admin import live_check

    checks, heading = [], live_check.heading(run.home)
    if not run.json:
        echo(
            _(
                "Answer the four questions on your phone. This report holds no ids or secrets.\n\n{heading}",
                heading=heading,
            )
        )
    for check in live_check.probes(run.home):
        checks.append(check)
        if not run.json:
            _show(check)
    return checks, {"report": "\n".join((heading, *(f"{check.name}: {check.detail}" for check in checks)))}


def _show(check: Check) -> None:
    click.secho((_("ok  ") if check.ok else _("FAIL")) + " ", fg="green" if check.ok else "red", nl=False)
    fix = f"\n     {translate(check.fix)}" if check.fix else ""
    echo(f"{_name(check)}: {translate(check.detail)}{fix}")


def _name(check: Check) -> str:
    """It may end with that of an agent, a host or a provider."""
    for kind in ("agent", "host", "git on", "search with"):
        if check.name.startswith(f"{kind} "):
            return name_of("check", kind) + check.name.removeprefix(kind)
    return name_of("check", check.name)
