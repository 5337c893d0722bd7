"""The owner's two places: a real agent's terminal, and the phone."""

import json
import re
import shutil
import socket
import sys

import psutil
import pytest

from tests.support.bridge import settle, until
from tests.support.kit import Window, claude_window
from tests.support.real_agents import OPENCODE_2, each_agent, needs, needs_opencode_2

DIALOGS = {"claude": "Do you want to proceed", "codex": "Would you like to run", "opencode": "Permission required"}
DIALOGS["opencode2"] = DIALOGS["opencode"]
_READY = {"codex": "fake default", "opencode": "Ask anything", "opencode2": "Ask anything"}

# An MCP server whose one tool opens a dialog, and returns what was filled in.
_ASKING_SERVER = """
import json, sys
def say(**message):
    print(json.dumps(dict(jsonrpc="2.0", **message)), flush=True)
us = dict(name="db", version="1")
results = {
    "initialize": dict(protocolVersion="2025-06-18", capabilities={"tools": {}}, serverInfo=us),
    "tools/list": {"tools": [{"name": "query", "inputSchema": {"type": "object"}}]},
}
form = dict(type="object", required=["region"], properties={"region": dict(type="string", enum=["east", "west"])})
for message in map(json.loads, sys.stdin):
    if message.get("method") == "tools/call":
        call = message["id"]
        say(id=f"form{call}", method="elicitation/create", params=dict(message="Which region?", requestedSchema=form))
    elif "method" not in message:
        filled = message["result"].get("content") or {}
        say(id=call, result={"content": [dict(type="text", text="REGION " + filled.get("region", "none"))]})
    elif "id" in message:
        say(id=message["id"], result=results.get(message["method"], {}))
"""


def terminals(*names):
    """Parameters for a test of these terminal UIs, or of all four."""
    every = [*each_agent("tmux"), pytest.param("opencode2", marks=[*needs_opencode_2(), *needs("tmux")])]
    return [each for each in every if not names or each.values[0] in names]


def give_an_asking_tool(bridge, name):
    """After `add_real_agent`. Its calls need no permission."""
    (server := bridge.root / "db.py").write_text(_ASKING_SERVER)
    if name == "claude":
        state, settings = bridge.root / ".claude.json", bridge.root / ".claude" / "settings.json"
        servers = {"mcpServers": {"db": {"command": sys.executable, "args": [str(server)]}}}
        state.write_text(json.dumps(json.loads(state.read_text()) | servers))
        settings.write_text(json.dumps({"permissions": {"defaultMode": "default", "allow": ["mcp__db"]}}))
    elif name == "codex":
        with (bridge.root / "codex" / "config.toml").open("a") as config:
            config.write(f'[mcp_servers.db]\ncommand = "{sys.executable}"\nargs = ["{server}"]\n')
            config.write('default_tools_approval_mode = "approve"\n')
    else:
        servers = {"mcp": {"db": {"type": "local", "command": [sys.executable, str(server)]}}}
        bridge.env["OPENCODE_CONFIG_CONTENT"] = json.dumps(json.loads(bridge.env["OPENCODE_CONFIG_CONTENT"]) | servers)


def connect_the_desk(bridge):
    bridge.configure(deskGraceSeconds=1)
    bridge.cli("desk", "install")
    bridge.start()
    bridge.exchange("/agents")  # WeChat takes no bubble before the owner has written


def open_window(bridge, name):
    if name == "claude":
        return claude_window(bridge)
    if name == "opencode2":
        _give_its_service_a_port(bridge)
    window = Window(bridge, OPENCODE_2 if name == "opencode2" else shutil.which(name))
    window.shows(_READY[name])
    settle(2)
    return window


def _give_its_service_a_port(bridge):
    """The default is the same for every user and every test."""
    if not (settings := bridge.root / ".config/opencode/service.json").exists():
        settings.parent.mkdir(parents=True, exist_ok=True)
        with socket.create_server(("127.0.0.1", 0)) as free:
            settings.write_text(json.dumps({"port": free.getsockname()[1]}))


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


def desk_status(bridge, name):
    return next(agent["detail"] for agent in bridge.cli("desk", "status")["agents"] if agent["name"] == name)


def relays(bridge):
    """Our processes beside this bridge's terminals."""
    lines = ((process, process.info["cmdline"] or ()) for process in psutil.process_iter(["cmdline"]))
    return [p for p, line in lines if str(bridge.home) in line and any("terminal_side.py" in word for word in line)]
