"""The daemon's side of the gate."""

import asyncio
import hmac
import json
import secrets
import socket
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from exf_weixin.base.files import private_opener
from exf_weixin.base.tasks import Tasks
from exf_weixin.base.text import object_in
from exf_weixin.gate.client import GREETING_BYTES, GREETING_SECONDS, proof
from exf_weixin.model import MAX_LINE_BYTES, Json

T = TypeVar("T")


class Caller:
    """A process that has shown its ticket."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    async def receive(self) -> Json | None:
        """The next message. None when it has hung up, or has sent anything but a JSON object."""
        with suppress(OSError, ValueError):  # the latter for a line over the limit
            return object_in(await self._reader.readline())
        return None

    async def unless_gone(self, work: asyncio.Future[T]) -> T | None:
        """The result of `work`, which is cancelled if the caller hangs up or speaks first."""
        gone: asyncio.Future[Any] = asyncio.ensure_future(self.receive())
        try:
            await asyncio.wait([work, gone], return_when=asyncio.FIRST_COMPLETED)
            return work.result() if work.done() else None
        finally:
            work.cancel()
            gone.cancel()
            await asyncio.wait([work, gone])

    def send(self, message: Json) -> None:
        """Never waits and never fails: `receive` tells whether the caller is still there."""
        if not self._writer.is_closing():
            self._writer.write(json.dumps(message).encode() + b"\n")


Handler = Callable[[Caller], Awaitable[None]]


class _Service(NamedTuple):
    secret: str
    handler: Handler
    serving: set[asyncio.Task[Any]]


class Gate:
    """It listens from the first `offer` on."""

    def __init__(self, tickets: Path) -> None:
        """`tickets` is a private folder."""
        self._tickets = tickets
        self._services: dict[str, _Service] = {}
        self._socket: socket.socket | None = None
        self._tasks = Tasks()

    def offer(self, name: str, handler: Handler) -> Path:
        """Returns the file with the ticket, so that no secret need be on a command line.

        `name` is one word. `handler` runs once for each connection, which is closed when it returns.
        """
        if self._socket is None:
            self._socket = listening_socket()
            self._tasks.spawn(self._listen(self._socket))
        self._services[name] = service = _Service(secrets.token_hex(32), handler, set())
        self._tickets.mkdir(mode=0o700, exist_ok=True)
        with open(self._tickets / name, "w", encoding="ascii", opener=private_opener) as file:
            file.write(f"{self._socket.getsockname()[1]} {name} {service.secret}")
        return self._tickets / name

    def offers(self, name: str) -> bool:
        return name in self._services

    def withdraw(self, name: str) -> None:
        """Revokes the service's ticket, and closes the connections that were opened with it."""
        if service := self._services.pop(name, None):
            for serving in service.serving:
                serving.cancel()
            with suppress(OSError):
                (self._tickets / name).unlink()

    async def close(self) -> None:
        for name in list(self._services):
            self.withdraw(name)
        await self._tasks.cancel()
        if self._socket:
            self._socket.close()
            self._socket = None

    async def _listen(self, listening: socket.socket) -> None:
        def connected(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            self._tasks.spawn(self._serve(reader, writer)).add_done_callback(lambda _: writer.close())

        server = await asyncio.start_server(connected, sock=listening, limit=MAX_LINE_BYTES)
        try:
            await asyncio.Future()
        finally:
            server.close()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            async with asyncio.timeout(GREETING_SECONDS):
                service = await self._greet(reader, writer)
        except (OSError, EOFError, ValueError):
            return
        if service and service in self._services.values() and (task := asyncio.current_task()):
            service.serving.add(task)
            task.add_done_callback(service.serving.discard)
            await service.handler(Caller(reader, writer))

    async def _greet(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> _Service | None:
        name, theirs = (await _short_line(reader)).split()
        if not (service := self._services.get(name.decode())):
            return None
        port, ours = writer.get_extra_info("sockname")[1], secrets.token_hex(16).encode()
        writer.write(b"%s %s\n" % (ours, proof(service.secret, "daemon", port, theirs + ours)))
        expected = proof(service.secret, "caller", port, theirs + ours)
        return service if hmac.compare_digest(await _short_line(reader), expected) else None


async def _short_line(reader: asyncio.StreamReader) -> bytes:
    """`readline` would let a stranger fill memory up to the limit that callers with a ticket need."""
    line = b""
    while (byte := await reader.readexactly(1)) != b"\n":
        line += byte
        if len(line) > GREETING_BYTES:
            raise ValueError("not a greeting")
    return line


def listening_socket() -> socket.socket:
    listening = socket.socket()
    if sys.platform == "win32":  # there, another process could otherwise bind the same port
        listening.setsockopt(socket.SOL_SOCKET, socket.SO_EXCLUSIVEADDRUSE, 1)
    listening.bind(("127.0.0.1", 0))
    listening.listen()
    return listening
