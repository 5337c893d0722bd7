"""Codex's terminals, through the server that they share."""

import asyncio
import itertools
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from exf_weixin.agents.codex.chats import latest_turn, latest_turns, loaded_chats, read_thread
from exf_weixin.agents.codex.connection import Connection, Refusal
from exf_weixin.agents.codex.requests import Requests
from exf_weixin.agents.codex.shared import shared_server
from exf_weixin.agents.codex.transcript import Transcript, describe_step, report_edits, report_plan
from exf_weixin.base.errors import AgentError, Outcome
from exf_weixin.base.text import well_formed
from exf_weixin.desk import answers
from exf_weixin.desk.line import surviving
from exf_weixin.engine.terminals.relay import Relay
from exf_weixin.engine.terminals.session import TerminalSession
from exf_weixin.model import Answer, Json

PROGRAM = "codex"
_TURNS_LOOKED_AT = 5
_STORING_PAUSES = (0, 0.05, 0.2, 0.5, 1)


async def watch(relay: Relay, codex_home: Path) -> None:
    """Returns when the shared server ends, or at once if none runs."""
    async with shared_server(codex_home) as server:
        if server:
            await _Server(relay, server).follow()


@dataclass
class _Chat:
    id: str
    session: TerminalSession  # a sub-agent has its parent's
    requests: Requests | None = None  # while we are subscribed
    is_active: bool = False
    turn_id: str | None = None  # of the running turn, once that is known
    reported_turn_id: str | None = None
    prompt_ids: set[str] = field(default_factory=set)  # reported in the running turn

    @property
    def is_subagent(self) -> bool:
        return self.id != self.session.session_id


class _Server:
    def __init__(self, relay: Relay, server: Connection) -> None:
        self._relay, self._server = relay, server
        self._chats: dict[str, _Chat | None] = {}  # None for one that no person sees, as when it writes a title
        server.listening, server.outcome_if_lost = True, Outcome.UNCERTAIN

    async def say(self, session_id: str, text: str) -> None:
        """Codex adds this to a turn that is running."""
        await self._server.call("turn/start", threadId=session_id, input=[{"type": "text", "text": text}])

    async def abort(self, session_id: str) -> None:
        if (turn := await latest_turn(self._server, session_id)) and turn["status"] == "inProgress":
            await self._server.call("turn/interrupt", threadId=session_id, turnId=turn["id"])

    async def follow(self) -> None:
        try:
            with suppress(AgentError):
                unheard = {chat_id for chat_id, _ in self._relay.unheard(PROGRAM)}
                for chat_id in unheard | await loaded_chats(self._server):
                    with surviving("a chat in Codex's terminals"):
                        await self._take_up(chat_id, unheard=chat_id in unheard)
                while True:
                    event = await self._server.next_event()
                    with surviving("an event from Codex's terminals"):
                        await self._take(event)
        finally:
            for chat_id in list(self._chats):
                await self._forget(chat_id)

    async def _take(self, event: Json) -> None:
        params = event.get("params") or {}
        chat_id = params.get("threadId") or params.get("thread", {}).get("id") or ""
        match event["method"]:
            case "thread/started":
                await self._follow_status(chat_id, params["thread"]["status"], params["thread"])
            case "thread/status/changed":
                await self._follow_status(chat_id, params["status"])
            case "thread/closed":
                await self._forget(chat_id)
            case _:
                if (chat := self._chats.get(chat_id)) and chat.requests:
                    await self._follow_turn(chat, chat.requests, event, params)

    async def _take_up(self, chat_id: str, *, unheard: bool) -> None:
        """Report what happened before this daemon started. The chat's window may have closed meanwhile."""
        thread = await read_thread(self._server, chat_id)
        if unheard and (chat := await self._chat(chat_id, thread)):
            if thread["status"]["type"] == "active":
                await chat.session.began(time.time(), earlier=True)
                await self._subscribe(chat, report_prompts=False)
            else:
                await self._report_end(chat, await latest_turn(self._server, chat_id) or {})
        await self._follow_status(chat_id, thread["status"], thread)

    async def _follow_turn(self, chat: _Chat, requests: Requests, event: Json, params: Json) -> None:
        match event["method"]:
            case _ if "id" in event:
                requests.handle(event)
            case "serverRequest/resolved":
                await requests.withdraw(params["requestId"])
            case "item/started" if params.get("turnId") != chat.reported_turn_id:
                requests.item_started(params["item"])
                await self._report_item(chat, params["item"])
            case "item/completed":
                requests.item_completed(params["item"])
                report_edits(chat.session, params["item"])
            case "turn/plan/updated" if not chat.is_subagent:
                report_plan(chat.session, params)
            case "turn/started" if not chat.is_subagent and params["turn"]["id"] != chat.reported_turn_id:
                if chat.turn_id not in (None, params["turn"]["id"]):  # a queued prompt followed without a pause
                    await self._finish(chat)
                chat.turn_id = params["turn"]["id"]
                await chat.session.began(time.time())

    async def _report_item(self, chat: _Chat, item: Json) -> None:
        if chat.is_subagent:
            return
        if item["type"] == "userMessage":
            await self._report_prompt(chat, item)
        elif step := describe_step(item):
            chat.session.step(step)

    async def _report_prompt(self, chat: _Chat, item: Json) -> None:
        if item["id"] not in chat.prompt_ids:
            chat.prompt_ids.add(item["id"])
            text = "\n".join(part["text"] for part in item.get("content") or () if part.get("type") == "text")
            await chat.session.prompted(well_formed(text), time.time())

    async def _follow_status(self, chat_id: str, status: Json, thread: Json | None = None) -> None:
        if status["type"] == "notLoaded":
            await self._forget(chat_id)
        elif chat := await self._chat(chat_id, thread):
            was_active, chat.is_active = chat.is_active, status["type"] == "active"
            if not chat.is_active:
                if was_active and not chat.is_subagent:
                    await self._finish(chat)
                await self._unsubscribe(chat)
            elif not chat.requests:
                if not chat.is_subagent:
                    await chat.session.began(time.time())
                await self._subscribe(chat)

    async def _chat(self, chat_id: str, thread: Json | None = None) -> _Chat | None:
        if chat_id not in self._chats:
            session = await self._session_of(thread or await read_thread(self._server, chat_id))
            self._chats[chat_id] = _Chat(chat_id, session) if session else None
        return self._chats[chat_id]

    async def _session_of(self, thread: Json) -> TerminalSession | None:
        match thread:
            case {"parentThreadId": str(parent_id)} | {
                "source": {"subAgent": {"thread_spawn": {"parent_thread_id": str(parent_id)}}}
            }:
                parent = await self._chat(parent_id)
                return parent.session if parent else None
            case {"ephemeral": True} | {"source": {"subAgent": _}}:
                return None
        session = await self._relay.session(PROGRAM, thread["id"], thread["cwd"])
        if thread["status"]["type"] != "notLoaded":
            await session.connected(self)
        return session

    async def _subscribe(self, chat: _Chat, *, report_prompts: bool = True) -> None:
        """Only while it works: a subscriber would keep the chat open after its window has closed."""
        session = chat.session
        await self._server.call("thread/resume", threadId=chat.id, excludeTurns=True)
        chat.requests = requests = Requests(
            self._server, lambda: session, set(), at_desk=True, was_refused=lambda: session.was_refused
        )
        for turn in await latest_turns(self._server, chat.id, 1, "full"):
            if turn["status"] != "inProgress":
                continue
            chat.turn_id = turn["id"]
            for item in turn["items"]:
                if item.get("status") == "inProgress":  # an edit that already waits is named only by its id
                    requests.item_started(item)
                if item["type"] == "userMessage" and not report_prompts:
                    chat.prompt_ids.add(item["id"])
                await self._report_item(chat, item)

    async def _unsubscribe(self, chat: _Chat) -> None:
        if requests := chat.requests:
            chat.requests = None
            await requests.aclose()
            await self._server.call("thread/unsubscribe", threadId=chat.id)

    async def _finish(self, chat: _Chat) -> None:
        turn: Json = {}
        with suppress(Refusal):
            turn = await self._ended_turn(chat)
        if not chat.prompt_ids:  # it was over before we had subscribed
            for item in turn.get("items") or ():
                await self._report_item(chat, item)
        await self._report_end(chat, turn)

    async def _report_end(self, chat: _Chat, turn: Json) -> None:
        chat.turn_id, chat.reported_turn_id, chat.prompt_ids = None, turn.get("id", chat.reported_turn_id), set()
        await chat.session.finished(self._answer(turn), time.time(), stopped=turn.get("status") == "interrupted")

    def _answer(self, turn: Json) -> Answer:
        transcript = Transcript()
        for item in turn.get("items") or ():
            transcript.add(item)
        if turn.get("status") == "completed":
            return answers.finished(transcript.answer().text)
        reason = self._server.printable((turn.get("error") or {}).get("message") or "")
        return answers.broken_off(transcript.answer(finished=False).text, reason)

    async def _ended_turn(self, chat: _Chat) -> Json:
        """The status changes before the turn is stored, and until then it reads as running or interrupted."""
        turn: Json = {}
        for pause in _STORING_PAUSES:
            await asyncio.sleep(pause)
            turns = await latest_turns(self._server, chat.id, _TURNS_LOOKED_AT, "summary")
            if not (turn := _first_unreported(chat, turns)):
                continue
            if turn["status"] in ("completed", "failed") or turn.get("completedAt"):
                break
        if turn and (len(chat.prompt_ids) > 1 or turn["status"] != "completed"):  # a summary has only the last answer
            whole = await latest_turns(self._server, chat.id, turns.index(turn) + 1, "full")
            return next((each for each in whole if each["id"] == turn["id"]), turn)
        return turn

    async def _forget(self, chat_id: str) -> None:
        if not (chat := self._chats.pop(chat_id, None)):
            return
        if chat.requests:
            await chat.requests.aclose()
        if not chat.is_subagent and chat.session.way_in in (self, None):
            await chat.session.closed()


def _first_unreported(chat: _Chat, turns: list[Json]) -> Json:
    """A queued prompt may have begun, or even ended, the next turn by now."""
    unreported = list(itertools.takewhile(lambda turn: turn["id"] != chat.reported_turn_id, turns))
    if len(unreported) < len(turns):
        return unreported[-1] if unreported else {}
    ended = [turn for turn in turns if turn["status"] != "inProgress"]
    return next((turn for turn in turns if turn["id"] == chat.turn_id), ended[0] if ended else {})
