"""What tests need beyond `Bridge`: an agent of their own, a terminal, a clock, a model server."""

import base64
import json
import shutil
import subprocess
import sys
import textwrap
import time

from tests.support.bridge import ACP_AGENT, until
from tests.support.fakes.server import FakeServer, Response

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg=="
)

# The monotonic clock stands meanwhile, as in a computer's sleep.
CLOCK = """
import os, time
real = time.time
time.time = lambda: real() + float(open(os.environ["CLOCK_FILE"]).read() or 0)
"""


def script(bridge, body, id="dev", setup="", **settings):
    """Add an ACP agent whose every turn is `body`: see fakes/scripted_agent.py."""
    path = bridge.root / f"{id}.py"
    path.write_text(f"def turn(session, text):\n{textwrap.indent(textwrap.dedent(body), '    ')}\n{setup}\n", "utf-8")
    command = [sys.executable, "-B", str(ACP_AGENT.with_name("scripted_agent.py")), str(path)]
    bridge.add_agent(id, kind="acp", command=command, **settings)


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
