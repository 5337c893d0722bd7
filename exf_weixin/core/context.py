"""What every part of the engine works with: the store, the settings, the clock and the way out."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from exf_weixin.core.settings import Settings
from exf_weixin.home import Home
from exf_weixin.model import Lane, Reply
from exf_weixin.store import Store, is_storage_fault
from exf_weixin.text import well_formed

T = TypeVar("T")

_COMMIT_RETRY_SECONDS = 1


class Channel:
    """What the engine tells WeChat, or the terminal. Every call must return at once. This one shows nothing."""

    def prepare_replies(self, contact: str) -> None:
        """Last in the transaction that posts them, so that the channel needs no commit of its own."""

    def reply_posted(self, contact: str) -> None:
        pass

    def attachment_added(self) -> None:
        pass

    def working(self, contact: str, started: bool) -> None:
        """A turn for this contact has started, or ended."""

    def storage_trouble(self, error: Exception | None) -> None:
        """A commit has failed, and is tried again unless this raises. None once it has succeeded."""
        if error:
            raise error


class Core:
    def __init__(
        self,
        home: Home,
        store: Store,
        settings: Callable[[], Settings],
        channel: Channel,
        now: Callable[[], float] = time.time,
    ) -> None:
        self.home = home
        self.store = store
        self.settings = settings
        self.channel = channel
        self.now = now
        self.lane_changed: Callable[[Lane], None] = lambda lane: None  # set by the engine, where one runs
        self._posted_to: dict[str, None] = {}  # in this transaction

    async def commit(self, change: Callable[[], T]) -> T:
        """Run `change` in a transaction, again and again until the disk takes it.

        So `change` reads what it needs afresh, and touches memory only through `store.after_commit`.
        """

        async def attempt() -> T:
            with self.store.transaction():
                self._posted_to.clear()
                result = change()
                for contact in list(self._posted_to):
                    self.channel.prepare_replies(contact)
                return result

        return await self._until_stored(attempt)

    async def write_file(self, write: Callable[[], T]) -> T:
        """The same for a file in the home, written in a thread."""
        return await self._until_stored(lambda: asyncio.to_thread(write))

    async def _until_stored(self, attempt: Callable[[], Awaitable[T]]) -> T:
        failed = False
        while True:
            try:
                result = await attempt()
            except Exception as error:
                if not is_storage_fault(error):
                    raise
                failed = True
                self.channel.storage_trouble(error)
                await asyncio.sleep(_COMMIT_RETRY_SECONDS)
            else:
                if failed:
                    self.channel.storage_trouble(None)
                return result

    def post(self, reply: Reply) -> int:
        id = self.store.outbox.post(reply._replace(text=well_formed(reply.text)))
        self._posted_to[reply.contact] = None
        self.store.after_commit(lambda: self.channel.reply_posted(reply.contact))
        return id

    def wake(self, lane: Lane) -> None:
        """Have the lane look at its jobs again, once this transaction is committed."""
        self.store.after_commit(lambda: self.lane_changed(lane))
