"""The chats last listed and the one selected, kept across restarts.

Every client runs a server of its own. Each goes by what it listed and selected itself, and reads the file only for
what it has not, so that another client cannot redirect its next message.
"""

import os
from collections.abc import Sequence
from contextlib import suppress

from filelock import FileLock

from exf_weixin.base.errors import UserError
from exf_weixin.base.files import read_json, user_path, write_json
from exf_weixin.base.home import Home
from exf_weixin.model import Json

_LOCK_SECONDS = 5


class Selection:
    def __init__(self, home: Home) -> None:
        folder = os.environ.get("CODEX_WECHAT_BRIDGE_STATE_DIR")
        self._path = (user_path(folder).absolute() if folder else home.root) / "codex-selection.json"
        self._listed: list[str] | None = None
        self._selected: str | None = None

    def remember_list(self, chat_ids: Sequence[str]) -> None:
        self._save(listed=list(chat_ids))
        self._listed = list(chat_ids)

    def numbered(self, number: int) -> str:
        listed = self._saved().get("listed") if self._listed is None else self._listed
        if not isinstance(listed, list) or not listed:
            raise UserError("not_listed", "No chats are listed. Call codex_list_tasks first.")
        if not 1 <= number <= len(listed):
            raise UserError("bad_number", f"The last list has the numbers 1 to {len(listed)}. Choose one of them.")
        return str(listed[number - 1])

    def select(self, chat_id: str) -> None:
        self._save(selected=chat_id)
        self._selected = chat_id

    def selected(self) -> str | None:
        if self._selected is None and isinstance(saved := self._saved().get("selected"), str):
            self._selected = saved
        return self._selected

    def _saved(self) -> Json:
        # A damaged file costs no more than choosing again.
        with suppress(UserError):
            return read_json(self._path, "bad_selection", "") or {}
        return {}

    def _save(self, **changes: object) -> None:
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(self._path.with_suffix(".lock"), timeout=_LOCK_SECONDS, mode=0o600):
            write_json(self._path, self._saved() | changes)
