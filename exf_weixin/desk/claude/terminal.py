"""A Claude process whose module is connected: its session, its turns, and the way in."""

import asyncio
import time
from contextlib import suppress
from pathlib import Path

from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.base.masking import masked_excerpt
from exf_weixin.base.text import well_formed
from exf_weixin.desk import answers
from exf_weixin.desk.claude import limits
from exf_weixin.desk.claude.calls import Call, Calls
from exf_weixin.desk.claude.process import PROGRAM, Process, Status
from exf_weixin.desk.line import Line
from exf_weixin.desk.steps import report_step, report_todos
from exf_weixin.engine.terminals.relay import Relay
from exf_weixin.engine.terminals.session import TerminalSession
from exf_weixin.model import Json

_NOT_TYPED = ("task-notification", "auto-continuation", "scheduled-trigger")
_STATE_SECONDS = 60
_CATCH_UP_SECONDS = 2


class BasicTerminal:
    """For `claude_basic.js`, which is also the module of 2.0.0. Its events come through hook processes."""

    def __init__(self, relay: Relay, process: Process, line: Line) -> None:
        self._relay, self.process, self.line = relay, process, line
        self.session: TerminalSession | None = None
        self.calls = Calls()
        self.taken_up = asyncio.Event()

    async def serve(self) -> None:
        try:
            await self.line.serve(self._start, self._handle)
        finally:
            self.calls.close()
            if self.session and self.session.way_in in (self, None):
                await self.session.closed()

    async def say(self, session_id: str, text: str) -> None:
        if text.startswith("/"):  # Claude rejects what looks like a command
            text = f" {text}"
        reply = await self.line.call({"session": session_id, "text": text}, None, Outcome.UNCERTAIN)
        if reply.get("error"):
            raise AgentError(Outcome.REJECTED, Cause.REFUSED, masked_excerpt(str(reply["error"]), 300))
        if reply.get("drop") and reply.get("session_id") != session_id:
            self.line.take({"event": reply | {"hook_event_name": "SessionStart"}})
            raise AgentError(Outcome.NOT_STARTED, Cause.OPEN_ELSEWHERE)
        if reply.get("drop"):
            raise AgentError(Outcome.NOT_STARTED, Cause.STOPPED_AT_DESK)

    async def abort(self, session_id: str) -> None:
        self.line.send({"abort": True, "session": session_id})

    def status(self) -> Status:
        return self.process.status()

    def take_from_hook(self, event: Json) -> None:
        """Stop hooks miss turns and overtake each other, so the module's own events are used in their place."""
        if event["hook_event_name"] == "Said":
            self.line.take(event)
        elif event["hook_event_name"] in ("SessionStart", "UserPromptSubmit", "Began", "Ended"):
            self.line.take({"event": event})

    async def catch_up(self) -> None:
        """A hook has a connection of its own, and must not overtake the prompt or the call that led to it."""
        with suppress(AgentError, TimeoutError):
            async with asyncio.timeout(_CATCH_UP_SECONDS):
                await self.taken_up.wait()
                await self._flush()
                await self.line.until_handled()

    async def _flush(self) -> None:
        """This module holds nothing back."""

    async def _start(self) -> None:
        try:
            await self._take_up()
        finally:
            self.taken_up.set()

    async def _take_up(self) -> None:
        """Report what happened before this daemon started."""
        if not isinstance(session_id := self.process.record().get("sessionId"), str):
            return
        session, status = await self._enter({"session_id": session_id}), self.status()
        if status.name == "busy" or status.asks:
            await session.began(time.time(), earlier=True)
        elif status.name and self._is_unheard(session_id):
            await self._report_last_answer(session)

    def _is_unheard(self, session_id: str) -> bool:
        return any(id == session_id for id, _ in self._relay.unheard(PROGRAM))

    async def _report_last_answer(self, session: TerminalSession) -> None:
        await session.finished(answers.finished(await self._last_answer(session)), time.time())

    async def _last_answer(self, session: TerminalSession) -> str:
        return await asyncio.to_thread(self.process.home.last_answer, session.session_id)

    async def _enter(self, event: Json) -> TerminalSession:
        """/clear and /resume give the terminal another session."""
        if not self.session or self.session.session_id != event["session_id"]:
            left = self.session if self.session and self.session.way_in is self else None
            cwd = event.get("root") or self.process.directory(event)
            self.session = await self._relay.session(PROGRAM, event["session_id"], cwd, replaces=left)
        if self.session.way_in is not self:
            await self.session.connected(self)
        return self.session

    async def _handle(self, event: Json) -> None:
        match event["hook_event_name"]:
            case "SessionStart":
                await self._enter(event)
            case "UserPromptSubmit":
                await report_hooks_prompt(await self._enter(event), event)
            case "Began":
                await (await self._enter(event)).began(event["at"])
            case "Ended":
                await self._finish(self.session or await self._enter(event), event)

    async def _finish(self, session: TerminalSession, event: Json) -> None:
        said = event.get("answer") or ""
        if event["reason"] == "answer":
            answer = answers.finished(said)
        elif event["reason"] == "error":  # the transcript has the error as the last answer
            failure = event.get("failure") or await self._last_answer(session)
            reason = await limits.explained(failure, self.process, session.session_id)
            answer = answers.broken_off("" if said == failure else said, reason)
        else:
            answer = answers.broken_off(said)
        await session.finished(answer, event["at"], stopped=event["reason"] == "aborted")


class Terminal(BasicTerminal):
    """For `claude.js`, which reports everything over its line, in order."""

    def __init__(self, relay: Relay, process: Process, line: Line) -> None:
        super().__init__(relay, process, line)
        self._status = Status()
        self._taken_up_to = 0  # the events up to this number are part of the state that was taken up
        self._queued: list[Json] = []  # prompts typed during a turn, which may begin the next one

    def status(self) -> Status:
        return self._status

    def take_from_hook(self, event: Json) -> None:
        """The module has said it already."""

    async def _flush(self) -> None:
        await self.line.call({"ask": "nothing"}, None)

    async def _take_up(self) -> None:
        state = await self.line.call({"ask": "state"}, _STATE_SECONDS)
        self._taken_up_to = state["number"]
        self._status = _status_in(state["state"])
        session = await self._enter(state)
        for dropped in state.get("unconfirmedDrops", ()):
            await session.dropped(dropped["texts"])
        unheard = session.is_working or self._is_unheard(session.session_id)
        missed = [ended for ended in state["unconfirmed"] if unheard and ended["session_id"] == session.session_id]
        for ended in missed:
            await self._finish(session, ended)
            self._confirm(ended["number"])  # only the last answer is known again as a repeat
        self._confirm(state["number"])
        for asked in state["asking"]:
            self._add_call(asked)
        if turn := state.get("turn"):
            if turn["text"] and not session.is_working:
                await session.prompted(well_formed(turn["text"]), turn["at"])
            await session.began(turn["at"])
        elif unheard and not state["hasEndedATurn"]:  # another process had the session
            await self._report_last_answer(session)
        elif session.is_working:  # its words never entered, so the last answer is an old one
            await session.finished(answers.broken_off(""), time.time())

    async def _handle(self, event: Json) -> None:
        if event.get("number", self._taken_up_to + 1) <= self._taken_up_to:
            return
        match event["hook_event_name"]:
            case "Status":
                self._status = _status_in(event)
            case "Prompted":
                session = await self._enter(event)
                if session.is_working:
                    self._queued.append(event)
                await _report_prompt(session, event, event["at"])
            case "Began":
                session, queued, self._queued = await self._enter(event), self._queued, []
                for prompt in queued:
                    if prompt["text"] and prompt["text"] in event["text"]:
                        await _report_prompt(session, prompt, event["at"])
                await session.began(event["at"])
            case "Ended":
                await super()._handle(event)
                self._confirm(event["number"])
            case "Dropped" if self.session:
                await self.session.dropped(event["texts"])
                self._confirm(event["number"])
            case "Asks":
                self._add_call(event)
            case "Refused":
                self.calls.settle(event["call"], allowed=False)
            case "Runs":
                self.calls.settle(event["call"], allowed=True)
                if self.session and not event.get("agent_id"):
                    report_step(self.session, event["tool"], event["subject"])
            case "Edited" if self.session:
                if not Path(event["path"]).is_relative_to(self.process.home.root / "plans"):
                    self.session.edited(event["path"])
            case "Planned" if self.session:
                todos = event.get("todos") or await asyncio.to_thread(self.process.tasks, self.session.session_id)
                report_todos(self.session, todos)
            case _:
                await super()._handle(event)

    def _confirm(self, number: int) -> None:
        """Until then the module keeps a turn's end, or dropped words, for the next daemon."""
        if not self._relay.is_closing:
            self.line.send({"heard": number})

    def _add_call(self, asked: Json) -> None:
        self.calls.add(asked["call"], Call(asked["tool"], asked.get("agent_id"), asked.get("input")))


async def report_hooks_prompt(session: TerminalSession, event: Json) -> None:
    """A hook is not told who prompted."""
    text = well_formed(str(event.get("prompt") or ""))
    await session.prompted(text, event["at"], by_agent=text.lstrip().startswith("<task-notification>"))


async def _report_prompt(session: TerminalSession, prompt: Json, at: float) -> None:
    await session.prompted(well_formed(prompt["text"]), at, by_agent=prompt.get("origin") in _NOT_TYPED)


def _status_in(event: Json) -> Status:
    return Status(event["status"], event.get("waitingFor") or "", event.get("number"))
