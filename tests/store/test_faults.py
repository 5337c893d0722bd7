"""Each storage fault has its own cause, and only one that can pass is retried."""

import errno
import os
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest

from exf_weixin.model import Job
from exf_weixin.store import Store, StoreError, integrity
from exf_weixin.store.faults import Fault, explain, fault_of
from exf_weixin.store.watch import rescued
from tests.support.marks import not_on_windows

JOB = Job("one", "contact", "agent", "text", 0)
HELD_OPEN = not_on_windows("Windows lets nobody delete or replace an open database")


@pytest.fixture
def path(tmp_path):
    with Store.open(tmp_path / "state.db") as store:
        store.jobs.add(JOB)
    return tmp_path / "state.db"


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        (lambda data: b"", Fault.EMPTY),
        (lambda data: data[:100], Fault.EMPTY),
        (lambda data: bytes(len(data)), Fault.DAMAGED),
        (lambda data: data[: len(data) // 2], Fault.DAMAGED),
        (lambda data: data[:8192] + b"\xff" * 8192 + data[16384:], Fault.DAMAGED),
    ],
)
@pytest.mark.parametrize("large_bytes", [0, integrity.LARGE_BYTES])
def test_a_ruined_database_is_neither_taken_for_new_nor_blamed_on_space(path, damage, fault, large_bytes, monkeypatch):
    monkeypatch.setattr(integrity, "LARGE_BYTES", large_bytes)
    path.write_bytes(ruined := damage(path.read_bytes()))
    with pytest.raises(StoreError) as caught, Store.open(path) as store:
        store.check_integrity()
    assert fault_of(caught.value) is fault and not fault.can_pass
    assert "disk space" not in explain(caught.value, path) and path.read_bytes() == ruined


@pytest.mark.parametrize("child_starts", [True, False])
def test_a_large_database_is_read_by_a_child_or_else_here(tmp_path, monkeypatch, child_starts):
    monkeypatch.setattr(integrity, "LARGE_BYTES", 0)
    if not child_starts:
        monkeypatch.setattr(sys, "executable", str(tmp_path / "gone"))
    path, statements = tmp_path / "用户 #100%.db", []
    Store.open(path).close()
    with closing(sqlite3.connect(path)) as db:
        db.set_trace_callback(statements.append)
        integrity.check(db)
    assert any("quick_check" in each for each in statements) != child_starts


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a name is always Unicode")
@pytest.mark.parametrize("large_bytes", [0, integrity.LARGE_BYTES])
def test_a_database_in_a_folder_with_a_gbk_name_is_sound(tmp_path, monkeypatch, large_bytes):
    monkeypatch.setattr(integrity, "LARGE_BYTES", large_bytes)
    (folder := tmp_path / os.fsdecode("中文".encode("gbk"))).mkdir()
    with Store.open(folder / "state.db") as store:
        store.check_integrity()


def test_a_mistake_in_a_statement_or_one_missing_file_is_no_fault_of_the_storage(path):
    with Store.open(path) as store:
        for mistake in (lambda: store._db.execute("SELECT nothing FROM jobs"), lambda: store.jobs.add(JOB)):
            with pytest.raises(StoreError) as caught:
                mistake()
            assert fault_of(caught.value) is None
    assert fault_of(FileNotFoundError(errno.ENOENT, "gone")) is None


def test_a_full_disk_and_a_lock_can_pass(path):
    with Store.open(path) as store, closing(sqlite3.connect(path, isolation_level=None)) as other:
        store._db.executescript("PRAGMA max_page_count = 1; PRAGMA busy_timeout = 0")
        with pytest.raises(StoreError) as full, store.transaction():
            store.jobs.add(JOB._replace(key="large", text="x" * 100_000))
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(StoreError) as busy, store.transaction():
            pass
        assert store.jobs.live() == [JOB]
    faults = [fault_of(error) for error in (full.value, OSError(errno.ENOSPC, "full"), busy.value)]
    assert faults == [Fault.FULL, Fault.FULL, Fault.BUSY] and all(fault.can_pass for fault in faults)


def test_a_failing_callback_neither_fails_its_transaction_nor_stops_the_others(path, caplog):
    ran = []
    with Store.open(path) as store:
        with store.transaction():
            store.jobs.add(JOB._replace(key="two"))
            store.after_commit(lambda: store._db.execute("SELECT nothing"))
            store.after_commit(lambda: ran.append("next"))
        assert store.jobs.get("two") and ran == ["next"] and "what follows a commit" in caplog.text


@pytest.mark.parametrize(
    "change", [pytest.param("deleted", marks=HELD_OPEN), pytest.param("moved over", marks=HELD_OPEN), "copied over"]
)
def test_a_database_that_changes_under_its_daemon_takes_nothing_more_and_is_left_whole(path, change):
    backup, lock = shutil.copy(path, path.with_name("backup")), path.with_name("daemon.lock")
    lock.touch()
    with Store.open(path) as store:
        store.watch(path, lock)
        with store.transaction():
            store.jobs.add(JOB._replace(key="since"))
        if change == "deleted":
            path.unlink()
        else:
            (shutil.move if change == "moved over" else shutil.copy)(backup, path)
        with pytest.raises(StoreError) as caught, store.transaction():
            store.jobs.add(JOB._replace(key="lost"))
    assert fault_of(caught.value) is Fault.REPLACED
    with Store.open(path) as store:
        store.check_integrity()
        assert store.jobs.live() == ([] if change == "deleted" else [JOB])
    if change != "copied over":
        with Store.open(rescued(path)) as store:
            assert [job.key for job in store.jobs.live()] == ["one", "since"]
