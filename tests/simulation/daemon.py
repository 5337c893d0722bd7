"""The real connector in a simulated process, started and stopped as `daemon.runner` does it."""

import os
from functools import partial
from pathlib import Path
from types import SimpleNamespace

from exf_weixin.base.home import Home
from exf_weixin.daemon.connector import Connector
from exf_weixin.engine.core.health import Health
from tests.simulation.agents import Resident, TaskAgent
from tests.simulation.model import Model
from tests.simulation.steps import OWNER
from tests.simulation.wechat import Client

HOME = Home(Path(os.devnull))  # no file is needed, and none can be written
_STOP_SECONDS = 7.5  # then `stop` kills it


class _Account:
    config = SimpleNamespace(problem=None)
    scanner = OWNER

    def __init__(self, wechat, process, settings):
        self._wechat, self.settings = wechat, settings
        self.client, self.bot_id = Client(wechat, process), wechat.bot_id

    @property
    def outdated(self):
        return self.bot_id != self._wechat.bot_id

    def reconnect(self):
        self.bot_id = self._wechat.bot_id
        return self.client


class _Source:
    """One daemon's `AgentSource`."""

    mark, tools = "simulation", None

    def __init__(self, agents, process):
        self._agents, self._process = agents, process

    async def open(self, spec, around):
        kind = Model if spec.is_model else Resident if spec.local else TaskAgent
        return kind(spec.id, self._agents, self._process, self.tools, around.listener)


class Daemon:
    def __init__(self, process, wechat, bell, agents, settings, now, on_start):
        self.process, source = process, _Source(agents, process)
        account, ring = _Account(wechat, process, settings), partial(bell.ring, process)
        self._connector = Connector(HOME, process.store, account, source, Health(), now=now, ring=ring)
        source.tools = self._connector.engine.tools
        self.relay, self._adapters = self._connector.engine.desk, []
        self._working = self._spawn(self._work(on_start))

    def serve(self, adapter):
        self._adapters.append(self._spawn(adapter))

    def ring(self):
        self.process.loop.call_soon(self._connector.refresh)

    def stop(self):
        loop = self.process.loop
        self._working.cancel()
        self._spawn(self._close())
        loop.run_for(_STOP_SECONDS)
        self.process.kill()

    def _spawn(self, work):
        task = self.process.loop.create_task(work)
        task.add_done_callback(lambda _: task.cancelled() or task.result())  # so that the loop reports any fault
        return task

    async def _work(self, on_start):
        await self._connector.start()
        on_start(self)
        self._connector.listen()

    async def _close(self):
        self.relay.is_closing = True
        for adapter in self._adapters:
            adapter.cancel()
        await self._connector.close()
        self.process.kill()
