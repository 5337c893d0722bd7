"""Keeps the computer from idle sleep. Each system's own means ends with this process, however that ends."""

import asyncio
import logging
import threading
from collections.abc import Callable

log = logging.getLogger(__name__)
_QUICK_TURN_SECONDS = 1  # no computer falls asleep within this


class Awake:
    def __init__(self, wanted: Callable[[], bool]) -> None:
        self._wanted = wanted
        self._timer: asyncio.TimerHandle | None = None
        self._released: threading.Event | None = None

    def look(self) -> None:
        """Call whenever `wanted` may have changed."""
        if not self._wanted():
            self.release()
        elif not self._timer:
            self._timer = asyncio.get_running_loop().call_later(_QUICK_TURN_SECONDS, self._hold)

    def release(self) -> None:
        if self._timer:
            self._timer.cancel()
        if self._released:
            self._released.set()
        self._timer = self._released = None

    def _hold(self) -> None:
        self._released = threading.Event()
        threading.Thread(target=stay_awake, args=(self._released,), daemon=True).start()


def stay_awake(released: threading.Event) -> None:
    try:
        from wakepy import keep

        with keep.running(on_fail="pass"):  # a server has no such thing as idle sleep
            released.wait()
    except Exception as error:
        log.warning("cannot keep the computer awake: %s", type(error).__name__)
