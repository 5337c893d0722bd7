"""Sends a job's words into the terminal that has its session open. Resuming it beside that would fork it."""

import asyncio
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from exf_weixin.agents.base import (
    CANCEL_SECONDS,
    HasCommands,
    HasOptions,
    HasStoredChats,
    Host,
    Session,
    Steerable,
    Surroundings,
    Turn,
    WorksInBackground,
)
from exf_weixin.agents.desk_spec import DeskSpec
from exf_weixin.agents.kinds import read_agent
from exf_weixin.agents.spec import AgentSpec, ProgramSpec
from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.engine.core.context import Core
from exf_weixin.engine.lanes.sessions import AgentSource
from exf_weixin.engine.terminals.relay import Relay
from exf_weixin.engine.terminals.session import TerminalSession
from exf_weixin.model import Answer, Chat, Conversation, Option


class ThroughDesk:
    """The engine's source of agents."""

    def __init__(self, core: Core, agents: AgentSource, relay: Relay) -> None:
        self._core, self._agents, self._relay = core, agents, relay

    async def open(self, spec: AgentSpec, around: Surroundings) -> Session:
        if isinstance(spec, DeskSpec):
            return _Either(await self._agents.open(self._program_for(spec), around), self._relay, spec.session_id)
        own = await self._agents.open(spec, around)
        return _Either(own, self._relay) if spec.local and around.for_owner else own

    def _program_for(self, desk: DeskSpec) -> AgentSpec:
        """What continues the session once its terminal is closed: a configured agent's program, or else the preset."""
        for spec in self._core.settings().config.agents.values():
            if isinstance(spec, ProgramSpec) and spec.runs(desk.program):
                return replace(spec, cwd=desk.cwd)
        return read_agent(desk.program, {"preset": desk.program, "cwd": desk.cwd}, {}, Path())


class _Either(Session, Steerable, HasOptions, HasCommands, HasStoredChats, WorksInBackground):
    """The terminal's session while that is open, and otherwise our own."""

    def __init__(self, own: Session, relay: Relay, session_id: str | None = None) -> None:
        self._own, self._relay, self._session_id = own, relay, session_id
        self._at_desk: TerminalSession | None = None
        self._entered_at: float | None = None

    async def run(self, turn: Turn, host: Host) -> Answer:
        turn = turn._replace(conversation=self._pinned(turn.conversation))
        self._at_desk = self._terminal(turn.conversation)
        if not self._at_desk:
            return await self._own.run(turn, host)
        return await self._run_at_desk(self._at_desk, turn, host)

    async def _run_at_desk(self, desk: TerminalSession, turn: Turn, host: Host) -> Answer:
        if not turn.may_steer:
            await desk.until_idle()
        await host.starting()
        if not (way_in := desk.way_in):
            raise AgentError(Outcome.NOT_STARTED, Cause.OPEN_ELSEWHERE)
        desk.awaited += 1
        try:
            self._entered_at = await desk.say(turn.content)
            host.open_to_steering()
            while True:  # words steered in just as the turn ended have begun another
                entered_at = self._entered_at
                answer = await desk.answer_after(entered_at)
                if entered_at == self._entered_at:
                    return answer
        except asyncio.CancelledError:
            if not self._relay.is_closing:  # the desk's work must not end with the daemon
                with suppress(AgentError, TimeoutError):
                    async with asyncio.timeout(CANCEL_SECONDS):
                        await way_in.abort(desk.spec.session_id)
            raise
        finally:
            desk.awaited -= 1
            self._entered_at = None

    @property
    def steerable(self) -> bool:
        if desk := self._at_desk:
            return self._entered_at is not None and bool(desk.way_in) and not desk.open_requests
        return isinstance(self._own, Steerable) and self._own.steerable

    async def steer(self, turn: Turn) -> bool:
        if not self._at_desk:
            return isinstance(self._own, Steerable) and await self._own.steer(turn)
        if not self.steerable:
            return False
        try:
            entered_at = await self._at_desk.say(turn.content)
        except AgentError as error:
            if error.outcome is Outcome.UNCERTAIN:
                raise
            return False
        self._entered_at = self._entered_at and entered_at
        return True

    def unfinished(self) -> Answer:
        return Answer("") if self._at_desk else self._own.unfinished()

    async def options(self, conversation: Conversation) -> Sequence[Option]:
        conversation = self._pinned(conversation)
        return (
            ()
            if self._terminal(conversation) or not isinstance(self._own, HasOptions)
            else await self._own.options(conversation)
        )

    async def commands(self, conversation: Conversation) -> Collection[str]:
        conversation = self._pinned(conversation)
        return (
            ()
            if self._terminal(conversation) or not isinstance(self._own, HasCommands)
            else await self._own.commands(conversation)
        )

    @property
    def resident(self) -> bool:
        """A session that began at the desk is let go after each turn, so that it can be opened there again."""
        return self._own.resident and (not self._session_id or bool(self.left_running))

    def _pinned(self, conversation: Conversation) -> Conversation:
        return conversation._replace(session_id=self._session_id, pinned=True) if self._session_id else conversation

    def _terminal(self, conversation: Conversation) -> TerminalSession | None:
        return self._relay.reachable().get(conversation.session_id or "")

    # The rest is the same wherever the session is open.

    async def get_ready(self, conversation: Conversation) -> None:
        await self._own.get_ready(conversation)

    async def chats(self, conversation: Conversation) -> Sequence[Chat]:
        return await self._own.chats(conversation) if isinstance(self._own, HasStoredChats) else ()

    async def last_answer(self, chat: Chat) -> str:
        return await self._own.last_answer(chat) if isinstance(self._own, HasStoredChats) else ""

    def reopening_command(self, session_id: str) -> str:
        return self._own.reopening_command(session_id) if isinstance(self._own, HasStoredChats) else ""

    async def usage(self, conversation: Conversation) -> str:
        return await self._own.usage(conversation) if isinstance(self._own, HasCommands) else ""

    @property
    def known_commands(self) -> Collection[str]:
        return self._own.known_commands if isinstance(self._own, HasCommands) else ()

    @property
    def mode(self) -> str:
        return self._own.mode if isinstance(self._own, HasOptions) else ""

    @property
    def left_running(self) -> Sequence[str]:
        return self._own.left_running if isinstance(self._own, WorksInBackground) else ()

    async def close(self) -> None:
        await self._own.close()
