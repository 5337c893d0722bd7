"""Every turn, whoever started it. A conversation's history is its latest turns."""

from collections.abc import Sequence
from typing import Any

from exf_weixin.model import (
    HISTORY_TURNS,
    Conversation,
    Ending,
    Exchange,
    Lane,
    Plan,
    Report,
    TurnOutput,
    TurnRecord,
)
from exf_weixin.store.table import IN_LANE, Table, as_json, json_fields, json_list
from exf_weixin.store.turn_index import TurnIndex

_RUNS_TOLD = 3
_SELECT = """SELECT id, contact, agent_id, track, conversation_id, began_at, task, cwd, is_command, ended_at, ending,
    report, job_key, took_in_text FROM turns"""


def _record(row: Sequence[Any]) -> TurnRecord:
    conversation_id, began_at, task, cwd, is_command, ended_at, ending, report, job_key, took_in_text = row[4:]
    progress = ended_at, ending and Ending(ending), _report(report)
    lane = Lane(*row[1:4])
    return TurnRecord(
        lane, conversation_id, began_at, task, cwd, bool(is_command), *progress, row[0], job_key, bool(took_in_text)
    )


def _report(stored: str) -> Report:
    report = Report(**json_fields(stored))
    return report._replace(plan=Plan(*report.plan)) if report.plan else report


class Turns(Table):
    def save(self, turn: TurnRecord) -> int:
        """Adds one that has no id yet. Returns its id."""
        progress = turn.task, turn.ended_at, turn.ending, as_json(turn.report._asdict())
        if turn.id:
            self._run(
                "UPDATE turns SET task = ?, ended_at = ?, ending = ?, report = ? WHERE id = ?", *progress, turn.id
            )
            return turn.id
        sql = """INSERT INTO turns (contact, agent_id, track, conversation_id, began_at, cwd, is_command,
                 job_key, task, ended_at, ending, report) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"""
        fixed = turn.conversation_id, turn.began_at, turn.cwd, turn.is_command, turn.job_key
        return self._insert(sql, *turn.lane, *fixed, *progress)

    def remove(self, id: int) -> None:
        TurnIndex(self._db).drop(id)
        self._run("DELETE FROM turns WHERE id = ?", id)

    def get(self, id: int) -> TurnRecord | None:
        return self._first("id = ?", id)

    def latest(self, lane: Lane) -> TurnRecord | None:
        """An agent's own commands, such as /usage, aside."""
        return self._first(f"{IN_LANE} AND NOT is_command ORDER BY id DESC", *lane)

    def latest_of_agent(self, lane: Lane) -> TurnRecord | None:
        """In any of the conversations that this contact has with this agent."""
        last = "SELECT max(id) FROM turns WHERE contact = ? AND agent_id = ?"
        return self._first(f"id = ({last})", lane.contact, lane.agent_id)

    def of_the_job_before(self, turn: TurnRecord) -> TurnRecord | None:
        """In the same conversation."""
        others = "conversation_id = ? AND id < ? AND job_key IS NOT ? AND NOT is_command"
        return self._first(
            f"{IN_LANE} AND {others} ORDER BY id DESC", *turn.lane, turn.conversation_id, turn.id, turn.job_key
        )

    def latest_run(self, schedule_id: int) -> TurnRecord | None:
        run = "SELECT contact, agent_id, track FROM conversations WHERE schedule_id = ? ORDER BY id DESC LIMIT 1"
        return self._first(f"(contact, agent_id, track) = ({run}) ORDER BY id", schedule_id)

    def running(self, contact: str | None = None) -> list[TurnRecord]:
        sql = f"{_SELECT} INDEXED BY turns_running WHERE ended_at IS NULL AND contact = coalesce(?, contact)"
        return [_record(row) for row in self._run(sql, contact)]

    def lanes_ended_since(self, contact: str, time: float) -> list[Lane]:
        """Of a schedule's runs, only the latest."""
        sql = """SELECT turns.contact, turns.agent_id, turns.track, max(turns.id) FROM turns INDEXED BY turns_by_end
                 LEFT JOIN conversations ON conversations.id = conversation_id
                 WHERE turns.contact = ? AND ended_at > ? AND NOT is_command
                 GROUP BY turns.agent_id, coalesce(schedule_id, turns.track) ORDER BY 4"""
        return [Lane(*row[:3]) for row in self._run(sql, contact, time)]

    # What a turn produced.

    def keep_output(self, id: int, output: TurnOutput) -> None:
        TurnIndex(self._db).drop(id)
        sql = "UPDATE turns SET assistant = ?, diffs = ?, pictures = ? WHERE id = ?"
        self._run(sql, output.answer, output.diffs, as_json(output.pictures), id)

    def output(self, id: int) -> TurnOutput:
        row = self._row("SELECT assistant, diffs, pictures FROM turns WHERE id = ?", id)
        return TurnOutput(row[0], row[1], json_list(row[2])) if row else TurnOutput()

    def texts(self, id: int) -> tuple[str, str]:
        """What was asked, and the answer."""
        row = self._row("SELECT user, assistant FROM turns WHERE id = ?", id)
        return (row[0], row[1]) if row else ("", "")

    def was_posted(self, id: int) -> bool:
        return bool(self._value("SELECT posted FROM turns WHERE id = ?", id))

    def any_asked_since(self, job_key: str, conversation_id: int) -> bool:
        """Whether anybody has prompted this conversation's session after that job's turn, as in a terminal."""
        sql = """SELECT 1 FROM turns CROSS JOIN conversations ON conversations.id = conversation_id
                 WHERE turns.id > (SELECT id FROM turns WHERE job_key = ? ORDER BY id DESC LIMIT 1)
                 AND task != '' AND NOT is_command
                 AND session_id = (SELECT session_id FROM conversations WHERE id = ?)"""
        return bool(self._value(sql, job_key, conversation_id))

    def mark_posted(self, id: int) -> None:
        """Its answer is now the latest that its contact was sent."""
        latest = "SELECT max(posted) FROM turns AS other WHERE other.contact = turns.contact AND posted IS NOT NULL"
        self._run(f"UPDATE turns SET posted = coalesce(({latest}), 0) + 1, forward_at = NULL WHERE id = ?", id)

    def last_posted(self, contact: str) -> TurnRecord | None:
        """The latest answer that the contact was sent."""
        condition = "contact = ? AND posted IS NOT NULL AND NOT is_command AND assistant != ''"
        return self._first(f"{condition} ORDER BY posted DESC", contact)

    def last_with_output(self, lane: Lane) -> TurnRecord | None:
        has_output = "(pictures != '[]' OR assistant != '')"
        return self._first(f"{IN_LANE} AND NOT is_command AND {has_output} ORDER BY id DESC", *lane)

    # The history.

    def remember(self, id: int, history_id: int, turn: Exchange) -> None:
        """The answer is the one in its output."""
        TurnIndex(self._db).drop(id)
        sql = "UPDATE turns SET history_id = ?, user = ?, steps = ?, thinking = ?, files = ? WHERE id = ?"
        self._run(sql, history_id, turn.user, as_json(turn.steps), turn.thinking, as_json(turn.files), id)

    def mark_foreign_text(self, id: int, sources: Sequence[str]) -> None:
        self._run("UPDATE turns SET took_in_text = 1, sources = ? WHERE id = ?", as_json(sources), id)

    def in_history(self, conversation: Conversation, up_to: int = 2**62) -> list[TurnRecord]:
        """Oldest first, as it was after the turn `up_to`."""
        sql = f"{_SELECT} WHERE history_id = ? AND id <= ? ORDER BY id DESC LIMIT ?"
        return [_record(row) for row in self._run(sql, conversation.history_id, up_to, HISTORY_TURNS)][::-1]

    def sources(self, conversation: Conversation) -> list[str]:
        sql = "SELECT sources FROM turns WHERE history_id = ? ORDER BY id DESC LIMIT ?"
        return [each for row in self._column(sql, conversation.history_id, HISTORY_TURNS) for each in json_list(row)]

    def history(self, conversation: Conversation) -> list[Exchange]:
        sql = "SELECT user, assistant, steps, thinking, files FROM turns WHERE history_id = ? ORDER BY id DESC LIMIT ?"
        return [
            Exchange(row[0], row[1], json_list(row[2]), row[3], json_list(row[4]))
            for row in self._run(sql, conversation.history_id, HISTORY_TURNS)
        ][::-1]

    def latest_files(self, id: int) -> tuple[str, ...]:
        """The paths of this turn's attachments, or else of the latest that its history had by then."""
        sql = """SELECT files FROM turns WHERE id <= ?1 AND history_id = (SELECT history_id FROM turns WHERE id = ?1)
                 ORDER BY id DESC LIMIT ?2"""
        return next(filter(None, map(json_list, self._column(sql, id, HISTORY_TURNS))), ())

    def files_just_aged_out(self, conversation: Conversation) -> tuple[str, ...]:
        """Those of the latest turn that is no longer in the history."""
        sql = "SELECT files FROM turns WHERE history_id = ? ORDER BY id DESC LIMIT 1 OFFSET ?"
        row = self._row(sql, conversation.history_id, HISTORY_TURNS)
        return json_list(row[0]) if row else ()

    # What schedules have said, until their agent's chat has heard of it.

    def mark_untold(self, id: int) -> None:
        self._run("UPDATE turns SET untold = 1 WHERE id = ?", id)

    def untold(self, chat: Lane) -> list[TurnRecord]:
        """The latest few, oldest first."""
        sql = f"{_SELECT} INDEXED BY turns_untold WHERE contact = ? AND agent_id = ? AND untold = 1"
        rows = self._run(f"{sql} ORDER BY id DESC LIMIT ?", chat.contact, chat.agent_id, _RUNS_TOLD)
        return [_record(row) for row in rows][::-1]

    def mark_told(self, chat: Lane, up_to: int) -> None:
        sql = """UPDATE turns INDEXED BY turns_untold SET untold = 0
                 WHERE contact = ? AND agent_id = ? AND untold = 1 AND id <= ?"""
        self._run(sql, chat.contact, chat.agent_id, up_to)

    # Terminals' answers that go to the phone unless someone follows them up at the desk.

    def forward_at(self, id: int, time: float) -> None:
        self._run("UPDATE turns SET forward_at = ? WHERE id = ?", time, id)

    def forward_none(self, lane: Lane) -> None:
        sql = f"UPDATE turns INDEXED BY turns_to_forward SET forward_at = NULL WHERE forward_at NOT NULL AND {IN_LANE}"
        self._run(sql, *lane)

    def next_to_forward(self) -> tuple[int, float] | None:
        """Its id, and when."""
        row = self._row("SELECT id, forward_at FROM turns WHERE forward_at NOT NULL ORDER BY forward_at LIMIT 1")
        return (row[0], row[1]) if row else None

    def _first(self, condition: str, *values: object) -> TurnRecord | None:
        row = self._row(f"{_SELECT} WHERE {condition} LIMIT 1", *values)
        return _record(row) if row else None
