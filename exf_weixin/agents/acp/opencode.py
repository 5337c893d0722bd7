"""OpenCode's sessions, from its database."""

import os
import sqlite3
from collections.abc import Mapping
from contextlib import closing, suppress

from exf_weixin.agents.base import TITLE_CHARS
from exf_weixin.agents.process import AgentProcess
from exf_weixin.base.files import user_path
from exf_weixin.base.text import excerpt
from exf_weixin.computers.workspace import NoProgram
from exf_weixin.model import Chat

_LATEST = """
SELECT id, coalesce(title, ''), directory, time_updated / 1000.0 FROM {table}
WHERE parent_id IS NULL AND time_archived IS NULL ORDER BY time_updated DESC LIMIT ?
"""
_WITHDRAW_CLAIM = "UPDATE session_v2 SET time_suspended = NULL WHERE id = ? AND time_suspended IS NOT NULL"
_SECONDS = 10
_IN_PYTHON = "import sqlite3, sys; print(sqlite3.connect(sys.argv[1], 1, 0, None).execute(sys.argv[2]).rowcount)"


def stored_chats(env: Mapping[str, str], table: str, count: int) -> list[Chat]:
    """Newest first. Empty if this version stores them in another way."""
    with suppress(sqlite3.Error, TypeError), closing(_connect(env, "ro")) as database:
        rows = database.execute(_LATEST.format(table=table), (count,))
        return [Chat(id, excerpt(title, TITLE_CHARS), cwd, updated_at=at) for id, title, cwd, at in rows]
    return []


def withdraw_claim(env: Mapping[str, str], session_id: str) -> bool:
    """Whether there was one.

    Version 2 marks a session while a turn runs, and its background service restarts every marked one when it starts.
    No setting or call turns that off.
    """
    with suppress(sqlite3.Error), closing(_connect(env, "rw")) as database, database:
        return database.execute(_WITHDRAW_CLAIM, (session_id,)).rowcount > 0
    return False


def withdraw_claim_on_its_host(process: AgentProcess, session_id: str) -> bool:
    """With whichever of `sqlite3` and `python3` the host has. Also true where trying again is of no use."""
    workspace = process.workspace
    update = _WITHDRAW_CLAIM.replace("?", f"CAST(X'{session_id.encode().hex()}' AS TEXT)")
    with suppress(OSError):
        data = workspace.path_of(process.variable("XDG_DATA_HOME") or "~/.local/share")
        path = str(data / "opencode" / (process.variable("OPENCODE_DB") or "opencode.db"))
        if not workspace.look([path])[0]:
            return False
        in_sqlite = ("sqlite3", "-init", "/dev/null", "-cmd", ".timeout 1000", path, f"{update}; SELECT changes()")
        for argv in (in_sqlite, ("python3", "-I", "-c", _IN_PYTHON, path, update)):
            with suppress(NoProgram):
                return workspace.run(argv, _SECONDS).output.strip() == b"1"
        return True
    return False


def _connect(env: Mapping[str, str], mode: str) -> sqlite3.Connection:
    data = user_path(env.get("XDG_DATA_HOME") or os.environ.get("XDG_DATA_HOME") or "~/.local/share")
    path = data / "opencode" / (env.get("OPENCODE_DB") or os.environ.get("OPENCODE_DB") or "opencode.db")
    return sqlite3.connect(f"{path.absolute().as_uri()}?mode={mode}", uri=True, timeout=1)
