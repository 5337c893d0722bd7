"""What a child process does to stay within its limits."""

import faulthandler
import sys


def hold_to(seconds: float, memory: int) -> None:
    """The parent enforces both limits. These hold if it has died, or if memory grows faster than it looks."""
    faulthandler.dump_traceback_later(seconds + 1, exit=True)
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
