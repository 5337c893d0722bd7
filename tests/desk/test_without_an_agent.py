"""Installing, and what a hook of another version may bring."""

import json
import os
import subprocess
import sys
import time
import uuid

import pytest

from exf_weixin.desk import terminal_side
from exf_weixin.gate.client import bare_python
from tests.support.bridge import until
from tests.support.desk import connect_the_desk, desk_status, question
from tests.support.marks import not_on_windows

pytestmark = pytest.mark.slow

REQUEST = {"hook_event_name": "PermissionRequest", "tool_name": "Bash", "tool_input": {"command": "make deploy"}}
ODD = [b"", b"\xff{", b"[]", b"{}", b'{"session_id": 7}', b'{"session_id": "s", "hook_event_name": "Newer", "cwd": []}']


@pytest.fixture
def hook(bridge):
    """Starts the installed hook as Claude does."""
    (bridge.root / ".claude").mkdir()
    connect_the_desk(bridge)
    bridge.exchange("我走了")
    hooks = json.loads((bridge.root / ".claude/skills/exf-weixin/hooks/hooks.json").read_text())
    installed = hooks["hooks"]["PermissionRequest"][0]["hooks"][0]
    command = [installed["command"], *installed["args"]] if "args" in installed else installed["command"]

    def start(event, **env):
        if isinstance(event, dict):
            event = json.dumps({"session_id": "s", "cwd": str(bridge.project)} | event).encode()
        (given := bridge.root / f"event-{uuid.uuid4().hex}").write_bytes(event)
        with given.open() as stdin:
            pipes = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
            return subprocess.Popen(command, shell="args" not in installed, env=bridge.env | env, **pipes)

    return start


def is_silent(process):
    return (process.communicate(timeout=15)[0], process.returncode) == (b"", 0)


def tree(bridge):
    paths = (path for path in bridge.root.rglob("*") if not path.is_relative_to(bridge.home))
    return {path: path.is_file() and (path.read_bytes(), path.stat().st_mtime_ns) for path in paths}


def test_installing_twice_changes_nothing_and_uninstalling_leaves_no_trace(bridge):
    for folder in (".claude", ".codex", ".config/opencode"):
        (bridge.root / folder).mkdir(parents=True)
        (bridge.root / folder / "settings.json").write_text("{}")
    before = tree(bridge)
    assert [agent["installed"] for agent in bridge.cli("desk", "install")["agents"]] == [True] * 3
    installed = tree(bridge)
    bridge.cli("desk", "install")
    assert tree(bridge) == installed and installed.items() > before.items()
    assert not any(agent["installed"] for agent in bridge.cli("desk", "uninstall")["agents"])
    assert tree(bridge) == before and not (bridge.home / "desk").exists()


def test_a_file_of_the_users_is_neither_replaced_nor_removed(bridge):
    (theirs := bridge.root / ".config/opencode/plugins/exf-weixin.js").parent.mkdir(parents=True)
    theirs.write_text("mine")
    assert str(theirs) in bridge.refused("desk", "install")["error"]
    bridge.cli("desk", "uninstall")
    assert theirs.read_text() == "mine"


def pretend(bridge, program, version):
    (path := bridge.root / "bin" / program).parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\necho '{version}'\n")
    path.chmod(0o700)
    bridge.env["PATH"] = f"{path.parent}:{bridge.env['PATH']}"


@not_on_windows("the stand-in is a shell script")
def test_opencode_counts_as_connected_only_once_this_version_has_loaded_the_plugin(bridge):
    pretend(bridge, "opencode", "1.19.5")
    bridge.cli("desk", "install")
    assert "has not loaded" in desk_status(bridge, "opencode")
    (bridge.home / "desk" / "opencode-loaded").write_text("1.19.5")
    assert desk_status(bridge, "opencode").startswith("Connected")
    pretend(bridge, "opencode", "opencode v3.0.0")
    assert "has not loaded" in desk_status(bridge, "opencode") and "has not loaded" in bridge.run("doctor").stdout


@not_on_windows("the stand-in is a shell script")
def test_an_older_claude_gets_the_module_that_it_accepts_until_it_is_upgraded(bridge):
    pretend(bridge, "claude", "2.1.300 (Claude Code)")
    bridge.cli("desk", "install")
    assert "tool.run" not in (bridge.root / ".claude/skills/exf-weixin/hooks/register.js").read_text()
    assert desk_status(bridge, "claude").startswith("Connected")
    (bridge.root / ".claude/settings.json").write_text('{"disableAllHooks": true}')
    assert "Nothing is forwarded" in desk_status(bridge, "claude")
    pretend(bridge, "claude", "2.1.358 (Claude Code)")
    assert "`exf-weixin desk install` again" in desk_status(bridge, "claude")


def test_a_terminal_without_its_record_still_asks_and_status_says_what_is_missing(hook, bridge, wechat):
    this_process = {"CLAUDE_PID": str(os.getpid())}
    assert is_silent(hook({"hook_event_name": "UserPromptSubmit", "prompt": "deploy"}, **this_process))
    asking = hook(REQUEST, **this_process)
    until(lambda: "no readable file" in desk_status(bridge, "claude"), "the status")
    wechat.say(f"同意 {question(bridge, 'make deploy')}")
    assert b'"allow"' in asking.communicate(timeout=15)[0]


def test_odd_payloads_show_nothing_at_the_desk_and_grant_nothing(hook, bridge):
    assert all(is_silent(hook(payload)) for payload in ODD)
    assert is_silent(hook({"hook_event_name": "PermissionRequest", "tool": {"name": "Bash"}}))
    bridge.reads("格式读不懂")
    assert is_silent(hook(REQUEST | {"tool_name": "AskUserQuestion", "tool_input": {"questions": "which?"}}))
    bridge.stop()
    assert is_silent(hook(REQUEST)) and "Traceback" not in (bridge.root / "daemon.out").read_text()
    assert "权限请求" not in bridge.wechat.transcript()


def test_without_the_module_approvals_and_notices_work_and_the_owner_is_told(hook, bridge, wechat):
    assert is_silent(hook(REQUEST, EXF_WEIXIN_STARTED_BY="us"))
    asking = hook(REQUEST)
    wechat.say(f"/deny {question(bridge, 'make deploy')} 先备份")
    decision = json.loads(asking.communicate(timeout=15)[0])["hookSpecificOutput"]["decision"]
    assert decision["behavior"] == "deny" and "先备份" in decision["message"]
    assert is_silent(hook({"hook_event_name": "Stop", "last_assistant_message": "backed up"}))
    assert "收不到手机发的话" in bridge.bubble("backed up").text


@not_on_windows("there the hook watches the agent's process, which here is the test itself")
def test_a_waiting_hook_ends_with_its_agent(hook, bridge):
    asking = hook(REQUEST)
    question(bridge, "make deploy")
    asking.stdout.close()
    asking.wait(15)
    until(lambda: not bridge.cli("status")["questions"], "the question to end")


def test_a_reply_to_a_session_whose_directory_is_gone_says_so(hook, bridge, wechat):
    bridge.add_agent("shop", command=[sys.executable, "claude"])  # so that no installed program is needed
    assert is_silent(
        hook({"hook_event_name": "Stop", "last_assistant_message": "done", "cwd": str(bridge.root / "gone")})
    )
    wechat.say("go on", quote=bridge.bubble("done"))
    bridge.reads("目录")


def test_of_twenty_terminals_only_the_one_that_was_answered_hears_a_yes(hook, bridge, wechat):
    hooks = [hook(REQUEST | {"session_id": f"s{n}", "tool_input": {"command": f"make {n}."}}) for n in range(20)]
    until(lambda: len(bridge.cli("status")["questions"]) == 20, "twenty questions")
    number = question(bridge, "make ")
    asked = next(bubble.text for bubble in wechat.bubbles if f"#{number}：" in bubble.text)
    assert asked.count("make ") == 1
    wechat.say(f"同意 {number}")
    chosen = hooks.pop(next(n for n in range(20) if f"make {n}." in asked))
    assert b'"allow"' in chosen.communicate(timeout=15)[0]
    bridge.stop()
    assert all(map(is_silent, hooks))


def test_a_no_that_the_desks_yes_overtook_is_taken_back(hook, bridge, wechat):
    command = [*bare_python(terminal_side.__file__), "line", "claude", bridge.home, "two-way"]
    module = subprocess.Popen(command, env=bridge.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)

    def send(**message):
        module.stdin.write(json.dumps(message).encode() + b"\n")

    def answer_next_call(**reply):
        order = next(order for order in map(json.loads, module.stdout) if "id" in order)
        send(id=order["id"], session_id="s", root=str(bridge.project), **reply)

    asks = {"call": "c", "tool": "Bash", "input": REQUEST["tool_input"]}
    turn = {"text": "deploy", "at": time.time()}
    answer_next_call(number=1, state={"status": "busy"}, turn=turn, unconfirmed=[], asking=[asks])
    asking = hook(REQUEST, CLAUDE_PID=str(os.getpid()))
    answer_next_call()
    wechat.say(f"拒绝 {question(bridge, 'make deploy')}")
    assert b'"deny"' in asking.stdout.readline()
    send(event={"hook_event_name": "Runs", "number": 2, "call": "c", "tool": "Bash", "subject": "make deploy"})
    bridge.reads("你的拒绝没有生效")
