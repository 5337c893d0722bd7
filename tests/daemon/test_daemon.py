"""The daemon as a process, against the stand-ins."""

import json
import os
import signal
import subprocess
import sys
import time
from itertools import pairwise

import psutil
import pytest

from exf_weixin.daemon.housekeeping import DAY
from exf_weixin.phrases import about_answers, about_files
from exf_weixin.store import Store
from tests.support.bridge import alive, processes_of, settle, until
from tests.support.fakes.ilink import OWNER, FakeILink
from tests.support.fakes.server import DROP_AFTER, Response
from tests.support.marks import needs_file_modes, not_on_windows

pytestmark = pytest.mark.slow


def test_a_message_is_answered_and_nothing_private_is_logged(bridge, wechat):
    (bridge.project / ".gitignore").write_text("acp-events.jsonl")
    bridge.add_acp_agent()
    bridge.cli("start", "-v")
    assert bridge.exchange("@dev 私密的话") == "【dev】\necho: 私密的话"
    bridge.exchange("私密的话 [[crash]]")
    bridge.cli("status"), bridge.cli("pending"), bridge.cli("stop")
    shown = bridge.cli("logs") + bridge.printed
    assert "answered by dev" in shown and not any(secret in shown for secret in ("私密", wechat.token, "ctx-secret"))


def test_a_quote_that_overtakes_its_bubbles_receipt_is_found(bridge, wechat, exflower):
    bridge.start()
    bridge.exchange("/use 红红")
    wechat.receipt_seconds = 0.3
    bridge.cli("inject", "--text", "@项项 first")
    wechat.say("go on", quote=bridge.bubble("echo: first"))
    until(lambda: len(exflower.calls) == 2, "the second turn")
    assert [agent for agent, _ in exflower.calls] == ["xiang", "xiang"]


@pytest.mark.parametrize("end", ["stop", "crash"])
def test_a_scripts_question_that_ends_with_the_daemon_is_a_no_and_the_phone_is_told(bridge, end):
    bridge.start()
    bridge.exchange("/agents")
    script = bridge.spawn("confirm", "发布？", "--json", stdout=subprocess.PIPE)
    until(lambda: [each for each in bridge.cli("status")["questions"] if each["delivered"]], "the question")
    getattr(bridge, end)()
    assert json.loads(script.communicate(timeout=15)[0])["code"] == "no_answer"
    bridge.start()
    bridge.reads(f"#1 {about_answers.DAEMON_ENDED}")


def test_the_current_agent_is_started_ahead_without_a_session(bridge):
    bridge.add_acp_agent()
    bridge.configure(defaultAgent="dev")
    bridge.start()
    until(lambda: processes_of(bridge.root, "acp_agent"), "the agent")
    settle()
    started = [each.pid for each in processes_of(bridge.root, "acp_agent")]
    assert bridge.acp("new") == [] and "echo: hi" in bridge.exchange("hi")
    assert bridge.acp("prompt")[0]["pid"] in started


def test_notes_keep_wechats_pace_from_one_process_to_the_next(bridge, wechat):
    bridge.start()
    bridge.exchange("/agents")
    bridge.cli("stop")
    for text in ("one", "two", "three"):
        bridge.cli("send", "--text", text)
    assert min(later.at - earlier.at for earlier, later in pairwise(wechat.bubbles[1:])) > 0.9


def test_once_does_what_is_due_and_ends(bridge, wechat):
    bridge.add_acp_agent()
    wechat.say_file("a.txt", b"notes")
    wechat.say("@dev [[permission make]]")
    assert bridge.cli("daemon", "run", "--once") == {"status": "stopped"}
    assert "outcome: opt-no" in wechat.transcript()


def test_with_no_owner_only_allow_first_takes_the_first_sender(bridge, wechat):
    bridge.configure(allowFrom=[])
    assert bridge.cli("owner", "clear") == {"owner": None}
    bridge.cli("start", "--allow-first")
    wechat.say("@项项 mine", "first@im")
    wechat.say("@项项 too late", "second@im")
    bridge.reads("echo: mine", "first@im")
    assert bridge.cli("owner") == {"owner": "first@im"} and "second@im" in bridge.cli("logs")


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_while_nothing_can_be_stored_nothing_is_lost_and_status_says_why(bridge, wechat, exflower):
    wechat.replays = False
    bridge.start()
    bridge.exchange("@项项 warm")
    until(lambda: bridge.cli("status")["outbox"]["queued"] == 0, "the receipt to be stored")
    daemon = psutil.Process(bridge.daemon.pid)
    daemon.rlimit(psutil.RLIMIT_FSIZE, (16384, psutil.RLIM_INFINITY))
    wechat.say("one")
    assert "Free some disk space" in until(lambda: bridge.cli("status")["lastError"], "the error")["message"]
    wechat.say("two")
    assert len(exflower.tasks) == 1
    daemon.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))
    bridge.reads("echo: two")
    assert [text for _, text in exflower.calls] == ["warm", "one", "two"] and bridge.cli("status")["lastError"] is None


def test_a_bad_edit_shows_in_status(bridge):
    bridge.start()
    (bridge.home / "config.json").write_text("{oops")
    assert "config.json" in bridge.cli("status")["lastError"]["message"]
    assert "echo: hi" in bridge.exchange("@项项 hi") and bridge.cli("send", "--text", "note")["accepted"]


def test_a_new_bot_starts_with_a_new_cursor_and_the_same_person_keeps_their_history(bridge, exflower):
    bridge.start()
    bridge.exchange("@项项 before")
    with FakeILink() as bridge.wechat:
        login = {
            "token": "sim-token",
            "ilink_bot_id": "new@im.bot",
            "ilink_user_id": OWNER,
            "baseUrl": bridge.wechat.url,
        }
        (bridge.home / "credentials.json").write_text(json.dumps(login))
        until(lambda: bridge.wechat.polls, "a poll as the new bot")
        assert bridge.refused("send", "--text", "too early")["code"] == "no_conversation"
        bridge.wechat.say("after", message_id=2)
        bridge.reads("echo: after")
    assert exflower.tasks[1].history[0]["content"] == "before"


def test_a_refusal_whose_answer_was_lost_does_not_pass_for_a_delivery(bridge, wechat):
    wechat.say("@项项 hello")
    wechat.close_window()
    wechat.faults["sendmessage"].append(DROP_AFTER)
    bridge.start()
    until(lambda: wechat.refusals == 2, "a send under a new id")
    wechat.say("/more")
    bridge.reads("echo: hello")


def test_an_undeliverable_reply_can_be_sent_again_without_its_agent(bridge, wechat, exflower):
    wechat.banned = "echo"
    bridge.start()
    wechat.say("@项项 hello")
    until(lambda: wechat.refusals, "the refusal")
    bridge.page_until(lambda: "/retry" in wechat.transcript(), "the notice")
    wechat.banned = None
    bridge.cli("pending", "retry", "--key", bridge.dead_letter()["key"])
    bridge.reads("echo: hello")
    assert len(exflower.tasks) == 1


def test_a_file_that_cannot_be_passed_on_gets_one_reply_and_harms_nothing_else(bridge, wechat, exflower):
    wechat.say_file("bad.bin", b"data")["item_list"][0]["file_item"]["media"]["aes_key"] = "AAAA"
    wechat.say_file("good.bin", b"data")
    wechat.say("@项项 read them")
    bridge.start()
    bridge.reads("read them")
    assert wechat.transcript().count(about_files.file_damaged("bad.bin")) == 1
    assert [path.name[-8:] for path in (bridge.home / "inbox").iterdir()] == ["good.bin"]


def test_a_stuck_upload_holds_up_no_other_agent(bridge, wechat):
    bridge.start()
    bridge.exchange("/agents")
    wechat.faults["getuploadurl"].extend([Response(b"", 503)] * 100)
    (bridge.root / "a.bin").write_bytes(b"data")
    sending = bridge.spawn("send", "--file", "a.bin")
    until(lambda: len(wechat.faults["getuploadurl"]) < 100, "the upload")
    assert "echo: hi" in bridge.exchange("@项项 hi")
    wechat.faults["getuploadurl"].clear()
    bridge.reads("data")
    sending.wait()
    until(lambda: not list((bridge.home / "outbox").iterdir()), "the delivered file to go")


@not_on_windows("needs SIGSTOP")
def test_a_daemon_that_hangs_is_ended_with_its_agents(bridge):
    bridge.add_acp_agent()
    bridge.start()
    bridge.exchange("@dev [[child]]")
    bridge.daemon.send_signal(signal.SIGSTOP)
    assert bridge.cli("stop") == {"status": "stopped", "wasRunning": True}
    assert not any(map(alive, (bridge.daemon.pid, bridge.acp("child")[0]["pid"], bridge.acp("child")[0]["child"])))


def test_old_finished_rows_go_and_dead_letters_seen_ids_and_the_inbox_stay(bridge, wechat, exflower):
    exflower.faults["send"].append(Response({}, 400))
    bridge.start()
    bridge.exchange("@项项 dead")
    wechat.say_file("a.bin", b"kept")
    copied = wechat.say("done")
    bridge.reads("done")
    bridge.stop()
    (orphan := bridge.home / "outbox" / "orphan").parent.mkdir(exist_ok=True)
    orphan.touch()
    os.utime(orphan, (0, 0))
    with Store.open(bridge.home / "state.db") as store:
        long_ago = time.time() - 31 * DAY
        for table, column in (("jobs", "ended_at"), ("replies", "ended_at"), ("bubbles", "sent_at")):
            store._db.execute(f"UPDATE {table} SET {column} = ?", (long_ago,))
        bridge.start()
        until(lambda: not orphan.exists(), "housekeeping")
        counts = [
            store._db.execute(f"SELECT count(*) FROM {t}").fetchone()[0] for t in ("replies", "pieces", "bubbles")
        ]
        assert counts == [0, 0, 0] and store.jobs.get(str(copied["message_id"])) is None
    wechat.redeliver(copied)
    bridge.exchange("next")
    assert len(exflower.tasks) == 2 and bridge.dead_letter() and len(list((bridge.home / "inbox").iterdir())) == 1


@needs_file_modes
def test_the_log_rotates_and_stays_private(bridge):
    (bridge.home / "daemon.log").write_text("an old line\n" * 200_000)
    bridge.start()
    assert {path.name: path.stat().st_mode & 0o777 for path in bridge.home.glob("daemon.log*")} == {
        "daemon.log": 0o600,
        "daemon.log.1": 0o600,
    }
    lines = bridge.cli("logs").split("\n")
    assert len(lines) == 100 and lines[0] == "an old line" and "starting" in lines[-1]


def test_a_request_that_wechat_will_not_take_is_denied_and_cannot_come_back(bridge, wechat):
    wechat.banned = "forbidden"
    bridge.add_acp_agent()
    bridge.start()
    wechat.say("@dev [[permission forbidden]]")
    until(lambda: wechat.refusals, "the refusal")
    wechat.say("/more")
    bridge.reads("outcome: opt-no")
    assert bridge.cli("pending")["deadLetters"] == []


def test_the_word_for_a_retry_sends_a_refused_answer_again_and_does_not_reach_its_agent(bridge, wechat, exflower):
    wechat.banned = exflower.answers["deploy"] = "forbidden"
    bridge.start()
    wechat.say("@项项 deploy")
    until(lambda: wechat.refusals, "the refusal")
    wechat.say("/more")
    bridge.reads("已搁置")
    until(lambda: bridge.cli("pending")["deadLetters"], "the dead letter")
    wechat.banned = None
    wechat.say("重试")
    bridge.reads("forbidden")
    assert len(exflower.calls) == 1


def test_what_waits_for_a_removed_guest_becomes_a_dead_letter(bridge, wechat):
    bridge.configure(allowFrom=["guest@im"])
    wechat.say("@项项 hello", "guest@im")
    wechat.close_window("guest@im")
    bridge.start()
    until(lambda: wechat.refusals, "the refusal")
    bridge.cli("allow", "remove", "guest@im")
    assert bridge.dead_letter()["reason"] == "undeliverable" and bridge.cli("status")["outbox"]["queued"] == 0


def test_a_mistyped_task_id_can_be_corrected(bridge, exflower):
    exflower.faults["send"].append(DROP_AFTER)
    bridge.start()
    bridge.exchange("@项项 deploy")
    recover = ("recover", "--key", bridge.held()["key"], "--task-id")
    bridge.cli(*recover, "typo")
    assert bridge.refused(*recover, "task-0")["code"] == "task_conflict"
    bridge.cli(*recover, "task-0", "--force")
    bridge.reads("echo: deploy")


def test_a_message_for_an_agent_that_became_a_program_runs_in_its_directory(bridge):
    bridge.cli("inject", "--text", "@xiang hello")
    bridge.add_acp_agent("xiang")
    bridge.start()
    assert until(lambda: bridge.acp("new"), "the session")[0]["cwd"] == str(bridge.project)


def test_a_copy_brings_its_newer_token_but_never_an_older_one(bridge, wechat):
    bridge.start()
    first = wechat.say("@项项 one")
    bridge.reads("one")
    wechat.redeliver(first | {"context_token": "newer"})
    wechat.redeliver(first)
    until(lambda: wechat.drained, "the copies")
    with Store.open(bridge.home / "state.db") as store:
        assert store.delivery.window(first["from_user_id"]).token == "newer"
