"""OpenCode's sessions, from its database."""

import os
import sqlite3
from collections.abc import Mapping
from contextlib import closing, suppress

from exf_weixin.base.files import user_path
from exf_weixin.base.text import excerpt
from exf_weixin.model import Chat

_LATEST = """
SELECT id, coalesce(title, ''), directory, time_updated / 1000.0 FROM {table}
WHERE parent_id IS NULL AND time_archived IS NULL ORDER BY time_updated DESC LIMIT ?
"""


def stored_chats(env: Mapping[str, str], table: str, count: int) -> list[Chat]:
    """Newest first. Empty if this version stores them in another way."""
    data = user_path(env.get("XDG_DATA_HOME") or os.environ.get("XDG_DATA_HOME") or "~/.local/share")
    address = f"{(data / 'opencode' / 'opencode.db').absolute().as_uri()}?mode=ro"
    with suppress(sqlite3.Error, TypeError), closing(sqlite3.connect(address, uri=True, timeout=1)) as database:
        rows = database.execute(_LATEST.format(table=table), (count,))
        return [Chat(id, excerpt(title, 80), cwd, updated_at=at) for id, title, cwd, at in rows]
    return []
