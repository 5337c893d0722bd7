"""The engine with WeChat as its channel."""

import asyncio
import time
from collections.abc import Callable

from exf_weixin.base.home import Home
from exf_weixin.base.language import N_
from exf_weixin.base.tasks import Tasks, Workers
from exf_weixin.channels.doorbell import ringing
from exf_weixin.channels.weixin import window
from exf_weixin.channels.weixin.account import Account
from exf_weixin.channels.weixin.downloads import Downloads
from exf_weixin.channels.weixin.receiver import Receiver
from exf_weixin.channels.weixin.sender import Sender
from exf_weixin.channels.weixin.typing_indicator import TypingIndicator
from exf_weixin.channels.weixin.window_keeper import WindowKeeper
from exf_weixin.daemon.awake import Awake
from exf_weixin.daemon.doorbell import Doorbell, Ring
from exf_weixin.daemon.housekeeping import DAY, tidy
from exf_weixin.desk.connections import Terminals
from exf_weixin.engine.assembly import Engine
from exf_weixin.engine.core.context import Channel, Context, Core, Tx
from exf_weixin.engine.core.health import Health
from exf_weixin.engine.lanes.sessions import AgentSource
from exf_weixin.engine.questions import scripts
from exf_weixin.engine.schedules.ticker import Ticker
from exf_weixin.gate.server import Gate
from exf_weixin.store import Store
from exf_weixin.store.faults import explain

_GRACE_SECONDS = 1.5
_FLUSH_SECONDS = 1.0
_ONCE_FLUSH_SECONDS = 60


class Connector(Channel):
    def __init__(
        self,
        home: Home,
        store: Store,
        account: Account,
        agents: AgentSource,
        health: Health,
        gate: Gate | None = None,
        *,
        allow_first: bool = False,
        now: Callable[[], float] = time.time,
        ring: Ring = ringing.ring,
    ) -> None:
        """`gate` lets other processes in: agents' tools, scripts' questions and the user's terminals."""
        self._gate = gate
        self._account, self._health = account, health
        self._core = core = Core(home, store, account.settings, self, now)
        self.engine = Engine(core, agents, gate)
        self._ticker = Ticker(core)
        self._turns = 0
        self._terminals = Terminals(home, self.engine.desk, gate) if gate else None
        self.engine.desk.away_changed.connect(self._look_around)
        self._awake = Awake(self._must_stay_awake)
        self._sender = Sender(core, account, health)
        self._receiver = Receiver(self.engine, account, self._sender, health, allow_first=allow_first)
        self._window_keeper = WindowKeeper(core, self._sender.wake)
        self._doorbell = Doorbell(core, health, lambda: self._receiver.login_is_stale, ring)
        self._receiver.login_went_stale.connect(self._doorbell.look)
        self._sender.rested.connect(self._doorbell.look)
        self._sender.rested.connect(self._awake.look)  # a question may have been put
        self._downloads = Downloads(core, account, health, self.engine.lanes.wake_all)
        self._typing = TypingIndicator(store, account)
        self._polling: Workers[None] = Workers(lambda _, woken: self._receiver.run(self.refresh))
        self._chores = Tasks()
        self._settings = account.settings()
        self._tidied_at = 0.0

    async def start(self) -> None:
        if self._gate:
            self._gate.offer(scripts.SERVICE, scripts.Scripts(self.engine.questions).serve)
        await self._receiver.adopt_account()
        await self.engine.start()
        self._sender.wake_all()
        self._downloads.wake_all()
        self._look_around()
        self._chores.spawn(self._account.client.announce(running=True, seconds=10))

    def listen(self) -> None:
        self._polling.wake(None)

    async def run_once(self) -> None:
        """One poll, and all the work that can be done without another. Raises WeChatError."""
        self.engine.questions.stop_asking()
        await self._receiver.poll()
        await self._downloads.workers.tasks.join()
        await self.engine.settle()
        await self._sender.drain(_ONCE_FLUSH_SECONDS)

    def refresh(self) -> None:
        """Take up what other processes have changed. Called when woken, and after every poll in case that was lost."""
        self._core.store.check_in_place()
        before, self._settings = self._settings, self._account.settings()
        self._health.report("config", self._account.config.problem)
        if self._account.outdated:
            self._chores.spawn(self._reconnect())
        if self._core.store.changed_elsewhere() or before != self._settings:
            self.engine.refresh()
            self._sender.wake_all()
        self._look_around()
        if abs(self._core.now() - self._tidied_at) > DAY:
            self._tidied_at = self._core.now()
            self._chores.spawn(tidy(self._core))
            self._chores.spawn(self.engine.directories.tidy())

    async def close(self) -> None:
        await asyncio.gather(self._chores.cancel(), self._doorbell.close(), self._window_keeper.workers.close())
        if self._terminals:
            self._terminals.close()
        await asyncio.gather(self._polling.close(), self._downloads.workers.close(), self._ticker.close())
        await self.engine.close(_GRACE_SECONDS)
        await asyncio.gather(self._sender.drain(_FLUSH_SECONDS), self._typing.workers.tasks.join(_FLUSH_SECONDS))
        await asyncio.gather(self._sender.close(), self._typing.workers.close())
        self._awake.release()
        await self._account.client.announce(running=False, seconds=0.5)

    def prepare_replies(self, tx: Tx, contact: str) -> None:
        self._sender.prepare(tx, contact)

    def has_backlog(self, context: Context, contact: str) -> bool:
        return window.has_backlog(context, contact)

    def reply_posted(self, contact: str) -> None:
        self._sender.wake(contact)

    def attachment_added(self, id: int) -> None:
        self._downloads.workers.wake(id)

    def working(self, contact: str, started: bool) -> None:
        self._typing.working(contact, started)
        self._turns += 1 if started else -1
        self._awake.look()

    def storage_trouble(self, error: Exception | None) -> None:
        problem = error and N_(
            f"Cannot write. {explain(error, self._core.home.database)} Work waits, and nothing is lost."
        )
        self._health.report("storage", problem or None)

    def _look_around(self) -> None:
        self._ticker.look()
        self.engine.lanes.look_at_the_clock()
        self._window_keeper.look()
        self._doorbell.look()
        self._awake.look()
        if self._terminals:
            self._terminals.look()

    def _must_stay_awake(self) -> bool:
        store = self._core.store
        return self._settings.config.keep_awake and (
            self._turns > 0
            or self.engine.desk.keeps_awake
            or bool(store.questions.open())
            or store.jobs.any_goes_on_later()
        )

    async def _reconnect(self) -> None:
        if not self._account.outdated:
            return
        old = self._account.reconnect()
        await self._polling.tasks.cancel()
        self._health.update(staleLogin=None)
        await self._receiver.adopt_account()
        self.listen()
        self._sender.wake_all()
        await old.close()
        await self._account.client.announce(running=True, seconds=10)
