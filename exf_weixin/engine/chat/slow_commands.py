"""The part of a command that needs outside work. It is stored, runs beside the lane's turn, and is safe to repeat."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from exf_weixin.agents.spec import AgentSpec
from exf_weixin.base.errors import AgentError
from exf_weixin.base.tasks import Workers, log_fault
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.conversations import opening
from exf_weixin.engine.core.context import Core
from exf_weixin.engine.core.outgoing import NotSent
from exf_weixin.engine.lanes.sessions import Sessions
from exf_weixin.engine.queue import outcomes
from exf_weixin.engine.terminals.relay import Relay
from exf_weixin.model import Conversation, Lane, Reason, Reply, ReplyKind, SlowCommand
from exf_weixin.phrases import about_commands, about_jobs

Conclusion = Callable[[], object]  # runs in the transaction that removes the command


class Work(NamedTuple):
    """What slow work is given."""

    core: Core
    sessions: Sessions
    desk: Relay
    lane: Lane  # with no agent's id, if the command is for none
    conversation_id: int
    arguments: tuple[str, ...]

    @property
    def spec(self) -> AgentSpec:
        if spec := self.core.settings().agent(self.lane.contact, self.lane.agent_id):
            return spec
        raise Refused("agent_removed", about_jobs.warning(self.lane.agent_id, about_jobs.gave_up(Reason.AGENT_REMOVED)))

    @property
    def conversation(self) -> Conversation:
        return self.core.store.conversations.get(self.conversation_id)

    def say(self, text: str = "", file: str | None = None) -> None:
        """For a conclusion."""
        self.core.post(Reply(self.lane.contact, ReplyKind.COMMAND, text, self.lane.agent_id, file=file))


Worker = Callable[[Work], Awaitable[Conclusion]]
_WORK: dict[str, Worker] = {}


def slow_work(name: str) -> Callable[[Worker], str]:
    """Declares work for `SlowCommands.add`. Its name is stored, so it never changes. It may raise `Refused`."""

    def declare(worker: Worker) -> str:
        assert name not in _WORK, f"{name} is declared twice"
        _WORK[name] = worker
        return name

    return declare


class SlowCommands:
    def __init__(self, core: Core, sessions: Sessions, desk: Relay, done: Callable[[Lane], None]) -> None:
        self._core, self._sessions, self._desk, self._done = core, sessions, desk, done
        self.workers: Workers[Lane] = Workers(self._work)

    def add(self, message: Message, spec: AgentSpec | None, work: str, *arguments: str) -> None:
        """The sender's next turn with that agent waits for the work."""
        store, lane = self._core.store, Lane(message.sender, spec.id if spec else "")
        conversation_id = opening.current(store, message.sender, spec).id if spec else 0
        store.slow_commands.add(lane, conversation_id, work, arguments)
        store.after_commit(lambda: self.workers.wake(lane))

    async def _work(self, lane: Lane, woken: asyncio.Event) -> None:
        while command := self._core.store.slow_commands.first(lane):
            await self._finish(command, await self._attempt(command))
            self._done(lane)

    async def _finish(self, command: SlowCommand, conclusion: Conclusion) -> None:
        def conclude() -> None:
            conclusion()
            self._core.store.slow_commands.remove(command.id)

        await self._core.commit(conclude)

    async def _attempt(self, command: SlowCommand) -> Conclusion:
        core, lane = self._core, command.lane
        work = Work(core, self._sessions, self._desk, lane, command.conversation_id, command.arguments)
        try:
            return await _WORK[command.name](work)
        except Refused as refusal:
            text = refusal.phrase
        except AgentError as error:
            reason = outcomes.reason_for(core, lane.contact, error.cause, error.detail)
            text = about_jobs.warning(core.settings().alias(lane.agent_id), reason)
        except NotSent as refusal:
            text = str(refusal)
        except Exception as error:
            log_fault(f"/{command.name}", error)
            text = about_commands.NOT_UNDERSTOOD
        return lambda: work.say(text)
