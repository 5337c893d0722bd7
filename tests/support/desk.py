"""The owner's two places: a real agent's terminal, and the phone."""

import re
import shutil

import psutil

from tests.support.bridge import settle, until
from tests.support.kit import Window, claude_window

DIALOGS = {"claude": "Do you want to proceed", "codex": "Would you like to run", "opencode": "Permission required"}
_READY = {"codex": "fake default", "opencode": "Ask anything"}


def connect_the_desk(bridge):
    bridge.configure(deskGraceSeconds=1)
    bridge.cli("desk", "install")
    bridge.start()
    bridge.exchange("/agents")  # WeChat takes no bubble before the owner has written


def open_window(bridge, name):
    if name == "claude":
        return claude_window(bridge)
    window = Window(bridge, shutil.which(name))
    window.shows(_READY[name])
    settle(2)
    return window


def question(bridge, text):
    """The number of the question that shows `text`."""
    pattern = re.compile(rf"(?s)^\S+ #(\d+)：.*{re.escape(text)}")
    found = until(lambda: [m for b in bridge.wechat.bubbles if (m := pattern.match(b.text))], f"{text!r} asked", 60)
    return found[-1][1]


def pick(bridge, title):
    """Continue the listed session that has this title."""
    seen = len(bridge.wechat.bubbles)
    bridge.wechat.say("/sessions")
    (listed,) = until(lambda: [b.text for b in bridge.wechat.bubbles[seen:] if "最近的会话" in b.text], "the list", 60)
    number = re.search(rf"(?m)^\W*(\d+)\D.*{title}", listed)
    assert number, listed
    return bridge.exchange(number[1])


def agent_in(window):
    return psutil.Process(int(window._tmux("display", "-p", "#{pane_pid}")))


def relays(bridge):
    """Our processes beside this bridge's terminals."""
    lines = ((process, process.info["cmdline"] or ()) for process in psutil.process_iter(["cmdline"]))
    return [p for p, line in lines if str(bridge.home) in line and any("terminal_side.py" in word for word in line)]
