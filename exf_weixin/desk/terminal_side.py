"""What runs beside an agent in a terminal: `terminal_side.py hook|line PROGRAM HOME [DIALECT]`.

`hook` carries one event to the daemon, and an answer back. `line` lives as long as its agent, and carries lines both
ways. Whatever goes wrong, both end in silence, so that the desk works as it does without us. They are run by path
with `python -I -S`, and import what they need only once a daemon may be there.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from exf_weixin.gate.client import Connection

SERVICE, AWAY, BELLS = "desk", "away", "bells"
ASKING_HOOKS = ("PermissionRequest", "Elicitation")
_GREETING_SECONDS = 2
_HIDING_SECONDS = 0.2  # for a hook that keeps a dialog from showing
HEARTBEAT_SECONDS = 1


def hides_dialog(event: "dict[str, Any]") -> bool:
    """The dialog of an MCP server or a background subagent does not show until its hook has ended."""
    name = event.get("hook_event_name")
    return name == "Elicitation" or (name == "PermissionRequest" and bool(event.get("agent_id")))


def hook(program: str, home: str) -> None:
    os.stat(_ticket(home))
    import json
    import time

    event, now = json.loads(sys.stdin.buffer.read()), time.time()
    can_be_answered = event.get("hook_event_name") in ASKING_HOOKS and event.get("mode") != "url"
    hides = hides_dialog(event)
    waits = can_be_answered and (not hides or os.path.exists(os.path.join(home, SERVICE, AWAY)))
    with _connect(home, _HIDING_SECONDS if hides else _GREETING_SECONDS) as daemon:
        daemon.socket.settimeout(_GREETING_SECONDS)
        daemon.send(_about(program) | {"event": event, "at": now, "waits": waits})
        if waits:
            import _thread

            _thread.start_new_thread(_end_with_agent, (_about(program)["pid"],))
        daemon.socket.settimeout(3 * HEARTBEAT_SECONDS if hides else None)
        while waits and (answer := daemon.receive()) is not None:
            if answer:
                print(json.dumps(answer))
                return


def line(program: str, home: str, dialect: str) -> None:
    import _thread
    import signal
    import socket

    bell, connected = socket.socket(type=socket.SOCK_DGRAM), list["Connection"]()
    bell.bind((b"127.0.0.1", 0))
    # A daemon that starts rings every port named here, so nothing needs to look for one meanwhile.
    bell_file = os.path.join(home, SERVICE, BELLS, str(bell.getsockname()[1]))
    os.close(os.open(bell_file, os.O_CREAT, 0o600))
    signal.signal(signal.SIGTERM, lambda *_: _end(bell_file))  # its plugin is being unloaded
    _thread.start_new_thread(_end_with_agent, (os.getppid(), bell_file))
    _thread.start_new_thread(_pass_input_on, (connected,))
    while True:
        try:
            with _connect(home, 5 * _GREETING_SECONDS) as daemon:
                daemon.send(_about(program) | {"dialect": dialect})
                connected.append(daemon)
                while said := daemon.receive_line():
                    sys.stdout.buffer.write(said)
                    sys.stdout.buffer.flush()
        except OSError:
            pass
        connected.clear()
        bell.recv(1)


def _about(program: str) -> "dict[str, Any]":
    pid = int(os.environ.get("CLAUDE_PID") or 0) if sys.argv[1] == "hook" else 0
    claude_home = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    return {"program": program, "pid": pid or os.getppid(), "isPidGiven": bool(pid), "claudeHome": claude_home}


def _ticket(home: str) -> str:
    return os.path.join(home, "tickets", SERVICE)


def _connect(home: str, seconds: float) -> "Connection":
    import client  # type: ignore[import-not-found]

    connection: Connection = client.Connection(_ticket(home), seconds)
    return connection


def _pass_input_on(connected: "list[Connection]") -> None:
    for said in sys.stdin.buffer:
        for daemon in connected:
            try:
                daemon.socket.sendall(said)
            except OSError:
                break


def _end_with_agent(pid: int, bell_file: str = "") -> None:
    """Even a `kill -9` leaves nothing of ours behind."""
    try:
        if sys.platform == "win32":
            import _winapi

            _winapi.WaitForSingleObject(_winapi.OpenProcess(_winapi.SYNCHRONIZE, False, pid), _winapi.INFINITE)
        elif sys.platform == "darwin":
            import select

            select.kqueue().control([select.kevent(pid, select.KQ_FILTER_PROC, fflags=select.KQ_NOTE_EXIT)], 1)
        else:
            import select

            (reader := select.poll()).register(sys.stdout, 0)  # the end of our pipe closes with the agent
            reader.poll()
    finally:
        _end(bell_file)


def _end(bell_file: str) -> None:
    try:
        if bell_file:
            os.unlink(bell_file)
    finally:
        os._exit(0)


def main(mode: str, program: str, home: str, dialect: str = "") -> None:
    sys.path.append(os.path.join(os.path.dirname(os.path.dirname(__file__)), "gate"))
    ours = "EXF_WEIXIN_STARTED_BY" in os.environ
    scripted = program == "claude" and os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")
    if ours or scripted:
        return
    if mode == "hook":
        hook(program, home)
    else:
        line(program, home, dialect)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
        sys.stdout.flush()
    finally:
        os._exit(0)
