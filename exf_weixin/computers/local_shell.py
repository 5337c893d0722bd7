"""A shell command on this computer, under its keeper."""

import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from exf_weixin.base.reaper import MARK, end_processes
from exf_weixin.model import ShellEnding, ShellOrder, ShellRun
from exf_weixin.model.shell import NO_EDITOR

_KEEPER_SECONDS = 5  # that it has to end everything


def run(directory: Path, order: ShellOrder, stop: threading.Event) -> ShellRun:
    if not directory.is_dir():
        return ShellRun(ShellEnding.NO_DIRECTORY)
    env = {name: value for name, value in os.environ.items() if name not in order.withheld}
    env |= {MARK: order.mark, "PWD": str(directory)}
    env |= NO_EDITOR
    given = {"command": order.command, "directory": str(directory), "env": env, "seconds": order.seconds}
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "exf_weixin.computers.shell_keeper"],
        env=env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    ) as keeper:
        assert keeper.stdin and keeper.stdout
        keeper.stdin.write(json.dumps(given).encode() + b"\n")
        keeper.stdin.flush()
        (watch := threading.Thread(target=_dismiss, args=(keeper, order, stop))).start()
        outcome = keeper.stdout.read()
        stop.set()
        watch.join()
    try:
        ending, code, output, _ = json.loads(outcome)
    except ValueError:  # the keeper itself was ended
        end_processes(order.mark)
        return ShellRun(ShellEnding.LOST)
    return ShellRun(ShellEnding(ending), code, output)


def _dismiss(keeper: "subprocess.Popen[bytes]", order: ShellOrder, stop: threading.Event) -> None:
    assert keeper.stdin
    stop.wait(order.seconds + _KEEPER_SECONDS)
    with suppress(OSError):
        keeper.stdin.close()
    try:
        keeper.wait(_KEEPER_SECONDS)
    except subprocess.TimeoutExpired:
        end_processes(order.mark, keeper.pid)
