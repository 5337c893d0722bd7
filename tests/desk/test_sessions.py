"""`/sessions`, and which sessions count as the desk's."""

import subprocess

import pytest

from tests.support.bridge import settle, until
from tests.support.desk import connect_the_desk, open_window, pick, question, terminals
from tests.support.real_agents import add_real_agent, asks_to_run

pytestmark = pytest.mark.parametrize("name", terminals())

COMMIT = ["git", "-c", "user.name=me", "-c", "user.email=me@example.com", "commit", "-q"]


def test_a_session_from_another_directory_is_continued_open_and_closed(name, bridge, wechat, model, anthropic):
    add_real_agent(bridge, name, model, anthropic)
    (elsewhere := bridge.root / "elsewhere").mkdir()
    if name.startswith("opencode"):  # it keeps each repository's sessions apart
        for command in (["git", "init", "-q"], [*COMMIT, "--allow-empty", "-m", "start"]):
            subprocess.run(command, cwd=bridge.project, env=bridge.env, check=True)
    bridge.add_agent(name, **bridge.config["agents"][name] | {"cwd": str(elsewhere)})
    connect_the_desk(bridge)
    window = open_window(bridge, name)
    window.type("plant tulips")
    window.shows("echo: plant tulips")
    settle()
    continued = pick(bridge, "project")
    assert "echo: plant tulips" in continued and str(bridge.project) in continued
    wechat.say("add roses")
    window.shows("echo: add roses")
    bridge.reads("echo: add roses")

    window.type("/exit")
    until(lambda: not window.screen, "the terminal to end")
    pick(bridge, "project")
    wechat.say("which flowers?")
    bridge.reads("echo: which flowers", seconds=60)
    heard = [each for each in (anthropic if name == "claude" else model).requests if each.body.get("tools")]
    assert "echo: add roses" in str(heard[-1]) and "which flowers" in str(heard[-1])

    wechat.say("/new")
    wechat.say("我走了")
    seen = len(wechat.bubbles)
    wechat.say(asks_to_run(name, "touch ours"))
    wechat.say(f"同意 {question(bridge, 'touch ours')}")
    bridge.reads("tool said")
    settle(2)
    ours = "\n".join(bubble.text for bubble in wechat.bubbles[seen:])
    assert (ours.count("权限请求"), ours.count("tool said")) == (1, 1) and f"{name}·" not in ours
