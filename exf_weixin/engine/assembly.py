"""The engine's parts, put together."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from exf_weixin.base.errors import AgentError
from exf_weixin.engine.chat.intake import Intake
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.slow_commands import SlowCommands
from exf_weixin.engine.chat.trials.side_by_side import SideBySide
from exf_weixin.engine.core.context import Core, Tx
from exf_weixin.engine.lanes.results import Results
from exf_weixin.engine.lanes.sessions import AgentSource, Sessions, no_tools
from exf_weixin.engine.lanes.shells import Shells
from exf_weixin.engine.lanes.workers import Lanes
from exf_weixin.engine.questions.asking import Questions
from exf_weixin.engine.queue import outcomes
from exf_weixin.engine.terminals.relay import Relay
from exf_weixin.engine.tools.server import ToolsServer
from exf_weixin.engine.tools.toolbox import Tools
from exf_weixin.engine.turns import scope
from exf_weixin.gate.server import Gate
from exf_weixin.model import Incoming
from exf_weixin.store import StoreError

STALL_SECONDS = 30


class Engine:
    def __init__(
        self,
        core: Core,
        agents: AgentSource,
        gate: Gate | None = None,
        on_failure: outcomes.OnFailure = outcomes.retry_or_set_aside,
    ) -> None:
        """Agents get their tools through `gate`."""
        self.core = core
        self.questions = Questions(core)
        self._turns = turns = scope.Turns(core, self.questions)
        self.directories = turns.directories
        self.results = Results(core)
        self.desk = Relay(turns)
        self.tools = Tools(core, self.results)
        self.sessions = Sessions(turns, agents, ToolsServer(gate, turns, self.tools).for_session if gate else no_tools)
        shells = Shells(turns, agents.mark)
        self.lanes = Lanes(turns, self.sessions, self.desk, self.results, self.tools.for_a_model, on_failure, shells)
        self._slow_commands = SlowCommands(turns, self.sessions, self.desk)
        self._side_by_side = SideBySide(turns, self._slow_commands)
        self.lanes.came_to_rest.connect(self._side_by_side.look_at)
        self._intake = Intake(core, Services(turns, self.sessions, self.questions, self._slow_commands, self.desk))

    async def start(self) -> None:
        """Recovery is the normal way to start: whatever the store holds is taken up."""
        await self.core.commit(self._recover)
        self.directories.end_leftovers()
        self.desk.start()
        self._side_by_side.look_at_all()
        for lane in self.core.store.slow_commands.lanes():
            self._slow_commands.workers.wake(lane)
        for contact in self.core.store.attachments.unannounced():
            self._intake.attachments.workers.wake(contact)
        self.refresh()

    def receive(self, tx: Tx, messages: Sequence[Incoming]) -> list[str]:
        """Returns the codes of any refusals."""
        return self._intake.receive(tx, messages)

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
        await self.lanes.wind_down(grace)
        await self.desk.close()
        workers = (self.lanes, self._slow_commands.workers, self._intake.attachments.workers)
        # Together: a turn that ignores its cancellation ends with its process.
        await asyncio.gather(*(worker.close() for worker in workers), self.sessions.close())
        await asyncio.gather(self.results.close(), self._turns.tasks.cancel())
        await asyncio.gather(self.sessions.close(), self.questions.close())
        with suppress(StoreError), self.core.transaction() as tx:  # or else the next start does it
            self._close_what_was_interrupted(tx)

    def _recover(self, tx: Tx) -> None:
        self._close_what_was_interrupted(tx)
        scope.end_leftovers(tx)

    def _close_what_was_interrupted(self, tx: Tx) -> None:
        self.questions.end_leftovers(tx)
        self.lanes.hold_interrupted(tx)
