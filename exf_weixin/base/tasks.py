"""Background tasks that are never lost track of."""

import asyncio
import logging
import signal
import sys
import traceback
from collections.abc import Awaitable, Callable, Coroutine, Hashable
from contextlib import suppress
from typing import Any, Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)

log = logging.getLogger(__name__)

_RESTART_SECONDS, _LONGEST_RESTART_SECONDS = 5, 600


def log_fault(where: str, error: BaseException) -> None:
    """The kind and the place, but not the exception's text, which may quote a message."""
    kind = getattr(error, "sqlite_errorname", type(error).__name__)
    place = "".join(traceback.format_tb(error.__traceback__))
    log.error("fault in %s: %s\n%s", where, kind, place, extra={"fault": error})


async def wait_for_event(event: asyncio.Event, seconds: float | None) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()


def on_signals(stop: Callable[[], object]) -> None:
    loop = asyncio.get_running_loop()
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
        # One that is ignored stays so, as under nohup.
        if (number := getattr(signal, name, None)) and signal.getsignal(number) is not signal.SIG_IGN:
            if sys.platform == "win32":
                signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop))
            else:
                loop.add_signal_handler(number, stop)


class Tasks:
    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    def __bool__(self) -> bool:
        return bool(self._running)

    def spawn(self, work: Coroutine[Any, Any, object]) -> asyncio.Task[Any]:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._finished)
        return task

    async def join(self, seconds: float | None = None) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while self._running:
                    await asyncio.wait(self._running)

    async def cancel(self) -> None:
        for task in self._running:
            task.cancel()
        await self.join()

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log_fault("a background task", error)


class Workers(Generic[Key]):
    """At most one task for each key. It ends when it has nothing to do, so that nothing runs while idle.

    `work` gets an event that is set by each `wake`. It is called again if woken since it last cleared that event,
    and after a fault. It must therefore find what to do in the store, as it would after a crash.
    """

    def __init__(self, work: Callable[[Key, asyncio.Event], Awaitable[None]]) -> None:
        self._work = work
        self._woken: dict[Key, asyncio.Event] = {}
        self._closed = False
        self.tasks = Tasks()

    def __contains__(self, key: Key) -> bool:
        return key in self._woken

    def keys(self) -> list[Key]:
        return list(self._woken)

    def wake(self, key: Key) -> None:
        if self._closed:
            return
        if key not in self._woken:
            self._woken[key] = asyncio.Event()
            self.tasks.spawn(self._run(key, self._woken[key]))
        self._woken[key].set()

    async def close(self) -> None:
        self._closed = True
        await self.tasks.cancel()

    async def _run(self, key: Key, woken: asyncio.Event) -> None:
        pause = _RESTART_SECONDS
        try:
            while woken.is_set():
                woken.clear()
                try:
                    await self._work(key, woken)
                except Exception as error:
                    log_fault("a worker", error)
                    await asyncio.sleep(pause)
                    pause = min(2 * pause, _LONGEST_RESTART_SECONDS)
                    woken.set()
        finally:
            del self._woken[key]
