"""Runs one shell command, and ends all that it started. A process of its own, so that a crash of ours spares nothing.

It reads an order as a line of JSON, and prints the outcome. The end of its input means "stop".
"""

import ctypes
import json
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import IO

import psutil

from exf_weixin.base.reaper import MARK, end_processes, is_alive
from exf_weixin.computers.shell_output import Output
from exf_weixin.model import Json, ShellEnding, ShellRun

_LINGER_SECONDS = 0.3  # for the far end of a pipe, which can outlast the shell
_SET_CHILD_SUBREAPER = 36


def _read(stream: IO[bytes], output: Output) -> None:
    while not output.floods and (chunk := os.read(stream.fileno(), 2**16)):
        output.add(chunk)


def _invocation(command: str) -> str | list[str | bytes]:
    if sys.platform == "win32":
        if "\n" in command:
            raise ValueError("cmd runs only one line")
        # With /s, cmd takes off the outer quotes and leaves the rest as it is.
        return f'"{os.environ.get("COMSPEC") or "cmd.exe"}" /d /s /c "{command}"'
    import pwd

    shell = os.environ.get("SHELL", "")
    with suppress(KeyError):
        shell = shell or pwd.getpwuid(os.getuid()).pw_shell
    is_usable = os.access(shell, os.X_OK) and Path(shell).name not in ("nologin", "false")
    return [shell if is_usable else "/bin/sh", "-c", command.encode()]


def _await_the_end_of_input() -> None:
    while os.read(sys.stdin.fileno(), 1024):
        pass


def _descendants() -> list[psutil.Process]:
    return list(filter(is_alive, psutil.Process().children(recursive=True)))


def _end_everything(mark: str, shell: int) -> None:
    end_processes(mark, shell)
    deadline = time.monotonic() + 1
    while (left := _descendants()) and time.monotonic() < deadline:
        for process in left:
            with suppress(psutil.Error):
                process.kill()


def _run(order: Json) -> ShellRun:
    if sys.platform == "linux":  # so that an orphan stays our child, even without its mark and its session
        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    shell = subprocess.Popen(
        _invocation(order["command"]),
        cwd=order["directory"],
        env=order["env"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    assert shell.stdout
    output, deadline, ending = Output(), time.monotonic() + order["seconds"], None
    (reader := threading.Thread(target=_read, args=(shell.stdout, output), daemon=True)).start()
    (caller := threading.Thread(target=_await_the_end_of_input, daemon=True)).start()
    while not ending:
        caller.join(0.01)
        if output.floods:
            ending = ShellEnding.FLOODED
        elif shell.poll() is not None:
            reader.join(_LINGER_SECONDS)
            ending = ShellEnding.LEFT_SOME if reader.is_alive() or _has_orphans() else ShellEnding.EXITED
        elif not caller.is_alive():
            ending = ShellEnding.STOPPED
        elif time.monotonic() >= deadline:
            ending = ShellEnding.TIMED_OUT
    _end_everything(order["env"][MARK], shell.pid)
    reader.join(_LINGER_SECONDS)
    return ShellRun(ending, shell.poll() or 0, output.text)


def _has_orphans() -> bool:
    return sys.platform == "linux" and bool(_descendants())


def main() -> None:
    try:
        run = _run(json.loads(sys.stdin.buffer.readline()))
    except (OSError, ValueError) as error:
        run = ShellRun(ShellEnding.NOT_STARTED, output=getattr(error, "strerror", None) or str(error))
    json.dump(run, sys.stdout)


if __name__ == "__main__":
    main()
