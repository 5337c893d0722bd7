"""What Claude Code keeps on disk, where ACP does not tell: who has a session open, and what was added to it.

Two processes that write one session fork it without a word, and the next resume loses one side's turns.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path, PurePath
from typing import TypeVar

import psutil

from exf_weixin.base.files import user_path
from exf_weixin.base.reaper import is_author_of
from exf_weixin.base.text import object_in
from exf_weixin.model import Json

P = TypeVar("P", bound=PurePath)

TAIL_BYTES = 4 * 2**20
USAGE_LIMIT = re.compile(r"(hit|reached) your [^.·\n]{0,40}limit|usage limit|out of (extra )?usage", re.IGNORECASE)


class ClaudeHome:
    def __init__(self, env: Mapping[str, str] = {}) -> None:
        self.root = user_path(env.get("CLAUDE_CONFIG_DIR") or os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")

    def open_sessions(self, besides: int | None = None) -> dict[str, Json]:
        """By id, each with its `status`. Those of the process `besides` and its children are left out."""
        found = {}
        for path in self.root.glob("sessions/*.json"):
            with suppress(OSError, ValueError, KeyError, TypeError, psutil.Error):
                process = psutil.Process((record := json.loads(path.read_bytes()))["pid"])
                real = is_author_of(process, path)  # the file outlives a crash
                if real and besides not in (process.pid, *(parent.pid for parent in process.parents())):
                    found[record["sessionId"]] = record
        return found

    def has_unreadable_session(self) -> bool:
        """Whether a running process has a file that `open_sessions` passes over."""
        for path in self.root.glob("sessions/*.json"):
            with suppress(OSError, ValueError, psutil.Error):
                if is_author_of(psutil.Process(int(path.stem)), path) and not names_a_session(path.read_bytes()):
                    return True
        return False

    def has_turn_since(self, session_id: str, time: float) -> bool:
        path = self._transcript(session_id)
        if not path or path.stat().st_mtime <= time:
            return False
        return time_of_last_turn(self._latest_first(path)) > time

    def last_answer(self, session_id: str) -> str:
        return last_answer_in(self._latest_first(path)) if (path := self._transcript(session_id)) else ""

    def limit_ends_at(self, session_id: str) -> float | None:
        """If the session's last answer is the error of a usage limit that names its end."""
        for entry in self._latest_first(path) if (path := self._transcript(session_id)) else ():
            match entry:
                case {"quotaLimits": {"resetsAt": int(at) | float(at)}, "isApiErrorMessage": True}:
                    return at
                case {"type": "user" | "assistant"}:
                    break
        return None

    def continues_after_a_limit(self, cwd: str) -> bool:
        """Whether its terminal goes on by itself then. Of the files that say, the last wins."""
        continues = True
        for path in self.settings_files(cwd):
            with suppress(OSError, ValueError, AttributeError):
                continues = bool(json.loads(path.read_bytes()).get("autoContinueAtUsageLimit", continues))
        return continues

    def settings_files(self, cwd: str) -> list[Path]:
        return settings_files(self.root, Path(cwd))

    def _transcript(self, session_id: str) -> Path | None:
        return next(self.root.glob(f"projects/*/{session_id}.jsonl"), None) if is_safe_id(session_id) else None

    def _latest_first(self, path: Path) -> Iterator[Json]:
        """Only the end is read: a transcript can have hundreds of megabytes."""
        with path.open("rb") as file:
            file.seek(max(path.stat().st_size - TAIL_BYTES, 0))
            return entries_in(file.read())


def settings_files(root: P, directory: P) -> list[P]:
    return [root / "settings.json", *(directory / ".claude" / f"settings{part}.json" for part in ("", ".local"))]


def is_safe_id(session_id: str) -> bool:
    return session_id.replace("-", "").isalnum()


def entries_in(tail: bytes) -> Iterator[Json]:
    """Of a transcript, the latest first, as the functions below want them."""
    for line in reversed(tail.split(b"\n")):
        if (entry := object_in(line)) is not None:
            yield entry


def time_of_last_turn(entries: Iterable[Json]) -> float:
    latest = next((each for each in entries if each.get("type") in ("user", "assistant")), {})
    return datetime.fromisoformat(latest.get("timestamp", "2000-01-01")).timestamp()


def last_answer_in(entries: Iterable[Json]) -> str:
    for entry in entries:
        match entry:
            case {"type": "assistant", "message": {"content": [*blocks]}} if not entry.get("isSidechain"):
                if text := "".join(str(block.get("text") or "") for block in blocks if isinstance(block, dict)):
                    return text
    return ""


def names_a_session(record: bytes) -> bool:
    match object_in(record):
        case {"pid": int(), "sessionId": str()}:
            return True
    return False
