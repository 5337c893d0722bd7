"""Keeps agents' processes warm between turns, and ends those that are idle, surplus or outdated."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass
from typing import Protocol

from exf_weixin.agents.base import Session, Surroundings, ToolServer, WorksInBackground
from exf_weixin.agents.spec import AgentSpec
from exf_weixin.base.errors import AgentError
from exf_weixin.base.tasks import Tasks
from exf_weixin.computers.ssh import HostError
from exf_weixin.engine.conversations import finding, opening
from exf_weixin.engine.core import workspaces
from exf_weixin.engine.turns.between import OwnTurns
from exf_weixin.engine.turns.scope import Turns
from exf_weixin.model import Conversation, ConversationKind, Lane, Role

# Gives a conversation's session its tools, which work until the block ends.
ToolSource = Callable[[Conversation], AbstractContextManager[ToolServer | None]]


def no_tools(conversation: Conversation) -> AbstractContextManager[None]:
    return nullcontext()


class AgentSource(Protocol):
    mark: str  # set on the processes that are started

    async def open(self, spec: AgentSpec, around: Surroundings) -> Session: ...


@dataclass
class _Entry:
    conversation: Conversation
    spec: AgentSpec
    role: Role | None  # what the owner allowed for good must not pass to them as a guest
    session: Session
    own_turns: OwnTurns
    tools: ExitStack
    users: int = 0
    idle_since: float = 0
    preparation: asyncio.Task[None] | None = None  # no user: it keeps nothing from being checked or ended

    @property
    def lane(self) -> Lane:
        return self.conversation.lane

    @property
    def left_running(self) -> Sequence[str]:
        return self.session.left_running if isinstance(self.session, WorksInBackground) else ()

    @property
    def stays_warm(self) -> bool:
        """A run or a task is seldom written to again, and a terminal's session must be free to open there again."""
        if self.conversation.kind is ConversationKind.SESSION and self.conversation.program:
            return self.session.resident and bool(self.left_running)
        return self.session.resident and self.conversation.kind not in (
            ConversationKind.SCHEDULE,
            ConversationKind.TASK,
        )


class Sessions:
    def __init__(self, turns: Turns, agents: AgentSource, tools: ToolSource) -> None:
        self._core, self._turns, self._agents, self._tools = turns.core, turns, agents, tools
        self._entries: dict[int, _Entry] = {}  # by conversation
        self._closing: dict[int, asyncio.Task[None]] = {}
        self._tasks, self._preparations = Tasks(), Tasks()
        self._timer: asyncio.TimerHandle | None = None
        self._may_have_surplus = False
        self.gets_ready = False

    @asynccontextmanager
    async def use(self, conversation: Conversation, spec: AgentSpec) -> AsyncIterator[Session]:
        entry = await self._entry(conversation, spec)
        entry.users += 1
        try:
            yield entry.session
        finally:
            entry.users -= 1
            entry.idle_since = asyncio.get_running_loop().time()
            if not entry.users and not entry.stays_warm:
                self._retire(conversation.id)
            elif not entry.users and (self._may_have_surplus or not self._timer):
                # With neither, the timer that is set reviews this session early enough.
                asyncio.get_running_loop().call_soon(self.review)

    def of(self, lane: Lane) -> Session | None:
        """The session of the lane's current conversation, if one is open."""
        current = self._core.store.conversations.current(lane)
        return self._entries[current.id].session if current and current.id in self._entries else None

    async def end_what_was_left_running(self, conversation: Conversation) -> None:
        """With its process, so that the session is then resumed in a new one."""
        if (entry := self._entries.get(conversation.id)) and entry.left_running and not entry.users:
            self._retire(conversation.id)
        if closing := self._closing.get(conversation.id):
            await asyncio.wait([closing])

    async def end(self, lane: Lane) -> None:
        """Its idle sessions, and waits until their processes have gone."""
        for id in (ids := [id for id, entry in self._entries.items() if entry.lane == lane and not entry.users]):
            self._retire(id)
        if closing := [self._closing[id] for id in ids if id in self._closing]:
            await asyncio.wait(closing)

    def left_running(self, contact: str) -> dict[Lane, Sequence[str]]:
        entries = (entry for entry in self._entries.values() if entry.lane.contact == contact)
        return {entry.lane: commands for entry in entries if (commands := entry.left_running)}

    def get_ready(self) -> None:
        """Start the owner's current agent while they type."""
        settings = self._core.settings()
        if self.gets_ready and (owner := settings.owner):
            lane = finding.current(self._core, self._core.store.contacts.get(owner))
            if lane and not lane.track and (spec := settings.agent(owner, lane.agent_id)) and spec.local:
                self._preparations.spawn(self._get_ready(lane, spec))

    def review(self, making_room: int = 0) -> None:
        """End the idle sessions that should not stay, and set one timer for the next that will expire."""
        if self._timer:
            self._timer.cancel()
            self._timer = None
        config, loop = self._core.settings().config, asyncio.get_running_loop()
        patience = config.idle_timeout_minutes * 60 or float("inf")
        surplus = sum(entry.spec.local for entry in self._entries.values()) + making_room - config.max_sessions
        idle = [(bool(each.left_running), each.idle_since, id) for id, each in self._entries.items() if not each.users]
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
            spec = settings.agent_of(entry.conversation)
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
        conversation = await core.commit(lambda tx: opening.chat(tx, lane.contact, spec))
        if workspaces.is_unresolved(conversation):
            try:
                await workspaces.reach(core, conversation)
            except HostError:
                return
            conversation = core.store.conversations.get(conversation.id)
        self._preparations.spawn(self._turns.directories.get_ready(conversation))
        others = sum(entry.spec.local and entry.lane != lane for entry in self._entries.values())
        # No session is ended to make room for a message that may never come.
        if (
            conversation.id in self._entries
            or core.store.jobs.head(lane)
            or others >= core.settings().config.max_sessions
        ):
            return
        entry = await self._entry(conversation, spec)
        if entry.users or entry.preparation:
            return
        entry.preparation, entry.idle_since = asyncio.current_task(), asyncio.get_running_loop().time()
        asyncio.get_running_loop().call_soon(self.drop_outdated)  # a further /new may have come meanwhile
        with suppress(AgentError):  # the first message meets the same trouble, and reports it
            await entry.session.get_ready(conversation)
        entry.preparation = None
        if not entry.users and not entry.session.resident:
            self._retire(conversation.id)

    async def _entry(self, conversation: Conversation, spec: AgentSpec) -> _Entry:
        id, lane = conversation.id, conversation.lane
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
            around = Surroundings(home=self._core.home)
            own_turns = OwnTurns(self._turns, conversation)
            if spec.local:
                around = around._replace(
                    withheld=self._core.settings().config.withheld,
                    listener=own_turns,
                    tools=stack.enter_context(self._tools(conversation)),
                )
            session = await self._agents.open(spec, around)
            if id not in self._entries:
                self._entries[id] = _Entry(conversation, spec, role, session, own_turns, stack.pop_all())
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
            task.add_done_callback(lambda _: entry.own_turns.end())
            task.add_done_callback(lambda _: self._closing.get(id) is task and self._closing.pop(id))
