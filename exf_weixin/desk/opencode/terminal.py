"""What is the same in both versions: which session an event is about, its turns, and its open requests."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NamedTuple

from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.base.masking import masked_excerpt
from exf_weixin.base.tasks import Tasks
from exf_weixin.base.text import as_text, well_formed
from exf_weixin.desk import answers
from exf_weixin.desk.line import ODD_SHAPE, Line
from exf_weixin.desk.steps import report_step
from exf_weixin.engine.terminals.relay import Relay
from exf_weixin.engine.terminals.session import TerminalSession
from exf_weixin.model import Answer, Json
from exf_weixin.phrases import about_desk

PROGRAM = "opencode"
_CALL_SECONDS = 20

Ask = Callable[[TerminalSession, Json], Awaitable[None]]


class ModelReply(NamedTuple):
    texts: Sequence[str]
    finish: str | None


class EndedTurn(NamedTuple):
    replies: Sequence[ModelReply]
    failure: str = ""
    stopped: bool = False
    unread: Sequence[str] = ()  # prompts that still waited behind it

    @property
    def answer(self) -> Answer:
        """A prompt that joined the turn has an answer of its own. Remarks on the way count only if there is none."""
        if self.failure or self.stopped:
            return answers.broken_off(_joined(self.replies), self.failure)
        return answers.finished(
            _joined([reply for reply in self.replies if reply.finish != "tool-calls"]) or _joined(self.replies)
        )


def _joined(replies: Sequence[ModelReply]) -> str:
    return "\n\n".join(text for reply in replies for text in reply.texts if text)


class _Request(NamedTuple):
    asker_id: str  # a subagent's own id
    asking: asyncio.Task[None]


class Terminal(ABC):
    def __init__(self, relay: Relay, line: Line) -> None:
        self._relay, self._line = relay, line
        self._sessions: dict[str, TerminalSession] = {}
        self._parents: dict[str, str] = {}  # of subagents
        self._working: set[str] = set()
        self._requests: dict[str, _Request] = {}
        self._tasks = Tasks()

    async def serve(self) -> None:
        try:
            await self._line.serve(self._take_up, self._handle)
        finally:
            await self._tasks.cancel()
            for session_id in list(self._sessions):
                await self._close(session_id)

    @abstractmethod
    async def say(self, session_id: str, text: str) -> None: ...

    @abstractmethod
    async def abort(self, session_id: str) -> None: ...

    @abstractmethod
    async def _take_up(self) -> None:
        """Report what happened before this daemon started."""

    @abstractmethod
    async def _handle_own(self, kind: str, details: Json, at: float) -> None:
        """An event that only this version has."""

    @abstractmethod
    async def _info(self, session_id: str) -> Json: ...

    @abstractmethod
    async def _open(self, info: Json) -> TerminalSession | None:
        """None for a session that belongs to no terminal."""

    @abstractmethod
    async def _ended_turn(self, session_id: str, ended_at: float) -> EndedTurn: ...

    async def _call(self, order: Json, if_unanswered: Outcome = Outcome.NOT_STARTED) -> Any:
        reply = await self._line.call(order, _CALL_SECONDS, if_unanswered)
        if reply.get("error"):
            raise AgentError(Outcome.REJECTED, Cause.REFUSED, masked_excerpt(as_text(reply["error"]), 300))
        return reply.get("data")

    async def _session(self, session_id: str) -> TerminalSession | None:
        """A subagent's id leads to its parent's session."""
        if session_id not in self._sessions and session_id not in self._parents:
            info = await self._info(session_id)
            if parent := info.get("parentID"):
                self._parents[session_id] = parent
            elif session := await self._open(info):
                self._sessions[session_id] = session
                await session.connected(self)
        if session_id in self._parents:
            return await self._session(self._parents[session_id])
        return self._sessions.get(session_id)

    async def _main_session(self, session_id: str) -> TerminalSession | None:
        """None for a subagent, whose turns are not reported."""
        session = await self._session(session_id)
        return None if session_id in self._parents else session

    async def _close(self, session_id: str) -> None:
        if (session := self._sessions.pop(session_id, None)) and session.way_in in (self, None):
            await session.closed()

    async def _handle(self, event: Json) -> None:
        kind, details, at = event["type"], event["properties"], event["at"]
        if kind == "prompted":
            if session := await self._main_session(details["sessionID"]):
                await session.prompted(well_formed(details.get("text") or ""), at, by_agent=details["byAgent"])
        elif kind == "step":
            if session := await self._main_session(details["sessionID"]):
                report_step(session, details["tool"], details["subject"])
        elif kind == "edited":
            await self._edited(details)
        elif kind == "session.deleted":
            await self._close(details.get("sessionID") or details["info"]["id"])
        await self._handle_own(kind, details, at)

    async def _edited(self, details: Json) -> None:
        if session := await self._session(details["sessionID"]):
            for path in filter(None, details.get("files") or ()):
                session.edited(path)

    async def _began(self, session_id: str, at: float, *, earlier: bool = False) -> None:
        if session := await self._main_session(session_id):
            if session.way_in is not self:  # another window had it open too
                await session.connected(self)
            self._working.add(session_id)
            await session.began(at, earlier=earlier)

    async def _ended(self, session_id: str, at: float) -> None:
        for id in [id for id, request in self._requests.items() if request.asker_id == session_id]:
            self._withdraw(id)  # Esc ends them without a reply
        if session_id in self._working and (session := self._sessions.get(session_id)):
            self._working.remove(session_id)
            await self._report_answer(session, at)

    async def _report_answer(self, session: TerminalSession, at: float) -> None:
        try:
            turn = await self._ended_turn(session.session_id, at)
        except (AgentError, *ODD_SHAPE):
            turn = EndedTurn((), about_desk.ANSWER_UNREADABLE)
        ours = [prompt for prompt in turn.unread if session.was_steered_with(prompt)]
        if ours and (turn.stopped or session.is_being_stopped):  # otherwise they begin the next turn
            await session.dropped(ours)
        await session.finished(turn.answer, at, stopped=turn.stopped)

    async def _take_up_sessions(self, seen: Sequence[str], working: Sequence[str], shown: Sequence[str]) -> None:
        """`shown` are those of the `seen` that a window may still show."""
        unheard = {session_id for session_id, _ in self._relay.unheard(PROGRAM)}
        wanted = {*working, *shown, *unheard}
        for session_id in (id for id in seen if id in wanted):
            try:
                session = await self._main_session(session_id)
            except AgentError:  # it has been deleted
                continue
            if session_id in working:
                await self._began(session_id, time.time(), earlier=True)
            elif session and session_id in unheard:
                await self._report_answer(session, time.time())

    async def _ask(self, ask: Ask, request: Json) -> None:
        if request["id"] not in self._requests and (session := await self._session(request["sessionID"])):
            asking = self._tasks.spawn(_ask_or_tell(ask, session, request))
            self._requests[request["id"]] = _Request(request["sessionID"], asking)

    def _withdraw(self, request_id: str) -> None:
        if request := self._requests.pop(request_id, None):
            request.asking.cancel()

    def _reply(self, session: TerminalSession, order: Json) -> None:
        """In a task of its own, which goes on when the desk's answer withdraws the request in the same instant."""
        self._tasks.spawn(self._deliver(session, order))

    async def _deliver(self, session: TerminalSession, order: Json) -> None:
        try:
            await self._call(order)
        except AgentError:
            await session.tell(about_desk.ANSWER_NOT_TAKEN)


async def _ask_or_tell(ask: Ask, session: TerminalSession, request: Json) -> None:
    try:
        await ask(session, request)
    except ODD_SHAPE:
        await session.tell_after_grace(about_desk.UNREADABLE_REQUEST)
