"""How far this computer's clock is from WeChat's. No I/O.

A `Date` header was written at some moment between the start of its request and the reading of its answer. A long poll
or a suspension makes that span wide, so each answer only narrows the offset down, and none is taken to be fresh.
"""

import math


class ServerClock:
    def __init__(self) -> None:
        self._least, self._most = -math.inf, math.inf

    def note(self, asked_at: float, date: float, read_at: float) -> None:
        """`date` has whole seconds. The other two are this computer's times."""
        least, most = min(asked_at, read_at) - date - 1, read_at - date
        if least > self._most or most < self._least:  # one of the clocks has been moved
            self._least, self._most = least, most
        else:
            self._least, self._most = max(self._least, least), min(self._most, most)

    @property
    def offset(self) -> float:
        """Add to WeChat's times to get this computer's. In doubt, a message is taken to be older."""
        if self._least <= 0 <= self._most:
            return 0
        return self._least if self._least > 0 else max(self._least, self._most - 1)
