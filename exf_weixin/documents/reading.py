"""Reads a document in a process of its own, so that no file can stall the daemon or use up its memory."""

import asyncio
import hashlib
import json
from contextlib import suppress
from pathlib import Path

from exf_weixin import __version__
from exf_weixin.base.files import make_folder, stamp, write_json
from exf_weixin.documents import process
from exf_weixin.model import Json
from exf_weixin.model.documents import MAX_MEMORY_BYTES, MAX_SECONDS, CannotRead, Obstacle, Reading

_READERS = (__version__, 3)  # what other readers have cached is not used


async def read(path: Path, seconds: float = MAX_SECONDS, memory: int = MAX_MEMORY_BYTES) -> Reading:
    """Raises CannotRead."""
    return _reading(await run_child("exf_weixin.documents.child", path, seconds=seconds, memory=memory))


async def run_child(module: str, *arguments: Path, seconds: float, memory: int, given: bytes = b"") -> Json:
    """What the module prints, with `given` as its input. Raises CannotRead if it passes a limit."""
    try:
        found: Json = json.loads(await process.run(module, arguments, seconds, memory, given))
    except process.TooSlow:
        raise CannotRead(Obstacle.TOO_SLOW) from None
    except process.TooBig:
        raise CannotRead(Obstacle.TOO_BIG) from None
    return found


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
