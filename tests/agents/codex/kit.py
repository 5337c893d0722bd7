"""What the Codex tests share: a host that records, and scripts for the scripted server."""

import asyncio
import json
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import psutil
import pytest

from exf_weixin.agents.base import Surroundings, Turn
from exf_weixin.agents.codex.driver import open_session
from exf_weixin.agents.codex.kind import CodexSpec
from exf_weixin.base.reaper import MARK
from exf_weixin.model import Conversation
from tests.support.host import RecordingHost

CHAT, TURN = "chat-1", "turn-1"
PINNED = Conversation(session_id=CHAT, pinned=True)
COMMAND_APPROVAL = "item/commandExecution/requestApproval"


def mark_of(spec):
    return f"test:{spec.cwd}:"


@asynccontextmanager
async def opened_session(spec):
    session = open_session(spec, around(spec))
    try:
        yield session
    finally:
        await session.close()


async def run(spec, text="hello", conversation=None, host=None, **rest):
    turn = Turn(text, conversation or Conversation(), **rest)
    async with asyncio.timeout(60), opened_session(spec) as session:
        return await session.run(turn, host or RecordingHost())


async def eventually(condition):
    async with asyncio.timeout(30):
        while not (value := condition()):
            await asyncio.sleep(0.02)
    return value


async def cancel(task):
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task


def processes_of(spec):
    marks = ((process, (process.info["environ"] or {}).get(MARK, "")) for process in psutil.process_iter(["environ"]))
    return [process for process, mark in marks if mark.startswith(mark_of(spec))]


def result(**fields):
    return {"result": fields}


def refusal(message):
    return {"error": {"code": -32600, "message": message}}


def event(method, chat=CHAT, turn=TURN, **params):
    return {"method": method, "params": {"threadId": chat, "turnId": turn, **params}}


def request(method, id="ask-1", **params):
    return event(method, **params) | {"id": id}


def item(kind, stage="completed", chat=CHAT, turn=TURN, **fields):
    return event(f"item/{stage}", chat, turn, item={"type": kind, "id": "item-1", **fields})


def said(text, phase="final_answer", **where):
    return item("agentMessage", text=text, phase=phase, **where)


def ended(status="completed", chat=CHAT, turn=TURN, error=None):
    turn = {"id": turn, "status": status, "error": error}
    return {"method": "turn/completed", "params": {"threadId": chat, "turn": turn}}


def thread(cwd, id=CHAT, status="idle", **fields):
    return {"id": id, "preview": "plan the garden", "cwd": str(cwd), "status": {"type": status}, **fields}


def opened(cwd, id=CHAT, status="idle", **settings):
    policy = {"approvalPolicy": "on-request", "approvalsReviewer": "user", "sandbox": {"type": "readOnly"}}
    return result(**policy | settings, thread=thread(cwd, id, status), cwd=str(cwd), modelProvider="openai")


class Script:
    """Starts as a Codex with one chat, which answers "hi" to anything."""

    def __init__(self, folder, project):
        self.folder, self.project, self._script = folder, project, {}
        folder.mkdir()
        command = (sys.executable, str(Path(__file__).with_name("scripted_server.py")), str(folder))
        self.spec = CodexSpec("codex", command=command, cwd=str(project))
        self.on("initialize", result(codexHome=str(folder)))
        self.on("account/read", result(requiresOpenaiAuth=True, account={"type": "apiKey"}))
        self.on("config/read", result(config={}))
        self.on("thread/list", result(data=[thread(project)]))
        self.on("thread/read", result(thread=thread(project)))
        self.on("thread/start", opened(project))
        self.on("thread/name/set", result())
        self.on("thread/unsubscribe", result())
        self.on("thread/resume", opened(project))
        self.on("turn/interrupt", result(), ended("interrupted"))
        self.turn(said("hi"), ended())

    def on(self, method, *replies):
        self._script[method] = replies
        draft = self.folder / "draft.json"
        draft.write_text(json.dumps(self._script), encoding="utf-8")
        draft.replace(self.folder / "script.json")

    def turn(self, *events):
        self.on("turn/start", result(turn={"id": TURN}), *events)

    def received(self):
        log = self.folder / "received.jsonl"
        return [json.loads(line) for line in log.read_text(encoding="utf-8").split("\n")[:-1]] if log.exists() else []

    def calls(self, method):
        return [message["params"] for message in self.received() if message.get("method") == method]

    def answers(self):
        return {m["id"]: m.get("result", m.get("error")) for m in self.received() if "method" not in m}


def around(spec):
    return Surroundings(mark_of(spec))
