"""Codex's terminals, through the server that they share."""

import asyncio
import time
from contextlib import suppress
from pathlib import Path

from exf_weixin.agents.codex.chats import latest_turn, loaded_chats
from exf_weixin.agents.codex.connection import Connection, Refusal
from exf_weixin.agents.codex.requests import Requests
from exf_weixin.agents.codex.shared import shared_server
from exf_weixin.agents.codex.transcript import reply_in
from exf_weixin.base.errors import AgentError, Outcome
from exf_weixin.base.tasks import log_fault
from exf_weixin.engine.terminals.relay import Relay
from exf_weixin.engine.terminals.session import TerminalSession
from exf_weixin.model import Answer, Ending, Json

PROGRAM = "codex"


async def watch(relay: Relay, codex_home: Path) -> None:
    """Returns when the shared server ends, or at once if none runs."""
    async with shared_server(codex_home) as server:
        if server:
            await _Server(relay, server).follow()


class _Server:
    def __init__(self, relay: Relay, server: Connection) -> None:
        self._relay, self._server = relay, server
        self._sessions: dict[str, TerminalSession | None] = {}  # None for a chat that only writes a title
        self._helpers: set[str] = set()  # sub-agents, which ask but have no answer for the user
        self._requests: dict[str, Requests] = {}  # of the chats that we are subscribed to
        server.listening, server.outcome_if_lost = True, Outcome.UNCERTAIN

    async def say(self, session_id: str, text: str) -> None:
        """Codex adds this to a turn that is running."""
        await self._server.call("turn/start", threadId=session_id, input=[{"type": "text", "text": text}])

    async def abort(self, session_id: str) -> None:
        if turn := await latest_turn(self._server, session_id):
            await self._server.call("turn/interrupt", threadId=session_id, turnId=turn["id"])

    async def follow(self) -> None:
        try:
            with suppress(AgentError):
                for chat_id in await loaded_chats(self._server):
                    await self._take({"method": "thread/started", "params": {"threadId": chat_id}})
                while True:
                    await self._take(await self._server.next_event())
        finally:
            for chat_id in list(self._sessions):
                await self._forget(chat_id)

    async def _take(self, event: Json) -> None:
        """One odd event must not cost the other terminals."""
        try:
            await self._handle(event, event["method"], event.get("params") or {})
        except Refusal:
            pass
        except (KeyError, TypeError, AttributeError) as error:
            log_fault("an event from Codex's terminals", error)

    async def _handle(self, event: Json, method: str, params: Json) -> None:
        chat_id = params.get("threadId") or params.get("thread", {}).get("id") or ""
        requests = self._requests.get(chat_id)
        if method == "thread/started":
            thread = params.get("thread") or (await self._server.call("thread/read", threadId=chat_id))["thread"]
            await self._follow_status(chat_id, thread["status"], thread)
        elif method == "thread/status/changed":
            await self._follow_status(chat_id, params["status"])
        elif method == "thread/closed":
            await self._forget(chat_id)
        elif requests and "id" in event:
            requests.handle(event)
        elif requests and method == "serverRequest/resolved":
            await requests.withdraw(params["requestId"])
        elif requests and method in ("item/started", "item/completed"):
            (requests.item_started if method == "item/started" else requests.item_completed)(params["item"])

    async def _follow_status(self, chat_id: str, status: Json, thread: Json | None = None) -> None:
        if status["type"] == "notLoaded":
            await self._forget(chat_id)
        elif session := await self._session(chat_id, thread):
            if status["type"] == "active":
                await session.began(time.time())
                await self._subscribe(chat_id, session)
            elif session.is_working:
                await self._finish(chat_id, session)

    async def _session(self, chat_id: str, thread: Json | None) -> TerminalSession | None:
        if chat_id not in self._sessions:
            thread = thread or (await self._server.call("thread/read", threadId=chat_id))["thread"]
            self._sessions[chat_id] = session = (
                None if thread.get("ephemeral") else await self._relay.session(PROGRAM, chat_id, thread["cwd"])
            )
            if isinstance(thread.get("source"), dict) and "subAgent" in thread["source"]:
                self._helpers.add(chat_id)
            elif session:
                await session.connected(self)
        return self._sessions[chat_id]

    async def _subscribe(self, chat_id: str, session: TerminalSession) -> None:
        """Only while it works: a subscriber would keep the chat open after its window has closed."""
        if chat_id not in self._requests:
            await self._server.call("thread/resume", threadId=chat_id, excludeTurns=True)
            self._requests[chat_id] = requests = Requests(
                self._server, lambda: session, set(), at_desk=True, was_refused=lambda: session.was_refused
            )
            # An edit that already waits is named in its request only by its id.
            page = await self._server.call("thread/turns/list", threadId=chat_id, limit=1, itemsView="full")
            for item in (item for turn in page["data"] for item in turn["items"] if item.get("status") == "inProgress"):
                requests.item_started(item)

    async def _finish(self, chat_id: str, session: TerminalSession) -> None:
        turn: Json = {}
        with suppress(Refusal):
            turn = await self._ended_turn(chat_id)
        if requests := self._requests.pop(chat_id, None):
            await requests.aclose()
        status = turn.get("status")
        text = reply_in(turn.get("items") or ()) or self._server.printable(
            (turn.get("error") or {}).get("message") or ""
        )
        answer = Answer(text, ending=Ending.FINISHED if status == "completed" else Ending.BROKEN_OFF)
        if chat_id in self._helpers:
            await session.closed()
        else:
            await session.finished(answer, time.time(), stopped=status == "interrupted")
        if requests:
            await self._server.call("thread/unsubscribe", threadId=chat_id)

    async def _ended_turn(self, chat_id: str) -> Json:
        """The status changes before the turn is stored, and until then it reads as interrupted."""
        for pause in (0, 0.05, 0.2, 0.5, 1):
            await asyncio.sleep(pause)
            page = await self._server.call("thread/turns/list", threadId=chat_id, limit=2, itemsView="summary")
            turn: Json = next((each for each in page["data"] if each["status"] != "inProgress"), {})
            if turn.get("status") != "interrupted" or turn.get("completedAt"):
                break
        return turn

    async def _forget(self, chat_id: str) -> None:
        if requests := self._requests.pop(chat_id, None):
            await requests.aclose()
        if session := self._sessions.pop(chat_id, None):
            await session.closed()
