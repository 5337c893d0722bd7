"""Serves the tools over MCP to the sessions that hold a ticket.

Not with the MCP SDK, whose import would take the daemon past its memory target for the sake of four methods.
"""

import asyncio
import itertools
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from exf_weixin import __version__
from exf_weixin.agents.base import ToolServer
from exf_weixin.base.errors import UserError
from exf_weixin.base.tasks import log_fault
from exf_weixin.engine.tools.toolbox import Tools, schemas_for
from exf_weixin.engine.turns.scope import Turns
from exf_weixin.gate import pipe
from exf_weixin.gate.client import bare_python
from exf_weixin.gate.server import Caller, Gate
from exf_weixin.model import Conversation, Json

SERVER = "weixin"
INSTRUCTIONS = (
    "Your user is on a phone, in a WeChat chat. They see your final answer and nothing of your terminal or files. "
    "Keep answers short, and use send_file for anything that they should open."
)
PROGRESS_SECONDS = 10  # OpenCode gives up on a call that is silent for a minute
_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")


class ToolsServer:
    def __init__(self, gate: Gate, turns: Turns, tools: Tools) -> None:
        self._gate, self._turns, self._tools = gate, turns, tools

    @contextmanager
    def for_session(self, conversation: Conversation) -> Iterator[ToolServer | None]:
        name = f"tools-{uuid.uuid4().hex}"
        try:
            ticket = self._gate.offer(name, partial(self._serve, conversation))
        except OSError as error:  # a full disk costs the tools, and not the turn
            log_fault("a session's ticket", error)
            yield None
            return
        try:
            command = bare_python(pipe.__file__)
            yield ToolServer(
                SERVER, command, {pipe.TICKET: str(ticket)}, tuple(tool["name"] for tool in self._schemas(conversation))
            )
        finally:
            self._gate.withdraw(name)

    def _schemas(self, conversation: Conversation) -> list[Json]:
        spec = self._turns.core.settings().agent_of(conversation)
        return schemas_for(spec) if spec else []

    async def _serve(self, conversation: Conversation, caller: Caller) -> None:
        calls: dict[str, asyncio.Task[None]] = {}
        try:
            while (request := await caller.receive()) is not None:
                params = request["params"] if isinstance(request.get("params"), dict) else {}
                if request.get("method") == "notifications/cancelled" and (
                    call := calls.get(str(params.get("requestId")))
                ):
                    call.cancel()
                elif request.get("method") == "tools/call" and "id" in request:
                    calls = {id: call for id, call in calls.items() if not call.done()}
                    calls[str(request["id"])] = asyncio.create_task(
                        self._call(conversation, caller, request["id"], params)
                    )
                elif "method" in request and "id" in request:
                    caller.send(
                        {
                            "jsonrpc": "2.0",
                            "id": request["id"],
                            **_answer(request["method"], params, self._schemas(conversation)),
                        }
                    )
        finally:
            for call in calls.values():
                call.cancel()

    async def _call(self, conversation: Conversation, caller: Caller, id: object, params: Json) -> None:
        try:
            text, failed = await self._in_turn(conversation, caller, params), False
        except UserError as error:
            text, failed = str(error), True
        except Exception as error:
            log_fault("a tool call", error)
            text, failed = "exf-weixin hit a fault of its own.", True
        caller.send(
            {"jsonrpc": "2.0", "id": id, "result": {"content": [{"type": "text", "text": text}], "isError": failed}}
        )

    async def _in_turn(self, conversation: Conversation, caller: Caller, params: Json) -> str:
        turn = self._turns.running.get(conversation.lane)
        if not (turn and turn.conversation.id == conversation.id and (job := turn.calls.job)):
            raise UserError("no_turn", "These tools work only while you answer a message from the user.")
        work = turn.calls.begin(self._tools.call(turn, job, str(params.get("name")), params.get("arguments") or {}))
        token = (params.get("_meta") or {}).get("progressToken")
        try:
            for beat in itertools.count(1):
                if (await asyncio.wait([work], timeout=PROGRESS_SECONDS))[0]:
                    break
                if token is not None:
                    progress = {"progressToken": token, "progress": beat}
                    caller.send({"jsonrpc": "2.0", "method": "notifications/progress", "params": progress})
        finally:
            work.cancel()
        if work.cancelled():
            raise UserError("no_turn", "The turn has ended.")
        return work.result()


def _answer(method: object, params: Json, tools: list[Json]) -> Json:
    if method == "initialize":
        version = params["protocolVersion"] if params.get("protocolVersion") in _VERSIONS else _VERSIONS[-1]
        about = {"serverInfo": {"name": SERVER, "version": __version__}, "instructions": INSTRUCTIONS}
        return {"result": {"protocolVersion": version, "capabilities": {"tools": {}}, **about}}
    if method in ("ping", "tools/list"):
        return {"result": {"tools": tools} if method == "tools/list" else {}}
    return {"error": {"code": -32601, "message": "Method not found"}}
