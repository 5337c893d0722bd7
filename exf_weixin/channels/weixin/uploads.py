"""Puts outgoing files on WeChat's CDN, beside the sending of text, so that a large one holds up no other agent."""

import asyncio
from collections.abc import Callable

from exf_weixin.base.language import N_
from exf_weixin.base.tasks import Workers
from exf_weixin.channels.weixin import budget
from exf_weixin.channels.weixin.account import Account
from exf_weixin.channels.weixin.bubbles import Bubbles
from exf_weixin.channels.weixin.client import Failure, WeChatError
from exf_weixin.channels.weixin.transfer import TransferError
from exf_weixin.engine.core.context import Core
from exf_weixin.engine.core.health import Health
from exf_weixin.engine.core.outgoing import shown_name
from exf_weixin.engine.queue.lifecycle import backoff
from exf_weixin.model import Json, Piece

_MOST_FAILURES = 4


class Uploads:
    def __init__(self, core: Core, account: Account, health: Health, done: Callable[[str], None]) -> None:
        self._core, self._account, self._health, self._done = core, account, health, done
        self._workers: Workers[tuple[str, int]] = Workers(self._work)
        self._contacts: dict[int, str] = {}
        self.tasks = self._workers.tasks
        self.ready: dict[int, Json] = {}  # by piece: the item that shows it

    def start(self, contact: str) -> None:
        delivery = self._core.store.delivery
        wanted = [piece.id for piece in budget.to_upload(delivery.window(contact), delivery.waiting(contact))]
        for id in [id for id, reader in self._contacts.items() if reader == contact and id not in wanted]:
            del self._contacts[id], self.ready[id]
        for id in wanted:
            if id not in self.ready and (contact, id) not in self._workers:
                self._workers.wake((contact, id))

    async def close(self) -> None:
        await self._workers.close()

    async def _work(self, key: tuple[str, int], woken: asyncio.Event) -> None:
        contact, id = key
        if piece := self._core.store.delivery.piece(id):
            result = await self._upload(contact, piece)
            self._health.report("uploading", None)
            if isinstance(result, str):
                await self._core.commit(lambda tx: Bubbles(tx).bury_and_tell(contact, [piece], result))
            elif result:
                self.ready[id], self._contacts[id] = result, contact
        self._done(contact)

    async def _upload(self, contact: str, piece: Piece) -> Json | str | None:
        """The item; or why it never can be sent; or None if the window has closed meanwhile."""
        from exf_weixin.channels.weixin.media import upload

        assert piece.file
        path, attempts, failures = self._core.home.outbox / piece.file, 0, 0
        while budget.left(self._core.store.delivery.window(contact)):
            attempts += 1
            try:
                return await upload(self._account.client, contact, path, shown_name(piece.file))
            except OSError as error:
                return f"the file cannot be read: {error.strerror}"
            except (TransferError, WeChatError) as error:
                # While WeChat itself is out of reach, the file is not to blame.
                failures += isinstance(error, TransferError) or error.failure in (Failure.REFUSED, Failure.ERROR)
                if failures >= _MOST_FAILURES:
                    return f"the file cannot be uploaded: {error}"
                self._health.report("uploading", N_(f"Cannot upload a file to WeChat: {error}. Trying again."))
            await asyncio.sleep(backoff(attempts))
        return None
