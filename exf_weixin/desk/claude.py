"""Claude Code's terminals. Hooks bring requests, and our plugin's module reports turns and takes text in."""

import asyncio
import itertools
import json
import time
from collections.abc import Coroutine
from contextlib import suppress
from pathlib import Path
from typing import Any

from exf_weixin.agents.acp.claude import ClaudeHome
from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.base.text import excerpt, well_formed
from exf_weixin.desk import claude_requests
from exf_weixin.desk.terminal_side import HEARTBEAT_SECONDS
from exf_weixin.engine.terminals.relay import Relay
from exf_weixin.engine.terminals.session import TerminalSession
from exf_weixin.gate.server import Caller
from exf_weixin.model import Answer, Ending, Json
from exf_weixin.phrases import about_answers, about_desk

PROGRAM = "claude"
_LOOK_SECONDS = 0.25
_SHOWING_SECONDS = 3  # by then a dialog is on the screen, if there is to be one
_Work = Coroutine[Any, Any, None]


class _Terminal:
    """One Claude process whose plugin is connected."""

    def __init__(self, caller: Caller, record: Path) -> None:
        self._caller, self.record = caller, record
        self._ids = itertools.count()
        self.receipts: dict[int, asyncio.Future[Json | None]] = {}
        self.session: TerminalSession | None = None

    async def say(self, session_id: str, text: str) -> None:
        self.receipts[id := next(self._ids)] = receipt = asyncio.get_running_loop().create_future()
        self._caller.send({"id": id, "session": session_id, "text": " " * text.startswith("/") + text})
        try:
            said = await receipt
        finally:
            del self.receipts[id]
        if said is None:
            raise AgentError(Outcome.UNCERTAIN, Cause.CRASHED, "its terminal was closed")
        if said.get("error"):
            raise AgentError(Outcome.REJECTED, Cause.REFUSED, excerpt(str(said["error"]), 300))
        if said.get("drop"):
            raise AgentError(Outcome.NOT_STARTED, Cause.STOPPED_AT_DESK)

    async def abort(self, session_id: str) -> None:
        self._caller.send({"abort": True})


class ClaudeDesk:
    def __init__(self, relay: Relay) -> None:
        self._relay = relay
        self._terminals: dict[int, _Terminal] = {}  # by process id

    async def serve(self, caller: Caller, hello: Json) -> None:
        home = ClaudeHome({"CLAUDE_CONFIG_DIR": hello["claudeHome"] or "~/.claude"})
        record = home.root / "sessions" / f"{hello['pid']}.json"
        if "event" not in hello:
            await self._keep_line(caller, hello["pid"], _Terminal(caller, record))
            return
        await self._follow_sessions()
        event, at = hello["event"], hello["at"]
        if not isinstance(session_id := event.get("session_id"), str):
            return
        if event.get("hook_event_name") == "Said":
            if (terminal := self._terminals.get(hello["pid"])) and (receipt := terminal.receipts.get(event["id"])):
                receipt.set_result(event)
            return
        session = await self._relay.session(
            PROGRAM, session_id, str(_read(record).get("cwd") or event.get("cwd") or "")
        )
        said = well_formed(str(event.get("last_assistant_message") or event.get("answer") or ""))
        # Hooks miss turns and overtake each other, so they report turns only where the module does not run.
        has_module = hello["pid"] in self._terminals
        match event.get("hook_event_name"):
            case "Began" if has_module:
                await session.began(event["at"])
            case "Ended" if has_module:
                if event["reason"] == "error" and not said:
                    said = await asyncio.to_thread(home.last_answer, session_id)
                ending = Ending.FINISHED if event["reason"] == "answer" else Ending.BROKEN_OFF
                await session.finished(Answer(said, ending=ending), event["at"], stopped=event["reason"] == "aborted")
            case "UserPromptSubmit":
                await session.prompted(well_formed(str(event.get("prompt") or "")), at)
                if not has_module:
                    await session.began(at)
            case "Stop" if not has_module:
                await session.finished(Answer(said or await asyncio.to_thread(home.last_answer, session_id)), at)
            case "StopFailure" if not has_module:
                await session.finished(Answer(said, ending=Ending.BROKEN_OFF), at)
            case "PermissionRequest" if hello["waits"]:
                asking = self._ask(caller, session, event)
                await self._while_it_waits(asking, caller, session, record, hides=bool(event.get("agent_id")))
            case "PermissionRequest":
                await self._while_it_waits(session.tell_after_grace(about_desk.SUBAGENT_WAITS), None, session, record)

    async def _follow_sessions(self) -> None:
        """/clear and /resume give a terminal another session, and only its record says which."""
        for terminal in list(self._terminals.values()):
            if not (session_id := (record := _read(terminal.record)).get("sessionId")):
                continue
            if not terminal.session or terminal.session.session_id != session_id:
                cwd = str(record.get("cwd") or "")
                terminal.session = await self._relay.session(PROGRAM, str(session_id), cwd, replaces=terminal.session)
                await terminal.session.connected(terminal)

    async def _keep_line(self, caller: Caller, pid: int, terminal: _Terminal) -> None:
        self._terminals[pid] = terminal
        try:
            await self._follow_sessions()
            await self._take_up(terminal)
            await caller.receive()
        finally:
            if self._terminals.get(pid) is terminal:
                del self._terminals[pid]
            if terminal.session and terminal.session.way_in is terminal:
                await terminal.session.closed()
            for receipt in terminal.receipts.values():
                if not receipt.done():
                    receipt.set_result(None)

    async def _take_up(self, terminal: _Terminal) -> None:
        """What began before this daemon did. The hook of a request ended with the last one."""
        record = _read(terminal.record)
        asks = record.get("status") == "waiting" and record.get("waitingFor") != "dialog open"  # that is a menu
        if (session := terminal.session) and (asks or record.get("status") == "busy"):
            await session.began(time.time())
            if asks:
                telling = session.tell_after_grace(about_desk.ASKED_UNHEARD)
                self._relay.tasks.spawn(self._while_it_waits(telling, None, session, terminal.record))

    async def _ask(self, caller: Caller, session: TerminalSession, event: Json) -> None:
        try:
            decision = await claude_requests.decide(session, event)
        except (KeyError, TypeError, AttributeError, ValueError):
            await session.tell_after_grace(about_desk.UNREADABLE_REQUEST)
            return
        if decision:
            caller.send({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}})

    async def _while_it_waits(
        self, work: _Work, hook: Caller | None, session: TerminalSession, record: Path, *, hides: bool = False
    ) -> None:
        """Run `work` until the desk has answered. Claude tells its hook nothing of that, but its record shows it."""
        watch = self._while_away(hook) if hides and hook else _until_resolved(session, record)
        tasks = [asyncio.ensure_future(each) for each in (work, watch, *([hook.receive()] if hook else []))]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel(about_answers.BACK_AT_THE_DESK if hides and not self._relay.away.is_set() else None)
            await asyncio.wait(tasks)

    async def _while_away(self, hook: Caller) -> None:
        """The hook hides its dialog, so it lets go unless it keeps hearing from us."""
        while self._relay.away.is_set():
            hook.send({})
            await asyncio.sleep(HEARTBEAT_SECONDS)


async def _until_resolved(session: TerminalSession, record: Path) -> None:
    turn, clock = session.turn, asyncio.get_running_loop().time
    due, dialog = clock() + _SHOWING_SECONDS, None
    while session.turn is (turn := turn or session.turn):  # a request can overtake the start of its turn
        now = _read(record)
        waiting = now.get("status") == "waiting" and (now.get("statusUpdatedAt") or True)
        if now.get("status") and (waiting != dialog if dialog else not waiting and clock() > due):
            return
        dialog = dialog or waiting
        await asyncio.sleep(_LOOK_SECONDS)


def _read(record: Path) -> Json:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(record.read_bytes()))
    return {}
