"""What a Claude process writes about itself. None of it is documented, so any of it may be missing."""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from exf_weixin.agents.acp.claude import ClaudeHome
from exf_weixin.model import Json

PROGRAM = "claude"


class Status(NamedTuple):
    name: str = ""  # busy, waiting or idle; empty if unknown
    waiting_for: str = ""
    since: object = None

    @property
    def asks(self) -> bool:
        return self.name == "waiting" and self.waiting_for != "dialog open"  # that is a menu


class Process:
    def __init__(self, hello: Json) -> None:
        self.pid: int = hello["pid"]
        self.home = ClaudeHome({"CLAUDE_CONFIG_DIR": hello["claudeHome"] or "~/.claude"})
        self._is_pid_given = bool(hello.get("isPidGiven"))

    @property
    def has_ended(self) -> bool:
        """Where Claude gives a hook no process id, `pid` may be only the hook's shell."""
        return self._is_pid_given and not psutil.pid_exists(self.pid)

    def record(self) -> Json:
        return _read(self.home.root / "sessions" / f"{self.pid}.json")

    def status(self) -> Status:
        record = self.record()
        return Status(record.get("status") or "", record.get("waitingFor") or "", record.get("statusUpdatedAt"))

    def directory(self, event: Json) -> str:
        """Where the session can be resumed. A hook's own `cwd` follows the shell."""
        return str(self.record().get("cwd") or event.get("cwd") or "")

    def tasks(self, session_id: str) -> list[Json]:
        files = [path for path in (self.home.root / "tasks" / session_id).glob("*.json") if path.stem.isdecimal()]
        return [task for path in sorted(files, key=lambda path: int(path.stem)) if (task := _read(path))]


def _read(path: Path) -> Json:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(path.read_bytes()))
    return {}
