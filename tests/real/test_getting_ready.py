"""What is done ahead for the owner's current agent leaves no trace, and changes nothing that the first turn gets."""

import json
import sqlite3
import subprocess
from contextlib import closing

import psutil
import pytest

from tests.support.bridge import end_processes_of, kill_all, settle, until
from tests.support.real_agents import add_real_agent, each_opencode, needs

claude = pytest.mark.parametrize("name", [pytest.param("claude", marks=needs("claude", "claude-agent-acp"))])


@pytest.fixture
def current(name, bridge, model, anthropic):
    add_real_agent(bridge, name, model, anthropic)
    bridge.configure(defaultAgent=name)


def open_in_claude(bridge):
    """The process of each open session, by the session's id."""
    records = [json.loads(path.read_bytes() or "{}") for path in bridge.root.glob(".claude/sessions/*.json")]
    return {each["sessionId"]: each["pid"] for each in records if each and psutil.pid_exists(each["pid"])}


def opened_ahead(bridge, besides=()):
    found = until(lambda: [each for each in open_in_claude(bridge).items() if each[0] not in besides], "a session", 60)
    settle(3)
    return found[0]


def transcripts(bridge):
    return {path.stem: path.read_bytes() for path in bridge.root.glob(".claude/projects/*/*.jsonl")}


def answer(bridge, text):
    bridge.wechat.say(text)
    bridge.reads(f"echo: {text}", seconds=90)


def asked(anthropic, text):
    return next(
        body for each in reversed(anthropic.requests) if each.body.get("tools") and text in (body := str(each.body))
    )


def kill_everything(bridge):
    kill_all([daemon := psutil.Process(bridge.daemon.pid), *daemon.children(recursive=True)])
    end_processes_of(bridge.root)


@claude
@pytest.mark.parametrize("end", [kill_everything, lambda bridge: bridge.stop()], ids=["killed", "stopped"])
def test_claudes_session_is_open_ahead_with_its_options_and_is_stored_nowhere(current, bridge, end):
    (bridge.root / ".claude" / "settings.json").write_text("{}")  # so that we change its mode too
    bridge.start()
    first, _ = opened_ahead(bridge)
    assert "haiku" in bridge.exchange("/model haiku").lower()
    bridge.exchange("/new")
    opened_ahead(bridge, besides=[first])
    assert "1. " not in bridge.exchange("/sessions")
    end(bridge)
    assert transcripts(bridge) == {}


@claude
def test_the_first_turn_runs_in_that_session_with_our_tools_and_asks(current, bridge, wechat, anthropic):
    (bridge.root / ".claude" / "settings.json").write_text("{}")
    bridge.start()
    session, _ = opened_ahead(bridge)
    wechat.say("[[shell touch made-it]]")
    bridge.reads("touch made-it\n", seconds=60)
    assert list(transcripts(bridge)) == [session] and not (bridge.project / "made-it").exists()
    assert "mcp__weixin__send_file" in asked(anthropic, "made-it")


@claude
def test_instructions_that_were_written_meanwhile_are_read(current, bridge, anthropic):
    bridge.start()
    opened_ahead(bridge)
    (bridge.project / "CLAUDE.md").write_text("Mind the tulips.")
    answer(bridge, "hello")
    assert "Mind the tulips." in asked(anthropic, "hello")


@claude
def test_a_permission_that_was_taken_back_meanwhile_no_longer_holds(current, bridge, wechat):
    (settings := bridge.root / ".claude" / "settings.json").write_text('{"permissions":{"defaultMode":"acceptEdits"}}')
    bridge.start()
    opened_ahead(bridge)
    settings.write_text('{"permissions":{"defaultMode":"default"}}')
    wechat.say("[[shell touch made-it]]")
    bridge.reads("touch made-it\n", seconds=60)
    assert not (bridge.project / "made-it").exists()


@claude
def test_a_session_that_is_resumed_ahead_stays_free_for_a_terminal(current, bridge, anthropic):
    bridge.start()
    answer(bridge, "tulips")
    bridge.stop()
    before = transcripts(bridge)
    bridge.start()
    session, _ = opened_ahead(bridge)
    assert transcripts(bridge) == before and session in before
    terminal = ["claude", "--resume", session, "--print", "roses"]
    subprocess.run(terminal, env=bridge.env, cwd=bridge.project, stdin=subprocess.DEVNULL, check=True, timeout=60)
    answer(bridge, "lilies")
    assert all(f"echo: {word}" in asked(anthropic, "lilies") for word in ("tulips", "roses"))
    assert list(transcripts(bridge)) == [session]


@claude
def test_a_session_that_a_terminal_has_is_not_resumed_ahead(current, bridge):
    bridge.start()
    answer(bridge, "tulips")
    bridge.stop()
    (session,) = transcripts(bridge)
    command = [
        "claude",
        "--resume",
        session,
        "-p",
        "--verbose",
        "--input-format=stream-json",
        "--output-format=stream-json",
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
    with subprocess.Popen(command, env=bridge.env, cwd=bridge.project, **pipes):
        opened_ahead(bridge)
        bridge.start()
        bridge.exchange("/sessions")  # waits for what is done ahead
        settle(3)
        assert len(list(bridge.root.glob(".claude/sessions/*.json"))) == 1


@pytest.mark.parametrize("name", each_opencode())
def test_opencode_is_loaded_ahead_and_stores_no_session(name, current, bridge):
    def stored():
        with closing(sqlite3.connect(database)) as connection:
            table = "session_v2" if name == "opencode2" else "session"
            return connection.execute(f"SELECT count(*) FROM {table}").fetchone()[0]

    bridge.start()
    database = until(lambda: list(bridge.root.glob(".local/share/opencode/*.db")), "its database", 60)[0]
    assert "1. " not in bridge.exchange("/sessions")  # waits for what is done ahead
    kill_everything(bridge)
    assert stored() == 0
    bridge.start()
    answer(bridge, "hello")
    assert stored() == 1
