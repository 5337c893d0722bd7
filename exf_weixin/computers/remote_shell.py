"""A shell command on another computer. It uses its connection up, since the end of that is one way to stop it."""

import threading
import time
from pathlib import PurePosixPath

from exf_weixin.base.reaper import MARK
from exf_weixin.computers.connection import Connection, Stale
from exf_weixin.computers.hosts import Host
from exf_weixin.computers.scripts import exports_if_allowed, words
from exf_weixin.computers.shell_output import Output
from exf_weixin.computers.ssh import HostError
from exf_weixin.model import ShellEnding, ShellOrder, ShellRun
from exf_weixin.model.shell import NO_EDITOR

_ENDING_SECONDS = 5
_NO_EDITOR = " ".join(f"{name}={value}" for name, value in NO_EDITOR.items())
# The second watcher is for a connection that has gone silent. `kill 0` ends both, and what has dropped its mark.
_SCRIPT = """{{
cd {directory} 2>/dev/null || {{ printf '{token}gone{token}'; exit; }}
exec 4<&0
{variables}
{no_editor} {mark_name}={mark} "${{SHELL:-sh}}" -c {command} </dev/null 2>&1 4<&- &
shell=$!
trap '' PIPE
{{ read -r line <&4; kill -s KILL $shell; }} >/dev/null 2>&1 &
{{ sleep {seconds}; kill -s KILL $shell; }} >/dev/null 2>&1 &
wait $shell 2>/dev/null
code=$?
left=$(exf_marked {mark})
exf_end {mark}
printf '{token}%d %s{token}' $code "$left"
kill -s KILL 0
}}"""


def run(host: Host, directory: PurePosixPath, order: ShellOrder, stop: threading.Event) -> ShellRun:
    was_sent = False

    def begin(connection: Connection) -> None:
        nonlocal was_sent
        connection.begin_call(":", b"")  # a stale connection must show itself before the command can have run
        b"".join(connection.reply(_ENDING_SECONDS))
        was_sent = True

    try:
        with host.beginning(begin) as connection:
            return _follow(connection, directory, order, stop, host.login.variables)
    except HostError as error:
        return ShellRun(ShellEnding.LOST) if was_sent else not_reached(error)
    except (Stale, TimeoutError):
        return ShellRun(ShellEnding.LOST)
    finally:
        stop.set()


def not_reached(error: HostError) -> ShellRun:
    return ShellRun(ShellEnding.NOT_STARTED, output=error.detail, cause=error.cause)


def _follow(
    connection: Connection, directory: PurePosixPath, order: ShellOrder, stop: threading.Event, login: dict[str, str]
) -> ShellRun:
    if stop.is_set():
        return ShellRun(ShellEnding.STOPPED)
    quoted = {"directory": words(directory), "command": words(order.command), "seconds": int(order.seconds) + 2}
    quoted["variables"] = exports_if_allowed(login.items())
    connection.begin(
        _SCRIPT.format(token=connection.token, no_editor=_NO_EDITOR, mark_name=MARK, mark=connection.mark, **quoted)
    )
    output, deadline = Output(), time.monotonic() + order.seconds

    def stop_in_time() -> None:
        stop.wait(order.seconds)
        connection.send(b"\n")

    threading.Thread(target=stop_in_time, daemon=True).start()
    with connection.within(order.seconds + _ENDING_SECONDS):
        for chunk in connection.until_the_token():
            output.add(chunk)
            if output.floods:
                stop.set()
        code, _, left = b"".join(connection.until_the_token()).partition(b" ")
    if code == b"gone":
        return ShellRun(ShellEnding.NO_DIRECTORY)
    endings = {
        ShellEnding.FLOODED: output.floods,
        ShellEnding.STOPPED: stop.is_set(),
        ShellEnding.TIMED_OUT: time.monotonic() >= deadline,
        ShellEnding.LEFT_SOME: bool(left),
    }
    return ShellRun(next(filter(endings.get, endings), ShellEnding.EXITED), int(code), output.text)
