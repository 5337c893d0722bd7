import json
import os
import select
import shlex
import subprocess
import sys
import time
from collections import deque
from contextlib import contextmanager

import pytest

from exf_weixin.admin.control import process_mark
from exf_weixin.base.home import Home
from exf_weixin.base.reaper import MARK
from exf_weixin.model import Invoke, Job, Status
from exf_weixin.store import Store
from tests.support.bridge import ACP_AGENT, alive, until
from tests.support.fakes.ilink import OWNER
from tests.support.fakes.server import Response
from tests.support.marks import needs_a_pty


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        ("statsu", "usage", "Did you mean 'status'"),
        ("status --nope", "usage", "--nope"),
        ("history", "usage", "--agent"),
        ("history --agent dev clear", "usage", "everybody"),
        ("status --instance ../b", "bad_instance", "../b"),
        ("logs --follow", "usage", "one JSON value"),
        ("agents add x", "usage", "--preset"),
        ("agents add xiang --kind echo", "agent_exists", "xiang"),
        ("agents add x --kind echo --alias ＣＯＣＯ", "alias_taken", "coco"),
        ("agents add 红红 --kind echo --alias x", "alias_taken", "hong"),
        ("agents add x --preset claude --cwd nowhere", "no_directory", "nowhere"),
        ("agents add x --command 'open", "bad_command", "quote"),
        ("agents add x --kind openai --base-url localhost --model m", "bad_agent", "http://"),
        ("agents bind --agent nobody --alias n", "unknown_agent", "nobody"),
        ("agents unbind nobody", "unknown_agent", "xiang"),
        ("allow remove nobody", "unknown_guest", "nobody"),
        ("start --agent claud", "missing_program", "claude"),
        ("history --agent nobody", "unknown_agent", "nobody"),
        ("ask @nobody", "unknown_agent", "@项项"),
        ("ask /cwd", "owner_only", "owner"),
        ("inject --text hi", "no_agent", "@项项"),
        ("inject --text hi --to nobody", "not_allowed", "nobody"),
        ("inject --file missing.txt", "io", "missing.txt"),
        ("inject --file ~$draft.txt", "io", "~$draft.txt"),
        ("start --config typo.json", "bad_config", "typo.json"),
        ("pending show --key nothing", "unknown_key", "nothing"),
        ("pending policy --max-age-hours nan", "bad_config", "above 0"),
    ],
)
def test_a_mistake_gets_its_cause_and_changes_nothing(bridge, arguments, code, cause):
    before, failure = bridge.config, bridge.refused(*arguments.split())
    assert failure["code"] == code and cause in failure["error"] and bridge.config == before


def test_status_imports_nothing_that_it_does_not_use(bridge):
    trace = bridge.run("status", "--json", env=bridge.env | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    imported = {line.rpartition("|")[2].strip() for line in trace.splitlines()}
    assert "sqlite3" in imported and not imported & {"asyncio", "httpx", "rich", "psutil", "filelock", "logging"}


def test_a_damaged_database_is_named_and_left_alone(bridge):
    (bridge.home / "state.db").write_text("not a database" * 100)
    assert "state.db" in bridge.refused("status")["error"] and "storage" in bridge.refused("doctor")["error"]
    assert (bridge.home / "state.db").read_text() == "not a database" * 100


def test_doctor_points_out_a_mistyped_key_and_a_missing_directory(bridge):
    bridge.configure(allowFrm=[])
    bridge.add_acp_agent(cwd=str(bridge.root / "gone"))
    checks = {check["name"]: check for check in bridge.refused("doctor")["checks"]}
    assert "did you mean allowFrom" in checks["config"]["detail"] and checks["config"]["ok"]
    assert "gone" in checks["agent dev"]["detail"] and not checks["agent dev"]["ok"]


@pytest.mark.parametrize(("scheme", "ok"), [("json", True), ("nosuch", False)])
def test_doctor_checks_the_doorbells_url_without_showing_it(bridge, scheme, ok):
    bridge.configure(notifyUrl=f"{scheme}://127.0.0.1:9/SECRET")
    result = bridge.cli("doctor") if ok else bridge.refused("doctor")
    assert [check["ok"] for check in result["checks"] if check["name"] == "doorbell"] == [ok]
    assert "SECRET" not in str(result)


def test_sync_gives_clashing_names_distinct_aliases_and_leaves_other_kinds(fresh, exflower):
    fresh.cli("agents", "add", "xiang", "--kind", "echo", "--alias", "红红")
    exflower.agents |= {"twin": "COCO 2.0"}
    agents = fresh.cli("agents", "sync")["agents"]
    aliases = {"xiang": "红红", "hong": "hong", "coco": "Coco", "coco2": "Coco 2.0", "twin": "twin"}
    assert {id: agent["alias"] for id, agent in agents.items()} == aliases and agents["xiang"]["kind"] == "echo"
    assert "exflowerUrl" not in fresh.config


def test_start_names_an_agent_after_its_directory_and_reuses_it(bridge):
    names = [
        bridge.cli("start", "--agent", preset, cwd=bridge.project)["agentId"] for preset in ("kimi", "kiro", "kimi")
    ]
    assert names == ["project", "project-kiro", "project"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_injected_file_reads_the_same_however_it_was_saved(bridge, encoding):
    (bridge.root / "prompt.txt").write_bytes("\r\n@红红 第一行\r\n第二行\r\n".encode(encoding))
    job = bridge.cli("pending", "show", "--key", bridge.cli("inject", "--file", "prompt.txt")["key"])
    assert (job["agentId"], job["text"]) == ("hong", "第一行\n第二行")


@pytest.mark.parametrize(
    ("data", "code"),
    [(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\xff", "bad_encoding"), (b"x" * 1_000_001, "too_large"), (b" \n", "empty_text")],
    ids=["binary", "large", "empty"],
)
def test_an_injected_file_that_cannot_be_used(bridge, data, code):
    (bridge.root / "prompt.txt").write_bytes(data)
    assert bridge.refused("inject", "--file", "prompt.txt")["code"] == code


def test_ask_reports_a_failure_queues_nothing_and_leaves_no_process(bridge, exflower):
    bridge.add_acp_agent(snapshots=False)
    exflower.stop()
    failure = bridge.refused("ask", "@dev @项项 [[child]]")
    assert "unreachable" in failure["error"] and {"agentId": "dev", "text": "echo: [[child]]"} in failure["replies"]
    assert bridge.cli("pending")["pending"] == [] and not alive(bridge.acp("child")[0]["child"])


def test_a_login_follows_a_redirect_and_another_person_inherits_no_guests(bridge, wechat):
    (bridge.home / "credentials.json").write_text(json.dumps({"token": "old", "ilink_user_id": "someone@im"}))
    assert bridge.cli("login")["status"] == "connected"
    bridge.cli("login", "--new-owner", "--no-wait")
    redirect = {"status": "scaned_but_redirect", "redirect_host": f"localhost:{wechat.port}"}
    wechat.faults["get_qrcode_status"].extend([Response(b"", 502), Response(redirect)])
    assert bridge.cli("login-wait")["owner"] == OWNER and bridge.cli("allow") == {"allowFrom": []}


@pytest.mark.parametrize("answer", [Response(b"<html>"), Response({"qrcode": 5}), Response({"ret": -1})])
def test_garbage_from_the_login_service_is_an_error(fresh, wechat, answer):
    wechat.faults["get_bot_qrcode"].append(answer)
    assert "WeChat" in fresh.refused("login", "--no-wait")["error"]


def test_completion_offers_commands(fresh):
    asking = {"_EXF_WEIXIN_COMPLETE": "bash_complete", "COMP_WORDS": "exf-weixin pending re", "COMP_CWORD": "2"}
    assert fresh.run(env=fresh.env | asking).stdout.split() == ["plain,retry"]
    assert "_EXF_WEIXIN_COMPLETE" in fresh.run("completion", "zsh").stdout


@contextmanager
def at_a_terminal(bridge, *arguments):
    """Yields a function that waits for a text on the screen and then types."""
    import pty  # not on Windows

    ours, theirs = pty.openpty()
    process, screen = bridge.spawn(*arguments, stdin=theirs, stdout=theirs, stderr=subprocess.STDOUT), bytearray()

    def shows(text):
        if select.select([ours], [], [], 0)[0]:
            screen.extend(os.read(ours, 65536))
        return text.encode() in screen

    def after(text, typed=""):
        try:
            until(lambda: shows(text), f"{text!r} on the screen", 15)
        except AssertionError as error:
            raise AssertionError(f"{error}:\n{screen.decode(errors='replace')[-1000:]}") from None
        os.write(ours, typed.encode())

    try:
        yield after
        assert process.wait(30) == 0
    finally:
        os.close(ours)
        os.close(theirs)


@needs_a_pty
def test_a_bare_start_takes_a_new_user_to_a_first_answer(fresh, wechat):
    wechat.login_statuses = deque(["scaned", "need_verifycode", "confirmed"])
    with at_a_terminal(fresh, "start") as after:
        after("█")
        after("digits", f"{wechat.pin}\n")
        after("ExFlower has 项项", "\n")
        after("press Enter to skip", "\n")
        after("sign in to this computer", "n\n")
        after("@项项 你好")
    assert "echo: 你好" in fresh.exchange("@项项 你好")


@needs_a_pty
def test_chat_at_a_terminal_asks_for_permission_there(fresh):
    fresh.cli(
        "agents", "add", "dev", "--command", shlex.join([sys.executable, str(ACP_AGENT)]), "--cwd", str(fresh.project)
    )
    with at_a_terminal(fresh, "chat") as after:
        after("/help", "[[permission make]]\n")
        after("权限请求 #1", "同意 1\n")
        after("outcome: opt-yes", "\x04")


def test_an_agent_of_the_daemon_does_not_cut_wechat_off_by_accident(bridge):
    bridge.start()
    bridge.env[MARK] = f"{process_mark(Home(bridge.home))}/its-agent"
    for command in (["stop"], ["service", "install"], ["service", "uninstall"]):
        assert bridge.refused(*command)["code"] == "inside_daemon"
    assert bridge.cli("status")["daemon"] and bridge.cli("stop", "--force")


def test_commands_use_the_config_that_the_daemon_was_given(bridge):
    (bridge.root / "other.json").write_text('{"agents": {"e": {"kind": "echo"}}}')
    bridge.cli("start", "--config", "other.json")
    assert list(bridge.cli("agents")) == ["e"] and bridge.cli("start")["status"] == "already_running"
    assert "other.json" in bridge.refused("start", "--config", str(bridge.home / "config.json"))["error"]


def test_doctor_sees_a_key_that_only_the_daemon_lacks(bridge, model):
    bridge.add_agent("ds", kind="openai", baseUrl=model.base_url, model="m", apiKeyEnv="DS_KEY")
    bridge.start()
    bridge.exchange("@ds hi")
    bridge.env["DS_KEY"] = "set-too-late"
    assert "no key for ds" in bridge.refused("doctor")["error"]


def test_status_counts_held_messages_beyond_those_that_it_lists(bridge):
    with Store.open(bridge.home / "state.db") as store, store.transaction():
        for number in range(25):
            store.jobs.add(Job(f"waits-{number}", OWNER, "hong", "text", time.time()))
        store.jobs.add(Job("last", OWNER, "xiang", "text", time.time(), status=Status.HELD, invoke=Invoke.UNCERTAIN))
    assert "26 waiting (1 held)" in bridge.run("status").stdout


def test_the_live_check_names_the_setting_to_change_and_no_id(bridge, wechat):
    bridge.start()
    bridge.exchange("/status")
    with bridge.spawn("doctor", "--live", stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8") as doctor:
        try:
            for number, answer in enumerate(("B", "A", "A"), 1):
                bridge.reads(f"#{number}")
                wechat.say(f"/answer {number} {answer}")
            wechat.say("A", quote=bridge.bubble("#4"))
            report = doctor.communicate(timeout=30)[0]
        finally:
            doctor.kill()
    assert 'Set "bubbleChars" to 2000' in report and "found by its id" in report and doctor.returncode == 1
    assert [private for private in (OWNER, wechat.token, str(bridge.home)) if private in report] == []
