"""OpenCode 1, where each window is a process with a plugin of its own."""

import asyncio
import itertools
from collections import Counter
from typing import Any

from exf_weixin.agents import diffs, tool_input
from exf_weixin.agents.forms import ask_choices
from exf_weixin.base.errors import Outcome
from exf_weixin.base.text import as_text
from exf_weixin.computers.local import LocalWorkspace
from exf_weixin.desk.line import Line
from exf_weixin.desk.opencode.terminal import PROGRAM, EndedTurn, ModelReply, Terminal
from exf_weixin.desk.steps import report_todos
from exf_weixin.engine.terminals.relay import Relay
from exf_weixin.engine.terminals.session import TerminalSession
from exf_weixin.model import Choice, Json, Question, Topic, Verdict
from exf_weixin.phrases import about_desk

_FEW_MESSAGES, _MANY_MESSAGES = 4, 500
_REPLIES = {Verdict.YES: "once", Verdict.CHOSEN: "always", Verdict.NO: "reject"}


class Window(Terminal):
    def __init__(self, relay: Relay, line: Line) -> None:
        super().__init__(relay, line)
        self._prompt_counts: Counter[str] = Counter()  # of each session's running turn

    async def say(self, session_id: str, text: str) -> None:
        body: Json = {"parts": [{"type": "text", "text": text}]}
        infos = [message["info"] for message in await self._messages(session_id, _FEW_MESSAGES)]
        # Left out, these would fall back to the defaults: out of plan mode, and onto another model.
        if last := next((info for info in reversed(infos) if info["role"] == "assistant"), None):
            body |= {"agent": last.get("agent"), "model": {key: last[key] for key in ("providerID", "modelID")}}
        await self._call(_post(f"/session/{session_id}/prompt_async", body), Outcome.UNCERTAIN)

    async def abort(self, session_id: str) -> None:
        await self._call(_post(f"/session/{session_id}/abort", {}))

    async def _get(self, url: str) -> Any:
        return await self._call({"method": "GET", "url": url})

    async def _messages(self, session_id: str, limit: int) -> list[Json]:
        return list(await self._get(f"/session/{session_id}/message?limit={limit}"))

    async def _info(self, session_id: str) -> Json:
        return dict(await self._get(f"/session/{session_id}"))

    async def _open(self, info: Json) -> TerminalSession:
        """The window has moved on, as with /new, so it has left the sessions that no longer work."""
        left = [self._sessions.pop(id) for id, session in list(self._sessions.items()) if not session.is_working]
        ours = [session for session in left if session.way_in is self]
        for session in ours[1:]:
            await session.closed()
        return await self._relay.session(PROGRAM, info["id"], info["directory"], replaces=ours[0] if ours else None)

    async def _take_up(self) -> None:
        if not (seen := await self._get("")):  # with no URL, the plugin names the sessions that it has seen at work
            return
        working = [id for id, status in (await self._get("/session/status")).items() if status["type"] != "idle"]
        await self._take_up_sessions(seen, working, shown=seen[-1:])
        for request in await self._get("/permission"):
            await self._ask(self._permit, request)
        for request in await self._get("/question"):
            await self._ask(self._choose, request)

    async def _handle_own(self, kind: str, details: Json, at: float) -> None:
        match kind:
            case "prompted":
                self._prompt_counts[details["sessionID"]] += 1
            case "session.status" if details["status"]["type"] == "idle":
                await self._ended(details["sessionID"], at)
                del self._prompt_counts[details["sessionID"]]
            case "session.status":
                await self._began(details["sessionID"], at)
            case "todo.updated":
                if session := await self._main_session(details["sessionID"]):
                    report_todos(session, details["todos"])
            case "permission.asked":
                await self._ask(self._permit, details)
            case "question.asked":
                await self._ask(self._choose, details)
            case "permission.replied" | "question.replied" | "question.rejected":
                self._withdraw(details["requestID"])

    async def _ended_turn(self, session_id: str, ended_at: float) -> EndedTurn:
        prompts = max(self._prompt_counts[session_id], 1)
        messages = await self._messages(session_id, _FEW_MESSAGES if prompts == 1 else _MANY_MESSAGES)
        replies: list[Json] = []
        unread: list[str] = []
        # The next turn may have begun by now.
        for message in itertools.dropwhile(
            lambda each: each["info"]["time"]["created"] > ended_at * 1000 + 1, messages[::-1]
        ):
            if message["info"]["role"] == "assistant":
                replies.insert(0, message)
                continue
            if not replies:
                unread.insert(0, "".join(part["text"] for part in message["parts"] if part["type"] == "text"))
            if (prompts := prompts - 1) == 0:
                break
        said = [
            ModelReply([part["text"] for part in each["parts"] if part["type"] == "text"], each["info"].get("finish"))
            for each in replies
        ]
        match replies[-1]["info"].get("error") if replies else None:
            case {"name": "MessageAbortedError"}:
                return EndedTurn(said, stopped=True, unread=unread)
            case {"data": {"message": reason}} | {"name": reason}:
                return EndedTurn(said, as_text(reason), unread=unread)
        return EndedTurn(said, unread=unread)

    async def _permit(self, session: TerminalSession, request: Json) -> None:
        decision = await session.ask(await asyncio.to_thread(_question, request, session.cwd))
        if reply := _REPLIES.get(decision.verdict):
            reason = {"message": decision.text} if decision.text else {}
            self._reply(session, _post(f"/permission/{request['id']}/reply", {"reply": reply, **reason}))

    async def _choose(self, session: TerminalSession, request: Json) -> None:
        if answers := await ask_choices(session, request["questions"]):
            self._reply(session, _post(f"/question/{request['id']}/reply", {"answers": answers}))
        elif session.was_refused:
            self._reply(session, _post(f"/question/{request['id']}/reject", {}))


def _post(url: str, body: Json) -> Json:
    return {"method": "POST", "url": url, "body": body, "headers": {"Content-Type": "application/json"}}


def _question(request: Json, cwd: str) -> Question:
    given, patterns = request.get("metadata") or {}, "\n".join(request.get("patterns") or ())
    title = as_text((request["permission"] == "bash" and given.get("command")) or request["permission"])
    question = Question(Topic.PERMISSION, title, takes_reason=True)
    if wider := ", ".join(request.get("always") or ()):
        name = about_desk.no_more_asking(f"{request['permission']}({wider})")
        question = question._replace(choices=(Choice("always", name, about_desk.UNTIL_IT_IS_CLOSED),))
    if given.get("diff"):
        return question._replace(title=patterns, detail=_changes(given, LocalWorkspace(cwd)), is_diff=True)
    detail = tool_input.describe(given) if given.get("command") else f"{patterns}\n{tool_input.listed(given)}".strip()
    return question._replace(
        detail=detail, directory=tool_input.directory(given) or cwd, incomplete=detail in ("", "*")
    )


def _changes(given: Json, here: LocalWorkspace) -> str:
    """Only a patch has `files`."""
    if files := given.get("files"):
        return "\n".join(diffs.patching(file["filePath"], file["patch"], here, file.get("movePath")) for file in files)
    return diffs.patching(given["filepath"], given["diff"], here)
