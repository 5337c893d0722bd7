"""The open connection to a plugin: its events in their order, and calls that it answers."""

import asyncio
import itertools
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.base.tasks import log_fault
from exf_weixin.gate.server import Caller
from exf_weixin.model import Json

ODD_SHAPE = (LookupError, TypeError, AttributeError, ValueError)  # what reading another version's payload raises


@contextmanager
def surviving(what: str) -> Iterator[None]:
    """One odd event or refused call must not cost the events after it."""
    try:
        yield
    except AgentError:
        pass
    except ODD_SHAPE as error:
        log_fault(what, error)


class Line:
    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self._ids = itertools.count()
        self._replies: dict[int, asyncio.Future[Json | None]] = {}
        self._events: asyncio.Queue[Json | None] = asyncio.Queue()
        self._is_open = True

    async def serve(self, start: Callable[[], Awaitable[None]], handle: Callable[[Json], Awaitable[None]]) -> None:
        """Returns when the plugin has hung up and its last event is handled. Both functions may make calls."""
        reading = asyncio.create_task(self._read())
        try:
            with surviving("a terminal's state"):
                await start()
            while (event := await self._events.get()) is not None:
                with surviving("a terminal's event"):
                    await handle(event)
                self._events.task_done()
        finally:
            reading.cancel()
            await asyncio.wait([reading])

    def take(self, message: Json) -> None:
        match message:
            case {"event": dict(event)}:
                self._events.put_nowait({"at": time.time()} | event)
            case {"id": int(id)} if id in self._replies and not self._replies[id].done():
                self._replies[id].set_result(message)

    def send(self, order: Json) -> None:
        if not self._is_open:
            raise AgentError(Outcome.NOT_STARTED, Cause.CONNECTION_LOST, "its terminal was closed")
        self._caller.send(order)

    async def call(self, order: Json, seconds: float | None, if_unanswered: Outcome = Outcome.NOT_STARTED) -> Json:
        id = next(self._ids)
        self.send({"id": id, **order})
        reply: asyncio.Future[Json | None] = asyncio.get_running_loop().create_future()
        self._replies[id] = reply
        try:
            await asyncio.wait([reply], timeout=seconds)
        finally:
            del self._replies[id]
        if not reply.done():
            raise AgentError(if_unanswered, Cause.CONNECTION_LOST, "its terminal does not answer")
        if (message := reply.result()) is None:
            raise AgentError(if_unanswered, Cause.CRASHED, "its terminal was closed")
        return message

    async def until_handled(self) -> None:
        """Wait for the events that have arrived so far."""
        await self._events.join()

    async def _read(self) -> None:
        try:
            while (message := await self._caller.receive()) is not None:
                self.take(message)
        finally:
            self._is_open = False
            self._events.put_nowait(None)
            for reply in self._replies.values():
                if not reply.done():
                    reply.set_result(None)
