"""Ends the processes that we started, and no others.

They are known by a variable that they all inherit, never by a stored id, which the system may have given to another
process since. That also finds a grandchild whose parent has gone. One that drops or hides the variable, as macOS's own
programs do, is known by its parent or by the session that its agent leads.
"""

import os
import re
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

MARK = "EXF_WEIXIN_STARTED_BY"
AUTHOR_SECONDS = 2  # by which a process may seem younger than a file that it wrote
_TERMINATE_SECONDS = 1.0
AGENTS_OWN = re.compile(r"mcp|lsp|language.?server|--stdio|tsserver|conhost|exf_weixin", re.IGNORECASE)


def end_processes(mark: str, child: int | None = None, patience: float = 0) -> None:
    """End each process whose mark starts with `mark`. Our own `child` first has `patience` seconds to leave."""
    doomed = _family(mark, child)
    _wait({process for process in doomed if process.pid == child}, patience)
    for signal in (psutil.Process.terminate, psutil.Process.kill):
        # Looked for again each time: they may have started others meanwhile.
        if not (doomed := _running(doomed | _family(mark, child))):
            return
        for process in sorted(doomed, key=_birth):
            with suppress(psutil.Error):
                signal(process)
        _wait(doomed, _TERMINATE_SECONDS)


def commands_started_since(mark: str, child: int, known: float) -> dict[psutil.Process, str]:
    """What an agent has left running, of the processes that started `known` seconds after it or later.

    Its MCP and language servers are not meant.
    """
    commands, family = {}, _running(_family(mark, child))
    since = min((each.create_time() for each in family), default=0) + known
    for process in family:
        with suppress(psutil.Error):
            line = " ".join(process.cmdline())
            is_leaf = not any(is_alive(each) for each in process.children())
            if is_leaf and process.pid != child and process.create_time() >= since and not AGENTS_OWN.search(line):
                commands[process] = line
    return commands


def is_alive(process: psutil.Process) -> bool:
    """psutil counts a zombie as running."""
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def is_author_of(process: psutil.Process, record: Path) -> bool:
    """Whether the process that `record` names still runs. One that is younger than the file only inherited the id."""
    return is_alive(process) and process.create_time() <= record.stat().st_mtime + AUTHOR_SECONDS


def _birth(process: psutil.Process) -> tuple[float, int]:
    """The oldest is ended first: a shell that outlived its program for a moment would go on to its next command."""
    with suppress(psutil.Error):
        return process.create_time(), process.pid
    return 0, process.pid


def _family_on_windows(mark: str, child: int | None) -> set[psutil.Process]:
    """There, asking for one process's parent lists all processes, so it is never done for each of them."""
    # Whoever runs this may be the child of a launcher that has the mark too, and would end with it.
    spared, found = {os.getpid(), *(each.pid for each in psutil.Process().parents()[:2])}, set()
    for pid in set(psutil.pids()) - spared:
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if (pid == child and process.ppid() == os.getpid()) or process.environ().get(MARK, "").startswith(mark):
                found.add(process)
    descendants: set[psutil.Process] = set()
    for process in sorted(found, key=_birth):
        with suppress(psutil.Error, OSError):
            if process not in descendants:
                descendants.update(process.children(recursive=True))
    return found | {each for each in descendants if each.pid not in spared}


def _family(mark: str, child: int | None) -> set[psutil.Process]:
    if sys.platform == "win32":
        return _family_on_windows(mark, child)
    parents, sessions, found = {}, dict[psutil.Process, int](), set()
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            if pid != os.getpid():
                process = psutil.Process(pid)
                parents[process] = process.ppid()
                sessions[process] = os.getsid(process.pid)
                ours = process.pid == child and parents[process] == os.getpid()
                if ours or process.environ().get(MARK, "").startswith(mark):
                    found.add(process)
    # While a session has members, its id is given to no new process.
    leaders = {process.pid for process in found} | ({child} if child and not psutil.pid_exists(child) else set())
    found |= {process for process, session in sessions.items() if session in leaders}
    while children := {
        each for each, parent in parents.items() if parent in leaders and each not in found and _is_younger(each)
    }:
        found |= children
        leaders |= {process.pid for process in children}
    return found


def _is_younger(process: psutil.Process) -> bool:
    """Whether it is younger than its parent. A dead parent's id may have been reused."""
    with suppress(psutil.Error):
        return process.parent() is not None
    return False


def _running(processes: set[psutil.Process]) -> set[psutil.Process]:
    return set(filter(is_alive, processes))


def _wait(processes: set[psutil.Process], seconds: float) -> None:
    # Not psutil.wait_procs, which would reap our child behind asyncio's back.
    deadline = time.monotonic() + seconds
    while _running(processes) and time.monotonic() < deadline:
        time.sleep(0.01)
