"""What every part of the engine works with: the store, the settings, the clock and the way out."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from exf_weixin.base.hints import without_our_path
from exf_weixin.base.home import Home
from exf_weixin.base.signals import Signal
from exf_weixin.base.text import well_formed
from exf_weixin.engine.core.settings import Settings
from exf_weixin.model import Event, Lane, Reply, Role
from exf_weixin.store import Store
from exf_weixin.store.faults import fault_of

T = TypeVar("T")

_COMMIT_RETRY_SECONDS = 1


class Channel:
    """What the engine tells WeChat, or the terminal. Every call must return at once. This one shows nothing."""

    longest_question = 3000  # characters; a longer one comes as a file
    longest_answer = 1_000_000  # the same; storing more in one transaction would hold up every lane
    longest_lag = 5.0  # seconds from the writing of a message to the time that it is given

    def prepare_replies(self, tx: "Tx", contact: str) -> None:
        """Last in the transaction that posts them, so that the channel needs no commit of its own."""

    def has_backlog(self, context: "Context", contact: str) -> bool:
        """Whether more waits for this contact than can be sent before they write again."""
        return False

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


class Context:
    """Enough to read with."""

    def __init__(self, home: Home, store: Store, settings: Callable[[], Settings], now: Callable[[], float]) -> None:
        self.home, self.store, self.settings, self.now = home, store, settings, now


class Core(Context):
    def __init__(
        self,
        home: Home,
        store: Store,
        settings: Callable[[], Settings],
        channel: Channel,
        now: Callable[[], float] = time.time,
    ) -> None:
        super().__init__(home, store, settings, now)
        self.channel = channel
        self.lane_changed: Signal[[Lane]] = Signal()  # this and the next are sent after the commit
        self.schedules_changed: Signal[[]] = Signal()
        self.reply_ended: Signal[[Tx, Reply]] = Signal()  # it was shown, or never will be
        self._failed_tick = float("-inf")  # of the last commit that failed, on the event loop's clock

    @contextmanager
    def transaction(self) -> Iterator["Tx"]:
        """One try. Never await inside it."""
        with self.store.transaction():
            yield (tx := Tx(self))
            for contact in list(tx.posted_to):
                self.channel.prepare_replies(tx, contact)

    async def commit(self, change: Callable[["Tx"], T]) -> T:
        """Run `change` in a transaction, again and again while storage fails in a way that can pass.

        So `change` reads what it needs afresh, and touches memory only through `Tx.after_commit`.
        """
        import asyncio  # not at the top, since `status` needs the rest of this module and must start fast

        failed = False
        while True:
            try:
                with self.transaction() as tx:
                    result = change(tx)
            except Exception as error:
                if not (fault := fault_of(error)) or not fault.can_pass:
                    raise
                failed = True
                self.channel.storage_trouble(error)
                self._failed_tick = asyncio.get_running_loop().time()
                await asyncio.sleep(_COMMIT_RETRY_SECONDS)
            else:
                if failed:
                    self.channel.storage_trouble(None)
                return result

    async def catch_up(self) -> None:
        """After storage has failed, wait for the commits that it held up, and for the messages behind them."""
        import asyncio

        seconds = 2 * _COMMIT_RETRY_SECONDS + self.channel.longest_lag
        while asyncio.get_running_loop().time() < self._failed_tick + seconds:
            await asyncio.sleep(_COMMIT_RETRY_SECONDS)


class Tx(Context):
    """A transaction that is under way. A function that changes the store takes one; any other only reads."""

    def __init__(self, core: Core) -> None:
        super().__init__(core.home, core.store, core.settings, core.now)
        self._core = core
        self.channel = core.channel
        self.posted_to: dict[str, None] = {}

    def after_commit(self, callback: Callable[[], object]) -> None:
        self.store.after_commit(callback)

    def post(self, reply: Reply) -> int:
        text = well_formed(reply.text)
        if self.settings().role(reply.contact) is Role.GUEST:
            text = without_our_path(text)
        id = self.store.outbox.post(reply._replace(text=text))
        self.posted_to[reply.contact] = None
        self.after_commit(lambda: self.channel.reply_posted(reply.contact))
        return id

    def shown(self, reply: Reply, at: float, since: float | None = None) -> None:
        """For a channel: all of the reply is with its reader. It can have been there `since` an earlier time."""
        self.store.outbox.end(reply.id, at, sent=True)
        self.store.timeline.add(reply.contact, at, Event.SHOWN, reply.id, since)
        self._core.reply_ended.send(self, reply)

    def failed(self, reply: Reply) -> None:
        """For a channel: the reply cannot be delivered."""
        self.store.outbox.end(reply.id, self.now(), sent=False)
        self._core.reply_ended.send(self, reply)

    def wake(self, lane: Lane) -> None:
        """Have the lane look at its jobs again, once this is committed."""
        self.after_commit(lambda: self._core.lane_changed.send(lane))

    def wake_schedules(self) -> None:
        self.after_commit(self._core.schedules_changed.send)
