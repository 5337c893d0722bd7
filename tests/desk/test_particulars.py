"""Plans, edits and subagents at the desk, and words for a turn that is running."""

from pathlib import Path

import pytest

from exf_weixin.desk import installing
from tests.support.bridge import settle, until
from tests.support.desk import DIALOGS, connect_the_desk, desk_status, open_window, pick, question, terminals
from tests.support.fakes.anthropic import call
from tests.support.real_agents import add_real_agent

CLAUDE = terminals("claude")[0]


@pytest.mark.parametrize("name", [CLAUDE])
def test_a_plan_is_read_and_approved_and_a_wider_yes_writes_no_file(window, bridge, wechat, anthropic):
    window.type("/plan")
    window.type("think it over")
    window.shows("echo: think it over")
    path = str(anthropic.turns[-1]).split("create your plan at ")[1].split(" ")[0]
    window.type(call("Write", file_path=path, content="# Plan\n1. dig\n2. plant") + call("ExitPlanMode"))
    wechat.say("同意 " + question(bridge, "1. dig\n2. plant"))
    wechat.say("[[shell npm init -y]] [[shell npm init -y; echo DONE]]", quote=bridge.bubble("tool said"))
    wechat.say(f"/answer {question(bridge, '不再问 Bash(npm init')} A")
    until(lambda: wechat.transcript().count("tool said") == 2, "both commands")
    assert "DONE" in wechat.bubbles[-1].text and "改了 1 个文件" in wechat.bubbles[-1].text
    assert wechat.transcript().count("改了") == 1  # npm's file counts, and the plan's does not
    assert [path.name for path in bridge.project.iterdir()] == ["package.json"]
    assert "open Claude Code terminals" in bridge.cli("desk", "uninstall")["warning"]


@pytest.mark.parametrize("name", [CLAUDE])
def test_a_background_subagents_request_is_held_only_while_away(window, bridge, wechat):
    def delegate(command):
        window.type(
            call("Agent", description="helper", prompt=f"[[sleep 2]] [[shell {command}]]", run_in_background=True)
        )

    delegate("touch first")
    window.shows(DIALOGS["claude"])
    bridge.reads("只能在电脑上答")
    window.press("Enter")
    until((bridge.project / "first").exists, "the first command")
    bridge.exchange("我走了")
    delegate("touch second")
    wechat.say(f"同意 {question(bridge, 'touch second')}")
    until((bridge.project / "second").exists, "the second command")
    delegate("touch third")
    question(bridge, "touch third")
    bridge.exchange("我回来了")
    window.shows(DIALOGS["claude"])
    bridge.reads("已改在电脑上问你")
    assert not (bridge.project / "third").exists()


@pytest.mark.parametrize("name", terminals())
def test_an_edit_shows_its_change_and_a_turn_is_steered_and_stopped(name, window, bridge, wechat, model, anthropic):
    (path := bridge.project / "note.txt").write_text("TEN YEARS OF NOTES\n")
    edits = {
        "claude": call("Read", file_path=str(path)) + call("Write", file_path=str(path), content="tulips\n"),
        "codex": call(
            "exec_command", cmd="apply_patch <<'E'\n*** Begin Patch\n*** Add File: note.txt\n+tulips\n*** End Patch\nE"
        ),
        "opencode": call("write", filePath=str(path), content="tulips\n"),
        "opencode2": call("write", path=str(path), content="tulips\n"),
    }
    window.type(edits[name])
    wechat.say(f"同意 {question(bridge, '+tulips')}")
    assert "-TEN YEARS OF NOTES" in bridge.bubble("+tulips").text
    answer = bridge.bubble("tool said")
    assert path.read_text() == "tulips\n"

    requests = (anthropic if name == "claude" else model).requests
    wechat.say("[[sleep 4]] use MySQL", quote=answer)
    until(lambda: "use MySQL" in str(requests[-1]), "the turn")
    wechat.say("no, PostgreSQL", quote=answer)
    until(lambda: any("echo" in bubble.text and "PostgreSQL" in bubble.text for bubble in wechat.bubbles), "the answer")
    wechat.say("[[sleep 100]] dig", quote=answer)
    until(lambda: "100]] dig" in str(requests[-1]), "the turn")
    wechat.say("停", quote=answer)
    settle()
    wechat.say("and now", quote=answer)
    bridge.reads("echo: and now")


@pytest.mark.parametrize("name", [CLAUDE])
def test_a_session_that_is_open_out_of_reach_is_not_forked(name, bridge, wechat, model, anthropic):
    add_real_agent(bridge, name, model, anthropic)
    bridge.start()
    window = open_window(bridge, name)
    window.type("plant tulips")
    window.shows("echo: plant tulips")
    pick(bridge, "开着")
    assert "消息已保存" in bridge.exchange("add roses")
    window.type("and lilies")
    window.shows("echo: and lilies")
    assert "add roses" not in str(anthropic.turns)
    window.type("/exit")
    bridge.reads("echo: add roses", seconds=60)
    assert "echo: and lilies" in str(anthropic.turns[-1])


@pytest.mark.parametrize("name", [CLAUDE])
def test_the_basic_module_which_2_0_0_installed_still_works(name, bridge, wechat, model, anthropic):
    add_real_agent(bridge, name, model, anthropic)
    connect_the_desk(bridge)
    module = bridge.root / ".claude/skills/exf-weixin/hooks/register.js"
    basic = Path(installing.__file__).with_name("plugins").joinpath("claude_basic.js").read_text()
    module.write_text(basic.replace("const OURS = {};", module.read_text().splitlines()[1]))
    assert "`exf-weixin desk install` again" in desk_status(bridge, name)
    window = open_window(bridge, name)
    window.type("/clear")
    window.type("[[shell touch made-it]]")
    wechat.say(f"同意 {question(bridge, 'touch made-it')}")
    wechat.say("now the docs", quote=bridge.bubble("tool said"))
    window.shows("echo: now the docs")
    bridge.reads("echo: now the docs")
