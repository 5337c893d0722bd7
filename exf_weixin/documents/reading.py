"""Reads a document in a process of its own, so that no file can stall the daemon or use up its memory."""

import asyncio
import hashlib
import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from exf_weixin import __version__
from exf_weixin.base.files import make_folder, stamp, write_json
from exf_weixin.model import Json
from exf_weixin.model.documents import MAX_MEMORY_BYTES, MAX_SECONDS, CannotRead, Obstacle, Reading

_WATCH_SECONDS = 0.05
_READERS = (__version__, 3)  # what other readers have cached is not used


async def read(path: Path, seconds: float = MAX_SECONDS, memory: int = MAX_MEMORY_BYTES) -> Reading:
    """Raises CannotRead."""
    return _reading(await run_child("exf_weixin.documents.child", path, seconds=seconds, memory=memory))


async def run_child(module: str, *arguments: Path, seconds: float, memory: int, given: bytes = b"") -> Json:
    """What the module prints, with `given` as its input. Raises CannotRead if it passes a limit."""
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
                    raise CannotRead(Obstacle.TOO_BIG)
    except TimeoutError:
        raise CannotRead(Obstacle.TOO_SLOW) from None
    finally:
        if not output.done():
            with suppress(ProcessLookupError):
                child.kill()
            await output
    if child.returncode:
        # It reports every exception, so what ended it was a library that aborts when it gets no more memory.
        raise CannotRead(Obstacle.TOO_BIG)
    printed, _ = output.result()
    found: Json = json.loads(printed)
    return found


def _memory_of(pid: int) -> int:
    try:
        process = psutil.Process(pid)
        # On Windows, a virtual environment's python.exe only starts the real one.
        helpers = process.children() if sys.platform == "win32" else []
        return sum(one.memory_info().rss for one in (process, *helpers))
    except psutil.Error:
        return 0


async def read_once(path: Path, cache: Path) -> Reading:
    """Like `read`, but what it finds is kept in the folder `cache`, for the turns that follow."""
    kept = cache / f"{hashlib.sha256(repr((_READERS, path, stamp(path))).encode()).hexdigest()[:32]}.json"
    try:
        found = json.loads(await asyncio.to_thread(kept.read_bytes))
    except (OSError, ValueError):
        try:
            found = (await read(path))._asdict()
        except CannotRead as error:
            found = {"obstacle": error.obstacle}
        with suppress(OSError):
            make_folder(cache)
            await asyncio.to_thread(write_json, kept, found)
    return _reading(found)


def _reading(found: Json) -> Reading:
    if "obstacle" in found:
        raise CannotRead(Obstacle(found["obstacle"]))
    return Reading(**found)._replace(notices=tuple(found["notices"]))
