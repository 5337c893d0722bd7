"""Takes the connections of Claude's hooks and modules, and follows a terminal by its hooks where no module runs."""

import asyncio
import time
from collections import Counter
from typing import NamedTuple

from exf_weixin.base.home import Home
from exf_weixin.base.text import as_text
from exf_weixin.desk import answers
from exf_weixin.desk.claude import limits
from exf_weixin.desk.claude.dialogs import Dialog
from exf_weixin.desk.claude.process import PROGRAM, Process
from exf_weixin.desk.claude.terminal import BasicTerminal, Terminal, report_hooks_prompt
from exf_weixin.desk.findings import Finding
from exf_weixin.desk.line import Line, surviving
from exf_weixin.desk.terminal_side import ASKING_HOOKS
from exf_weixin.engine.terminals.relay import Relay
from exf_weixin.engine.terminals.session import TerminalSession
from exf_weixin.gate.server import Caller
from exf_weixin.model import Json
from exf_weixin.phrases import about_desk

_CONNECTING_SECONDS = 5  # by then a module has connected, if one runs
_LOOK_SECONDS = 2


class _Followed(NamedTuple):
    session: TerminalSession
    process: Process


class ClaudeDesk:
    def __init__(self, home: Home, relay: Relay) -> None:
        self._home, self._relay = home, relay
        self._terminals: dict[int, BasicTerminal] = {}  # by process id
        self._without_module: dict[str, _Followed] = {}  # by session id
        self._open_dialogs: Counter[int] = Counter()  # by process id

    async def serve(self, caller: Caller, hello: Json) -> None:
        process = Process(hello)
        if "event" not in hello:
            kind = Terminal if hello.get("dialect") else BasicTerminal
            await self._serve_module(kind(self._relay, process, Line(caller)))
            return
        event = {"at": hello["at"]} | hello["event"]
        if not isinstance(event.get("session_id"), str) or "hook_event_name" not in event:
            return
        with surviving("a hook of Claude's"):
            if event["hook_event_name"] in ASKING_HOOKS:
                await self._serve_dialog(caller if hello["waits"] else None, process, event)
                return
            if event["hook_event_name"] == "UserPromptSubmit":
                self._relay.tasks.spawn(self._note_findings(process))
            if terminal := self._terminals.get(process.pid):
                terminal.take_from_hook(event)
            else:
                await self._follow_hook(process, event)

    async def _serve_module(self, terminal: BasicTerminal) -> None:
        pid = terminal.process.pid
        self._terminals[pid] = terminal
        self._without_module = {id: each for id, each in self._without_module.items() if each.process.pid != pid}
        Finding.CLAUDE_WITHOUT_MODULE.note(self._home, False)
        announcing = self._relay.tasks.spawn(self._announce_earlier_dialog(terminal))
        try:
            await terminal.serve()
        finally:
            announcing.cancel()
            if self._terminals.get(pid) is terminal:
                del self._terminals[pid]

    async def _announce_earlier_dialog(self, terminal: BasicTerminal) -> None:
        """Its hook ended with the last daemon, or found none."""
        await terminal.taken_up.wait()
        if terminal.session and terminal.status().asks and not self._open_dialogs[terminal.process.pid]:
            await Dialog(self._relay, terminal.session, terminal.status).announce(about_desk.ASKED_UNHEARD)

    async def _serve_dialog(self, hook: Caller | None, process: Process, event: Json) -> None:
        """`hook` is None where it has not waited, so as not to hide the dialog."""
        self._open_dialogs += Counter([process.pid])
        try:
            dialog = await self._dialog(process, event)
            if hook:
                await dialog.forward(hook, event)
            elif event["hook_event_name"] == "Elicitation":
                server, message = (as_text(event.get(key) or "") for key in ("mcp_server_name", "message"))
                await dialog.announce(about_desk.form_waits(server, message, hint=event.get("mode") != "url"))
            else:
                await dialog.announce(about_desk.SUBAGENT_WAITS)
        finally:
            self._open_dialogs -= Counter([process.pid])

    async def _dialog(self, process: Process, event: Json) -> Dialog:
        if not (terminal := self._terminals.get(process.pid)):
            return Dialog(self._relay, await self._session_without_module(process, event), process.status)
        await terminal.catch_up()
        session = terminal.session
        if not session or session.session_id != event["session_id"]:
            session = await self._relay.session(PROGRAM, event["session_id"], process.directory(event))
        return Dialog(self._relay, session, terminal.status, terminal.calls.claim(event))

    async def _session_without_module(self, process: Process, event: Json) -> TerminalSession:
        session = await self._relay.session(PROGRAM, event["session_id"], process.directory(event))
        self._without_module[session.session_id] = _Followed(session, process)
        for id, each in list(self._without_module.items()):
            if each.session is not session and each.process.has_ended:
                await self._close(id)
        return session

    async def _follow_hook(self, process: Process, event: Json) -> None:
        said = str(event.get("last_assistant_message") or "")
        match event["hook_event_name"]:
            case "UserPromptSubmit":
                session = await self._session_without_module(process, event)
                was_working = session.is_working
                await report_hooks_prompt(session, event)
                await session.began(event["at"])
                if not was_working:
                    self._relay.tasks.spawn(self._watch_turn(process, session))
            case "Stop":
                session = await self._session_without_module(process, event)
                said = said or await asyncio.to_thread(process.home.last_answer, session.session_id)
                await session.finished(answers.finished(said), event["at"])
            case "StopFailure":
                session = await self._session_without_module(process, event)
                reason = await limits.explained(said or str(event.get("error") or ""), process, session.session_id)
                await session.finished(answers.broken_off("", reason), event["at"])
            case "SessionEnd":
                await self._close(event["session_id"])

    async def _watch_turn(self, process: Process, session: TerminalSession) -> None:
        """No hook tells of Esc or of a kill, and a 都同意 must not outlive its turn."""
        turn, was_idle = session.turn, False
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            if session.turn is not turn or session.session_id not in self._without_module:
                return
            is_idle = process.status().name == "idle"
            if process.has_ended:
                await self._close(session.session_id)
            elif is_idle and was_idle:  # twice, since a Stop hook comes a moment after the status
                await session.finished(answers.broken_off(""), time.time(), stopped=True)
            was_idle = is_idle

    async def _close(self, session_id: str) -> None:
        if (followed := self._without_module.pop(session_id, None)) and not followed.session.way_in:
            await followed.session.closed()

    async def _note_findings(self, process: Process) -> None:
        if process.pid not in self._terminals:
            await asyncio.sleep(_CONNECTING_SECONDS)
        if not process.has_ended:
            Finding.CLAUDE_WITHOUT_MODULE.note(self._home, process.pid not in self._terminals)
            Finding.CLAUDE_WITHOUT_RECORD.note(self._home, not process.record().keys() >= {"pid", "sessionId"})
