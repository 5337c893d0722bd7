"""Stopping a turn that runs a command while words wait for it, and stopping the daemon under one."""

import pytest

from tests.support.bridge import settle, until
from tests.support.desk import question, terminals
from tests.support.real_agents import asks_to_run

CLAUDE = terminals("claude")


def start_a_command(name, window, bridge):
    """It runs until the file `go` exists. Returns a bubble to quote."""
    window.type(asks_to_run(name, "touch begun; until [ -e go ]; do sleep 0.2; done; touch finished"))
    bridge.wechat.say(f"同意 {question(bridge, 'touch begun')}")
    until((bridge.project / "begun").exists, "the command")
    return bridge.bubble("touch begun")


@pytest.mark.parametrize("name", terminals("claude", "opencode"))
def test_a_stop_ends_the_command_and_the_words_that_wait(name, window, bridge, wechat, model, anthropic):
    request = start_a_command(name, window, bridge)
    wechat.say("@project add roses")
    bridge.reads("插进")
    wechat.say("@project 停")
    bridge.reads("还没读到「add roses」")
    bridge.reads("可能还在跑")
    settle(2)
    (bridge.project / "go").touch()
    settle(3)
    assert not (bridge.project / "finished").exists()
    assert "add roses" not in str((anthropic if name == "claude" else model).requests)
    assert "没有再说什么" not in wechat.transcript() and "echo: " not in wechat.transcript()
    wechat.say("and now", quote=request)
    bridge.reads("echo: ")


@pytest.mark.parametrize("name", CLAUDE)
def test_esc_drops_the_words_that_wait_and_the_next_daemon_says_so(name, window, bridge, wechat, anthropic):
    start_a_command(name, window, bridge)
    wechat.say("@project add roses")
    bridge.reads("插进")
    bridge.stop()
    window.press("Escape")
    window.shows("Interrupted")
    bridge.start()
    bridge.reads("add roses」，所以没有执行")
    assert "add roses" not in str(anthropic.requests)


@pytest.mark.parametrize("name", CLAUDE)
def test_words_that_wait_outlive_the_daemon_and_reach_the_next_model_call(name, window, bridge, wechat, anthropic):
    start_a_command(name, window, bridge)
    wechat.say("@project add roses")
    bridge.reads("插进")
    bridge.stop()
    bridge.start()
    calls = len(anthropic.turns)
    (bridge.project / "go").touch()
    until(lambda: len(anthropic.turns) > calls, "the next model call")
    settle(2)
    assert str(anthropic.turns[calls]).count("add roses") == 1 and len(anthropic.turns) == calls + 1
    assert "已暂停" not in wechat.transcript()


@pytest.mark.parametrize("name", terminals("codex"))
def test_the_daemons_end_is_no_answer_at_the_desk(name, window, bridge, wechat):
    window.type(asks_to_run(name, "touch first"))
    question(bridge, "touch first")
    settle()
    bridge.stop()
    bridge.start()
    bridge.reads("还在电脑上等着")
    assert "已在电脑上处理" not in wechat.transcript()


@pytest.mark.parametrize("name", CLAUDE)
def test_a_repeated_stop_names_the_task_that_has_begun_and_not_the_one_behind_it(name, window, bridge, wechat):
    start_a_command(name, window, bridge)
    for task in ("touch second", "touch third"):
        bridge.exchange(f"@project /later {asks_to_run(name, task)}")
    written_at = wechat.say("停")["create_time_ms"]
    question(bridge, "touch second")
    wechat.say("停", create_time_ms=written_at + 1000)  # however slow the terminal was
    assert "touch second" in bridge.bubble("接下来是").text.partition("接下来是")[2]
