"""What users stored opens whole in every later release. Never change a file in released/: add one."""

import shutil
import sqlite3
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest

from exf_weixin.model import Contact, Exchange, Job, Lane, Plan, Report, Schedule, Window
from exf_weixin.store import Store, schema

RELEASED = Path(__file__).with_name("released")
OWNER, LANE, THEN = "owner@im", Lane("owner@im", "shop"), 1798700000.0


@pytest.fixture(params=range(1, len(schema.MIGRATIONS) + 1))
def store(request, tmp_path):
    with Store.open(Path(shutil.copy(RELEASED / f"version-{request.param}.db", tmp_path))) as store:
        yield store


def test_the_tables_are_those_of_a_new_database(store):
    def tables(of):
        return sorted(of._db.execute("SELECT name, sql FROM sqlite_master WHERE sql NOT NULL"))

    with Store.empty() as new:
        assert tables(store) == tables(new)


def test_the_queue(store):
    def job(key, **fields):
        return Job(key, OWNER, "shop", f"{key} 的内容", THEN, 1, **fields)

    expected = [
        job(
            "held", status="held", invoke="uncertain", attempts=1, last_error="crashed", quoted="引用", attachments=(1,)
        ),
        job("failed", invoke="failed", attempts=2, next_retry_at=THEN + 2),
        job("accepted", invoke="accepted", task_id="task-1"),
        job("calling", invoke="calling"),
        job("dead", status="dead", reason="undeliverable", origin="reply", file="x-a.txt", ended_at=THEN),
        job("discarded", status="discarded", reason="stale", ended_at=THEN),
    ]
    assert [store.jobs.get(listed.key) for listed in store.jobs.live() + store.jobs.dead()] == expected
    assert store.slow_commands.first(LANE).arguments == ("a.txt",) and store.jobs.get("done").status == "done"
    assert store.attachments.get(1).path == "/inbox/saved.pdf" and store.attachments.unsettled() == [2]
    assert store.questions.open() == [(1, OWNER, "shop", "unsent", "", "")] and store.questions.add(LANE, 0) == 2


def test_the_people_and_their_conversations(store):
    conversation = store.conversations.current(LANE)
    assert conversation[2:7] == ("acp:/code/shop", "/code/shop", "session-1", True, {"model": "large"})
    turn = Exchange("问题", "回答", ({"name": "read", "result": "ok"},), "思考")
    assert store.turns.history(conversation) == [turn]
    assert store.contacts.all() == [Contact(OWNER, "shop", THEN, THEN, "retry")]
    assert "lapsed" in [moment.event for moment in store.timeline.recent(OWNER)]
    assert store.contacts.menu(OWNER, "jobs") == ["held"] and store.drafts.take(OWNER) == [("第一段", "引用")]
    assert [store.meta.get(key) for key in ("bot", "cursor", "processed")] == ["bot@im", "NQ==", 3]
    assert store.meta.has_seen("18446744073709551615")


def test_a_half_sent_reply(store):
    delivery = store.delivery
    assert delivery.window(OWNER) == Window("token", 4, 2) and delivery.count_unconfirmed() == 1
    assert [reply.text for reply in store.outbox.in_bubble(delivery.bubble_with_id(OWNER, "77"))] == ["一二三"]
    assert (delivery.in_flight(OWNER).client_id, delivery.in_flight(OWNER).item["text_item"]) == (
        "client-2",
        {"text": "二"},
    )
    assert [piece.text for piece in delivery.waiting(OWNER)] == ["三"]
    assert [reply.text for reply in store.outbox.uncut(OWNER)] == ["权限请求"]


@pytest.mark.parametrize("store", range(2, len(schema.MIGRATIONS) + 1), indirect=True)
def test_what_version_2_added(store):
    assert store.schedules.all() == [Schedule(1, OWNER, "shop", "日报", THEN, "0 9 * * 1-5")]
    turn = store.turns.latest(LANE)
    assert (turn.task, turn.cwd, turn.report) == ("问题", "/code/shop", Report(("make",), 1, edited=("a.py",)))
    task = store.jobs.get("task")
    assert (task.origin, task.track, task.asker, task.named) == ("delegation", "delegation:task", "done", ("codex",))


def test_a_terminals_session_of_version_2_becomes_a_conversation(tmp_path):
    """It was an agent with the id desk:PROGRAM:SESSION:DIRECTORY."""
    path, desk = Path(shutil.copy(RELEASED / "version-2.db", tmp_path)), "desk:claude:abc-1:C:\\code\\admin"
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE contacts SET agent_id = ?", [desk])
        db.execute("UPDATE jobs SET agent_id = ? WHERE key = 'held'", [desk])
        db.execute("UPDATE replies SET agent_id = ?", [desk])
        db.execute("UPDATE schedules SET agent_id = ?", [desk])
    with Store.open(path) as store:
        session = store.conversations.of_session(OWNER, "abc-1")
        assert (session.kind, session.program, session.cwd) == ("session", "claude", "C:\\code\\admin")
        lanes = store.contacts.get(OWNER).lane, store.jobs.get("held").lane, store.outbox.uncut(OWNER)[0].lane
        assert set(lanes) == {session.lane}
        assert [(each.program, each.cwd) for each in store.schedules.all()] == [("claude", session.cwd)]


@pytest.mark.parametrize("store", range(3, len(schema.MIGRATIONS) + 1), indirect=True)
def test_what_version_3_added(store):
    (terminal,) = store.conversations.in_terminals()
    assert (terminal.name, terminal.program, terminal.session_id) == ("admin", "claude", "session-2")
    assert terminal.holds_name and terminal.phone_waits
    (running,) = store.turns.running(OWNER)
    assert (running.lane, running.task, running.report.plan) == (terminal.lane, "迁移", Plan(2, 3, "改表"))
    waiting, at = store.turns.next_to_forward()
    assert (store.turns.output(waiting).answer, at) == ("测试通过", THEN + 60)


def test_the_index_of_version_3_is_filled_again(tmp_path):
    path = Path(shutil.copy(RELEASED / "version-3.db", tmp_path))
    with closing(sqlite3.connect(path)) as db, db:
        id = db.execute("SELECT min(id) FROM turns WHERE ended_at").fetchone()[0]
        db.execute("UPDATE turns SET user = '维生素C', is_indexed = 1 WHERE id = ?", [id])
    with Store.open(path) as store, store.transaction():
        store.turn_index.catch_up()
        assert id in store.turn_index.candidates(OWNER, (), ["c"], id + 1, 10)


def test_the_turns_of_version_2_belong_to_the_directory_that_their_chat_had_moved_to(tmp_path):
    path = Path(shutil.copy(RELEASED / "version-2.db", tmp_path))
    with closing(sqlite3.connect(path)) as db, db:
        columns = "contact, agent_id, history_id, origin, cwd, pinned, options"
        db.execute(f"INSERT INTO conversations ({columns}) VALUES (?, 'shop', 1, '', '/moved', 0, '{{}}')", [OWNER])
    with Store.open(path) as store:
        assert store.conversations.get(store.turns.latest(LANE).conversation_id).cwd == "/moved"


@pytest.fixture
def lived_in(tmp_path):
    """What a daemon of 3.0.0 had stored when it was killed, between two of a model's tool calls."""
    with Store.open(Path(shutil.copy(RELEASED / "home-3.0.0.db", tmp_path))) as store:
        yield store, store.contacts.all()[0].id


def test_what_an_assistant_of_release_3_has_kept(lived_in):
    store, owner = lived_in
    assert store.notes.of(owner) == {1: "对花生过敏", 2: "周一休息"}
    schedules = [(each.text, each.cron, each.cwd, each.is_reminder, each.auto) for each in store.schedules.all()]
    assert schedules == [("开门", "0 8 * * *", None, True, False), ("跑测试", "0 9 * * *", "/code/shop", False, True)]
    assert store.token_use.since(["ds"], date.min).calls == 6
    (job,) = store.jobs.live()
    (call,) = store.calls.of(job.key)
    assert (call.name, call.position, call.had_effect, call.result.text) == ("remember", 0, True, "Kept as note 2.")
    assert len(store.calls.rounds(job.key)) == 2


def test_what_a_project_of_release_3_has_kept(lived_in):
    store, owner = lived_in
    chat = store.conversations.current(Lane(owner, "shop"))
    undone = store.changes.to_redo(chat.lane, "", "/code/shop")
    assert (store.turns.get(undone.turn_id).task, undone.file_count) == ("加上税费", 2)
    assert undone.steps_back == [(undone.reversal[1], undone.marks[1])]
    assert ["cart.py" in text for text in store.briefings.of(chat.id).values()] == [True, False]
    (trial,) = store.trials.of(owner)
    copy = store.conversations.current(trial.lane)
    assert (trial.task, trial.source_id, copy.name) == ("再加运费", chat.id, "shop-1")
    assert [each.marks[0] for each in store.changes.to_undo(trial.lane, "", copy.cwd, 10)] == [trial.base]
    assert [directory for _, directory, _ in store.changes.snapshotted()] == ["/code/shop", copy.cwd]
