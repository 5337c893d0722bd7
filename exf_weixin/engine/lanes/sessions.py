"""Keeps agents' processes warm between turns, and ends those that are idle, surplus or outdated."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractContextManager, ExitStack, asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass
from typing import Protocol

from exf_weixin.agents.base import Session, Surroundings, ToolServer, WorksInBackground
from exf_weixin.agents.spec import AgentSpec
from exf_weixin.base.errors import AgentError
from exf_weixin.base.tasks import Tasks
from exf_weixin.engine.conversations import opening
from exf_weixin.engine.core.context import Core
from exf_weixin.engine.questions.asking import Questions
from exf_weixin.engine.turns.scope import LaterWords
from exf_weixin.model import Lane, Role

# Gives a session its tools, which work until the block ends.
ToolSource = Callable[[Lane, int], AbstractContextManager[ToolServer | None]]


class AgentSource(Protocol):
    async def open(self, spec: AgentSpec, around: Surroundings) -> Session: ...


@dataclass
class _Entry:
    lane: Lane
    spec: AgentSpec
    role: Role | None  # what the owner allowed for good must not pass to them as a guest
    session: Session
    tools: ExitStack
    users: int = 0
    idle_since: float = 0
    preparation: asyncio.Task[None] | None = None  # no user: it keeps nothing from being checked or ended


class Sessions:
    def __init__(self, core: Core, agents: AgentSource, questions: Questions) -> None:
        self._core, self._agents, self._questions = core, agents, questions
        self._entries: dict[int, _Entry] = {}  # by conversation
        self._closing: dict[int, asyncio.Task[None]] = {}
        self._tasks, self._preparations = Tasks(), Tasks()
        self._timer: asyncio.TimerHandle | None = None
        self._may_have_surplus = False
        self.tools: ToolSource = lambda lane, conversation_id: nullcontext()
        self.gets_ready = False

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
            elif not entry.users and (self._may_have_surplus or not self._timer):
                # With neither, the timer that is set reviews this session early enough.
                asyncio.get_running_loop().call_soon(self.review)

    def of(self, lane: Lane) -> Session | None:
        """The session of the lane's current conversation, if one is open."""
        current = self._core.store.conversations.current(lane)
        return self._entries[current.id].session if current and current.id in self._entries else None

    def get_ready(self) -> None:
        """Start the owner's current agent while they type."""
        settings = self._core.settings()
        if self.gets_ready and (owner := settings.owner):
            agent_id = self._core.store.contacts.get(owner).agent_id or settings.config.default_agent
            if (spec := settings.config.agents.get(agent_id or "")) and spec.local:
                self._preparations.spawn(self._get_ready(Lane(owner, spec.id), spec))

    def review(self, making_room: int = 0) -> None:
        """End the idle sessions that should not stay, and set one timer for the next that will expire."""
        if self._timer:
            self._timer.cancel()
            self._timer = None
        config, loop = self._core.settings().config, asyncio.get_running_loop()
        patience = config.idle_timeout_minutes * 60 or float("inf")
        surplus = sum(entry.spec.local for entry in self._entries.values()) + making_room - config.max_sessions
        idle = [
            (isinstance(each.session, WorksInBackground) and bool(each.session.left_running), each.idle_since, id)
            for id, each in self._entries.items()
            if not each.users
        ]
        kept = []
        for _, since, id in sorted(idle):
            if surplus > 0 or loop.time() >= since + patience:
                self._retire(id)
                surplus -= 1
            else:
                kept.append(since)
        self._may_have_surplus = surplus > 0
        if kept and config.idle_timeout_minutes:
            self._timer = loop.call_at(min(kept) + patience, self.review)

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
        self.gets_ready = False
        await self._preparations.cancel()
        if self._timer:
            self._timer.cancel()
        for id in list(self._entries):
            self._retire(id)
        await self._tasks.join()

    async def _get_ready(self, lane: Lane, spec: AgentSpec) -> None:
        core = self._core
        conversation = await core.commit(lambda: opening.current(core.store, lane.contact, spec))
        others = sum(entry.spec.local and entry.lane != lane for entry in self._entries.values())
        # No session is ended to make room for a message that may never come.
        if (
            conversation.id in self._entries
            or core.store.jobs.head(lane)
            or others >= core.settings().config.max_sessions
        ):
            return
        entry = await self._entry(lane, spec, conversation.id)
        if entry.users or entry.preparation:
            return
        entry.preparation, entry.idle_since = asyncio.current_task(), asyncio.get_running_loop().time()
        asyncio.get_running_loop().call_soon(self.drop_outdated)  # a further /new may have come meanwhile
        with suppress(AgentError):  # the first message meets the same trouble, and reports it
            await entry.session.get_ready(conversation)
        entry.preparation = None
        if not entry.users and not entry.session.resident:
            self._retire(conversation.id)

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
        with ExitStack() as stack:
            role = self._core.settings().role(lane.contact)
            around = Surroundings(home=self._core.home, for_owner=role is Role.OWNER)
            if spec.local:
                conversation = self._core.store.conversations.get(id)
                around = around._replace(
                    withheld=self._core.settings().config.withheld,
                    listener=LaterWords(self._core, self._questions, lane, conversation, spec.alias),
                    tools=stack.enter_context(self.tools(lane, id)),
                )
            session = await self._agents.open(spec, around)
            if id not in self._entries:
                self._entries[id] = _Entry(lane, spec, role, session, stack.pop_all())
                self._may_have_surplus |= spec.local  # others may have been opened meanwhile
        return self._entries[id]

    def _still_fits(self, entry: _Entry, spec: AgentSpec) -> bool:
        return spec.runs_like(entry.spec) and entry.role == self._core.settings().role(entry.lane.contact)

    def _retire(self, id: int) -> None:
        if entry := self._entries.pop(id, None):
            if entry.preparation:
                entry.preparation.cancel()
            entry.tools.close()
            self._closing[id] = task = self._tasks.spawn(entry.session.close())
            task.add_done_callback(lambda _: self._closing.get(id) is task and self._closing.pop(id))
