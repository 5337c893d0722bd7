"""Reads a document in a process of its own, so that no file can stall the daemon or use up its memory."""

import asyncio
import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from exf_weixin import __version__
from exf_weixin.base.files import make_folder, stamp, write_json
from exf_weixin.documents import process
from exf_weixin.model import Json
from exf_weixin.model.documents import MAX_MEMORY_BYTES, MAX_SECONDS, CannotRead, Obstacle, Reading, Scan

_READERS = (__version__, 4)  # in each cached name: raise the number when a reader changes between releases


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
    kept = cache / f"{_name_in_cache(path)}.json"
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


async def draw_once(path: Path, pages: Sequence[int], cache: Path) -> Scan:
    """These pages of a PDF, or else all, as pictures that are kept in the folder `cache`. Raises CannotRead."""
    prefix = cache / _name_in_cache(path)
    kept = prefix.with_suffix(".pages")
    with suppress(OSError, ValueError):
        scan = _scan(json.loads(await asyncio.to_thread(kept.read_bytes)))
        if all(picture.exists() for _, picture in scan.pages):
            return scan
    with suppress(OSError):
        make_folder(cache)
    module, given = "exf_weixin.documents.scans", json.dumps(pages).encode()
    found = await run_child(module, path, prefix, seconds=MAX_SECONDS, memory=MAX_MEMORY_BYTES, given=given)
    with suppress(OSError):
        await asyncio.to_thread(write_json, kept, found)
    return _scan(found)


def _name_in_cache(path: Path) -> str:
    return hashlib.sha256(repr((_READERS, path, stamp(path))).encode()).hexdigest()[:32]


def _scan(found: Json) -> Scan:
    return Scan(tuple((number, Path(picture)) for number, picture in found["pages"]), found["count"])


def _reading(found: Json) -> Reading:
    if "obstacle" in found:
        raise CannotRead(Obstacle(found["obstacle"]))
    return Reading(**found)._replace(notices=tuple(found["notices"]))
