"""The sessions in the owner's terminals: where adapters find them, and what becomes of them over a restart."""

import asyncio

from exf_weixin.base.signals import Signal
from exf_weixin.base.tasks import Tasks
from exf_weixin.engine.core.context import Tx
from exf_weixin.engine.terminals import storing
from exf_weixin.engine.terminals.away import AWAKE_SECONDS, away_since
from exf_weixin.engine.terminals.forwarding import Forwarding
from exf_weixin.engine.terminals.session import Desk, TerminalSession
from exf_weixin.engine.turns.scope import Turns
from exf_weixin.model import Conversation, Lane
from exf_weixin.phrases import about_desk

RECONNECTING_SECONDS = 10
_FORGOTTEN_SECONDS = 86_400


class Relay:
    def __init__(self, turns: Turns) -> None:
        self._core = turns.core
        self._sessions: dict[str, TerminalSession] = {}  # by their ids
        self._expected: dict[str, Conversation] = {}  # open when the last daemon ended, and given time to reconnect
        self._forwarding = Forwarding(turns.core, self._notes_for)
        self.tasks = Tasks()
        self.away = asyncio.Event()
        self.is_closing = False
        self.away_changed: Signal[[]] = Signal()
        self.sessions_changed: Signal[[]] = Signal()
        self.sessions_changed.connect(self._forwarding.look)
        self._desk = Desk(turns, self.sessions_changed, lambda: self.is_closing)

    def start(self) -> None:
        self._expected = {each.session_id or "": each for each in self._core.store.conversations.in_terminals()}
        if self._expected:
            self.tasks.spawn(self._give_up_on_the_expected())

    async def close(self) -> None:
        self.is_closing = True
        await asyncio.gather(self.tasks.cancel(), self._forwarding.workers.close())
        for session in self._sessions.values():
            await session.closed()

    async def session(
        self, program: str, session_id: str, cwd: str, *, replaces: TerminalSession | None = None
    ) -> TerminalSession:
        """`replaces` is the session that the same window had until a /clear or /resume."""
        replaces = replaces if replaces and replaces.session_id != session_id else None
        if replaces:
            await replaces.closed()
        if session_id not in self._sessions:
            self._sessions[session_id] = TerminalSession(self._desk, program, session_id, cwd)
            self.tasks.spawn(self._forget_the_old())
        session = self._sessions[session_id]
        if not session.is_open or session.conversation.lane.contact != (self._core.settings().owner or ""):
            await session.attach(replaces.conversation if replaces else None)
        return session

    def unheard(self, program: str) -> list[tuple[str, str]]:
        """The id and directory of each session that may have answered while no daemon was there to hear it."""
        is_away = away_since(self._core)
        return [
            (session_id, each.cwd or "")
            for session_id, each in self._expected.items()
            if each.program in (program, "")
            and (is_away or each.phone_waits or storing.running_turn(self._core, each.lane))
        ]

    def open_sessions(self) -> list[TerminalSession]:
        return [session for session in self._sessions.values() if session.is_open]

    def holding(self, conversation: Conversation) -> TerminalSession | None:
        """The terminal that has its session open. Resuming that beside the terminal would fork it."""
        session = self._sessions.get(conversation.session_id or "")
        is_theirs = session and session.conversation.lane.contact == conversation.lane.contact
        return session if session and session.is_open and is_theirs else None

    def may_reconnect(self, conversation: Conversation) -> bool:
        if self.is_closing and self.holding(conversation):  # to the next daemon
            return True
        session = self._sessions.get(session_id := conversation.session_id or "")
        has_closed = session and session.conversation.id and not session.is_open  # with no id, it is still attaching
        return session_id in self._expected and not (has_closed or (session and session.way_in))

    @property
    def keeps_awake(self) -> bool:
        return self.away.is_set() and self._core.now() - (away_since(self._core) or 0) < AWAKE_SECONDS

    def look(self) -> None:
        """Call when the stored state of being away, or the owner, may have changed."""
        self._forwarding.look()
        for session in self.open_sessions():
            session.look()
            if session.conversation.lane.contact != (self._core.settings().owner or ""):
                self.tasks.spawn(session.attach())
        if bool(away_since(self._core)) != self.away.is_set():
            (self.away.clear if self.away.is_set() else self.away.set)()
            self.away_changed.send()

    def _notes_for(self, lane: Lane) -> tuple[str, ...]:
        is_deaf = any(each.conversation.lane == lane and not each.way_in for each in self.open_sessions())
        return (about_desk.NO_WAY_IN,) if is_deaf else ()

    async def _give_up_on_the_expected(self) -> None:
        def close_the_absent(tx: Tx) -> None:
            for session_id, each in self._expected.items():
                if session_id not in self._sessions:
                    turn = storing.running_turn(tx, each.lane)
                    storing.close(tx, each, turn, is_missed=bool(turn and (each.phone_waits or away_since(tx))))

        await asyncio.sleep(RECONNECTING_SECONDS)
        await self._core.commit(close_the_absent)
        self._expected = {}
        self.sessions_changed.send()

    async def _forget_the_old(self) -> None:
        """A terminal that only has hooks never says that it has closed."""
        before = self._core.now() - _FORGOTTEN_SECONDS
        for id, session in list(self._sessions.items()):
            if not (session.way_in or session.open_requests or session.active_at > before):
                del self._sessions[id]
                await session.closed()
