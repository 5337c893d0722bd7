"""Finds a home's daemon without its lock, which a restored or deleted home takes away."""

import os
from contextlib import suppress
from pathlib import Path

import psutil

from exf_weixin.base.errors import UserError
from exf_weixin.base.home import Home
from exf_weixin.base.presence import ring, wait_until
from exf_weixin.base.reaper import is_alive

STOP_SECONDS = 7


def dismiss_daemons(home: Home) -> list[int]:
    """Wake every other daemon of this home, and wait until they have ended. Returns their process ids.

    None is signalled: each sees for itself that its files have changed, or that `stop` asks for it.
    """
    daemons = {}
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError, UserError):
            if process.pid != os.getpid() and _serves(process, home) and (port := _wake_up_port(process)):
                daemons[process] = port
    for port in daemons.values():
        ring(port)
    if not wait_until(lambda: not any(map(is_alive, daemons)), STOP_SECONDS):
        pids = ", ".join(str(process.pid) for process in daemons if is_alive(process))
        raise UserError("stop_failed", f"A daemon of this home still runs, pid {pids}. End that process yourself.")
    return [process.pid for process in daemons]


def _serves(process: psutil.Process, home: Home) -> bool:
    words = [part for word in process.cmdline() for part in word.split("=", 1)]
    if not ({"daemon", "run"} <= set(words) and any(Path(word).stem in ("exf-weixin", "exf_weixin") for word in words)):
        return False
    instance = words[words.index("--instance") + 1] if "--instance" in words[:-1] else None
    root = Home.root_for(process.environ(), instance)
    if (root if root.is_absolute() else Path(process.cwd(), root)).resolve() != home.root.resolve():
        return False
    # In a container, the same path is another folder.
    through_its_mounts = Path(f"/proc/{process.pid}/root", home.root.resolve().parent.relative_to(home.root.anchor))
    return not psutil.LINUX or through_its_mounts.samefile(home.root.resolve().parent)


def _wake_up_port(process: psutil.Process) -> int | None:
    """A shell or launcher around the daemon has the same arguments, but no such port."""
    addresses = (connection.laddr for connection in process.net_connections("udp4") if not connection.raddr)
    return next((address[1] for address in addresses if address and address[0] == "127.0.0.1"), None)
