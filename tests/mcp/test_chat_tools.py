import os

import pytest

from exf_weixin.mcp import chat_tools
from tests.agents.codex.kit import ended, event, result
from tests.mcp.calls import error, text

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(
    ("arguments", "sandbox", "policy"),
    [
        ({}, "workspace-write", None),
        ({"sandbox": False}, "read-only", None),
        ({"yolo": True}, "workspace-write", "never"),
        ({"yolo": True, "sandbox": False}, "read-only", "never"),
    ],
)
async def test_no_option_leaves_the_sandbox(connect, script, arguments, sandbox, policy):
    async with connect() as client:
        assert await text(client, "chat", prompt="hello", **arguments) == "hi"
    [started] = script.calls("thread/start")
    assert (started["sandbox"], started["approvalPolicy"], started["model"]) == (sandbox, policy, None)


async def test_a_file_is_named_before_the_prompt(connect, script):
    (script.project / "app.js").write_text("let x = 1")
    async with connect() as client:
        await text(client, "analyzeFile", filePath="app.js")
    texts = [part["text"] for part in script.calls("turn/start")[0]["input"]]
    assert texts == [f"File: {script.project / 'app.js'}", "Please analyze this file"]


@pytest.mark.parametrize("name", ["missing.js", "", ".", "nul\0", "x" * 5000, "~nobody-here/a", os.devnull], ids=len)
async def test_only_a_regular_file_is_analyzed(connect, script, name):
    async with connect() as client:
        assert "missing_file" in await error(client, "analyzeFile", filePath=name)
    assert not script.received()


async def test_failures_are_explained(connect, script):
    async with connect() as client:
        assert "1 MB" in await error(client, "chat", prompt="x" * 1_000_001)
        assert "reasoningSummary" in await error(client, "chat", prompt="hello", reasoningSummary="long")
        script.turn(ended("failed", error={"message": "over quota"}))
        assert "over quota" in await error(client, "chat", prompt="hello")
        script.on("account/read", result(requiresOpenaiAuth=True))
        assert "codex login" in await error(client, "chat", prompt="hello")


async def test_an_unreachable_model_is_not_waited_for_without_end(connect, script, monkeypatch):
    monkeypatch.setattr(chat_tools, "UNREACHABLE_SECONDS", 0.1)
    script.turn(event("error", willRetry=True, error={"message": "Reconnecting"}))
    async with connect() as client:
        assert "Reconnecting" in await error(client, "chat", prompt="hello")
    assert script.calls("turn/interrupt")
