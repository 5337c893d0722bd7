"""Polls WeChat. A batch and its cursor are on disk before the next poll, since an old cursor may not replay."""

import asyncio
import hashlib
import logging
from collections.abc import Callable, Sequence
from decimal import Decimal

from exf_weixin.base.credentials import STALE_LOGIN, set_owner
from exf_weixin.base.language import N_
from exf_weixin.base.presence import login_stamp
from exf_weixin.base.signals import Signal
from exf_weixin.base.text import iso_time
from exf_weixin.channels.weixin import strangers
from exf_weixin.channels.weixin.account import Account
from exf_weixin.channels.weixin.bubbles import Bubbles
from exf_weixin.channels.weixin.client import Failure, Updates, WeChatError
from exf_weixin.channels.weixin.messages import Received, parse_message
from exf_weixin.channels.weixin.quoting import with_quote_found
from exf_weixin.channels.weixin.sender import Sender
from exf_weixin.engine.assembly import Engine
from exf_weixin.engine.core.context import Tx
from exf_weixin.engine.core.health import Health
from exf_weixin.engine.queue.lifecycle import backoff
from exf_weixin.model import Incoming
from exf_weixin.store.meta import NODE_IMPORTED_AT, SCANNER

log = logging.getLogger(__name__)

_SHORTEST_IDLE_POLL_SECONDS = 1  # so that a server which answers at once is not spun against
_HEAD_START_SECONDS = 0.02  # for the batch just stored, whose answers any other work would only delay
_LONGEST_OUTAGE_PAUSE_SECONDS = 30
_STALE_PAUSES_SECONDS = (5, 30, 120, 600, 1800)


class Receiver:
    def __init__(self, engine: Engine, account: Account, sender: Sender, health: Health, *, allow_first: bool) -> None:
        self._engine, self._core = engine, engine.core
        self._account, self._sender, self._health = account, sender, health
        self._allow_first = allow_first
        self.login_is_stale: bool | None = None  # None until WeChat has said
        self.login_went_stale: Signal[[]] = Signal()
        self._node_imported_at = engine.core.store.meta.get(NODE_IMPORTED_AT, 0)

    async def adopt_account(self) -> None:
        """A new bot starts with a new cursor, reply tokens and budget."""
        bot, self.login_is_stale = self._account.bot_id, None

        def adopt(tx: Tx) -> None:
            store = tx.store
            if self._account.scanner:
                store.meta.set(SCANNER, self._account.scanner)
            if store.meta.get("bot") != bot:
                store.meta.set("bot", bot)
                store.meta.set("cursor", "")
                store.delivery.forget_windows()

        await self._core.commit(adopt)

    async def run(self, after_each: Callable[[], None]) -> None:
        failures, clock = 0, asyncio.get_running_loop().time
        while True:
            began = clock()
            try:
                pause = 0 if await self.poll() else began + _SHORTEST_IDLE_POLL_SECONDS - clock()
                failures = 0
            except WeChatError as error:
                failures += 1
                pause = self._pause_after(error, failures)
            await asyncio.sleep(pause)
            after_each()

    async def poll(self) -> bool:
        """Whether anything came. Raises WeChatError."""
        cursor = self._core.store.meta.get("cursor", "")
        try:
            updates = await self._account.client.updates(cursor)
        except WeChatError as error:
            if error.failure is not Failure.TIMED_OUT:
                raise
            self._health.report("receiving", None)
            return False
        if updates.messages or updates.cursor != cursor:
            heard, unheard = self._sorted(updates)
            await self._sender.receipts_recorded(only_of_requests=not any(each.message.quote for each in heard))
            await self._core.commit(lambda tx: self._store(tx, heard, unheard, updates))
        self._health.report("receiving", None)
        self._health.report("login", None)
        self.login_is_stale = False
        if updates.messages:
            await asyncio.sleep(_HEAD_START_SECONDS)
        self._health.update(lastPollAt=iso_time(self._core.now()), staleLogin=None)
        return bool(updates.messages) and (updates.cursor != cursor)

    def _pause_after(self, error: WeChatError, failures: int) -> float:
        if error.failure is Failure.STALE:
            self._health.report("login", STALE_LOGIN)
            self._health.update(staleLogin=login_stamp(self._core.home))
            self.login_is_stale = True
            self.login_went_stale.send()
            return _STALE_PAUSES_SECONDS[min(failures, len(_STALE_PAUSES_SECONDS)) - 1]
        self._health.report("receiving", N_(f"Cannot receive from WeChat: {error}. Trying again; check the network."))
        return min(backoff(failures) / 2, _LONGEST_OUTAGE_PAUSE_SECONDS)

    def _sorted(self, updates: Updates) -> tuple[list[Received], list[str]]:
        """The messages that are heard, and of the others only who wrote them."""
        heard, unheard = [], []
        for received in filter(None, (parse_message(raw, self._core.now(), updates.skew) for raw in updates.messages)):
            contact = received.message.contact
            if self._allow_first and not self._core.settings().owner:
                set_owner(self._core.home, contact)
                log.info("%a wrote first and is now the owner", contact)
            self._allow_first = False
            if self._core.settings().role(contact):
                heard.append(received)
            else:
                log.info("ignored a message from %.80a, who is not in allowFrom", contact)
                unheard.append(contact)
        return heard, unheard

    def _store(self, tx: Tx, heard: Sequence[Received], unheard: Sequence[str], updates: Updates) -> None:
        store, new = tx.store, []
        for message, token, twin_key in heard:
            if self._heard_by_node(message):
                continue
            is_new = store.meta.see(message.key) and (not twin_key or store.meta.see(twin_key))
            # A copy can bring a newer token, or the one that a later message has replaced.
            has_new_token = store.meta.see(f"token:{hashlib.sha256(token.encode()).hexdigest()[:16]}")
            if is_new:
                self._sender.reopen(tx, message, token)
                new.append(with_quote_found(store, message, updates.skew))
            elif has_new_token:
                Bubbles(tx).renew_token(message.contact, token)
        self._engine.receive(tx, new)
        strangers.tell_owner(tx, unheard)
        store.meta.set("cursor", updates.cursor)
        store.after_commit(lambda: log.debug("received %d messages, %d new", len(heard), len(new)))

    def _heard_by_node(self, message: Incoming) -> bool:
        """It knew a message by its id rounded to a double, so only older messages are compared in that form."""
        meta, key = self._core.store.meta, message.key
        if message.written_at > self._node_imported_at:
            return False
        rounded = f"{Decimal(repr(float(key))):.0f}" if key.isascii() and key.isdigit() else key
        return meta.has_seen(f"node:{rounded}") or meta.has_seen(f"node:{key}")
