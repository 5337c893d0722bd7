"""OpenCode's terminals. Its plugin passes events on, and makes our calls of the terminal's own API."""

import asyncio
import itertools
import re
import time
from contextlib import suppress
from typing import Any

from exf_weixin.agents import tool_input
from exf_weixin.agents.forms import ask_choices
from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.base.tasks import Tasks, log_fault
from exf_weixin.base.text import as_text, excerpt, well_formed
from exf_weixin.engine.terminals.relay import Relay
from exf_weixin.engine.terminals.session import TerminalSession
from exf_weixin.gate.server import Caller
from exf_weixin.model import Answer, Choice, Ending, Json, Question, Topic, Verdict
from exf_weixin.phrases import about_desk

PROGRAM = "opencode"
_CALL_SECONDS = 20
_ODD = (KeyError, TypeError, AttributeError, ValueError)


class OpenCodeTerminal:
    def __init__(self, relay: Relay, caller: Caller) -> None:
        self._relay, self._caller = relay, caller
        self._ids = itertools.count()
        self._results: dict[int, asyncio.Future[Json]] = {}
        self._events: asyncio.Queue[Json] = asyncio.Queue()
        self._sessions: dict[str, TerminalSession] = {}  # a subagent's id leads to its parent's session
        self._asking: dict[str, tuple[TerminalSession, asyncio.Task[None]]] = {}
        self._tasks = Tasks()

    async def serve(self) -> None:
        self._tasks.spawn(self._follow())
        try:
            while (message := await self._caller.receive()) is not None:
                if "event" in message:
                    self._events.put_nowait(message["event"])
                elif result := self._results.pop(message.get("id", -1), None):
                    result.set_result(message)
        finally:
            for session in set(self._sessions.values()):
                await session.closed()
            await self._tasks.cancel()

    async def say(self, session_id: str, text: str) -> None:
        # Left out, these would fall back to the defaults: out of plan mode, and onto another model.
        last = next(
            (
                each["info"]
                for each in reversed(await self._messages(session_id))
                if each["info"]["role"] == "assistant"
            ),
            None,
        )
        same = last and {"agent": last.get("agent"), "model": {key: last[key] for key in ("providerID", "modelID")}}
        await self._call(
            "POST", f"/session/{session_id}/prompt_async", {"parts": [{"type": "text", "text": text}], **(same or {})}
        )

    async def abort(self, session_id: str) -> None:
        await self._call("POST", f"/session/{session_id}/abort", {})

    async def _call(self, method: str, url: str, body: Json | None = None) -> Any:
        """With no `url`, the plugin answers with the sessions that it has seen at work."""
        self._results[id := next(self._ids)] = result = asyncio.get_running_loop().create_future()
        content = {} if body is None else {"body": body, "headers": {"Content-Type": "application/json"}}
        self._caller.send({"id": id, "method": method, "url": url, **content})
        try:
            async with asyncio.timeout(_CALL_SECONDS):
                said = await result
        except TimeoutError:
            raise AgentError(
                Outcome.NOT_STARTED if body is None else Outcome.UNCERTAIN, Cause.CONNECTION_LOST, "its terminal"
            ) from None
        finally:
            self._results.pop(id, None)
        if said.get("error"):
            raise AgentError(Outcome.REJECTED, Cause.REFUSED, excerpt(as_text(said["error"]), 300))
        return said.get("data")

    async def _messages(self, session_id: str) -> list[Json]:
        return list(await self._call("GET", f"/session/{session_id}/message?limit=4"))

    async def _follow(self) -> None:
        with suppress(AgentError, *_ODD):
            await self._catch_up()
        while event := await self._events.get():
            try:
                with suppress(AgentError):
                    await self._handle(event["type"], event["properties"])
            except _ODD as error:
                log_fault("an event from an OpenCode terminal", error)

    async def _catch_up(self) -> None:
        """On what happened before this daemon started."""
        if not (seen := await self._call("GET", "")):
            return
        for session_id in seen:
            await self._session(session_id)
        for session_id, status in (await self._call("GET", "/session/status")).items():
            await self._handle("session.status", {"sessionID": session_id, "status": status})
        for kind in ("permission", "question"):
            for request in await self._call("GET", f"/{kind}"):
                await self._handle(f"{kind}.asked", request)

    async def _session(self, session_id: str) -> TerminalSession:
        if session_id not in self._sessions:
            info = await self._call("GET", f"/session/{session_id}")
            parent = info.get("parentID")
            session = (
                await self._session(parent)
                if parent
                else await self._relay.session(PROGRAM, session_id, info["directory"])
            )
            self._sessions[session_id] = session
            await session.connected(self)
        return self._sessions[session_id]

    async def _handle(self, kind: str, said: Json) -> None:
        if kind == "session.status":
            if (session := await self._session(said["sessionID"])).session_id == said["sessionID"]:
                await self._follow_status(session, said["status"]["type"])
        elif kind in ("permission.asked", "question.asked") and said["id"] not in self._asking:
            session = await self._session(said["sessionID"])
            self._asking[said["id"]] = session, self._tasks.spawn(self._ask(session, kind, said))
        elif asking := self._asking.pop(said.get("requestID", ""), None):
            asking[1].cancel()

    async def _follow_status(self, session: TerminalSession, status: str) -> None:
        if status != "idle":
            await session.began(time.time())
        elif session.is_working:
            for id in [id for id, (its, _) in self._asking.items() if its is session]:  # Esc ends them without a reply
                self._asking.pop(id)[1].cancel()
            replies = list(
                itertools.takewhile(
                    lambda each: each["info"]["role"] == "assistant",
                    reversed(await self._messages(session.session_id)),
                )
            )
            parts = (part["text"] for each in reversed(replies) for part in each["parts"] if part["type"] == "text")
            error = (replies[0]["info"].get("error") or {}) if replies else {}
            text = well_formed("\n\n".join(filter(None, parts)) or error.get("data", {}).get("message", ""))
            answer = Answer(text, ending=Ending.BROKEN_OFF if error else Ending.FINISHED)
            await session.finished(answer, time.time(), stopped=error.get("name") == "MessageAbortedError")

    async def _ask(self, session: TerminalSession, kind: str, request: Json) -> None:
        try:
            with suppress(AgentError):
                await (self._permit if kind == "permission.asked" else self._choose)(session, request)
        except _ODD:
            await session.tell_after_grace(about_desk.UNREADABLE_REQUEST)

    async def _permit(self, session: TerminalSession, request: Json) -> None:
        decision = await session.ask(_question(request, session.cwd))
        if reply := {Verdict.YES: "once", Verdict.CHOSEN: "always", Verdict.NO: "reject"}.get(decision.verdict):
            reason = {"message": decision.text} if decision.text else {}
            await self._call("POST", f"/permission/{request['id']}/reply", {"reply": reply, **reason})

    async def _choose(self, session: TerminalSession, request: Json) -> None:
        if answers := await ask_choices(session, request["questions"]):
            await self._call("POST", f"/question/{request['id']}/reply", {"answers": answers})
        elif session.was_refused:
            await self._call("POST", f"/question/{request['id']}/reject", {})


def _question(request: Json, cwd: str) -> Question:
    given, patterns = request.get("metadata") or {}, "\n".join(request.get("patterns") or ())
    wider = ", ".join(request.get("always") or ())
    wider = wider and f"{request['permission']}({wider})"
    choices = (Choice("always", about_desk.no_more_asking(wider), about_desk.UNTIL_IT_IS_CLOSED),) * bool(wider)
    title = as_text((request["permission"] == "bash" and given.get("command")) or request["permission"])
    question = Question(Topic.PERMISSION, title, choices=choices, takes_reason=True)
    if given.get("diff"):
        return question._replace(title=patterns, detail=re.sub(r"^Index: .*\n=+\n", "", given["diff"]), is_diff=True)
    detail = tool_input.describe(given) if given.get("command") else f"{patterns}\n{tool_input.listed(given)}".strip()
    return question._replace(
        detail=detail, directory=tool_input.directory(given) or cwd, incomplete=detail in ("", "*")
    )
