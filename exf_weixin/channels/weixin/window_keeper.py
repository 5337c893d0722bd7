"""Asks for a word when a window is about to close. It has no timer: it looks after each poll."""

import asyncio
from collections.abc import Callable

from exf_weixin.base.tasks import Workers
from exf_weixin.channels.weixin import window
from exf_weixin.engine.core.context import Core


class WindowKeeper:
    def __init__(self, core: Core, wake_sender: Callable[[str], None]) -> None:
        self._core, self._wake_sender = core, wake_sender
        self.workers: Workers[str] = Workers(self._ask)

    def look(self) -> None:
        core = self._core
        for contact in core.store.delivery.contacts_with_a_window():
            if window.is_time_to_ask(core, contact):
                self.workers.wake(contact)
            elif window.has_freed_its_last_send(core, contact):
                self._wake_sender(contact)

    async def _ask(self, contact: str, woken: asyncio.Event) -> None:
        await self._core.commit(lambda tx: window.ask_for_a_word(tx, contact))
