"""JSON-RPC with one Codex app-server.

Reading pauses while its events are not taken, so a slow listener slows Codex instead of filling memory.
"""

import asyncio
import itertools
import re
from collections import deque
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from pathlib import Path
from typing import Protocol

from exf_weixin import __version__
from exf_weixin.agents.base import Surroundings
from exf_weixin.agents.codex.kind import FIRST_WITH_A_WRITER_LOCK, CodexSpec
from exf_weixin.agents.launching import launch
from exf_weixin.agents.process import AgentProcess
from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.base.text import clip, well_formed
from exf_weixin.computers.workspace import Workspace
from exf_weixin.model import Json

ANSWER_SECONDS = 60.0
_DETAIL_CHARS = 500
_EVENTS_AHEAD = 4
_SETTINGS = (
    "thread_unload_delay_secs=0",  # a chat that we unsubscribe from is free at once
    "mcp_optional_startup_grace_ms=0",  # a turn waits for every MCP server, and not just for a second
    "tools.update_plan.enabled=true",  # its list of steps
    "features.goals=false",  # a goal starts turns by itself, as soon as its chat is resumed
)
_UNWANTED = (
    "item/agentMessage/delta",
    "item/plan/delta",
    "item/reasoning/summaryTextDelta",
    "item/reasoning/textDelta",
    "item/commandExecution/outputDelta",
    "item/fileChange/outputDelta",
    "turn/diff/updated",
)
# Codex gives all of these the same error code.
_CAUSES = {
    "already has an active writer": Cause.WRITER_BUSY,
    r"no rollout found|thread not (loaded|found)|is archived|invalid (session|thread) id": Cause.CHAT_MISSING,
}


class Transport(Protocol):
    async def send(self, message: Json) -> None:
        """Raises ConnectionError once the server has gone."""

    async def receive(self) -> Json | None:
        """The next message, or None at the end."""

    async def failure(self, outcome: Outcome) -> AgentError:
        """Why the server stopped talking."""

    def redact(self, text: str) -> str: ...

    async def close(self) -> None: ...


class Refusal(AgentError):
    """Codex answered a request with an error, so it did not carry it out."""

    def __init__(self, message: str) -> None:
        cause = next((cause for sign, cause in _CAUSES.items() if re.search(sign, message)), Cause.REFUSED)
        outcome = Outcome.NOT_STARTED if cause is Cause.WRITER_BUSY else Outcome.REJECTED
        super().__init__(outcome, cause, message if cause is Cause.REFUSED else "")


class Connection:
    def __init__(self, transport: Transport, workspace: Workspace, *, shared: bool) -> None:
        self.workspace = workspace  # where it runs
        self.shared = shared  # the user's own server: other clients use it, and it outlives us
        self.codex_home: Path | None = None  # if that is on this computer
        self.version = ""
        self.outcome_if_lost = Outcome.NOT_STARTED
        self.listening = False  # otherwise events are dropped
        self._transport = transport
        self._ids = itertools.count(1)
        self._answers: dict[object, asyncio.Future[Json | None]] = {}
        self._events: deque[Json] = deque()
        self._arrived, self._room = asyncio.Event(), asyncio.Event()
        self._reader = asyncio.create_task(self._read())

    @property
    def alive(self) -> bool:
        return not self._reader.done()

    async def initialize(self) -> None:
        # Without the experimental fields, an approval request leaves out the extra access that its command asks for.
        capabilities = {"experimentalApi": True, "optOutNotificationMethods": _UNWANTED}
        client = {"name": "exf_weixin", "title": "exf-weixin", "version": __version__}
        server = await self.call("initialize", clientInfo=client, capabilities=capabilities)
        self.codex_home = Path(home) if (home := server.get("codexHome")) and not self.workspace.host else None
        if found := re.match(r"[^/]*/(\d+)\.(\d+)\.\d+", server.get("userAgent") or ""):
            self.version = found[0].partition("/")[2]
            if (0, 0) < (int(found[1]), int(found[2])) < FIRST_WITH_A_WRITER_LOCK:
                raise AgentError(Outcome.NOT_STARTED, Cause.TOO_OLD, f"Codex {self.version}; 0.150 or later is needed")
        await self._send({"method": "initialized"})

    async def call(self, method: str, **params: object) -> Json:
        """Raises Refusal for an error answer, and another AgentError for none."""
        id = next(self._ids)
        self._answers[id] = answer = asyncio.get_running_loop().create_future()
        self._room.set()
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                await self._send({"id": id, "method": method, "params": params})
                message = await answer if self.alive or answer.done() else None
        except TimeoutError:
            cause = Cause.START_FAILED if self.outcome_if_lost is Outcome.NOT_STARTED else Cause.CONNECTION_LOST
            raise AgentError(self.outcome_if_lost, cause, f"no answer to {method}") from None
        finally:
            del self._answers[id]
        if message is None:
            raise await self._transport.failure(self.outcome_if_lost)
        if error := message.get("error"):
            raise Refusal(self.printable(error["message"]))
        result: Json = message["result"]
        return result

    async def next_event(self) -> Json:
        """The next notification or request from Codex."""
        while not self._events:
            if not self.alive:
                raise await self._transport.failure(self.outcome_if_lost)
            self._arrived.clear()
            await self._arrived.wait()
        self._room.set()
        return self._events.popleft()

    def stop_listening(self) -> None:
        self.listening = False
        self._events.clear()
        self._room.set()

    async def answer(self, request: Json, result: Json | None) -> None:
        """Reply to a request from Codex. A result of None says that we cannot serve it."""
        body = {"error": {"code": -32601, "message": "not supported"}} if result is None else {"result": result}
        await self._send({"id": request["id"], **body})

    def printable(self, detail: str) -> str:
        """Codex's words, fit for an error message."""
        return clip(well_formed(self._transport.redact(detail)), _DETAIL_CHARS)

    async def aclose(self) -> None:
        self.stop_listening()
        await self._transport.close()
        self._reader.cancel()
        await asyncio.wait([self._reader])

    async def _send(self, message: Json) -> None:
        # The reader finds the same end, and can say why.
        with suppress(ConnectionError):
            await self._transport.send(message)

    async def _read(self) -> None:
        try:
            while (message := await self._transport.receive()) is not None:
                if "method" not in message:
                    if (answer := self._answers.get(message.get("id"))) and not answer.done():
                        answer.set_result(message)
                elif self.listening:
                    self._events.append(message)
                    self._arrived.set()
                while len(self._events) >= _EVENTS_AHEAD and all(each.done() for each in self._answers.values()):
                    self._room.clear()
                    await self._room.wait()
        finally:
            self._arrived.set()
            for answer in self._answers.values():
                if not answer.done():
                    answer.set_result(None)


async def start_server(
    spec: CodexSpec, around: Surroundings, cwd: str | None = None
) -> tuple[Connection, AgentProcess]:
    """A server of our own. Leave `cwd` out where no turn will run."""
    settings = [word for setting in _SETTINGS for word in ("-c", setting)]
    process = await launch(spec, cwd or ("~" if spec.host else str(Path.home())), spec.env, around, settings)
    server = Connection(process, process.workspace, shared=False)
    try:
        await server.initialize()
    except BaseException as error:
        await server.aclose()
        if isinstance(error, Refusal):
            raise AgentError(Outcome.NOT_STARTED, Cause.START_FAILED, error.detail) from None
        raise
    return server, process


@asynccontextmanager
async def own_server(spec: CodexSpec, around: Surroundings, cwd: str | None = None) -> AsyncIterator[Connection]:
    server, _ = await start_server(spec, around, cwd)
    async with aclosing(server):
        yield server
