"""Carries the state, turns, questions and text of the sessions in the user's terminals."""

import asyncio
from collections.abc import Callable

from exf_weixin.agents.desk_spec import DeskSpec
from exf_weixin.base.tasks import Tasks
from exf_weixin.engine.core.context import Core
from exf_weixin.engine.questions.asking import Questions
from exf_weixin.engine.terminals.session import TerminalSession
from exf_weixin.store import Store

AWAKE_SECONDS = 12 * 3600
_AWAY_SINCE = "away_since"
_FORGOTTEN_SECONDS = 86_400


def set_away(store: Store, now: float | None) -> None:
    """Inside a transaction. None means back."""
    store.meta.set(_AWAY_SINCE, now or 0)


def away_since(store: Store) -> float | None:
    return float(store.meta.get(_AWAY_SINCE, 0)) or None


class Relay:
    def __init__(self, core: Core, questions: Questions) -> None:
        self._core, self._questions = core, questions
        self._sessions: dict[str, TerminalSession] = {}  # by their ids
        self.tasks = Tasks()
        self.away = asyncio.Event()
        self.is_closing = False
        self.changed: Callable[[], None] = lambda: None

    async def session(
        self, program: str, session_id: str, cwd: str, *, replaces: TerminalSession | None = None
    ) -> TerminalSession:
        """`replaces` is the session that the same window had until a /clear or /resume."""
        if replaces and replaces.session_id != session_id:
            await replaces.closed()
        if session_id not in self._sessions:
            self._forget_the_old()
            spec = DeskSpec.of(program, session_id, cwd)
            self._sessions[session_id] = TerminalSession(
                self._core, self._questions, spec, self.away, self.tasks, lambda: self.is_closing
            )
        return self._sessions[session_id]

    def unheard(self, program: str) -> list[tuple[str, str]]:
        """The id and directory of each session whose turn the last daemon did not see end."""
        return []

    def reachable(self) -> dict[str, TerminalSession]:
        return {id: session for id, session in self._sessions.items() if session.way_in}

    @property
    def keeps_awake(self) -> bool:
        return self.away.is_set() and self._core.now() - (away_since(self._core.store) or 0) < AWAKE_SECONDS

    def look(self) -> None:
        """Call when the stored state of being away may have changed."""
        if bool(away_since(self._core.store)) != self.away.is_set():
            (self.away.clear if self.away.is_set() else self.away.set)()
            self.changed()

    def _forget_the_old(self) -> None:
        before = self._core.now() - _FORGOTTEN_SECONDS
        self._sessions = {
            id: each
            for id, each in self._sessions.items()
            if each.way_in or each.open_requests or each.active_at > before
        }
