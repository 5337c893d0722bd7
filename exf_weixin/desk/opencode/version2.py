"""OpenCode 2, where one plugin serves all windows of a directory from a service that outlives them."""

import asyncio
from typing import Any

import psutil

from exf_weixin.agents import diffs, tool_input
from exf_weixin.base.errors import Outcome
from exf_weixin.base.text import as_text
from exf_weixin.computers.local import LocalWorkspace
from exf_weixin.desk.line import Line
from exf_weixin.desk.opencode import forms
from exf_weixin.desk.opencode.clients import clients_in, have_closed
from exf_weixin.desk.opencode.terminal import PROGRAM, EndedTurn, ModelReply, Terminal
from exf_weixin.engine.terminals.relay import Relay
from exf_weixin.engine.terminals.session import TerminalSession
from exf_weixin.model import Json, Question, Topic, Verdict
from exf_weixin.phrases import about_desk

_DECISIONS = {Verdict.YES: "once", Verdict.NO: "reject"}  # its `always` would be saved for the whole project


class Directory(Terminal):
    def __init__(self, relay: Relay, line: Line) -> None:
        super().__init__(relay, line)
        self._windows: dict[str, list[psutil.Process]] = {}  # those that were open when each session was first seen
        self._scripted: set[str] = set()  # the sessions of `opencode run`

    async def say(self, session_id: str, text: str) -> None:
        await self._call(_order("prompt", sessionID=session_id, text=text), Outcome.UNCERTAIN)

    async def abort(self, session_id: str) -> None:
        await self._call(_order("interrupt", sessionID=session_id))

    async def _info(self, session_id: str) -> Json:
        return dict(await self._call(_order("session", sessionID=session_id)))

    async def _session(self, session_id: str) -> TerminalSession | None:
        return None if session_id in self._scripted else await super()._session(session_id)

    async def _handle(self, event: Json) -> None:
        if event["type"] == "prompted":  # a window may go on with a script's session
            self._scripted.discard(event["properties"]["sessionID"])
        await super()._handle(event)

    async def _open(self, info: Json) -> TerminalSession | None:
        """The service does not say when a window closes, so that is found out when another needs its name."""
        directory = info["location"]["directory"]
        clients = await asyncio.to_thread(clients_in, directory)
        if clients.has_script and not clients.windows:
            self._scripted.add(info["id"])
            return None
        self._windows[info["id"]] = clients.windows
        for id, session in list(self._sessions.items()):
            if not session.is_working and have_closed(self._windows[id]):
                await self._close(id)
        return await self._relay.session(PROGRAM, info["id"], directory)

    async def _take_up(self) -> None:
        state = await self._call(_order("state"))
        windows = (await asyncio.to_thread(clients_in, state["directory"])).windows
        await self._take_up_sessions(state["sessions"], state["working"], shown=state["sessions"] if windows else ())
        for request in state["requests"]:
            await self._handle_own(request["type"], request["properties"], 0)

    async def _handle_own(self, kind: str, details: Json, at: float) -> None:
        match kind:
            case "session.execution.started" | "session.step.started":
                await self._began(details["sessionID"], at)
            case "session.execution.succeeded" | "session.execution.failed" | "session.execution.interrupted":
                await self._ended(details["sessionID"], at)
            case "session.step.ended":
                await self._edited(details)
            case "permission.asked":
                await self._ask(self._permit, details)
            case "form.created":
                await self._ask(self._fill, details)
            case "permission.replied":
                self._withdraw(details["requestID"])
            case "form.replied" | "form.cancelled":
                self._withdraw(details["id"])

    async def _ended_turn(self, session_id: str, ended_at: float) -> EndedTurn:
        turn = await self._call(_order("lastTurn", sessionID=session_id, endedBy=round(ended_at * 1000)))
        replies = [ModelReply(reply["texts"], reply.get("finish")) for reply in turn["replies"]]
        if turn["outcome"] == "failed":
            return EndedTurn(replies, as_text(turn["error"]["message"]))
        return EndedTurn(replies, stopped=turn["outcome"] == "interrupted")

    async def _permit(self, session: TerminalSession, request: Json) -> None:
        decision = await session.ask(await asyncio.to_thread(_question, request, session.cwd))
        if word := _DECISIONS.get(decision.verdict):
            reason = {"message": decision.text} if decision.text else {}
            which = {"sessionID": request["sessionID"], "requestID": request["id"]}
            self._reply(session, _order("permit", **which, decision=word, **reason))

    async def _fill(self, session: TerminalSession, form: Json) -> None:
        if not form.get("url") or not forms.can_be_asked(form):
            await session.tell_after_grace(about_desk.form_waits(*forms.asker_and_message(form)))
        elif (answer := await forms.ask(session, form)) is not None:
            self._reply(session, _order("fill", url=form["url"], answer=answer))
        elif session.was_refused:
            self._reply(session, _order("dismiss", url=form["url"]))


def _order(name: str, **given: Any) -> Json:
    return {"order": name, "given": given}


def _question(request: Json, cwd: str) -> Question:
    metadata, resources = request.get("metadata") or {}, "\n".join(request["resources"])
    given = (request.get("call") or {}).get("input") or {}
    question = Question(Topic.PERMISSION, request["action"], why=request.get("message") or "", takes_reason=True)
    if files := metadata.get("files"):
        patches = (diffs.patching(file["file"], file["patch"], LocalWorkspace(cwd)) for file in files)
        return question._replace(title=", ".join(request["resources"]), detail="\n".join(patches), is_diff=True)
    if request["action"] == "shell" and given.get("command"):
        question = question._replace(title=as_text(given["command"]), detail=tool_input.describe(given))
    else:
        detail = "\n".join(filter(None, (resources, tool_input.listed(metadata), tool_input.listed(given))))
        question = question._replace(detail=detail, incomplete=detail in ("", "*"))
    return question._replace(directory=tool_input.directory(given) or cwd)
