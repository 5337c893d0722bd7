"""`send`, `confirm`, `inject` and `history`."""

import asyncio
import math
import sys
from pathlib import Path
from typing import BinaryIO

import click

from exf_weixin.admin import repair
from exf_weixin.admin.editing import editing_queue
from exf_weixin.admin.storage import open_store
from exf_weixin.base.credentials import load_credentials
from exf_weixin.base.errors import UserError
from exf_weixin.base.files import user_path
from exf_weixin.base.language import N_, _, translate
from exf_weixin.base.presence import daemon_runs
from exf_weixin.base.text import checked_text, decode, too_large
from exf_weixin.cli.output import Command, Group, Invocation, pass_invocation
from exf_weixin.config import roster
from exf_weixin.engine.core.context import Tx
from exf_weixin.model import MAX_TEXT_BYTES, TERMINAL, Exchange, Lane

_LAST_ACTIVE = "last-active-user"


def read_text(source: BinaryIO, name: str) -> str:
    most = 2 * MAX_TEXT_BYTES + 2  # as UTF-16, with its mark
    if len(data := source.read(most + 1)) > most:
        raise too_large()
    if (text := decode(data)) is None:
        raise UserError("bad_encoding", f"{name} is not text. Save it as plain text with the encoding UTF-8.")
    return checked_text(text.replace("\r\n", "\n").replace("\r", "\n").rstrip().lstrip("\n"))


def given_text(text: str) -> str:
    return read_text(sys.stdin.buffer, N_("The input")) if text == "-" else checked_text(text)


@click.command(cls=Command)
@click.option("--to", metavar="ID", help="The contact. Default: the owner.")
@click.option("--text", help="The words; - reads them from stdin.")
@click.option("--file", type=click.Path(path_type=Path), help="A picture, video or other file, up to 100 MiB.")
@pass_invocation
def send(run: Invocation, to: str | None, text: str | None, file: Path | None) -> None:
    """Send a note to WeChat, with or without the daemon.

    A note that is queued goes out later by itself: do not send it again.
    """
    from exf_weixin.admin.notes import send_note

    if text is None and file is None:
        raise click.UsageError("Give --text or --file.")
    words = None if text is None else given_text(text)
    with run.spinner(_("Sending")):
        result = asyncio.run(send_note(run.home, to=to, text=words, file=file and user_path(file)))
    queued = _(
        "Queued: it waits for {what} and then goes out. Do not send it again.",
        what=translate(result.get("waitsFor", "")),
    )
    run.emit(result, _("WeChat accepted it.") if result["accepted"] else queued)


@click.command(cls=Command)
@click.argument("text")
@click.option("--choice", "choices", multiple=True, metavar="C", help="One of the answers. Without any: yes or no.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, 1e7, min_open=True),
    metavar="SECONDS",
    help="Default: approvalTimeoutSeconds, or 600.",
)
@pass_invocation
def confirm(run: Invocation, text: str, choices: tuple[str, ...], timeout: float | None) -> None:
    """Ask the owner on WeChat, and wait. A no or silence fails.

    So this is safe: exf-weixin confirm "发布？" && deploy
    """
    from exf_weixin.admin.confirm import Confirmation

    if timeout and math.isnan(timeout):
        raise click.UsageError("--timeout needs a number of seconds.")
    with (
        Confirmation(run.home, given_text(text), choices, timeout) as confirmation,
        run.spinner(_("Waiting for the phone")),
    ):
        result = confirmation.wait()
    run.emit(result, result["answer"])


@click.command(cls=Command)
@click.option("--text", help="The prompt, which may start with a mention; - reads it from stdin.")
@click.option("--file", type=click.Path(path_type=Path), help="A text file that holds the prompt.")
@click.option("--to", metavar="ID", help=f"Whose prompt it is: a contact, or {_LAST_ACTIVE}. Default: the owner.")
@pass_invocation
def inject(run: Invocation, text: str | None, file: Path | None, to: str | None) -> None:
    """Queue a prompt whose answer goes to WeChat. It is never a command."""
    if file and text is None:
        with user_path(file).open("rb") as source:
            prompt = read_text(source, str(file))
    elif text is not None and not file:
        prompt = given_text(text)
    else:
        raise click.UsageError("Give one of --text and --file.")
    with editing_queue(run.home) as tx:
        keys = repair.inject(tx, _contact(tx, to), prompt)
    when = "" if daemon_runs(run.home) else _(" It runs once the daemon is started.")
    run.emit({"key": keys[0], "keys": keys}, _("Queued as {keys}.{when}", keys=", ".join(keys), when=when))


def _contact(tx: Tx, to: str | None) -> str:
    settings = tx.settings()
    if to == _LAST_ACTIVE:
        wrote = [contact.id for contact in tx.store.contacts.all() if contact.wrote_at and contact.id != TERMINAL]
        if not (to := next(filter(settings.role, wrote), None)):
            raise UserError("no_conversation", "Nobody has written yet. Leave out --to for the owner.")
    if not (contact := to or settings.owner):
        raise UserError("no_owner", "There is no owner. Run `exf-weixin login`, or give --to.")
    if contact == TERMINAL or not settings.role(contact):
        raise UserError("not_allowed", f"{contact} is neither the owner nor a guest. See `exf-weixin allow list`.")
    return contact


@click.group(cls=Group, invoke_without_command=True, subcommand_metavar="[clear]")
@click.option("--agent", metavar="ID", help="The agent's id or alias. Required.")
@click.option("--contact", metavar="ID", help=f"Default: the owner, else `{TERMINAL}`, which chat and ask speak as.")
@pass_invocation
def history(run: Invocation, agent: str | None, contact: str | None) -> None:
    """Show the last 12 turns of one contact with one agent."""
    if click.get_current_context().invoked_subcommand:
        if agent or contact:
            raise click.UsageError("`history clear` deletes everybody's turns, and takes no --agent or --contact.")
        return
    if agent is None:
        raise click.UsageError("Missing option '--agent'.")
    credentials, agent_id = load_credentials(run.home), roster.find_id(run.home, agent)
    lane = Lane(contact or (credentials and credentials.owner) or TERMINAL, agent_id or agent)
    with open_store(run.home, create=False) as store:
        conversation = store.conversations.current(lane)
        if not conversation and not agent_id:
            raise roster.unknown_agent(run.home, agent)
        turns: list[Exchange] = store.turns.history(conversation) if conversation else []
    shown = "\n\n".join(f"> {turn.user}\n{turn.assistant}" if turn.user else turn.assistant for turn in turns)
    result = {"contact": lane.contact, "turns": [{"user": turn.user, "assistant": turn.assistant} for turn in turns]}
    run.emit(
        result, shown or _("{contact} has no history with {agent_id}.", contact=lane.contact, agent_id=lane.agent_id)
    )


@history.command("clear")
@pass_invocation
def clear_history(run: Invocation) -> None:
    """Delete the stored turns of every contact and agent.

    Copies of sent replies stay for 30 days, for quotes. Notes, waiting messages, dead letters and the agents' own
    sessions stay too.
    """
    if run.interactive and not run.confirm(_("Delete every stored turn? This cannot be undone."), default=False):
        raise click.Abort
    with run.spinner(_("Deleting")), open_store(run.home, create=False) as store:
        with store.transaction():
            count = store.pruning.clear_turns()
        if not store.wipe_deleted():
            raise UserError("storage", "The turns are deleted, but still in the database's log. Run this again.")
    run.emit(
        {"deleted": count},
        _("Turns deleted: {count}. Copies of sent replies stay for up to 30 days, for quotes.", count=count),
    )
