"""`notify` and its subcommands."""

import asyncio

import click

from exf_weixin.base.errors import UserError
from exf_weixin.base.language import _
from exf_weixin.base.presence import wake
from exf_weixin.channels.doorbell.ringing import ring
from exf_weixin.cli.output import Group, Invocation, pass_invocation, read_secret
from exf_weixin.config import editing_config, load_config
from exf_weixin.phrases import about_delivery


@click.group(cls=Group)
def notify() -> None:
    """Set up the doorbell, which rings when WeChat takes nothing."""


@notify.command("set")
@pass_invocation
def set_(run: Invocation) -> None:
    """Store an Apprise URL, from a hidden prompt or stdin. No restart is needed."""
    url = read_secret(_("Paste the Apprise URL")).strip("\ufeff\u200b\u3000 \t\r\n\"'“”‘’")
    asyncio.run(ring(url, None))
    with editing_config(run.home) as raw:
        raw["notifyUrl"] = url
    wake(run.home)
    run.emit({"stored": True}, _("Stored the doorbell's URL. Try it with `exf-weixin notify test`."))


@notify.command()
@pass_invocation
def test(run: Invocation) -> None:
    """Ring the doorbell once."""
    if not (url := load_config(run.home).notify_url):
        raise UserError("no_notify_url", "There is no doorbell yet. Set one with `exf-weixin notify set`.")
    with run.spinner(_("Ringing")):
        asyncio.run(ring(url, about_delivery.BELL_TEST))
    run.emit({"rung": True}, _("The doorbell's service took the ring."))
