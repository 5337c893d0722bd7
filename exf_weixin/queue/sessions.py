"""Keeps agents' processes warm between turns, and ends those that are idle, surplus or outdated."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Protocol

from exf_weixin.agents.base import Session, Surroundings, ToolServer
from exf_weixin.agents.spec import AgentSpec
from exf_weixin.core.context import Core
from exf_weixin.model import Chat, Lane, Role
from exf_weixin.tasks import Tasks


class AgentSource(Protocol):
    async def open(self, spec: AgentSpec, around: Surroundings) -> Session: ...

    async def chats(self, spec: AgentSpec, around: Surroundings) -> list[Chat]: ...


@dataclass
class _Entry:
    lane: Lane
    spec: AgentSpec
    role: Role | None  # what the owner allowed for good must not pass to them as a guest
    session: Session
    users: int = 0
    idle_since: float = 0


class Sessions:
    def __init__(self, core: Core, agents: AgentSource) -> None:
        self._core, self._agents = core, agents
        self._entries: dict[int, _Entry] = {}  # by conversation
        self._closing: dict[int, asyncio.Task[None]] = {}
        self._tasks = Tasks()
        self._timer: asyncio.TimerHandle | None = None
        self.tools: Callable[[Lane], ToolServer | None] = lambda lane: None  # asked once for each new session

    @asynccontextmanager
    async def use(self, lane: Lane, spec: AgentSpec, conversation_id: int) -> AsyncIterator[Session]:
        entry = await self._entry(lane, spec, conversation_id)
        entry.users += 1
        try:
            yield entry.session
        finally:
            entry.users -= 1
            entry.idle_since = asyncio.get_running_loop().time()
            if not entry.users and (lane.track or not entry.session.resident):
                self._retire(conversation_id)
            elif not entry.users:
                asyncio.get_running_loop().call_soon(self.review)

    def surroundings(self, lane: Lane) -> Surroundings:
        settings = self._core.settings()
        withheld = {name for spec in settings.config.agents.values() for name in spec.withheld}
        return Surroundings(home=self._core.home, withheld=withheld, guest=settings.role(lane.contact) is Role.GUEST)

    def review(self, making_room: int = 0) -> None:
        """End the idle sessions that should not stay, and set one timer for the next that will expire."""
        if self._timer:
            self._timer.cancel()
        config, loop = self._core.settings().config, asyncio.get_running_loop()
        patience = config.idle_timeout_minutes * 60 or float("inf")
        surplus = sum(entry.spec.local for entry in self._entries.values()) + making_room - config.max_sessions
        idle = sorted((entry.idle_since, id) for id, entry in self._entries.items() if not entry.users)
        kept = []
        for since, id in idle:
            if surplus > 0 or loop.time() >= since + patience:
                self._retire(id)
                surplus -= 1
            else:
                kept.append(since)
        if kept and config.idle_timeout_minutes:
            self._timer = loop.call_at(kept[0] + patience, self.review)

    def drop_outdated(self) -> None:
        """End the idle sessions of agents that were removed or changed, and of conversations that were left."""
        settings = self._core.settings()
        for id, entry in list(self._entries.items()):
            spec = settings.agent(entry.lane.contact, entry.lane.agent_id)
            current = self._core.store.conversations.current(entry.lane)
            if not entry.users and not (spec and self._still_fits(entry, spec) and current and current.id == id):
                self._retire(id)
        self.review()

    async def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        for id in list(self._entries):
            self._retire(id)
        await self._tasks.join()

    async def _entry(self, lane: Lane, spec: AgentSpec, id: int) -> _Entry:
        if (entry := self._entries.get(id)) and (entry.users or self._still_fits(entry, spec)):
            return entry
        for other_id, other in list(self._entries.items()):
            if other.lane == lane and not other.users:
                self._retire(other_id)
        if spec.local:
            self.review(making_room=1)
        if closing := self._closing.get(id):
            # The old process may still hold the session that the new one is to resume.
            await asyncio.wait([closing])
        session = await self._agents.open(spec, self.surroundings(lane)._replace(tools=self.tools(lane)))
        return self._entries.setdefault(id, _Entry(lane, spec, self._core.settings().role(lane.contact), session))

    def _still_fits(self, entry: _Entry, spec: AgentSpec) -> bool:
        return spec.runs_like(entry.spec) and entry.role == self._core.settings().role(entry.lane.contact)

    def _retire(self, id: int) -> None:
        if entry := self._entries.pop(id, None):
            self._closing[id] = task = self._tasks.spawn(entry.session.close())
            task.add_done_callback(lambda _: self._closing.get(id) is task and self._closing.pop(id))
