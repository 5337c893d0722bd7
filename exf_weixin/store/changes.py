"""What turns did to their directories, and which directories have snapshots."""

from collections.abc import Sequence
from typing import Any

from exf_weixin.model import Lane
from exf_weixin.model.snapshots import Changeset, Gap
from exf_weixin.store.table import Table, as_json, json_fields

_COLUMNS = "contact, agent_id, track, conversation_id, directory, began_at, turn_id, file_count, details"
_DETAILS = (
    *("title", "marks", "gap", "ended_late", "beside", "spared", "shared", "by_command"),
    *("reversal", "reversing", "undone_at", "is_settled"),
)
_OF_ITS_CONVERSATION = "FROM conversations WHERE conversations.id = conversation_id"
_BY_A_SCHEDULE = f"""file_count > 0 AND NOT coalesce(json_array_length(details, '$.beside'), 0)
    AND (SELECT kind {_OF_ITS_CONVERSATION}) = 'schedule'"""
# What a schedule's run has changed also belongs to its agent's chat, unless it may be the work of another beside it.
# A kept trial has no turn, and belongs to every conversation of its project.
_PLACE = f"""contact = ?1 AND directory = ?5 AND coalesce((SELECT host {_OF_ITS_CONVERSATION}), '') = ?4
    AND (agent_id = ?2 AND (track = ?3 OR ?3 = '' AND {_BY_A_SCHEDULE}) OR turn_id IS NULL)"""


def _changeset(row: Sequence[Any]) -> Changeset:
    *place, file_count, stored, undone, id = row
    found = Changeset(Lane(*place[:3]), *place[3:])._replace(file_count=file_count, id=id, **json_fields(stored))
    return found._replace(gap=found.gap and Gap(found.gap), is_undone=undone is not None)


class Changes(Table):
    def save(self, changeset: Changeset) -> int:
        """Returns its id. Only `set_undone` stores whether it is undone."""
        details = as_json({name: getattr(changeset, name) for name in _DETAILS})
        if changeset.id:
            sql = "UPDATE changesets SET file_count = ?, details = ? WHERE id = ?"
            self._run(sql, changeset.file_count, details, changeset.id)
            return changeset.id
        place = changeset.conversation_id, changeset.directory, changeset.began_at, changeset.turn_id
        sql = f"INSERT OR REPLACE INTO changesets ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
        return self._insert(sql, *changeset.lane, *place, changeset.file_count, details)

    def set_undone(self, id: int, *, is_undone: bool) -> None:
        count = "(SELECT coalesce(max(undone), 0) + 1 FROM changesets)" if is_undone else "NULL"
        self._run(f"UPDATE changesets SET undone = {count} WHERE id = ?", id)

    def get(self, id: int) -> Changeset | None:
        return next(iter(self._all("id = ?", id)), None)

    def of_turn(self, turn_id: int) -> Changeset | None:
        return next(iter(self._all("turn_id = ?", turn_id)), None)

    def to_undo(self, lane: Lane, host: str, directory: str, limit: int) -> list[Changeset]:
        """Those that have changed something, or may have, newest first."""
        condition = f"{_PLACE} AND undone IS NULL AND file_count IS NOT 0 ORDER BY id DESC LIMIT ?6"
        return self._all(condition, *lane, host, directory, limit)

    def to_redo(self, lane: Lane, host: str, directory: str) -> Changeset | None:
        undone = self._all(f"{_PLACE} AND undone IS NOT NULL ORDER BY undone DESC", *lane, host, directory)
        return next((each for each in undone if each.reversal), None)

    def undone_by(self, contact: str) -> list[Changeset]:
        """Those that /redo can bring back, the last undone first."""
        undone = self._all("contact = ? AND undone IS NOT NULL ORDER BY undone DESC", contact)
        return [each for each in undone if each.reversal]

    def any_undone(self, job_keys: tuple[str, str], since: float) -> bool:
        """Whether /undo has taken back a turn of either job that ended after that time."""
        turn = "SELECT 1 FROM turns WHERE turns.id = turn_id AND job_key IN (?, ?) AND ended_at >= ?"
        return any(each.reversal for each in self._all(f"undone IS NOT NULL AND EXISTS ({turn})", *job_keys, since))

    def unended(self) -> list[Changeset]:
        found = self._all("file_count IS NULL AND json_extract(details, '$.gap') IS NULL")
        return [each for each in found if each.is_open]

    def remove_of_turn(self, turn_id: int) -> None:
        self._run("DELETE FROM changesets WHERE turn_id = ?", turn_id)

    def note_snapshot(self, host: str, directory: str, now: float) -> None:
        self._run("INSERT OR REPLACE INTO snapshotted VALUES (?, ?, ?)", host, directory, now)

    def snapshotted(self) -> list[tuple[str, str, float]]:
        """Each host and directory, and about when its last snapshot was taken."""
        return self._run("SELECT host, directory, used_at FROM snapshotted").fetchall()

    def forget_snapshots(self, host: str, directory: str) -> None:
        self._run("DELETE FROM snapshotted WHERE host = ? AND directory = ?", host, directory)

    def _all(self, condition: str, *values: object) -> list[Changeset]:
        sql = f"SELECT {_COLUMNS}, undone, id FROM changesets WHERE {condition}"
        return [_changeset(row) for row in self._run(sql, *values)]
