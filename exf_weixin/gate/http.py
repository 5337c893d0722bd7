"""One URL on loopback that takes JSON from whoever shows its secret, for a caller that cannot read a ticket.

An SSH server may open its forward of this port to a whole network. So a stranger gets little time and little memory.
"""

import asyncio
import hmac
import json
import secrets
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from http import HTTPStatus

import h11

from exf_weixin.base.tasks import Tasks
from exf_weixin.base.text import object_in
from exf_weixin.gate.server import listening_socket
from exf_weixin.model import Json

MOST_BODY_BYTES = 4 * 2**20
MOST_STRANGERS = 32
_CHUNK_BYTES = _HEAD_BYTES = 2**14
_HEAD_SECONDS, _BODY_SECONDS = 10, 120


class _Refused(Exception):
    def __init__(self, status: HTTPStatus) -> None:
        self.status = status


class Post:
    """A connection's one request. Writing never waits and never fails: `gone` tells when the caller has left."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        self._http = h11.Connection(h11.SERVER, _HEAD_BYTES)
        self.headers: dict[bytes, bytes] = {}  # by their names in lower case

    def reply(self, status: HTTPStatus, body: Json | None = None, headers: Mapping[str, str] = {}) -> None:
        data = b"" if body is None else json.dumps(body).encode()
        kind = {"content-type": "application/json"} if data else {}
        self._begin(status, {"content-length": str(len(data)), **kind, **headers})
        self._write(h11.Data(data))

    def begin_events(self) -> None:
        self._begin(HTTPStatus.OK, {"content-type": "text/event-stream", "cache-control": "no-cache"})

    def send_event(self, message: Json) -> None:
        self._write(h11.Data(b"event: message\ndata: %s\n\n" % json.dumps(message).encode()))

    def keep_alive(self) -> None:
        self._write(h11.Data(b": waiting\n\n"))

    def end(self) -> None:
        self._write(h11.EndOfMessage())

    async def gone(self) -> None:
        with suppress(OSError):
            while await self._reader.read(_CHUNK_BYTES):
                pass

    async def read_head(self) -> h11.Request:
        if not isinstance(request := await self._next(), h11.Request):
            raise ConnectionResetError
        self.headers = dict(request.headers)
        return request

    async def read_body(self) -> Json:
        if int(self.headers.get(b"content-length", 0)) > MOST_BODY_BYTES:
            raise _Refused(HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        if self._http.they_are_waiting_for_100_continue:
            self._write(h11.InformationalResponse(status_code=HTTPStatus.CONTINUE, headers=[]))
        body = bytearray()
        while isinstance(part := await self._next(), h11.Data):
            body += part.data
            if len(body) > MOST_BODY_BYTES:
                raise _Refused(HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        if (message := object_in(body)) is None:
            raise _Refused(HTTPStatus.BAD_REQUEST)
        return message

    async def _next(self) -> object:
        try:
            while (event := self._http.next_event()) is h11.NEED_DATA:
                self._http.receive_data(await self._reader.read(_CHUNK_BYTES))
        except h11.RemoteProtocolError:
            raise _Refused(HTTPStatus.BAD_REQUEST) from None
        return event

    def _begin(self, status: HTTPStatus, headers: Mapping[str, str]) -> None:
        fields = [*headers.items(), ("connection", "close")]
        self._write(h11.Response(status_code=status, reason=status.phrase, headers=fields))

    def _write(self, event: h11.Event) -> None:
        if not self._writer.is_closing():
            self._writer.write(self._http.send(event) or b"")


class Endpoint:
    """It listens at once. Raises OSError."""

    def __init__(self, path: str, handler: Callable[[Post, Json], Awaitable[None]]) -> None:
        self._path, self._handler = path.encode(), handler
        self._socket, self.secret = listening_socket(), secrets.token_hex(32)
        self.port: int = self._socket.getsockname()[1]
        self._tasks = Tasks()
        self._serving: set[asyncio.Task[None]] = set()
        self._strangers: dict[Post, asyncio.Task[None]] = {}  # the oldest first
        self._listening = self._tasks.spawn(self._listen())
        self._listening.add_done_callback(lambda _: self._socket.close())
        self._is_closed = False

    def close(self) -> None:
        self._is_closed = True
        for task in (self._listening, *self._serving):
            task.cancel()

    async def _listen(self) -> None:
        server = await asyncio.start_server(self._connected, sock=self._socket, limit=_CHUNK_BYTES, start_serving=False)
        try:
            await server.start_serving()
            await asyncio.Future()
        finally:
            server.close()

    def _connected(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if self._is_closed:
            writer.close()
            return
        if len(self._strangers) >= MOST_STRANGERS:  # the oldest goes, so that silent ones cannot lock the agent out
            self._strangers.pop(next(iter(self._strangers))).cancel()
        post = Post(reader, writer)
        self._strangers[post] = task = self._tasks.spawn(self._serve(post))
        self._serving.add(task)

        def forget(task: asyncio.Task[None]) -> None:
            self._serving.discard(task)
            self._strangers.pop(post, None)
            writer.close()

        task.add_done_callback(forget)

    async def _serve(self, post: Post) -> None:
        try:
            async with asyncio.timeout(_HEAD_SECONDS):
                self._check(post, await post.read_head())
            self._strangers.pop(post, None)
            async with asyncio.timeout(_BODY_SECONDS):
                message = await post.read_body()
        except _Refused as refusal:
            post.reply(refusal.status)
        except OSError:
            return
        else:
            await self._handler(post, message)
        post.end()

    def _check(self, post: Post, request: h11.Request) -> None:
        if request.target != self._path:
            raise _Refused(HTTPStatus.NOT_FOUND)
        if not hmac.compare_digest(post.headers.get(b"authorization", b""), f"Bearer {self.secret}".encode()):
            raise _Refused(HTTPStatus.UNAUTHORIZED)
        if request.method != b"POST":
            raise _Refused(HTTPStatus.METHOD_NOT_ALLOWED)
