"""What `claude.py` finds on this computer, found on another. Every method blocks, and raises OSError."""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import PurePath

from exf_weixin.agents.acp import claude
from exf_weixin.agents.remote_process import RemoteProcess
from exf_weixin.base.reaper import AUTHOR_SECONDS
from exf_weixin.model import Json

_SECONDS = 30
_RECORD_BYTES = 2**16
_FIRST_TAIL_BYTES = 2**17  # nearly always enough, and it is read before every turn
_TAIL = 'for file in "$1"/projects/*/"$2".jsonl; do exec tail -c "$3" "$file"; done'


class RemoteClaudeHome:
    def __init__(self, process: RemoteProcess) -> None:
        self._process = process

    @cached_property
    def root(self) -> PurePath:
        return self._process.workspace.path_of(self._process.variable("CLAUDE_CONFIG_DIR") or "~/.claude")

    def open_sessions(self, besides: int | None = None) -> dict[str, Json]:
        """With `besides`, which is the id of our ssh, those of the agent behind it are left out."""
        records = (json.loads(record) for record in self._live_records(bool(besides)) if claude.names_a_session(record))
        return {record["sessionId"]: record for record in records}

    def has_unreadable_session(self) -> bool:
        return not all(map(claude.names_a_session, self._live_records(besides_ours=False)))

    def has_turn_since(self, session_id: str, time: float) -> bool:
        """`time` is by our clock."""
        return claude.time_of_last_turn(self._latest_first(session_id)) > time + self._most_ahead()

    def last_answer(self, session_id: str) -> str:
        return claude.last_answer_in(self._latest_first(session_id))

    def settings_files(self, cwd: str) -> list[PurePath]:
        return claude.settings_files(self.root, self._process.workspace.path_of(cwd))

    def _live_records(self, besides_ours: bool) -> list[bytes]:
        """A file is named after its process, and outlives a crash."""
        folder, running = self._process.workspace.at(self.root / "sessions"), self._process.neighbours()
        authors = {f"{pid}.json": each for pid, each in running.items() if not (besides_ours and each.is_marked)}
        names = [name for name in folder.names_starting("") if name in authors]
        written = ((name, entry.written_at) for name, entry in zip(names, folder.look(names), strict=True) if entry)
        live = [name for name, at in written if authors[name].started_at <= at + AUTHOR_SECONDS]
        return folder.heads(live, _RECORD_BYTES)

    def _latest_first(self, session_id: str) -> Iterator[Json]:
        """The latest come twice where the first look was too short."""
        for limit in (_FIRST_TAIL_BYTES, claude.TAIL_BYTES) if claude.is_safe_id(session_id) else ():
            tail = self._output("sh", "-c", _TAIL, "sh", str(self.root), session_id, str(limit))
            yield from claude.entries_in(tail)
            if len(tail) < limit:
                return

    def _most_ahead(self) -> float:
        """How far its clock is ahead of ours, at most."""
        asked_at, said = time.time(), self._output("date", "+%s.%N")
        with suppress(ValueError):
            return float(said) - asked_at
        return int(said.partition(b".")[0]) + 1 - asked_at  # an older `date` knows no fractions

    def _output(self, *argv: str) -> bytes:
        return self._process.workspace.at("/").run(argv, _SECONDS, most_bytes=claude.TAIL_BYTES + 1).output
