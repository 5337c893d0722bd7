"""`start` takes set-up from wherever it stopped, and knows a daemon of another version."""

import json
import shutil
import sys
from collections import deque
from pathlib import Path

import pytest

import exf_weixin
from tests.cli.test_commands import at_a_terminal
from tests.support.kit import Provider

pytestmark = pytest.mark.slow

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs a pty, and stands in for systemctl")


@pytest.fixture
def newcomer(fresh, exflower):
    """In a Chinese locale, with no agent installed, and a service manager that refuses everything."""
    exflower.stop()
    (folder := fresh.root / "bin").mkdir()
    (folder / "systemctl").write_text("#!/bin/sh\nexit 1\n")
    (folder / "systemctl").chmod(0o755)
    with Provider() as server:
        fresh.env |= {"PATH": str(folder), "LANG": "zh_CN.UTF-8", "EXF_WEIXIN_PROVIDER_URL": f"{server.url}/v1"}
        yield fresh


@on_linux
def test_a_key_given_later_replaces_the_echo(newcomer, wechat):
    wechat.login_statuses = deque(["scaned", "need_verifycode", "confirmed"])
    with at_a_terminal(newcomer, "start") as after:
        after("显示的数字", "1\n")
        after("数字不对", f"{wechat.pin}\n")
        after("请粘贴", "\n")
        after("自动启动吗", "y\n")
        after("没能设成")
        after("一直开着")
    assert "echo: " in newcomer.exchange("@echo 你好")
    with at_a_terminal(newcomer, "start") as after:
        after("请粘贴", "sk-0123456789abcdef\n")
        after("已在运行")  # and no second offer of the service
    assert list(newcomer.config["agents"]) == ["deepseek"]
    assert "hello" in newcomer.exchange("在吗")


@on_linux
def test_ctrl_c_after_the_first_agent_does_not_skip_the_key(newcomer):
    (codex := newcomer.root / "bin" / "codex").write_text("#!/bin/sh\nexit 1\n")
    codex.chmod(0o755)
    with pytest.raises(AssertionError, match="1 == 0"), at_a_terminal(newcomer, "start") as after:
        after("找到了 codex", "\n")
        after("工作目录", "\n")
        after("请粘贴", "\x04")  # ends the prompt as Ctrl-C does
    assert list(newcomer.config["agents"]) == ["codex"]
    with pytest.raises(AssertionError, match="1 == 0"), at_a_terminal(newcomer, "start") as after:
        after("请粘贴", "\x04")
        after("会从这一步接着来")


def test_a_pull_that_keeps_the_version_number_is_noticed(bridge):
    package = bridge.root / "clone" / "exf_weixin"
    shutil.copytree(Path(exf_weixin.__file__).parent, package)
    bridge.env["PYTHONPATH"] = str(package.parent)
    before = bridge.cli("start")
    assert "warning" not in before | bridge.cli("status")
    with (package / "phrases" / "about_jobs.py").open("a") as file:
        file.write("# pulled\n")
    for command in ("start", "status", "doctor"):
        assert "another version" in bridge.run(command).stdout
        assert "exf-weixin restart" in json.dumps(json.loads(bridge.run(command, "--json").stdout))
    bridge.cli("restart")
    assert "warning" not in bridge.cli("status")
