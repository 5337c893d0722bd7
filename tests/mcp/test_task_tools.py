import asyncio
import stat

import psutil
import pytest

from exf_weixin.mcp import task_tools
from tests.agents.codex.kit import (
    CHAT,
    COMMAND_APPROVAL,
    cancel,
    ended,
    event,
    eventually,
    refusal,
    request,
    result,
    said,
    thread,
)
from tests.mcp.calls import data, error, select_first
from tests.support.marks import needs_file_modes

pytestmark = pytest.mark.anyio


def lists(script, *ids):
    script.on("thread/list", result(data=[thread(script.project, id) for id in ids]))


async def select(client, script, number, expected):
    script.on("thread/read", result(thread=thread(script.project, expected)))
    await data(client, "codex_select_task", number=number)
    assert script.calls("thread/read")[-1] == {"threadId": expected}


async def selected_numbers(client):
    return [row["number"] for row in await data(client, "codex_list_tasks") if row["selected"]]


@needs_file_modes
async def test_numbers_and_the_choice_survive_a_restart_and_a_new_order(connect, script, home):
    lists(script, "a", "b")
    async with connect() as client:
        assert await selected_numbers(client) == []
    lists(script, "b", "a")
    async with connect() as client:
        await select(client, script, 2, "b")
    async with connect() as client:
        assert await selected_numbers(client) == [1]
    assert {stat.S_IMODE(path.stat().st_mode) for path in home.root.iterdir()} == {0o600}


async def test_another_client_cannot_redirect_a_message(connect, script):
    async with connect() as ours, connect() as theirs:
        lists(script, "a", "b")
        await data(ours, "codex_list_tasks")
        lists(script, "b", "a")
        await data(theirs, "codex_list_tasks")
        await select(ours, script, 1, "a")
        await select(theirs, script, 1, "b")
        await data(ours, "codex_send_task", message="hello")
    assert script.calls("thread/resume")[0]["threadId"] == "a"


async def test_the_state_directory_can_be_moved_and_a_damaged_file_heals(connect, home, tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_WECHAT_BRIDGE_STATE_DIR", str(tmp_path))
    (tmp_path / "codex-selection.json").write_text("{")
    async with connect() as client:
        await select_first(client)
    assert CHAT in (tmp_path / "codex-selection.json").read_text() and not home.root.exists()


async def test_bad_calls_are_explained_and_send_nothing(connect, script):
    async with connect() as client:
        assert "not_selected" in await error(client, "codex_send_task", message="hello")
        assert "not_selected" in await error(client, "codex_task_status")
        assert "not_listed" in await error(client, "codex_select_task", number=1)
        await select_first(client)
        for number in (0, -1, 2):
            assert "1 to 1" in await error(client, "codex_select_task", number=number)
        assert "number" in await error(client, "codex_select_task", number="first")
        assert "empty" in await error(client, "codex_send_task", message=" ")
        assert "1 MB" in await error(client, "codex_send_task", message="字" * 400_000)
        script.on("thread/read", refusal(f"thread not loaded: {CHAT}"))
        assert "chat_missing" in await error(client, "codex_send_task", message="hello")
        assert "chat_missing" in await error(client, "codex_task_status")
        assert "chat_missing" in await error(client, "codex_select_task", number=1)
    assert not script.calls("turn/start")


@pytest.mark.parametrize("message", ['{"looks": "like json"}', "null", " --help $(touch x)\n你好"])
async def test_a_message_goes_unchanged(connect, script, message):
    async with connect() as client:
        await select_first(client)
        assert await data(client, "codex_send_task", message=message) == {"state": "completed", "reply": "hi"}
    assert script.calls("turn/start")[0]["input"] == [{"type": "text", "text": message}]


async def test_each_ending_has_its_state(connect, script):
    async with connect() as client:
        await select_first(client)
        script.turn(ended("failed", error={"message": "over quota"}))
        sent = await data(client, "codex_send_task", message="hello")
        assert sent["state"] == "failed" and "over quota" in sent["error"]
        script.turn(ended("interrupted"))
        assert (await data(client, "codex_send_task", message="hello"))["state"] == "interrupted"
        script.turn("exit")
        assert "may have run" in await error(client, "codex_send_task", message="hello")
        script.on("thread/resume", refusal("already has an active writer"))
        assert (await data(client, "codex_send_task", message="hello"))["state"] == "writer_busy"


async def test_nothing_is_approved(connect, script):
    script.turn(request(COMMAND_APPROVAL, command="rm -r build"))
    script.on("answer", said("not allowed"), ended())
    async with connect() as client:
        await select_first(client)
        assert (await data(client, "codex_send_task", message="clean up"))["denied"] == ["rm -r build"]
    assert script.answers() == {"ask-1": {"decision": "decline"}}


async def test_a_long_turn_goes_on_until_the_server_ends(connect, script, monkeypatch):
    monkeypatch.setattr(task_tools, "WAIT_SECONDS", 0)
    script.turn(event("error", willRetry=True, error={"message": "Reconnecting"}))
    script.on("thread/turns/list", result(data=[{"id": "t", "status": "interrupted", "items": []}]))
    async with connect() as client:
        await select_first(client)
        assert (await data(client, "codex_send_task", message="one"))["state"] == "still_running"
        async with asyncio.timeout(30):
            while "warning" not in (status := await data(client, "codex_task_status")):
                pass
        assert status["latestTurnStatus"] == "inProgress" and "Reconnecting" in status["warning"]
        assert (await data(client, "codex_list_tasks"))[0]["status"] == "active"
        assert (await data(client, "codex_send_task", message="two"))["state"] == "writer_busy"
        assert not script.calls("turn/interrupt")
    assert len(script.calls("turn/start")) == len(script.calls("turn/interrupt")) == 1
    assert not any(psutil.pid_exists(message["pid"]) for message in script.received())


async def test_status_tells_why_a_turn_that_outlived_its_call_failed(connect, script, monkeypatch):
    monkeypatch.setattr(task_tools, "WAIT_SECONDS", 0)
    script.turn(ended("failed", error={"message": "quota used up"}))
    script.on("thread/turns/list", result(data=[{"id": "t", "status": "failed", "items": []}]))
    async with connect() as client, asyncio.timeout(30):
        await select_first(client)
        assert (await data(client, "codex_send_task", message="one"))["state"] == "still_running"
        while "error" not in (status := await data(client, "codex_task_status")):
            pass
    assert "quota used up" in status["error"]


async def test_a_call_reports_progress_and_cancelling_it_stops_the_turn(connect, script):
    script.turn(said("reading the code", "commentary"))
    reports = []

    async def report(progress, total, message):
        reports.append((progress, message))

    async with connect() as client:
        await select_first(client)
        call = asyncio.create_task(client.call_tool("codex_send_task", {"message": "go"}, progress_callback=report))
        await eventually(lambda: reports and reports[-1][1] == "reading the code")
        await cancel(call)
        await eventually(lambda: script.calls("turn/interrupt"))
    assert [progress for progress, _ in reports] == sorted({progress for progress, _ in reports})
