"""Runs Codex's turns for tool calls.

Each turn is a task of its own, because it can outlive its call, and because the SDK cancels a call again at every
`await`, which would cut short the turn's own way of stopping.
"""

import asyncio
import time
from collections.abc import Callable

from mcp.server.mcpserver import Context

from exf_weixin.agents.base import Host, Session, Turn
from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.base.masking import masked_excerpt
from exf_weixin.model import Answer, Decision, Question, Topic, Verdict

PROGRESS_SECONDS = 2.0
# Many clients cancel a call after 60 s, whatever its progress. With one more wait for progress, ours end within 50.
WAIT_SECONDS = 47.0


class WatchedTurn(Host):
    """A running turn, and its host. Nobody is there to approve, so every request is denied."""

    def __init__(self, session: Session, turn: Turn) -> None:
        self.denied: list[str] = []
        self.chat_id: str | None = None
        self.trouble: AgentError | None = None  # what keeps Codex from working, until it works again
        self._trouble_began = 0.0
        self._began = time.monotonic()
        self._step = "starting Codex"
        self.task: asyncio.Task[Answer] = asyncio.create_task(self._run(session, turn))

    @property
    def seconds_in_trouble(self) -> float:
        return time.monotonic() - self._trouble_began if self.trouble else 0

    async def wait(self, call: Context, *, enough: Callable[[], bool]) -> bool:
        """Report progress until the turn ends (True) or we have waited `enough`. Cancelling this stops the turn."""
        try:
            while not (self.task.done() or enough()):
                await call.report_progress(time.monotonic() - self._began, message=str(self.trouble or self._step))
                await asyncio.wait([self.task], timeout=PROGRESS_SECONDS)
        except BaseException:
            self.stop()
            raise
        return self.task.done()

    def stop(self) -> None:
        # Once only: a second cancellation would land in the middle of the interrupt.
        if not self.task.cancelling():
            self.task.cancel()

    async def starting(self, session_id: str | None = None) -> None:
        self.chat_id = session_id
        self.step("waiting for the model")

    async def accepted(self, task_id: str) -> None:
        self.step("accepted")

    def step(self, description: str) -> None:
        self._step, self.trouble = masked_excerpt(description, 100), None

    async def warn(self, cause: Cause, detail: str = "") -> None:
        if self.trouble is None:
            self._trouble_began = time.monotonic()
        self.trouble = AgentError(Outcome.REJECTED, cause, detail)

    async def ask(self, question: Question) -> Decision:
        self.denied.append(question.detail or question.title)
        return Decision(Verdict.UNANSWERED if question.topic is Topic.CHOICE else Verdict.NO)

    async def _run(self, session: Session, turn: Turn) -> Answer:
        try:
            return await session.run(turn, self)
        finally:
            await session.close()


class Turns:
    """The turns of this server. None outlives it."""

    def __init__(self) -> None:
        self._running: set[WatchedTurn] = set()

    def start(self, session: Session, turn: Turn) -> WatchedTurn:
        watched = WatchedTurn(session, turn)
        self._running.add(watched)
        watched.task.add_done_callback(lambda _: self._forget(watched))
        return watched

    async def aclose(self) -> None:
        for watched in self._running:
            watched.stop()
        await asyncio.gather(*(watched.task for watched in self._running), return_exceptions=True)

    def _forget(self, watched: WatchedTurn) -> None:
        self._running.remove(watched)
        # Codex has recorded how a turn ended that no call waits for; asyncio need not log it.
        if not watched.task.cancelled():
            watched.task.exception()
