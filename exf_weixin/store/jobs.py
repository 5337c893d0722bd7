"""The queue. Each condition on `status` is spelled as its partial index spells it, or SQLite would scan."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from exf_weixin.model import Conversation, Invoke, Job, Lane, Origin, Reason, SlowCommand, Status
from exf_weixin.store.table import IN_LANE, Table, as_json, json_list

_LIVE = "status IN ('queued', 'held')"
_DEAD = "status IN ('dead', 'discarded')"
_RETRIABLE = "status IN ('held', 'dead')"
_COUNTED = f"contact = ? AND {_RETRIABLE} AND status = 'dead' AND NOT dismissed"
_IN_LINE = f"{IN_LANE} AND {_LIVE} AND origin != 'shell'"  # a shell command runs beside its lane
_SHELL = f"{_LIVE} AND origin = 'shell'"
# A message that was steered into a turn is retried or skipped with that turn's job, so lists leave it out.
_ON_ITS_OWN = "NOT EXISTS (SELECT 1 FROM jobs AS turn WHERE turn.key = jobs.joined AND turn.status = jobs.status)"
# /later marks all the jobs of a message. Where agents take turns in a directory, the first has no such mark.
_IN_TURN = "EXISTS (SELECT 1 FROM jobs AS other WHERE other.message_key = jobs.message_key AND NOT other.later)"
_COLUMNS = ", ".join(Job._fields)
# For lists, which would otherwise read every message whole.
_BRIEF = ", ".join({"text": "substr(text, 1, 200)", "quoted": "''"}.get(name, name) for name in Job._fields)
_PROGRESS = (
    "queued_at",
    "status",
    "invoke",
    "task_id",
    "attempts",
    "last_error",
    "next_retry_at",
    "reason",
    "ended_at",
    "joined",
    "dismissed",
    "cause",
    "auto",
    "goes_on",
    "resets_at",
)
_ADD = f"INSERT INTO jobs ({_COLUMNS}) VALUES ({', '.join('?' * len(Job._fields))})"
_SAVE = f"UPDATE jobs SET {', '.join(f'{name} = ?' for name in _PROGRESS)} WHERE key = ?"
_progress_of = attrgetter(*_PROGRESS)


def _job(row: Sequence[Any]) -> Job:
    stored: Any = Job._make(row)
    job: Job = stored._replace(
        attachments=json_list(stored.attachments),
        status=Status(stored.status),
        invoke=Invoke(stored.invoke),
        reason=stored.reason and Reason(stored.reason),
        origin=Origin(stored.origin),
        named=json_list(stored.named),
        later=bool(stored.later),
        awaited=bool(stored.awaited),
        dismissed=bool(stored.dismissed),
        auto=bool(stored.auto),
        goes_on=bool(stored.goes_on),
        quotes_foreign_text=bool(stored.quotes_foreign_text),
    )
    return job


class Jobs(Table):
    def add(self, job: Job) -> None:
        self._run(_ADD, *(as_json(value) if isinstance(value, tuple) else value for value in job))

    def save(self, job: Job) -> None:
        self._run(_SAVE, *_progress_of(job), job.key)

    def move_to_back(self, key: str) -> None:
        self._run("UPDATE jobs SET position = (SELECT max(position) + 1 FROM jobs) WHERE key = ?", key)

    def move_to_front(self, key: str) -> None:
        self._run("UPDATE jobs SET position = (SELECT min(position) - 1 FROM jobs) WHERE key = ?", key)

    def readdress(self, key: str, conversation: Conversation) -> None:
        sql = "UPDATE jobs SET agent_id = ?, track = ?, conversation_id = ? WHERE key = ?"
        self._run(sql, conversation.lane.agent_id, conversation.lane.track, conversation.id, key)

    def get(self, key: str) -> Job | None:
        return self._one("WHERE key = ?", key)

    def exists(self, key: str) -> bool:
        return bool(self._value("SELECT 1 FROM jobs WHERE key = ?", key))

    def head(self, lane: Lane) -> Job | None:
        return self._one(f"WHERE {_IN_LINE} ORDER BY position LIMIT 1", *lane)

    def is_held(self, lane: Lane) -> bool:
        sql = f"SELECT status FROM jobs WHERE {_IN_LINE} ORDER BY position LIMIT 1"
        return bool(self._value(sql, *lane) == Status.HELD)

    def shell_in(self, lane: Lane) -> Job | None:
        return self._one(f"WHERE {IN_LANE} AND {_SHELL} ORDER BY position LIMIT 1", *lane)

    def shell_keys(self, lane: Lane) -> list[str]:
        return self._column(f"SELECT key FROM jobs WHERE {IN_LANE} AND {_SHELL} ORDER BY position", *lane)

    def live_shells(self) -> list[Job]:
        return self._all(f"INDEXED BY jobs_live WHERE {_SHELL} ORDER BY position")

    def lanes(self) -> list[Lane]:
        return [Lane(*row) for row in self._run(f"SELECT DISTINCT contact, agent_id, track FROM jobs WHERE {_LIVE}")]

    def set_attachments(self, key: str, ids: Sequence[int]) -> None:
        self._run("UPDATE jobs SET attachments = ? WHERE key = ?", as_json(ids), key)

    def of_message(self, contact: str, message_key: str) -> list[Job]:
        """A message has a job for each conversation that it names."""
        return self._all("WHERE message_key = ? AND +contact = ? ORDER BY position", message_key, contact)

    def next_to_steer(self, lane: Lane) -> Job | None:
        """The first of the person's own messages that waits behind the lane's head, those sent with /later aside.

        None if that one waits in turn: its writer did not put it off, so no later words may pass it.
        """
        job = self._one(
            f"""WHERE {IN_LANE} AND {_LIVE} AND origin IN ('message', 'files') AND (NOT later OR {_IN_TURN})
                AND invoke NOT IN ('calling', 'steered') ORDER BY position LIMIT 1""",
            *lane,
        )
        return job if job and not job.later else None

    def joined_to(self, key: str) -> list[Job]:
        """The messages that were steered into this job's turn."""
        return self._all("WHERE joined = ? ORDER BY position", key)

    def with_its_turn(self, job: Job) -> list[Job]:
        """The job, and the messages that were steered into its turn and have shared its fate so far."""
        return [job, *(other for other in self.joined_to(job.key) if other.status is job.status)]

    def asked_by(self, key: str) -> list[Job]:
        """The tasks that this job's turn gave to teammates."""
        return self._all("WHERE asker = ? ORDER BY position", key)

    def awaited(self, asker: str | None = None) -> list[str]:
        return self._column("SELECT key FROM jobs WHERE awaited = 1 AND asker = coalesce(?, asker)", asker)

    def keep_result(self, key: str, answer: str) -> None:
        self._run("UPDATE jobs SET result = ? WHERE key = ?", answer, key)

    def result(self, key: str) -> str | None:
        answer: str | None = self._value("SELECT result FROM jobs WHERE key = ?", key)
        return answer

    def set_awaited(self, key: str, awaited: bool) -> bool:
        """False if it was so already."""
        return self._run("UPDATE jobs SET awaited = ?1 WHERE key = ?2 AND awaited != ?1", awaited, key).rowcount > 0

    def count_live(self, contact: str | None = None) -> int:
        if contact is None:
            return int(self._value(f"SELECT count(*) FROM jobs WHERE {_LIVE}"))
        return int(self._value(f"SELECT count(*) FROM jobs WHERE contact = ? AND {_LIVE}", contact))

    def count_in(self, lane: Lane) -> int:
        return int(self._value(f"SELECT count(*) FROM jobs WHERE {_IN_LINE}", *lane))

    def count_dead(self) -> int:
        return int(self._value(f"SELECT count(*) FROM jobs WHERE {_DEAD}"))

    def count_held(self) -> int:
        return int(self._value(f"SELECT count(*) FROM jobs WHERE {_LIVE} AND status = 'held'"))

    def any_goes_on_later(self, contact: str | None = None) -> bool:
        """Whether a held job waits for the end of a usage limit."""
        sql = f"""SELECT 1 FROM jobs INDEXED BY jobs_live WHERE {_LIVE} AND status = 'held'
                  AND next_retry_at IS NOT NULL AND contact = coalesce(?, contact)"""
        return bool(self._value(sql, contact))

    def count_set_aside(self, contact: str) -> int:
        """The dead letters that the phone still counts."""
        return int(self._value(f"SELECT count(*) FROM jobs WHERE {_COUNTED} AND {_ON_ITS_OWN}", contact))

    def dismiss(self, contact: str) -> None:
        self._run(f"UPDATE jobs SET dismissed = 1 WHERE {_COUNTED}", contact)

    # The lists hold only the start of each text.

    def live(self, limit: int = -1) -> list[Job]:
        return self._brief(f"INDEXED BY jobs_live WHERE {_LIVE} ORDER BY position LIMIT ?", limit)

    def live_in(self, lane: Lane) -> list[Job]:
        return self._brief(f"WHERE {_IN_LINE} ORDER BY position", *lane)

    def live_of(self, contact: str) -> list[Job]:
        return self._brief(f"WHERE contact = ? AND {_LIVE} ORDER BY position", contact)

    def held_of(self, contact: str) -> list[Job]:
        return [job for job in self.live_of(contact) if job.status is Status.HELD]

    def with_auto(self, contact: str) -> list[Job]:
        """The live ones that have a yes in advance."""
        return self._all(f"WHERE contact = ? AND {_LIVE} AND auto ORDER BY position", contact)

    def dead(self, limit: int = -1) -> list[Job]:
        """The latest `limit`, oldest first."""
        return self._brief(f"WHERE {_DEAD} ORDER BY ended_at DESC, position DESC LIMIT ?", limit)[::-1]

    def retriable(self, contact: str, limit: int) -> list[Job]:
        """The latest `limit` held jobs and dead letters, oldest first."""
        condition = f"WHERE contact = ? AND {_RETRIABLE} AND {_ON_ITS_OWN} ORDER BY position DESC LIMIT ?"
        return self._brief(condition, contact, limit)[::-1]

    def _one(self, condition: str, *values: object) -> Job | None:
        row = self._row(f"SELECT {_COLUMNS} FROM jobs {condition}", *values)
        return _job(row) if row else None

    def _all(self, condition: str, *values: object) -> list[Job]:
        return [_job(row) for row in self._run(f"SELECT {_COLUMNS} FROM jobs {condition}", *values)]

    def _brief(self, condition: str, *values: object) -> list[Job]:
        return [_job(row) for row in self._run(f"SELECT {_BRIEF} FROM jobs {condition}", *values)]


class SlowCommands(Table):
    def add(self, lane: Lane, conversation_id: int, name: str, arguments: Sequence[str]) -> None:
        sql = """INSERT INTO slow_commands (contact, agent_id, track, conversation_id, name, arguments)
                 VALUES (?, ?, ?, ?, ?, ?)"""
        self._run(sql, *lane, conversation_id, name, as_json(arguments))

    def lanes(self) -> list[Lane]:
        return [Lane(*row) for row in self._run("SELECT DISTINCT contact, agent_id, track FROM slow_commands")]

    def names_of(self, contact: str) -> list[str]:
        return self._column("SELECT name FROM slow_commands WHERE contact = ?", contact)

    def conversations_of(self, *names: str) -> list[int]:
        return [id for id, name in self._run("SELECT conversation_id, name FROM slow_commands") if name in names]

    def first(self, lane: Lane) -> SlowCommand | None:
        sql = f"SELECT id, conversation_id, name, arguments FROM slow_commands WHERE {IN_LANE} ORDER BY id LIMIT 1"
        row = self._row(sql, *lane)
        return SlowCommand(row[0], lane, row[1], row[2], json_list(row[3])) if row else None

    def remove(self, id: int) -> None:
        self._run("DELETE FROM slow_commands WHERE id = ?", id)
