"""Ends the processes that we started, and no others.

They are known by a variable that they all inherit, never by a stored id, which the system may have given to another
process since. That also finds a grandchild whose parent has gone.
"""

import os
import time
from contextlib import suppress

import psutil

MARK = "EXF_WEIXIN_STARTED_BY"
_TERMINATE_SECONDS = 1.0


def end_processes(mark: str, child: int | None = None, patience: float = 0) -> None:
    """End each process whose mark starts with `mark`. Our own live `child` first has `patience` seconds to leave."""
    doomed: set[psutil.Process] = set()
    if child is not None:
        with suppress(psutil.Error):
            if (root := psutil.Process(child)).ppid() == os.getpid():
                doomed = {root, *root.children(recursive=True)}
                _wait({root}, patience)
    for signal in (psutil.Process.terminate, psutil.Process.kill):
        # Looked for again each time: they may have started others meanwhile.
        doomed = _running(doomed | _marked(mark))
        if not doomed:
            return
        for process in doomed:
            with suppress(psutil.Error):
                signal(process)
        _wait(doomed, _TERMINATE_SECONDS)


def is_alive(process: psutil.Process) -> bool:
    """psutil counts a zombie as running."""
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _marked(mark: str) -> set[psutil.Process]:
    found = set()
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            if pid != os.getpid() and (process := psutil.Process(pid)).environ().get(MARK, "").startswith(mark):
                found.add(process)
    return found


def _running(processes: set[psutil.Process]) -> set[psutil.Process]:
    return set(filter(is_alive, processes))


def _wait(processes: set[psutil.Process], seconds: float) -> None:
    # Not psutil.wait_procs, which would reap our child behind asyncio's back.
    deadline = time.monotonic() + seconds
    while _running(processes) and time.monotonic() < deadline:
        time.sleep(0.01)
