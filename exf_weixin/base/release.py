"""Tells whether the running daemon is the code that is installed."""

import os
import zlib
from collections.abc import Iterator
from pathlib import Path

from exf_weixin.base.home import Home
from exf_weixin.base.language import N_
from exf_weixin.base.presence import daemon_runs, read_record
from exf_weixin.model import Json

_PACKAGE = Path(__file__).parents[1]


def fingerprint() -> Json:
    """Of the source, since a pull changes that long before the version's number."""
    return {"sourceTimes": _times(), "source": _contents()}


def version_warning(home: Home) -> str | None:
    """Releases before 3.0.0 recorded no fingerprint. The files are read only if one has been touched."""
    record = read_record(home)
    if not (record.get("ready") and daemon_runs(home)):
        return None
    if record.get("sourceTimes") == _times() or record.get("source") == _contents():
        return None
    return N_("The running daemon is another version than the installed one. Run `exf-weixin restart`.")


def _times() -> int:
    return sum(file.stat().st_mtime_ns + file.stat().st_size for file in _sources(_PACKAGE))


def _contents() -> int:
    return sum(zlib.crc32(Path(file).read_bytes()) for file in _sources(_PACKAGE))


def _sources(folder: str | Path) -> Iterator[os.DirEntry[str]]:
    for entry in os.scandir(folder):
        if entry.name.endswith(".py") and entry.is_file():
            yield entry
        elif entry.is_dir() and entry.name != "__pycache__":
            yield from _sources(entry.path)
