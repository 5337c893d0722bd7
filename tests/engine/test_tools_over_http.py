"""The listener through which an agent on another computer reaches its session's tools."""

import asyncio
import json
from types import SimpleNamespace

import httpx
import pytest

from exf_weixin.agents.acp.kind import AcpSpec
from exf_weixin.engine.tools import server
from exf_weixin.gate.http import MOST_BODY_BYTES, MOST_STRANGERS
from exf_weixin.model import Conversation

pytestmark = pytest.mark.anyio
CONVERSATION = Conversation(host="box")
PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}


class SlowTools:
    def __init__(self):
        self.may_end, self.cancelled = asyncio.Event(), asyncio.Queue()

    async def call(self, turn, job, name, arguments):
        try:
            await self.may_end.wait()
        except asyncio.CancelledError:
            self.cancelled.put_nowait(name)
            raise
        return f"{name} is done"


@pytest.fixture
async def tools():
    return SlowTools()


@pytest.fixture
async def sessions(tools, monkeypatch):
    monkeypatch.setattr(server, "PROGRESS_SECONDS", 0.02)
    turn = SimpleNamespace(conversation=CONVERSATION, calls=SimpleNamespace(job="job", begin=asyncio.create_task))
    core = SimpleNamespace(settings=lambda: SimpleNamespace(agent_of=lambda _: AcpSpec("dev")))
    return server.ToolsServer(None, SimpleNamespace(core=core, running={CONVERSATION.lane: turn}), tools)


@pytest.fixture
async def way(sessions):
    with sessions.for_session(CONVERSATION) as way:
        yield way


@pytest.fixture
async def client(way):
    async with httpx.AsyncClient(headers={"Authorization": f"Bearer {way.secret}"}, trust_env=False) as client:
        yield client


def calling(client, way, name, session=""):
    message = {"id": 7, "method": "tools/call", "params": {"name": name, "_meta": {"progressToken": "t"}}}
    return client.stream("POST", way.url, json=message, headers={"mcp-session-id": session})


async def events(response):
    async for line in response.aiter_lines():
        if line.startswith("data: "):
            yield json.loads(line.removeprefix("data: "))


async def test_only_that_sessions_secret_gets_in_and_only_while_it_lasts(sessions, way, client):
    listed = await client.post(way.url, json=PING | {"method": "tools/list"})
    assert tuple(tool["name"] for tool in listed.json()["result"]["tools"]) == way.tools and "send_file" in way.tools
    with sessions.for_session(CONVERSATION) as other:
        assert (await client.post(other.url, json=PING)).status_code == 401
    await asyncio.sleep(0.05)
    with pytest.raises(httpx.ConnectError):
        await client.post(other.url, json=PING)
    assert (await client.post(way.url, json=PING, headers={"Authorization": ""})).status_code == 401


async def test_what_is_no_message_is_refused(way, client):
    assert (await client.get(way.url)).status_code == 405
    assert (await client.post(f"{way.url}/more", json=PING)).status_code == 404
    assert [(await client.post(way.url, content=body)).status_code for body in (b"{", b"[]", b"\xff")] == [400] * 3
    assert (await client.post(way.url, json={"method": "notifications/initialized"})).status_code == 202
    reader, writer = await asyncio.open_connection("127.0.0.1", way.port)
    head = f"POST /mcp HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {way.secret}\r\n"
    writer.write(f"{head}Content-Length: {MOST_BODY_BYTES + 1}\r\n\r\n".encode())
    assert b" 413 " in await reader.readline()
    writer.close()


async def test_silent_connections_do_not_lock_the_agent_out(way, client):
    silent = [await asyncio.open_connection("127.0.0.1", way.port) for _ in range(MOST_STRANGERS + 1)]
    assert (await client.post(way.url, json=PING)).json()["result"] == {}
    assert await asyncio.wait_for(silent[0][0].read(), 5) == b""
    for _, writer in silent:
        writer.close()


async def test_a_long_call_streams_progress_and_a_cancellation_ends_only_its_own(way, client, tools):
    async with calling(client, way, "first", "a") as first, calling(client, way, "second", "b") as second:
        one, other = events(first), events(second)
        assert [(await anext(each))["method"] for each in (one, other)] == ["notifications/progress"] * 2
        cancel = {"method": "notifications/cancelled", "params": {"requestId": 7}}
        await client.post(way.url, json=cancel, headers={"mcp-session-id": "a"})
        assert not [event async for event in one if "result" in event] and await tools.cancelled.get() == "first"
        tools.may_end.set()
        assert [event async for event in other][-1]["result"]["content"][0]["text"] == "second is done"


async def test_a_call_ends_with_its_connection(way, client, tools):
    async with calling(client, way, "first") as response:
        await anext(events(response))
    assert await asyncio.wait_for(tools.cancelled.get(), 5) == "first"
