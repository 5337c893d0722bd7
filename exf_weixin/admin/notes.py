"""`send`: a note to a contact, through the same outbox and budget as every reply, with or without the daemon."""

import asyncio
import os
import time
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock, Timeout

from exf_weixin.admin.storage import open_store
from exf_weixin.base.credentials import require_credentials
from exf_weixin.base.errors import UserError
from exf_weixin.base.home import Home
from exf_weixin.base.language import N_
from exf_weixin.base.presence import daemon_runs, wake
from exf_weixin.base.text import checked_text
from exf_weixin.channels.weixin.account import Account
from exf_weixin.channels.weixin.sender import Sender
from exf_weixin.channels.weixin.window import sends_for_replies
from exf_weixin.config import Config, load_config
from exf_weixin.engine.core import outgoing
from exf_weixin.engine.core.context import Channel, Context, Core
from exf_weixin.engine.core.health import Health
from exf_weixin.engine.core.settings import Settings
from exf_weixin.model import Json, Reply, ReplyKind
from exf_weixin.store import Store
from exf_weixin.store.faults import explain

WAIT_SECONDS = 8
_READ_ONLY = N_(
    "{home} is read-only here, as in an agent's sandbox. Nothing was sent. "
    "In a turn that came from WeChat, use the tool send_file; otherwise run this outside the sandbox."
)


async def send_note(home: Home, *, to: str | None = None, text: str | None = None, file: Path | None = None) -> Json:
    deadline = asyncio.get_running_loop().time() + WAIT_SECONDS
    if not text and not file:
        raise UserError("nothing_to_send", "There is nothing to send. Give a text or a file.")
    text = text and checked_text(text)
    if home.root.exists() and not os.access(home.root, os.W_OK):
        raise UserError("read_only", _READ_ONLY.format(home=home.root))
    with open_store(home, create=False) as store:
        contact = recipient(home, store, to)
        notes = [Reply(contact, ReplyKind.NOTE, text)] if text else []
        if file:
            notes.append(Reply(contact, ReplyKind.NOTE, file=_stage(home, file)))
        unconfirmed = store.delivery.count_unconfirmed()
        with store.transaction():
            ids = [store.outbox.post(note) for note in notes]
        wake(home)
        await _deliver(home, store, contact, ids, deadline)
        if all(store.outbox.was_sent(id) for id in ids):
            return {"accepted": True, "unconfirmed": store.delivery.count_unconfirmed() > unconfirmed}
        if any(store.outbox.was_sent(id) is False for id in ids):
            raise UserError("undeliverable", "WeChat will not take this. It is kept: see `exf-weixin pending dead`.")
        return {"accepted": False, "queued": True, "waitsFor": _waits_for(home, store, contact)}


def recipient(home: Home, store: Store, to: str | None) -> str:
    credentials = require_credentials(home)
    if not (contact := to or credentials.owner):
        raise UserError("no_owner", "There is no owner to send to. Give --to, or run `exf-weixin owner set`.")
    if store.meta.get("bot") != credentials.bot_id or not store.delivery.window(contact):
        raise UserError(
            "no_conversation",
            f"{contact} has not written yet, and WeChat lets a bot only reply. "
            "With the daemon running, ask them to send any message first.",
        )
    if contact != credentials.owner and contact not in load_config(home).allow_from:
        raise UserError("not_allowed", f"{contact} is not a guest any more. See `exf-weixin allow list`.")
    return contact


def _waits_for(home: Home, store: Store, contact: str) -> str:
    if not _sends_left(home, store, contact):
        return N_("their next message")
    return "WeChat" if daemon_runs(home) else N_("the daemon to start")


def _sends_left(home: Home, store: Store, contact: str) -> int:
    """No setting bears on it, and the config may be broken."""
    return sends_for_replies(Context(home, store, lambda: Settings(Config(), None), time.time), contact)


def _stage(home: Home, file: Path) -> str:
    try:
        return outgoing.stage_file(home, file)
    except outgoing.TooLarge:
        raise UserError("too_large", f"{file} is over the limit of 100 MiB. Compress or split it.") from None
    except outgoing.NotStored as error:
        raise UserError("storage", explain(error.error, home.outbox)) from None
    except outgoing.CannotRead as error:
        raise UserError("bad_file", f"Cannot send {file}: {error}.") from None


async def _deliver(home: Home, store: Store, contact: str, ids: Sequence[int], deadline: float) -> None:
    """Wait for whoever drains the outbox, or be the one."""
    clock, lock = asyncio.get_running_loop().time, FileLock(home.outbox_lock, mode=0o600)
    while clock() < deadline and any(store.outbox.was_sent(id) is None for id in ids):
        if not _sends_left(home, store, contact) and not store.delivery.in_flight(contact):
            return
        try:
            with lock.acquire(blocking=False):
                await _drain(home, store, contact, deadline - clock())
                return
        except Timeout:
            await asyncio.sleep(0.02)


async def _drain(home: Home, store: Store, contact: str, seconds: float) -> None:
    try:
        account = Account(home)
    except UserError:
        return  # a broken config: the note is stored, so this must not read as a failure
    sender = Sender(Core(home, store, account.settings, Channel()), account, Health())
    try:
        sender.wake(contact)
        await sender.drain(seconds)
    finally:
        await sender.close()
        await account.client.close()
