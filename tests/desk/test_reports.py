"""What each adapter reports of a real terminal."""

import json
import subprocess

import pytest

from exf_weixin.model import Ending
from tests.desk.recording import Recorder
from tests.support.bridge import settle, until
from tests.support.desk import DIALOGS, desk_status, open_window, terminals
from tests.support.fakes.anthropic import call
from tests.support.real_agents import OPENCODE_2, add_real_agent, asks_to_run


@pytest.fixture
def window(name, bridge, model, anthropic, caplog):
    """With the desk installed, and no daemon."""
    add_real_agent(bridge, name, model, anthropic)
    bridge.env["CLAUDE_CODE_ENABLE_TODO_TOOLS"] = "1"
    if name == "codex":
        with (bridge.root / "codex" / "config.toml").open("a") as config:
            config.write("[tools.update_plan]\nenabled = true\n")
    bridge.cli("desk", "install")
    yield (window := open_window(bridge, name))
    print(window.screen.strip())
    assert not [record.message for record in caplog.get_records("call") if record.levelname == "ERROR"]


def writes(name, path):
    patch = f"apply_patch <<'E'\n*** Begin Patch\n*** Add File: {path.name}\n+tulips\n*** End Patch\nE"
    return {
        "claude": call("Write", file_path=str(path), content="tulips\n"),
        "codex": call("exec_command", cmd=patch),
        "opencode": call("write", filePath=str(path), content="tulips\n"),
        "opencode2": call("write", path=str(path), content="tulips\n"),
    }[name]


def plans(name):
    steps = (("dig", "completed"), ("plant", "in_progress"))
    if name == "claude":
        created = "".join(call("TaskCreate", subject=title, description=title) for title, _ in steps)
        return created + call("TaskUpdate", taskId="2", status="in_progress")
    if name == "codex":
        return call("update_plan", plan=[{"step": title, "status": status} for title, status in steps])
    return call("todowrite", todos=[{"content": title, "status": status, "priority": "low"} for title, status in steps])


@pytest.mark.parametrize("name", terminals())
def test_prompts_steps_files_and_every_answer_are_reported(name, window, bridge, model, anthropic):
    with Recorder(bridge) as desk:
        settle()
        window.type("tulips")
        (session := desk.nth(1)).says("echo: tulips")
        assert (session.prompts, session.cwd) == ([("tulips", False)], str(bridge.project))

        window.type("[[sleep 5]] first")
        until(lambda: "first" in str((anthropic if name == "claude" else model).requests[-1]), "the turn")
        window.type("second")
        session.says("second")
        if name != "codex":  # it drops the answer that it was waiting for
            session.says("echo: [[sleep 5]] first")
        assert ("second", False) in session.prompts

        window.type(writes(name, bridge.project / "note.txt"))
        until(lambda: session.asked, "the request")
        settle()
        window.press("Enter")
        session.says("tool said")
        assert session.edits[0].endswith("note.txt") and any("note.txt" in step for step in session.steps)

        if name != "opencode2":  # it keeps no list
            window.type(plans(name))
            until(lambda: (2, 2, "plant") in session.plans and not session.is_working, "the list")

        window.type("[[fail 400]]")
        assert session.says("error 400").ending is Ending.BROKEN_OFF
        assert len(desk.sessions) == 1 and all(answer.text for answer in session.answers)
    assert desk_status(bridge, name.rstrip("2")).startswith("Connected")


@pytest.mark.parametrize("name", terminals())
def test_an_answer_given_while_no_daemon_ran_is_reported_to_the_next(name, window, bridge):
    with Recorder(bridge) as first:
        settle()
        window.type(asks_to_run(name, "touch made-it; echo ALL$((1+1))"))
        until(lambda: first.nth(1).asked, "the request")
        window.shows(DIALOGS[name])
    with Recorder(bridge, unheard=first.sessions) as second:
        until(lambda: second.nth(1).is_working, "the turn")
        assert not second.nth(1).answers
    window.press("Enter")
    window.shows("tool said")
    settle()
    with Recorder(bridge, unheard=first.sessions) as third:
        third.nth(1).says("ALL2")
        settle()
        assert len(third.nth(1).answers) == 1 and third.nth(1).way_in
    with Recorder(bridge) as fourth:
        until(lambda: fourth.nth(1).way_in, "the terminal")
        settle()
        assert not fourth.nth(1).answers


@pytest.mark.parametrize("name", terminals("claude", "opencode"))
def test_a_new_session_in_the_same_window_replaces_the_old(name, window, bridge):
    with Recorder(bridge) as desk:
        settle()
        window.type("tulips")
        desk.nth(1).says("echo: tulips")
        window.type("/clear" if name == "claude" else "/new")
        if name == "claude":  # it is known before anyone types
            until(lambda: desk.nth(2).way_in, "the new session")
        window.type("roses")
        desk.nth(2).says("echo: roses")
        assert desk.nth(2).replaced is desk.nth(1) and desk.nth(1).is_closed
        if name == "claude":
            window.type(f"/resume {desk.nth(1).session_id}")
            until(lambda: desk.nth(1).way_in and desk.nth(2).is_closed, "the first session again")
        window.type("/exit")
        until(lambda: all(session.is_closed for session in desk.sessions), "the terminal to close")


@pytest.mark.parametrize("name", terminals("claude"))
def test_the_end_of_a_background_command_is_not_a_persons_prompt(window, bridge):
    with Recorder(bridge) as desk:
        settle()
        window.type("[[background sleep 3 && touch built]]")
        window.shows(DIALOGS["claude"])
        window.press("Enter")
        (session := desk.nth(1)).says("noticed:")
        session.says("tool said")
        assert [by_agent for _, by_agent in session.prompts] == [False, True]


@pytest.mark.parametrize("name", terminals("codex", "opencode", "opencode2"))
def test_a_subagent_asks_on_its_parents_session(name, window, bridge):
    task = asks_to_run(name, "touch delegated")
    delegations = {
        "codex": call("spawn_agent", message=task),
        "opencode": call("task", description="helper", prompt=task, subagent_type="general"),
        "opencode2": call("subagent", description="helper", prompt=task, agent="general"),
    }
    with Recorder(bridge) as desk:
        settle()
        window.type(delegations[name])
        (asked,) = until(lambda: desk.nth(1).asked, "the request", 30)
        assert "touch delegated" in asked.detail and len(desk.sessions) == 1
        assert [text for text, _ in desk.nth(1).prompts] == [delegations[name]]


@pytest.mark.parametrize("name", terminals("opencode2"))
def test_opencodes_service_outlives_its_windows_and_a_script_is_no_terminal(name, window, bridge):
    with Recorder(bridge) as desk:
        settle()
        window.type("tulips")
        desk.nth(1).says("echo: tulips")
        window.type("/exit")
        until(lambda: not window.screen, "the window to end")
        (elsewhere := bridge.root / "elsewhere").mkdir()
        for cwd in (bridge.project, elsewhere):
            options = {"env": bridge.env, "cwd": cwd, "stdin": subprocess.DEVNULL, "timeout": 60}
            assert b"echo: " in subprocess.check_output([OPENCODE_2, "run", "[[sleep 3]]"], **options)
        settle()
        assert len(desk.sessions) == 1
        open_window(bridge, name).type("roses")
        desk.nth(2).says("echo: roses")
        assert desk.nth(1).is_closed and len(desk.sessions) == 2


@pytest.mark.parametrize("name", terminals("claude"))
def test_without_its_module_a_terminal_is_followed_by_hooks_and_status_says_so(name, bridge, model, anthropic):
    add_real_agent(bridge, name, model, anthropic)
    bridge.cli("desk", "install")
    hooks = bridge.root / ".claude/skills/exf-weixin/hooks/hooks.json"
    hooks.write_text(json.dumps({"hooks": json.loads(hooks.read_text())["hooks"]}))
    window = open_window(bridge, name)
    bridge.cli("desk", "install")
    with Recorder(bridge) as desk:
        window.type("tulips")
        (session := desk.nth(1)).says("echo: tulips")
        until(lambda: "mods may be switched off" in desk_status(bridge, name), "the status")
        window.type("[[sleep 60]]")
        until(lambda: session.is_working, "the turn")
        window.press("Escape")
        until(lambda: not session.is_working, "Esc to end the turn")
        window.press("C-c")
        window.type("/exit")
        until(lambda: session.is_closed, "the terminal to close")
