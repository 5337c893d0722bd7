"""The OpenCode 2 processes in a directory. Its service does not tell a plugin who is connected."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from exf_weixin.base.reaper import is_alive

_NO_CLIENTS = {"serve", "service", "acp", "api"}


class Clients(NamedTuple):
    windows: list[psutil.Process]
    has_script: bool  # `opencode run`


def clients_in(directory: str) -> Clients:
    windows, has_script = [], False
    for process in psutil.process_iter(["name"]):
        with suppress(psutil.Error, OSError):
            if (process.info["name"] or "").startswith("opencode") and Path(process.cwd()).samefile(directory):
                command = "".join(process.cmdline()[1:2])
                if command == "run":
                    has_script = True
                elif command not in _NO_CLIENTS:
                    windows.append(process)
    return Clients(windows, has_script)


def have_closed(windows: list[psutil.Process]) -> bool:
    """False for none: that session's client cannot be seen, as when it is a browser."""
    return bool(windows) and not any(map(is_alive, windows))
