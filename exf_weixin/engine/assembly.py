"""The engine's parts, put together."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from exf_weixin.base.errors import AgentError
from exf_weixin.engine.chat.intake import Intake
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.slow_commands import SlowCommands
from exf_weixin.engine.core.context import Core
from exf_weixin.engine.lanes.sessions import AgentSource, Sessions
from exf_weixin.engine.lanes.workers import Lanes
from exf_weixin.engine.questions.asking import Questions
from exf_weixin.engine.queue import outcomes
from exf_weixin.engine.team.server import ToolsServer
from exf_weixin.engine.team.tools import Tools
from exf_weixin.engine.terminals.relay import Relay
from exf_weixin.engine.terminals.through import ThroughDesk
from exf_weixin.gate.server import Gate
from exf_weixin.model import Incoming
from exf_weixin.store import StoreError

STALL_SECONDS = 30


class Engine:
    def __init__(
        self, core: Core, agents: AgentSource, on_failure: outcomes.OnFailure = outcomes.retry_or_set_aside
    ) -> None:
        self.core = core
        self.questions = Questions(core)
        self.desk = Relay(core, self.questions)
        self.sessions = Sessions(core, ThroughDesk(core, agents, self.desk), self.questions)
        self.lanes = Lanes(core, self.sessions, self.questions, on_failure)
        self._slow_commands = SlowCommands(core, self.sessions, self.desk, done=self.lanes.wake)
        self._intake = Intake(core, Services(self.lanes, self.sessions, self.questions, self._slow_commands, self.desk))
        self.tools = Tools(core, self.lanes.results)
        core.replies_ended = self.questions.replies_ended

    def offer_tools(self, gate: Gate) -> None:
        self.sessions.tools = ToolsServer(gate, self.lanes, self.tools).for_session

    async def start(self) -> None:
        """Recovery is the normal way to start: whatever the store holds is taken up."""
        await self.core.commit(self._close_what_was_interrupted)
        for lane in self.core.store.slow_commands.lanes():
            self._slow_commands.workers.wake(lane)
        for contact in self.core.store.attachments.unannounced():
            self._intake.attachments.workers.wake(contact)
        self.refresh()

    def receive(self, messages: Sequence[Incoming]) -> list[str]:
        """Call inside a transaction. Returns the codes of any refusals."""
        return self._intake.receive(messages)

    def refresh(self) -> None:
        """Look again, after the settings or the store were changed from outside."""
        self.lanes.wake_all()
        self.desk.look()
        self.sessions.drop_outdated()

    async def settle(self) -> AgentError | None:
        """Wait until nothing is left to do but later retries, or return why that would be for ever."""
        await asyncio.sleep(0)
        while self.lanes.busy or self._slow_commands.workers.tasks:
            if error := self.lanes.stalled_for(STALL_SECONDS):
                return error
            await asyncio.sleep(0.005)
        return None

    async def close(self, grace: float = 0) -> None:
        self.desk.is_closing = True
        await self.desk.tasks.cancel()
        await self.lanes.wind_down(grace)
        workers = (self.lanes, self._slow_commands.workers, self._intake.attachments.workers)
        # Together: a turn that ignores its cancellation ends with its process.
        await asyncio.gather(*(worker.close() for worker in workers), self.sessions.close())
        await asyncio.gather(self.sessions.close(), self.questions.close())
        with suppress(StoreError), self.core.store.transaction():  # or else the next start does it
            self._close_what_was_interrupted()

    def _close_what_was_interrupted(self) -> None:
        self.questions.end_leftovers()
        self.lanes.hold_interrupted()
