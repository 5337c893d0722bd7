import re
import sqlite3
from contextlib import closing

import pytest

from exf_weixin.base.errors import UserError
from exf_weixin.model import Invoke, Job, Lane, TurnRecord
from exf_weixin.store import Store
from tests.engine.chat import ChatRig
from tests.support.marks import needs_file_modes

JOB = Job("one", "contact", "agent", "'); DROP TABLE jobs; --", 0)


@pytest.fixture
def store(tmp_path):
    with Store.open(tmp_path / "state.db") as store:
        yield store


@needs_file_modes
def test_a_commit_is_synchronous_and_the_files_are_private(store, tmp_path):
    store.jobs.add(JOB)
    assert store.jobs.get("one") == JOB and store._db.execute("PRAGMA synchronous").fetchone() == (2,)
    assert {path.name: path.stat().st_mode & 0o777 for path in tmp_path.glob("state.db*")} == dict.fromkeys(
        ("state.db", "state.db-wal", "state.db-shm"), 0o600
    )


def test_a_lane_cannot_have_two_calls(store):
    store.jobs.add(JOB._replace(invoke=Invoke.CALLING))
    with pytest.raises(sqlite3.IntegrityError):
        store.jobs.add(JOB._replace(key="two", invoke=Invoke.CALLING))


def test_callbacks_run_only_for_what_was_committed(store):
    ran = []
    with pytest.raises(KeyError), store.transaction():
        store.after_commit(lambda: ran.append("rolled back"))
        raise KeyError
    with store.transaction():
        store.after_commit(lambda: ran.append("kept"))
        with pytest.raises(KeyError), store.savepoint():
            store.jobs.add(JOB)
            store.after_commit(lambda: ran.append("undone"))
            raise KeyError
        assert ran == []
    assert ran == ["kept"] and store.jobs.live() == []


def test_a_private_queue_shares_histories_and_no_jobs(store, tmp_path):
    store.jobs.add(JOB)
    with Store.open(tmp_path / "state.db", private_queue=True) as private:
        private.jobs.add(JOB._replace(key="private"))
        private.turns.save(TurnRecord(Lane("terminal", "agent"), 1, 0, "q"))
        assert [job.key for job in private.jobs.live()] == ["private"]
    assert store.jobs.live() == [JOB] and store.turns.latest(Lane("terminal", "agent")).task == "q"


def test_a_later_releases_database_is_refused_untouched(tmp_path):
    with closing(sqlite3.connect(tmp_path / "state.db")) as db:
        db.execute("PRAGMA user_version = 999")
        with pytest.raises(UserError, match="Upgrade"):
            Store.open(tmp_path / "state.db")
        assert db.execute("SELECT count(*) FROM sqlite_master").fetchone() == (0,)


@pytest.mark.anyio
async def test_no_query_of_a_message_scans_what_has_accumulated(tmp_path):
    chat, statements = ChatRig(tmp_path), set()
    db, delivery = chat.store._db, chat.store.delivery
    db.set_trace_callback(statements.add)
    await chat.engine.start()
    for text in (
        "@dev ask make",
        "同意",
        "lose",
        "/status",
        "/retry",
        "/skip",
        "/new",
        "/pass 红红",
        "/cancel",
        "/more",
    ):
        await chat.say(text)
    delivery.cut(chat.replies[0], [("text", None)])
    bubble = delivery.fix("owner", "id", {}, delivery.waiting("owner"), None, 0)
    delivery.mark_sent(bubble, 0, "1", confirmed=True)
    _ = delivery.count_sent_since("owner", 0, 1), delivery.count_unconfirmed(), delivery.bubble_with_id("owner", "2")
    _ = (
        delivery.bubble_with_text("owner", "x"),
        delivery.bubbles_sent_around("owner", 0, 1),
        delivery.seems_blocked("owner"),
    )
    _ = chat.store.outbox.contacts_waiting(), chat.store.outbox.count_waiting(), chat.store.jobs.dead(20)
    await chat.engine.close()
    db.set_trace_callback(None)

    partial = {name for name, sql in db.execute("SELECT name, sql FROM sqlite_master") if "WHERE" in (sql or "")}
    plans = {(row[3], sql) for sql in statements for row in db.execute(f"EXPLAIN QUERY PLAN {sql}")}
    scans = {(step, sql) for step, sql in plans if re.match("SCAN (?!slow_commands|CONSTANT)", step)}
    assert len(statements) > 50 and {(step, sql) for step, sql in scans if step.split()[-1] not in partial} == set()
