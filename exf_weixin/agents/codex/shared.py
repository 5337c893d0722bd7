"""The server that Codex's terminal windows share. We connect to one that runs, and never start or end it."""

import asyncio
import json
import logging
import os
import sys
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from pathlib import Path

from websockets.asyncio.client import ClientConnection, unix_connect
from websockets.exceptions import ConnectionClosed, WebSocketException

from exf_weixin.agents.codex.connection import Connection
from exf_weixin.agents.codex.kind import SHARED_SOCKET
from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.computers.local import LocalWorkspace
from exf_weixin.model import MAX_LINE_BYTES, Json

_CONNECT_SECONDS = 3.0
_CLOSE_SECONDS = 0.5

# At the debug level, websockets logs the messages themselves.
_socket_log = logging.getLogger(f"{__name__}.socket")
_socket_log.setLevel(logging.WARNING)


class _Socket:
    def __init__(self, socket: ClientConnection) -> None:
        self._socket = socket

    async def send(self, message: Json) -> None:
        try:
            await self._socket.send(json.dumps(message))
        except ConnectionClosed:
            raise ConnectionResetError from None

    async def receive(self) -> Json | None:
        try:
            message: Json = json.loads(await self._socket.recv())
        except (ConnectionClosed, ValueError):
            return None
        return message

    async def failure(self, outcome: Outcome) -> AgentError:
        return AgentError(outcome, Cause.CONNECTION_LOST, "Codex's shared server")

    def redact(self, text: str) -> str:
        return text  # it has the environment of the user's terminal, none of ours

    async def close(self) -> None:
        await self._socket.close()


@asynccontextmanager
async def shared_server(codex_home: Path | None) -> AsyncIterator[Connection | None]:
    """None where no shared server can be reached."""
    socket = await _connect(codex_home / SHARED_SOCKET) if codex_home else None
    if socket is None:
        yield None
        return
    async with aclosing(Connection(_Socket(socket), LocalWorkspace(""), shared=True)) as server:
        yield server if await _greets(server) else None


async def _greets(server: Connection) -> bool:
    with suppress(AgentError, TimeoutError):
        async with asyncio.timeout(_CONNECT_SECONDS):
            await server.initialize()
            return True
    return False


async def _connect(link: Path) -> ClientConnection | None:
    if sys.platform != "win32":
        with suppress(OSError, WebSocketException):
            # The link leads into the temporary folder: its own path may be too long for a socket address,
            # and after a restart another user could be listening where it points.
            path = os.path.realpath(link)
            if link.stat().st_uid == os.getuid():
                return await unix_connect(
                    path,
                    compression=None,
                    max_size=MAX_LINE_BYTES,
                    open_timeout=_CONNECT_SECONDS,
                    close_timeout=_CLOSE_SECONDS,
                    ping_interval=None,
                    logger=_socket_log,
                )
    return None
