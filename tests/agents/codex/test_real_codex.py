"""The real Codex on the stand-in model. Skipped when `codex` is not on PATH."""

import asyncio
import base64
import json
import shutil
import subprocess
import sys
from contextlib import suppress

import pytest

from exf_weixin.agents.base import Turn
from exf_weixin.agents.codex import chats
from exf_weixin.agents.codex.driver import CodexSession, chat_status, list_chats
from exf_weixin.agents.codex.kind import SHARED_SOCKET
from exf_weixin.agents.codex.shared import shared_server
from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.model import Conversation, Exchange
from tests.agents.codex.kit import around, cancel, eventually, opened_session, run
from tests.support.bridge import until
from tests.support.host import NO, YES, RecordingHost, failure

pytestmark = pytest.mark.anyio

PIXEL = base64.b64decode("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC")


def pinned(chat):
    return Conversation(session_id=chat, pinned=True)


def made_with(codex, *flags):
    command = [codex.program, "exec", "--json", "--skip-git-repo-check", *flags, "plan the garden"]
    done = subprocess.run(command, env=codex.bridge.env, cwd=codex.spec.cwd, input=b"", capture_output=True, check=True)
    return json.loads(done.stdout.splitlines()[0])["thread_id"]


def edit_config(codex, old, new):
    assert old in codex.config.read_text()
    codex.config.write_text(codex.config.read_text().replace(old, new))


async def status_of(codex, chat):
    return await chat_status(codex.spec, around(codex.spec), chat)


@pytest.fixture
def shared(codex):
    """The home of a shared server, like the one that the terminal UI starts."""
    if sys.platform == "win32":
        pytest.skip("needs a Unix socket")
    command = [codex.program, "app-server", "--listen", "unix://"]
    with subprocess.Popen(command, env=codex.bridge.env, cwd=codex.spec.cwd, stderr=subprocess.DEVNULL) as server:
        try:
            until((codex.config.parent / SHARED_SOCKET).exists, "the shared server")
            yield codex.config.parent
            assert server.poll() is None
        finally:
            server.terminate()


async def test_a_chat_is_started_resumed_listed_and_given_back(codex, model, monkeypatch):
    host, picture = RecordingHost(), codex.bridge.project / "pixel.png"
    picture.write_bytes(PIXEL)
    assert (await run(codex.spec, "first [[think hmm]]", host=host)).thinking == "hmm"
    [chat] = host.started
    conversation = Conversation(session_id=chat, options={"model": "other", "effort": "high"})
    assert (await run(codex.spec, "second", conversation, files=[picture])).text == "echo: second"
    body = model.requests[-1].body
    assert (body["model"], body["reasoning"]["effort"]) == ("other", "high")
    assert "first" in str(body) and "data:image/png" in str(body)

    assert [found.id for found in await list_chats(codex.spec, around(codex.spec))] == [chat]
    monkeypatch.setattr(chats, "_PAGE_TURNS", 1)
    status = await status_of(codex, chat)
    assert (status.turn_count, status.latest_turn_status, status.reply) == (2, "completed", "echo: second")
    async with opened_session(codex.spec) as session:
        options = await session.options(pinned(chat))
    assert {option.id: option.value for option in options} == {"model": "other", "effort": "high", "mode": "default"}
    with codex.open(chat):
        assert (await failure(run(codex.spec, conversation=conversation))).cause is Cause.WRITER_BUSY


@pytest.mark.parametrize("removal", ["thread/delete", "thread/archive"])
async def test_a_removed_chat(codex, removal):
    chat = codex.new_chat("plan the garden")
    with codex.connect() as server:
        server.call(removal, threadId=chat)
    assert (await failure(run(codex.spec, conversation=pinned(chat)))).cause is Cause.CHAT_MISSING
    assert not codex.chats()
    answer = await run(codex.spec, "roses", Conversation(session_id=chat), history=[Exchange("garden", "soil")])
    assert "soil" in answer.text and answer.text.endswith("roses")
    assert [found.title for found in await list_chats(codex.spec, around(codex.spec))] == ["roses"]


@pytest.mark.parametrize(
    "flags", [(), ("--dangerously-bypass-approvals-and-sandbox",), ("-c", 'approvals_reviewer="auto_review"')]
)
async def test_a_resumed_chat_asks_the_owner_whatever_it_was_made_with(codex, flags):
    conversation, host = pinned(made_with(codex, *flags)), RecordingHost(NO)
    await run(codex.spec, "[[escalate touch asked]]", conversation, host)
    await run(codex.spec, "[[shell touch unasked]]", conversation)
    assert "touch asked" in host.asked[0].detail and host.asked[0].directory == codex.spec.cwd
    assert not list(codex.bridge.project.iterdir())


async def test_a_new_chat_asks_the_owner_and_no_automatic_reviewer(codex):
    edit_config(codex, 'model = "fake"', 'model = "fake"\napprovals_reviewer = "auto_review"')
    host = RecordingHost(YES)
    await run(codex.spec, "[[escalate touch made-it]]", host=host)
    assert host.asked and (codex.bridge.project / "made-it").exists()


async def test_an_edit_is_asked_for_by_its_files_and_comes_back_as_a_diff(codex):
    patch = "*** Begin Patch\n*** Add File: a.txt\n+roses\n*** Add File: b.txt\n+tulips\n*** End Patch"
    host, project = RecordingHost(YES), codex.bridge.project
    answer = await run(codex.spec, f"[[shell apply_patch <<'EOF'\n{patch}\nEOF\n]]", host=host)
    [asked] = host.asked
    assert all(part in asked.detail for part in (str(project / "a.txt"), "+roses", str(project / "b.txt"), "+tulips"))
    assert "tulips" in answer.diffs and (project / "a.txt").read_text() == "roses\n"


async def test_a_writable_chat_does_not_make_its_project_trusted(codex):
    subprocess.run(["git", "init", "-q", codex.spec.cwd], check=True)
    edit_config(codex, "read-only", "workspace-write")
    before, host = codex.config.read_text(), RecordingHost()
    session = CodexSession(codex.spec, around(codex.spec), {"sandbox": "workspace-write"})
    await session.run(Turn("one"), host)
    await session.close()
    await run(codex.spec, "two", pinned(host.started[0]))
    assert codex.config.read_text() == before


async def test_finding_the_configured_limits_starts_none_of_the_users_mcp_servers(codex):
    chat, starts = codex.new_chat("plan the garden"), codex.bridge.root / "starts"
    tool = [sys.executable, "-c", f"open({str(starts)!r}, 'a').write('.')"]
    with codex.config.open("a") as config:
        config.write(f"[mcp_servers.tool]\ncommand = {json.dumps(tool[0])}\nargs = {json.dumps(tool[1:])}\n")
    await run(codex.spec, "[[sleep 1]]")
    for_a_new_chat = starts.read_text()
    starts.unlink()
    await run(codex.spec, "[[sleep 1]]", pinned(chat))
    assert len(starts.read_text()) <= len(for_a_new_chat)


async def test_not_signed_in(codex):
    edit_config(codex, 'wire_api = "responses"', 'wire_api = "responses"\nrequires_openai_auth = true')
    error = await failure(run(codex.spec))
    assert (error.outcome, error.cause) == (Outcome.NOT_STARTED, Cause.NEEDS_LOGIN)


async def test_an_unreachable_model_is_told_and_the_turn_can_be_cancelled(codex, model):
    model.__exit__()
    host = RecordingHost()
    task = asyncio.create_task(run(codex.spec, host=host))
    await eventually(lambda: host.warnings)
    assert (await status_of(codex, host.started[0])).latest_turn_status == "unfinished"
    await cancel(task)
    assert host.warnings[0][0] is Cause.MODEL_UNREACHABLE
    assert (await status_of(codex, host.started[0])).latest_turn_status == "interrupted"


async def next_event(server, method):
    async with asyncio.timeout(30):
        while (event := await server.next_event())["method"] != method:
            pass
    return event


async def test_a_joined_chat_shows_requests_to_both_and_takes_the_first_answer(codex, shared):
    chat = made_with(codex, "--dangerously-bypass-approvals-and-sandbox")
    async with shared_server(shared) as desk:
        desk.listening = True
        await desk.call("thread/resume", threadId=chat)
        host = RecordingHost(None)
        task = asyncio.create_task(run(codex.spec, "[[escalate touch made-it]]", pinned(chat), host))
        asked = await next_event(desk, "item/commandExecution/requestApproval")
        await eventually(lambda: host.asked)
        assert (await status_of(codex, chat)).latest_turn_status == "inProgress"
        await desk.answer(asked, {"decision": "accept"})
        assert "tool said" in (await task).text
    assert host.withdrawn and (codex.bridge.project / "made-it").exists()


async def test_a_joined_turn_is_cancelled_and_the_next_one_runs(codex, shared, model):
    chat = codex.new_chat("plan the garden")
    async with shared_server(shared) as desk:
        desk.listening = True
        await desk.call("thread/resume", threadId=chat)
        task = asyncio.create_task(run(codex.spec, "[[sleep 60]]", pinned(chat)))
        await eventually(lambda: "sleep 60" in str(model.requests[-1].body))
        await cancel(task)
        assert (await next_event(desk, "turn/completed"))["params"]["turn"]["status"] == "interrupted"
        assert (await run(codex.spec, "next", pinned(chat))).text == "echo: next"
        assert "fake model error" in (await failure(run(codex.spec, "[[fail 400]]", pinned(chat)))).detail
        assert (await run(codex.spec, "after", pinned(chat))).text == "echo: after"


async def test_a_turn_that_begins_at_the_desk_at_the_last_moment_is_not_steered(codex, shared):
    chat = codex.new_chat("plan the garden")
    async with shared_server(shared) as desk:
        desk.listening = True
        await desk.call("thread/resume", threadId=chat)

        class Overtaken(RecordingHost):
            async def starting(self, session_id=None):
                await desk.call("turn/start", threadId=chat, input=[{"type": "text", "text": "desk [[sleep 3]]"}])

        for host in (Overtaken(), RecordingHost()):
            error = await failure(run(codex.spec, "from the phone", pinned(chat), host))
            assert (error.outcome, error.cause) == (Outcome.NOT_STARTED, Cause.WRITER_BUSY)
        assert (await next_event(desk, "turn/completed"))["params"]["turn"]["status"] == "completed"
        assert not (await desk.call("thread/queue/list", threadId=chat))["data"]
    assert "from the phone" not in codex.text_of(chat)


@pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not on PATH")
async def test_a_chat_in_the_real_terminal_ui_is_continued(codex, shared):
    def tmux(*args):
        options = {"env": codex.bridge.env, "cwd": codex.bridge.root, "capture_output": True, "encoding": "utf-8"}
        return subprocess.run([shutil.which("tmux"), "-S", "tmux", *args], check=True, **options).stdout

    with codex.config.open("a") as config:
        config.write(f'[projects.{json.dumps(codex.spec.cwd)}]\ntrust_level = "trusted"\n')
    tmux("new", "-d", "-x", "120", "-y", "50", "-c", codex.spec.cwd, codex.program, "hello desk")
    try:
        await eventually(lambda: "echo: hello desk" in tmux("capture-pane", "-p"))
        [chat] = await list_chats(codex.spec, around(codex.spec))
        assert chat.status != "notLoaded"
        host = RecordingHost(YES)
        async with asyncio.timeout(30):
            while not host.asked:  # the desk's turn may still be ending
                with suppress(AgentError):
                    await run(codex.spec, "from the phone [[escalate touch made-it]]", pinned(chat.id), host)
        await eventually(lambda: "tool said" in tmux("capture-pane", "-p"))
        assert "from the phone" in tmux("capture-pane", "-p") and (codex.bridge.project / "made-it").exists()
    finally:
        tmux("kill-server")
