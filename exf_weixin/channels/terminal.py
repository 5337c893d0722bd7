"""The engine with the terminal as its channel. It shares histories with the daemon, but no queue."""

import time
import uuid
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial

from exf_weixin.agents.echo.kind import EchoSpec
from exf_weixin.agents.source import Agents
from exf_weixin.base.errors import UserError
from exf_weixin.base.home import Home
from exf_weixin.base.presence import daemon_runs
from exf_weixin.config import ConfigFollower
from exf_weixin.engine.assembly import Engine
from exf_weixin.engine.chat.refusals import explained
from exf_weixin.engine.core.context import Channel, Core, Tx
from exf_weixin.engine.core.settings import Settings
from exf_weixin.engine.queue import outcomes
from exf_weixin.gate.server import Gate
from exf_weixin.model import MAX_LINE_BYTES, TERMINAL, Incoming, Reply
from exf_weixin.store import Store

_DEMO_AGENTS = {id: EchoSpec(id, alias, alias) for id, alias in (("demo1", "项项"), ("demo2", "红红"))}


class Terminal(Channel):
    longest_question = longest_answer = MAX_LINE_BYTES
    longest_lag = 1.0  # a key that was already on its way down

    def __init__(self, home: Home, store: Store, gate: Gate, show: Callable[[Reply], None], *, attended: bool) -> None:
        self._config, self._store, self._show = ConfigFollower(home), store, show
        self._owner = TERMINAL if attended else None
        core = Core(home, store, self.settings, self)
        self.engine = Engine(core, Agents(uuid.uuid4().hex), gate, outcomes.report_only)

    @property
    def is_demo(self) -> bool:
        return not self._config.current().agents

    def settings(self) -> Settings:
        config = self._config.current()
        return Settings(config if config.agents else config._replace(agents=_DEMO_AGENTS), self._owner)

    async def say(self, text: str) -> UserError | None:
        """Returns why the message was refused, if it was."""
        message = Incoming(uuid.uuid4().hex, TERMINAL, time.time(), text)
        refusals = await self.engine.core.commit(lambda tx: self.engine.receive(tx, [message]))
        aliases = [spec.alias for spec in self.settings().config.agents.values()]
        return explained(refusals[0], aliases) if refusals else None

    async def settle(self) -> None:
        """Nobody can send /cancel meanwhile, so a turn that cannot reach its model fails."""
        if error := await self.engine.settle():
            raise UserError("agent_failed", f"Gave up: {error}.")

    def failure(self) -> UserError | None:
        """The first turn that failed."""
        failed = self._store.jobs.dead()
        return UserError("agent_failed", f"{failed[0].agent_id} failed: {failed[0].last_error}.") if failed else None

    def prepare_replies(self, tx: Tx, contact: str) -> None:
        for reply in self._store.outbox.uncut(contact):
            tx.shown(reply, time.time())
            tx.after_commit(partial(self._show, reply))


@asynccontextmanager
async def open_terminal(home: Home, show: Callable[[Reply], None], *, attended: bool) -> AsyncIterator[Terminal]:
    home.create()
    with Store.open(home.database, private_queue=True, upgrade=not daemon_runs(home)) as store:
        gate = Gate(home.tickets)
        terminal = Terminal(home, store, gate, show, attended=attended)
        try:
            yield terminal
        finally:
            await terminal.engine.close()
            await gate.close()
