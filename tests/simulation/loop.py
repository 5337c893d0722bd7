"""An event loop whose clock jumps to the next timer, and which can be halted between any two callbacks."""

import asyncio
import heapq
import itertools
from collections import deque

_ROUNDING_SECONDS = 1e-9  # so that no timer is early
_MOST_CALLBACKS = 200_000  # in one loop's life; a thousand is a lot


class Clock:
    def __init__(self):
        self.now = 0.0
        self.error = 0.0  # of the computer's calendar
        self.wake_ups = 0  # how often a timer has ended a wait


class _Task(asyncio.Task):
    """Hashed by age and not by address, so that a set of tasks has the same order in every run."""

    def __init__(self, coroutine, age, **options):
        self._age = age
        super().__init__(coroutine, **options)

    def __hash__(self):
        return self._age


class VirtualLoop(asyncio.AbstractEventLoop):
    """It has no sockets and no threads: code that asks for either gets NotImplementedError."""

    def __init__(self, clock, on_error):
        self._clock, self._on_error = clock, on_error
        self._ready = deque()
        self._timers = []
        self._tasks = []
        self._order = itertools.count()
        self._slept = 0.0
        self.halted = False

    def suspend(self, seconds):
        """Call when the clock has moved on by this much without the loop."""
        self._slept += seconds
        self._timers[:] = [(when + seconds, *rest) for when, *rest in self._timers]

    def run_for(self, seconds):
        self.run_until(self._clock.now + seconds)

    def run_until(self, deadline):
        """Or until halted."""
        clock, ready, timers = self._clock, self._ready, self._timers
        asyncio._set_running_loop(self)
        try:
            for _ in range(_MOST_CALLBACKS):
                while timers and (timers[0][0] <= clock.now or timers[0][2].cancelled()):
                    ready.append(heapq.heappop(timers)[2])
                if self.halted:
                    return
                if ready:
                    if not (handle := ready.popleft()).cancelled():
                        handle._run()
                elif timers and timers[0][0] <= deadline:
                    clock.now, clock.wake_ups = timers[0][0], clock.wake_ups + 1
                else:
                    clock.now = deadline
                    return
            raise AssertionError("the daemon spins")
        finally:
            asyncio._set_running_loop(None)

    def unwind(self):
        """End every task, with no time passing."""
        self._on_error, self.halted = lambda context: None, False
        while unfinished := [task for task in self._tasks if not task.done()]:
            for task in unfinished:
                task.cancel()
            self.run_until(self._clock.now)
        self._tasks.clear()
        self._timers.clear()

    def time(self):
        return self._clock.now - self._slept

    def call_soon(self, callback, *args, context=None):
        self._ready.append(handle := asyncio.Handle(callback, args, self, context))
        return handle

    def call_at(self, when, callback, *args, context=None):
        handle = asyncio.Handle(callback, args, self, context)
        heapq.heappush(self._timers, (when + self._slept + _ROUNDING_SECONDS, next(self._order), handle))
        return handle

    def call_later(self, delay, callback, *args, context=None):
        return self.call_at(self.time() + delay, callback, *args, context=context)

    def create_future(self):
        return asyncio.Future(loop=self)

    def create_task(self, coroutine, **options):
        self._tasks.append(task := _Task(coroutine, len(self._tasks), loop=self, **options))
        return task

    def call_exception_handler(self, context):
        self._on_error(context)

    def get_debug(self):
        return False

    def is_running(self):
        return True
