"""What tests need beyond `Bridge`: an agent of their own, a terminal, a clock, a small disk, a model server."""

import base64
import json
import os
import shutil
import subprocess
import sys
import textwrap
import time
from contextlib import contextmanager, suppress

import pytest

from tests.support.bridge import ACP_AGENT, EXF_WEIXIN, until
from tests.support.fakes import model as fake_model
from tests.support.fakes.server import FakeServer, Response
from tests.support.real_agents import use_claude

GUEST = "guest@im.wechat"
PNG64 = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg=="
PNG = base64.b64decode(PNG64)
YES_OR_NO = [("yes", "allow_once"), ("no", "reject_once")]

# The monotonic clock stands meanwhile, as in a computer's sleep.
CLOCK = """
import os, time
real = time.time
time.time = lambda: real() + float(open(os.environ["CLOCK_FILE"]).read() or 0)
"""

# An MCP server with one tool, which takes argv[1] seconds to start.
TOOL_SERVER = """
import json, sys, time
time.sleep(float(sys.argv[1]))
us = dict(name="db", version="1")
results = {
    "initialize": dict(protocolVersion="2025-06-18", capabilities={"tools": {}}, serverInfo=us),
    "tools/list": {"tools": [{"name": "query", "inputSchema": {"type": "object"}}]},
    "tools/call": {"content": [{"type": "text", "text": "THREE ROWS"}]},
}
for request in map(json.loads, sys.stdin):
    if "id" in request:
        print(json.dumps(dict(jsonrpc="2.0", id=request["id"], result=results.get(request["method"], {}))), flush=True)
"""


def script(bridge, body, id="dev", setup="", **settings):
    """Add an ACP agent whose every turn is `body`: see fakes/scripted_agent.py."""
    path = bridge.root / f"{id}.py"
    path.write_text(f"def turn(session, text):\n{textwrap.indent(textwrap.dedent(body), '    ')}\n{setup}\n", "utf-8")
    command = [sys.executable, "-B", str(ACP_AGENT.with_name("scripted_agent.py")), str(path)]
    bridge.add_agent(id, kind="acp", command=command, **settings)


def choices(bridge):
    return [event["choice"] for event in bridge.acp("permission")]


def prompts(bridge):
    return [event["text"] for event in bridge.acp("prompt")]


def told(text):
    """A tool call's content."""
    return [{"type": "content", "content": {"type": "text", "text": text}}]


def warm_claude(bridge, anthropic):
    bridge.add_agent("cc", kind="acp", command=use_claude(bridge, anthropic))
    bridge.start()
    bridge.wechat.say("@cc remember tulips")
    bridge.reads("echo: remember tulips", seconds=90)
    return bridge


def give_codex_a_tool(bridge, start_seconds=0, settings=""):
    (server := bridge.root / "db.py").write_text(TOOL_SERVER)
    with (bridge.root / "codex" / "config.toml").open("a") as config:
        config.write(
            f'[mcp_servers.db]\ncommand = "{sys.executable}"\nargs = ["{server}", "{start_seconds}"]\n{settings}\n'
        )


def first_call(monkeypatch, call):
    """Make the fake model's first tool call this one. It answers `tool said: …` afterwards."""
    calls, usual = [call], fake_model._shell_call
    monkeypatch.setattr(fake_model, "_shell_call", lambda tools, d: calls.pop() if tools and calls else usual(tools, d))


class Provider(FakeServer):
    """Chat completions, answered by `answer(body)` with a Response, or a text and its finish reason."""

    def __init__(self):
        super().__init__()
        self.calls = []
        self.answer = lambda body: ("hello", "stop")

    def route(self, request):
        if request.path.endswith("/models"):
            return Response({"data": [{"id": "m"}]})
        self.calls.append(request)
        if isinstance(answer := self.answer(request.json), Response):
            return answer
        streamed = request.json.get("stream")
        choice = {"index": 0, "delta" if streamed else "message": {"content": answer[0]}, "finish_reason": answer[1]}
        if not streamed:
            return Response({"choices": [choice]})
        events = f"data: {json.dumps({'choices': [choice]})}\n\ndata: [DONE]\n\n"
        return Response(events.encode(), 200, {"Content-Type": "text/event-stream"})


@contextmanager
def provider_for(bridge, **settings):
    """The agent `m`, on a Provider, with the daemon running."""
    with Provider() as server:
        bridge.add_agent("m", kind="openai", baseUrl=f"{server.url}/v1", model="m", **settings)
        bridge.start()
        yield server


def preload(bridge, code):
    (bridge.root / "site").mkdir()
    (bridge.root / "site" / "sitecustomize.py").write_text(code)
    bridge.env["PYTHONPATH"] = str(bridge.root / "site")


def movable_clock(bridge):
    """Returns a function that sets how far the product's wall clock is ahead."""
    (offset := bridge.root / "clock").write_text("0")
    preload(bridge, CLOCK)
    bridge.env["CLOCK_FILE"] = str(offset)
    return lambda seconds: offset.write_text(str(seconds))


def start_on_small_disk(bridge, folder, size):
    """In the daemon's own mount namespace, `folder` of the home is a small tmpfs."""
    if subprocess.run(["unshare", "-m", "true"], check=False).returncode:
        pytest.skip("needs a mount namespace")
    (target := bridge.home / folder).mkdir(exist_ok=True)
    mount = f'mount -t tmpfs -o size={size},mode=700 small "$0" && exec "$@"'
    command = ["unshare", "-m", "sh", "-c", mount, str(target), *EXF_WEIXIN, "daemon", "run"]
    bridge.daemon = subprocess.Popen(command, env=bridge.env, cwd=bridge.root, stdin=subprocess.DEVNULL)
    until(lambda: bridge.wechat.polls, "the daemon's first poll")


def move_config(bridge):
    return str(shutil.move(bridge.home / "config.json", bridge.root / "own.json"))


def at_a_terminal(bridge, *args):
    """What a command shows there."""
    import pty  # not on Windows

    ours, theirs = pty.openpty()
    process, shown = bridge.spawn(*args, stdin=theirs, stdout=theirs, stderr=theirs), b""
    os.close(theirs)
    with suppress(OSError):
        while chunk := os.read(ours, 65536):
            shown += chunk
    process.wait()
    os.close(ours)
    return shown.decode()


class Window:
    """An agent's terminal UI, in tmux."""

    def __init__(self, bridge, *command):
        self._bridge = bridge
        self._tmux("new", "-d", "-x", "160", "-y", "60", "-c", str(bridge.project), *command)

    def _tmux(self, *args):
        options = {"env": self._bridge.env | {"TERM": "xterm-256color"}, "cwd": self._bridge.root, "text": True}
        return subprocess.run(
            [shutil.which("tmux"), "-S", "tmux", *args], capture_output=True, check=False, **options
        ).stdout

    @property
    def screen(self):
        return self._tmux("capture-pane", "-p")

    def shows(self, text, seconds=60):
        until(lambda: time.sleep(0.2) or text in self.screen, f"{text!r} in the window", seconds)

    def press(self, key):
        self._tmux("send-keys", key)
        time.sleep(0.7)

    def type(self, text):
        self._tmux("send-keys", "-l", text)
        time.sleep(0.7)
        self.press("Enter")


def claude_window(bridge):
    """After `use_claude`."""
    window = Window(bridge, shutil.which("claude"))
    window.shows("❯")
    time.sleep(2)
    window.press("Escape")  # the first start offers auto mode
    return window
