"""JSON-RPC with one Codex app-server.

One task reads at a time and nothing reads in the background, so a slow reader slows Codex instead of filling memory.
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
from exf_weixin.agents.codex.kind import CodexSpec
from exf_weixin.agents.process import AgentProcess
from exf_weixin.agents.programs import command_of
from exf_weixin.errors import AgentError, Cause, Outcome
from exf_weixin.model import Json
from exf_weixin.text import clip, well_formed

ANSWER_SECONDS = 60.0
_DETAIL_CHARS = 500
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
    def __init__(self, transport: Transport, *, shared: bool) -> None:
        self.shared = shared  # the user's own server: other clients use it, and it outlives us
        self.codex_home: Path | None = None
        self.outcome_if_lost = Outcome.NOT_STARTED
        self._transport = transport
        self._ids = itertools.count(1)
        self._early: deque[Json] = deque()

    async def initialize(self) -> None:
        # Without the experimental fields, an approval request leaves out the extra access that its command asks for.
        capabilities = {"experimentalApi": True, "optOutNotificationMethods": _UNWANTED}
        client = {"name": "exf_weixin", "title": "exf-weixin", "version": __version__}
        server = await self.call("initialize", clientInfo=client, capabilities=capabilities)
        self.codex_home = Path(home) if (home := server.get("codexHome")) else None
        await self._send({"method": "initialized"})

    async def call(self, method: str, **params: object) -> Json:
        """Raises Refusal for an error answer, and another AgentError for none."""
        id = next(self._ids)
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                await self._send({"id": id, "method": method, "params": params})
                while "method" in (message := await self._receive()) or message.get("id") != id:
                    self._early.append(message)
        except TimeoutError:
            cause = Cause.START_FAILED if self.outcome_if_lost is Outcome.NOT_STARTED else Cause.CONNECTION_LOST
            raise AgentError(self.outcome_if_lost, cause, f"no answer to {method}") from None
        if error := message.get("error"):
            raise Refusal(self.printable(error["message"]))
        result: Json = message["result"]
        return result

    async def next_event(self) -> Json:
        """The next notification or request from Codex."""
        while True:
            message = self._early.popleft() if self._early else await self._receive()
            if "method" in message:
                return message

    async def answer(self, request: Json, result: Json | None) -> None:
        """With None, says that we cannot serve such a request."""
        body = {"error": {"code": -32601, "message": "not supported"}} if result is None else {"result": result}
        await self._send({"id": request["id"], **body})

    def printable(self, detail: str) -> str:
        """Codex's words, fit for an error message."""
        return clip(well_formed(self._transport.redact(detail)), _DETAIL_CHARS)

    async def aclose(self) -> None:
        await self._transport.close()

    async def _send(self, message: Json) -> None:
        # The next read finds the same end, and can say why.
        with suppress(ConnectionError):
            await self._transport.send(message)

    async def _receive(self) -> Json:
        if (message := await self._transport.receive()) is None:
            raise await self._transport.failure(self.outcome_if_lost)
        return message


@asynccontextmanager
async def own_server(spec: CodexSpec, around: Surroundings, cwd: str | None = None) -> AsyncIterator[Connection]:
    """A server of our own. Ending it is what gives its chats back. Leave `cwd` out where no turn will run."""
    process = await AgentProcess.start(command_of(spec), cwd or str(Path.home()), spec.env, around)
    async with aclosing(Connection(process, shared=False)) as server:
        try:
            await server.initialize()
        except Refusal as refusal:
            raise AgentError(Outcome.NOT_STARTED, Cause.START_FAILED, refusal.detail) from None
        yield server
