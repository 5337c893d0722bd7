"""Runs a module in a process of its own, so that no document can stall the daemon or use up its memory."""

import asyncio
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress

import psutil

_WATCH_SECONDS = 0.05


class TooSlow(Exception):
    pass


class TooBig(Exception):
    pass


async def run(module: str, arguments: Sequence[object], seconds: float, memory: int, given: bytes = b"") -> bytes:
    """The module gets `ARGUMENTS SECONDS MEMORY`, and `given` as its input. Returns its output."""
    child = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", module, *map(str, arguments), str(seconds), str(memory)),
        stdin=subprocess.PIPE if given else subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,  # the libraries' warnings quote the document
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    output = asyncio.create_task(child.communicate(given or None))
    try:
        async with asyncio.timeout(seconds):
            while not (await asyncio.wait([output], timeout=_WATCH_SECONDS))[0]:
                if _memory_of(child.pid) > memory:
                    raise TooBig
    except TimeoutError:
        raise TooSlow from None
    finally:
        if not output.done():
            with suppress(ProcessLookupError):
                child.kill()
            await output
    if child.returncode:
        # It reports every exception, so what ended it was a library that aborts when it gets no more memory.
        raise TooBig
    return output.result()[0]


def _memory_of(pid: int) -> int:
    try:
        process = psutil.Process(pid)
        # On Windows, a virtual environment's python.exe only starts the real one.
        helpers = process.children() if sys.platform == "win32" else []
        return sum(one.memory_info().rss for one in (process, *helpers))
    except psutil.Error:
        return 0
