"""`exf-weixin mcp` as a process, driven by the MCP SDK's own client."""

import signal
import subprocess

import psutil
import pytest
from mcp import Client, StdioServerParameters

from tests.agents.codex.kit import eventually
from tests.mcp.calls import data, error, select_first, text
from tests.support.bridge import EXF_WEIXIN, alive, until
from tests.support.real_agents import Rpc

pytestmark = pytest.mark.anyio


def client_of(bridge):
    program, *args = EXF_WEIXIN
    return Client(StdioServerParameters(command=program, args=[*args, "mcp"], env=bridge.env, cwd=bridge.project))


async def test_the_tools_say_what_they_change(fresh):
    async with client_of(fresh) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    assert len(tools) == 9 and tools["weixin_ask"].input_schema["required"] == ["text"]
    reading = {name for name, tool in tools.items() if tool.annotations.read_only_hint}
    destructive = {name for name, tool in tools.items() if tool.annotations.destructive_hint}
    assert reading == {"codex_list_tasks", "codex_task_status", "weixin_status"}
    assert destructive == {"codex_send_task", "chat", "analyzeFile"}
    assert "Codex任务" in tools["codex_list_tasks"].description and "查状态" in tools["codex_task_status"].description
    assert tools["chat"].input_schema["required"] == ["prompt"]


async def test_with_no_codex_and_no_login_the_errors_say_so(fresh):
    fresh.env["CODEX_BRIDGE_CODEX_EXE"] = "no-such-codex"
    async with client_of(fresh) as client:
        assert "no-such-codex" in await error(client, "codex_list_tasks")
        assert "no-such-codex" in await error(client, "chat", prompt="hello")
        assert "login" in await error(client, "weixin_send", text="hello")
        assert (await data(client, "weixin_status"))["weixin"]["connected"] is False


async def test_a_note_reaches_wechat(bridge, wechat):
    bridge.start()
    bridge.exchange("/agents")
    async with client_of(bridge) as client:
        assert "nothing_to_send" in await error(client, "weixin_send")
        assert "missing_file" in await error(client, "weixin_send", text="lost", file="missing.txt")
        assert (await data(client, "weixin_send", text="build is green"))["accepted"] is True
    await eventually(lambda: "build is green" in wechat.transcript())
    assert "lost" not in wechat.transcript()


async def test_the_real_codex_needs_no_wechat(fresh, codex, model):
    chat = codex.new_chat("plan the garden")
    async with client_of(fresh) as client:
        await select_first(client)
        assert (await data(client, "codex_send_task", message="add roses"))["reply"] == "echo: add roses"
        status = await data(client, "codex_task_status")
        assert (status["turnCount"], status["reply"]) == (2, "echo: add roses")
        assert codex.chats() == [chat]

        assert await text(client, "chat", prompt="--help", model="other", reasoningEffort="high") == "echo: --help"
        body = model.requests[-1].body
        assert (body["model"], body["reasoning"]["effort"]) == ("other", "high")
        await text(client, "chat", prompt="[[shell touch read-only]]", sandbox=False, yolo=True)
        await text(client, "chat", prompt="[[escalate touch escalated]]", yolo=True)
        await text(client, "chat", prompt="[[escalate touch unapproved]]")
    assert not list(fresh.project.iterdir())


@pytest.mark.parametrize("ending", ["close", "interrupt", "kill"])
def test_no_codex_outlives_the_server(fresh, codex, model, ending):
    def as_in_a_terminal():  # the children of a shell's background job ignore an interrupt
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with Rpc(fresh.spawn("mcp", **pipes, cwd=fresh.project, preexec_fn=as_in_a_terminal)) as server:
        server.call(
            "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "t", "version": "1"}
        )
        server.notify("notifications/initialized")
        server.notify("tools/call", id="slow", params={"name": "chat", "arguments": {"prompt": "[[sleep 120]]"}})
        until(lambda: model.requests, "the turn")
        children = psutil.Process(server.process.pid).children(recursive=True)
        if ending == "kill":
            server.process.kill()
        if ending == "interrupt":
            server.process.send_signal(signal.SIGINT)
            assert server.process.wait(30) == 0
    assert children
    until(lambda: not any(alive(child.pid) for child in children), "Codex to end")
