"""Shows "typing" while an agent works. It costs no bubble, and nothing waits for it or fails with it."""

import asyncio
from collections import Counter
from contextlib import suppress

from exf_weixin.base.tasks import Workers, wait_for_event
from exf_weixin.channels.weixin.account import Account
from exf_weixin.channels.weixin.client import WeChatError
from exf_weixin.store import Store

RENEW_SECONDS = 5


class TypingIndicator:
    def __init__(self, store: Store, account: Account) -> None:
        self._store, self._account = store, account
        self._turns: Counter[str] = Counter()
        self.workers: Workers[str] = Workers(self._show)

    def working(self, contact: str, started: bool) -> None:
        self._turns[contact] += 1 if started else -1
        self.workers.wake(contact)

    async def _show(self, contact: str, woken: asyncio.Event) -> None:
        ticket = ""
        while self._turns[contact]:
            woken.clear()
            if window := self._store.delivery.window(contact):
                ticket = await self._set(contact, ticket, window.token, on=True)
            await wait_for_event(woken, RENEW_SECONDS)
        if ticket and (window := self._store.delivery.window(contact)):
            await self._set(contact, ticket, window.token, on=False)

    async def _set(self, contact: str, ticket: str, token: str, *, on: bool) -> str:
        """Returns the ticket that worked. One that is refused has expired, so another is fetched."""
        client = self._account.client
        for known in dict.fromkeys((ticket, "")):
            with suppress(WeChatError):
                if ticket := known or await client.typing_ticket(contact, token):
                    await client.typing(contact, ticket, on=on)
                return ticket
        return ""
