"""The waits that a person feels, each against the agent alone."""

import asyncio
import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from unittest.mock import patch

from exf_weixin.agents.base import Surroundings
from exf_weixin.agents.codex.connection import own_server
from exf_weixin.agents.codex.kind import CodexSpec
from exf_weixin.gate import pipe
from exf_weixin.gate.client import bare_python
from tests.bench import rig
from tests.bench.rig import added, ratio, size
from tests.support.bridge import ACP_AGENT, processes_of, until
from tests.support.fakes.anthropic import FakeAnthropic
from tests.support.fakes.model import FakeModel
from tests.support.real_agents import Codex, Rpc, use_claude, use_opencode

ROUNDS, TYPING_SECONDS = 5, 5
_PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}


@contextmanager
def _current_agent(name):
    """A bridge whose current agent is this one, and that agent's command."""
    with FakeModel() as model, FakeAnthropic() as anthropic, rig.new_bridge() as bridge:
        command = {
            "the scripted agent": lambda: [sys.executable, str(ACP_AGENT)],
            "OpenCode": lambda: use_opencode(bridge, model),
            "Claude Code": lambda: use_claude(bridge, anthropic),
        }[name]()
        for id in ("dev", "other"):
            bridge.add_agent(id, kind="acp", command=command)
        bridge.configure(defaultAgent="dev")
        yield bridge, command


def _alone(bridge, command):
    """From starting the agent to the end of its first turn."""
    began = time.perf_counter()
    agent = Rpc(subprocess.Popen(command, env=bridge.env, cwd=bridge.project, **_PIPES))
    agent.call("initialize", protocolVersion=1, clientCapabilities={})
    session = agent.call("session/new", cwd=str(bridge.project), mcpServers=[])["sessionId"]
    agent.call("session/prompt", sessionId=session, prompt=[{"type": "text", "text": "hi"}])
    took = (time.perf_counter() - began) * 1000
    with agent:
        agent.process.terminate()
    return took


def _first_answers(name):
    with _current_agent(name) as (bridge, command):

        def typed():
            time.sleep(TYPING_SECONDS)
            return rig.round_trip(bridge.wechat, "hi")

        def after_start():
            bridge.start()
            return typed()

        def after_new():
            bridge.exchange("/new")
            return typed()

        def after_use():
            bridge.exchange("/use other")
            took = typed()
            bridge.exchange("/use dev")
            bridge.stop()
            return took

        # After the first round, `start` and /use find a session to resume.
        waits = {"`start`": after_start, "/new": after_new, "/use": after_use}
        return rig.medians({"alone": partial(_alone, bridge, command), **waits}, ROUNDS, 1)


def first():
    for name, most in (("the scripted agent", None), ("OpenCode", 0.5), ("Claude Code", 0.33)):
        took = _first_answers(name)
        alone = took.pop("alone")
        for event, ours in took.items():
            what = f"First answer of {name}, {TYPING_SECONDS} s after {event}, to it alone"
            yield ratio(what, ours, alone, most) if most else added(what, ours, alone, 150)


def codex():
    """The other side is a Codex that stays up, and for each turn takes the chat and runs the turn."""

    async def follow_up(server, chat):
        began = time.perf_counter()
        await server.call("thread/resume", threadId=chat, excludeTurns=True)
        server.listening = True
        await server.call("turn/start", threadId=chat, input=[{"type": "text", "text": "hi"}])
        while (await server.next_event())["method"] != "turn/completed":
            pass
        took = (time.perf_counter() - began) * 1000
        server.stop_listening()
        await server.call("thread/unsubscribe", threadId=chat)
        await asyncio.sleep(rig.GAP_SECONDS)
        return took

    with FakeModel() as model, rig.new_bridge() as bridge, asyncio.Runner() as runner:
        chat = Codex(bridge, model).new_chat("hi")
        bridge.add_agent("cx", kind="codex", snapshots=False)
        bridge.start()
        with patch.dict(os.environ, bridge.env, clear=True):
            serving = own_server(CodexSpec("codex", cwd=str(bridge.project)), Surroundings("bench"))
            server = runner.run(serving.__aenter__())
        subjects = {"alone": lambda: runner.run(follow_up(server, chat)), "ours": rig.spaced(bridge.wechat, "@cx hi")}
        took = rig.medians(subjects, 40)
        runner.run(serving.__aexit__(None, None, None))
    yield ratio("A follow-up Codex turn, to Codex alone", took["ours"], took["alone"], 1.3)


def tools():
    def until_listed():
        began = time.perf_counter()
        server = Rpc(
            subprocess.Popen(bare_python(pipe.__file__), env=bridge.env | {pipe.TICKET: str(ticket)}, **_PIPES)
        )
        with server:
            server.call("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "bench"})
            assert "send_file" in json.dumps(server.call("tools/list"))
            took = (time.perf_counter() - began) * 1000
            sizes.append(until(lambda: processes_of(bridge.root, pipe.__file__), "it")[0].memory_info().rss / 2**20)
        return took

    with rig.running_bridge() as bridge:
        bridge.exchange("@dev hi")
        sizes, (ticket,) = [], bridge.home.glob("tickets/tools-*")
        took = rig.medians({"tools": until_listed}, 20)["tools"]
    yield rig.within("Starting the tools' server and listing its tools", took, 100)
    yield size("The tools' server", max(sizes), 15)


MEASURES = (first, codex, tools)
