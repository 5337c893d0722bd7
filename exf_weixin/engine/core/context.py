"""What every part of the engine works with: the store, the settings, the clock and the way out."""

import asyncio
import time
from collections.abc import Callable, Sequence
from typing import TypeVar

from exf_weixin.base.home import Home
from exf_weixin.base.text import well_formed
from exf_weixin.engine.core.settings import Settings
from exf_weixin.model import Lane, Reply
from exf_weixin.store import Store
from exf_weixin.store.faults import fault_of

T = TypeVar("T")

_COMMIT_RETRY_SECONDS = 1


class Channel:
    """What the engine tells WeChat, or the terminal. Every call must return at once. This one shows nothing."""

    longest_question = 3000  # characters; a longer one comes as a file
    longest_answer = 1_000_000  # the same; storing more in one transaction would hold up every lane
    longest_lag = 5.0  # seconds from the writing of a message to the time that it is given

    def prepare_replies(self, contact: str) -> None:
        """Last in the transaction that posts them, so that the channel needs no commit of its own."""

    def reply_posted(self, contact: str) -> None:
        pass

    def attachment_added(self, id: int) -> None:
        pass

    def working(self, contact: str, started: bool) -> None:
        """A turn for this contact is under way, or has ended. One that ends at once is not reported."""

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
        # Set by the engine, where one runs.
        self.lane_changed: Callable[[Lane], None] = lambda lane: None
        self.schedules_changed: Callable[[], None] = lambda: None
        self.replies_ended: Callable[[Sequence[Reply]], None] = lambda replies: None
        self._posted_to: dict[str, None] = {}  # in this transaction

    async def commit(self, change: Callable[[], T]) -> T:
        """Run `change` in a transaction, again and again while storage fails in a way that can pass.

        So `change` reads what it needs afresh, and touches memory only through `store.after_commit`.
        """
        failed = False
        while True:
            try:
                with self.store.transaction():
                    self._posted_to.clear()
                    result = change()
                    for contact in list(self._posted_to):
                        self.channel.prepare_replies(contact)
            except Exception as error:
                if not (fault := fault_of(error)) or not fault.can_pass:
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

    def shown(self, reply: Reply, at: float) -> None:
        """A channel's report, inside a transaction: all of the reply is with its reader."""
        self.store.outbox.end(reply.id, at, sent=True)
        self.replies_ended([reply])

    def failed(self, reply: Reply) -> None:
        """The other report: it never will be."""
        self.store.outbox.end(reply.id, self.now(), sent=False)
        self.replies_ended([reply])

    def wake(self, lane: Lane) -> None:
        """Have the lane look at its jobs again, once this transaction is committed."""
        self.store.after_commit(lambda: self.lane_changed(lane))
