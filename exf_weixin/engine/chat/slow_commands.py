"""The part of a command that needs outside work. It is stored, runs beside the lane's turn, and is safe to repeat."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple

from exf_weixin.agents.base import Session
from exf_weixin.base.errors import AgentError
from exf_weixin.base.tasks import Workers, log_fault
from exf_weixin.computers.ssh import HostError
from exf_weixin.engine.chat.addressees import Addressee
from exf_weixin.engine.chat.confirmations import Confirmations
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.conversations.names import name_at
from exf_weixin.engine.core import workspaces
from exf_weixin.engine.core.context import Core, Tx
from exf_weixin.engine.core.outgoing import NotSent
from exf_weixin.engine.lanes.sessions import Sessions
from exf_weixin.engine.queue import outcomes
from exf_weixin.engine.terminals.relay import Relay
from exf_weixin.engine.turns.scope import Turns
from exf_weixin.model import Conversation, Lane, Reason, Reply, ReplyKind, SlowCommand
from exf_weixin.phrases import about_commands, about_jobs

Conclusion = Callable[[Tx], object]  # runs in the transaction that removes the command


class Work(NamedTuple):
    """What slow work is given."""

    core: Core
    sessions: Sessions
    desk: Relay
    turns: Turns
    commands: "SlowCommands"
    lane: Lane  # with no agent's id, if the command is for no conversation
    conversation_id: int
    arguments: tuple[str, ...]

    @property
    def conversation(self) -> Conversation:
        return self.core.store.conversations.get(self.conversation_id)

    @property
    def name(self) -> str:
        return name_at(self.core, self.lane)

    def session(self) -> AbstractAsyncContextManager[Session]:
        if not (spec := self.core.settings().agent_of(self.conversation)):
            raise Refused("agent_removed", about_jobs.warning(self.name, about_jobs.gave_up(Reason.AGENT_REMOVED)))
        return self.sessions.use(self.conversation, spec)

    def say(self, tx: Tx, text: str = "", file: str | None = None) -> None:
        tx.post(Reply.of(self.lane, ReplyKind.COMMAND, text)._replace(file=file))

    def saying(self, text: str) -> Conclusion:
        return lambda tx: self.say(tx, text)

    def pointing_back(self, text: str) -> Conclusion:
        """Words about a question that is open, so that a 好 after them is still taken as an answer."""
        return lambda tx: tx.post(Reply.of(self.lane, ReplyKind.COMMAND, text)._replace(question=0))


Worker = Callable[[Work], Awaitable[Conclusion]]


class _Declared(NamedTuple):
    run: Worker
    may_ask: bool
    needs_host: bool
    left_unfinished: Callable[[Work], str] | None


_WORK: dict[str, _Declared] = {}


def slow_work(
    name: str, *, may_ask: bool = False, needs_host: bool = True, left_unfinished: Callable[[Work], str] | None = None
) -> Callable[[Worker], str]:
    """Declares work for `SlowCommands.add`. Its name is stored, so it never changes. It may raise `Refused`.

    Work that `needs_host` is refused while its conversation's computer cannot be reached. `left_unfinished` then
    says what an earlier attempt may have left half done, if anything.
    """

    def declare(worker: Worker) -> str:
        assert name not in _WORK, f"{name} is declared twice"
        _WORK[name] = _Declared(worker, may_ask, needs_host, left_unfinished)
        return name

    return declare


class SlowCommands:
    def __init__(self, turns: Turns, sessions: Sessions, desk: Relay) -> None:
        self._core, self._turns, self._sessions, self._desk = turns.core, turns, sessions, desk
        self.confirmations = Confirmations(turns)
        self.workers: Workers[Lane] = Workers(self._work)

    def add(self, message: Message, addressee: Addressee | None, work: str, *arguments: str) -> None:
        """The conversation's next turn waits for the work."""
        lane = addressee.lane if addressee else Lane(message.sender, "")
        self.store(message.tx, lane, addressee.conversation.id if addressee else 0, work, *arguments)

    def store(self, tx: Tx, lane: Lane, conversation_id: int, work: str, *arguments: str) -> None:
        tx.store.slow_commands.add(lane, conversation_id, work, arguments)
        tx.after_commit(lambda: self.workers.wake(lane))

    def may_ask_soon(self, tx: Tx, contact: str) -> bool:
        """Call when no question is open: a command may be about to ask for a yes."""
        names = tx.store.slow_commands.names_of(contact)
        return self.confirmations.waits_for(contact) or any(_WORK[name].may_ask for name in _WORK.keys() & names)

    async def _work(self, lane: Lane, woken: asyncio.Event) -> None:
        while command := self._core.store.slow_commands.first(lane):
            await self._finish(command, await self._attempt(command))

    async def _finish(self, command: SlowCommand, conclusion: Conclusion) -> None:
        def conclude(tx: Tx) -> None:
            conclusion(tx)
            tx.store.slow_commands.remove(command.id)
            tx.wake(command.lane)

        await self._core.commit(conclude)

    async def _attempt(self, command: SlowCommand) -> Conclusion:
        core, lane = self._core, command.lane
        work = Work(
            core, self._sessions, self._desk, self._turns, self, lane, command.conversation_id, command.arguments
        )
        try:
            declared = _WORK[command.name]
            if command.conversation_id and declared.needs_host:
                await workspaces.reach(core, work.conversation)
            return await declared.run(work)
        except HostError as error:
            text = about_jobs.warning(work.name, outcomes.reason_for(core, lane, error.cause, error.detail))
            if declared.left_unfinished and (unfinished := declared.left_unfinished(work)):
                text += f"\n{unfinished}"
        except Refused as refusal:
            text = refusal.phrase
        except AgentError as error:
            host = work.conversation.host if command.conversation_id else ""
            why = outcomes.reason_for(core, lane, error.cause, error.detail, host=host)
            text = about_jobs.warning(work.name, why)
        except NotSent as refusal:
            text = str(refusal)
        except Exception as error:
            log_fault(f"/{command.name}", error)
            text = about_commands.not_understood()
        return work.saying(text)
