"""Serves the tools over MCP to the sessions that hold a ticket or, on another computer, a secret.

Not with the MCP SDK, whose import would take the daemon past its memory target for the sake of four methods.
"""

import asyncio
import itertools
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial

from exf_weixin import __version__
from exf_weixin.agents.base import TOOLS_PATH, ToolServer
from exf_weixin.base.errors import UserError
from exf_weixin.base.tasks import log_fault
from exf_weixin.engine.tools.call import turn_has_ended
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

Send = Callable[[Json], None]


class ToolsServer:
    def __init__(self, gate: Gate, turns: Turns, tools: Tools) -> None:
        self._gate, self._turns, self._tools = gate, turns, tools

    @contextmanager
    def for_session(self, conversation: Conversation) -> Iterator[ToolServer | None]:
        served = partial(_Calls, self._turns, self._tools, conversation)
        with ExitStack() as stack:
            try:
                way: ToolServer | None = stack.enter_context(
                    _over_http(served()) if conversation.host else self._over_stdio(served)
                )
            except OSError as error:  # a full disk costs the tools, and not the turn
                log_fault("a session's tools", error)
                way = None
            yield way and way._replace(tools=tuple(tool["name"] for tool in served().schemas()))

    @contextmanager
    def _over_stdio(self, served: Callable[[], "_Calls"]) -> Iterator[ToolServer]:
        async def serve(caller: Caller) -> None:
            with closing(served()) as calls:
                while (request := await caller.receive()) is not None:
                    calls.take(request, caller.send)

        ticket = self._gate.offer(name := f"tools-{uuid.uuid4().hex}", serve)
        try:
            yield ToolServer(SERVER, bare_python(pipe.__file__), {pipe.TICKET: str(ticket)})
        finally:
            self._gate.withdraw(name)


@contextmanager
def _over_http(calls: "_Calls") -> Iterator[ToolServer]:
    from exf_weixin.engine.tools import over_http
    from exf_weixin.gate.http import Endpoint

    with closing(calls), closing(Endpoint(TOOLS_PATH, partial(over_http.serve, calls.take))) as endpoint:
        yield ToolServer(SERVER, (), {}, port=endpoint.port, secret=endpoint.secret)


class _Calls:
    """One conversation's side of MCP, whatever carries the messages."""

    def __init__(self, turns: Turns, tools: Tools, conversation: Conversation) -> None:
        self._turns, self._tools, self._conversation = turns, tools, conversation
        self._running: dict[tuple[str, str], asyncio.Task[None]] = {}

    def schemas(self) -> list[Json]:
        spec = self._turns.core.settings().agent_of(self._conversation)
        return schemas_for(spec) if spec else []

    def take(self, request: Json, send: Send, client: str = "") -> asyncio.Task[None] | None:
        """A tool's call goes on in the task that is returned. All else is answered at once."""
        method, params = request.get("method"), request["params"] if isinstance(request.get("params"), dict) else {}
        if method == "notifications/cancelled" and (call := self._running.get((client, str(params.get("requestId"))))):
            call.cancel()
        elif method == "tools/call" and "id" in request:
            self._running = {key: call for key, call in self._running.items() if not call.done()}
            call = asyncio.create_task(self._call(send, request["id"], params))
            self._running[client, str(request["id"])] = call
            return call
        elif "method" in request and "id" in request:
            send({"jsonrpc": "2.0", "id": request["id"], **_answer(method, params, self.schemas())})
        return None

    def close(self) -> None:
        for call in self._running.values():
            call.cancel()

    async def _call(self, send: Send, id: object, params: Json) -> None:
        try:
            text, failed = await self._in_turn(send, params), False
        except UserError as error:
            text, failed = str(error), True
        except Exception as error:
            log_fault("a tool call", error)
            text, failed = "exf-weixin hit a fault of its own.", True
        send({"jsonrpc": "2.0", "id": id, "result": {"content": [{"type": "text", "text": text}], "isError": failed}})

    async def _in_turn(self, send: Send, params: Json) -> str:
        conversation = self._conversation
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
                    send({"jsonrpc": "2.0", "method": "notifications/progress", "params": progress})
        finally:
            work.cancel()
        if work.cancelled():
            raise turn_has_ended()
        return work.result()


def _answer(method: object, params: Json, tools: list[Json]) -> Json:
    if method == "initialize":
        version = params["protocolVersion"] if params.get("protocolVersion") in _VERSIONS else _VERSIONS[-1]
        about = {"serverInfo": {"name": SERVER, "version": __version__}, "instructions": INSTRUCTIONS}
        return {"result": {"protocolVersion": version, "capabilities": {"tools": {}}, **about}}
    if method in ("ping", "tools/list"):
        return {"result": {"tools": tools} if method == "tools/list" else {}}
    return {"error": {"code": -32601, "message": "Method not found"}}
