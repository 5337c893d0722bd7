"""How other processes see and wake the daemon. The lock says whether it runs; daemon.json says the rest."""

import json
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from exf_weixin.base.files import stamp
from exf_weixin.base.home import Home
from exf_weixin.model import Json


def daemon_runs(home: Home) -> bool:
    if not home.daemon_lock.exists():
        return False
    if sys.platform == "win32":
        from filelock import FileLock, Timeout

        with suppress(Timeout), FileLock(home.daemon_lock, timeout=0.2):
            return False
        return True
    # The lock that filelock takes, but shared, so that two commands asking at once do not see each other.
    import fcntl

    try:
        with home.daemon_lock.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except (BlockingIOError, FileNotFoundError) as error:
        return isinstance(error, BlockingIOError)
    return False


def read_record(home: Home) -> Json:
    """What the daemon last wrote, whether or not it still runs."""
    for _ in range(3):  # a read can fall in the middle of a write
        with suppress(OSError, ValueError):
            return dict(json.loads(home.daemon_record.read_bytes()))
    return {}


def as_daemon_sees(home: Home) -> Home:
    """With the config file that the daemon runs with, or last ran with, unless another is named."""
    config = None if home.has_own_config else read_record(home).get("config")
    return Home(home.root, Path(config)) if config else home


def wake(home: Home) -> None:
    """Tell a running daemon to look at its files."""
    if daemon_runs(home) and (port := read_record(home).get("port")):
        ring(port)


def ring(port: int) -> None:
    """The datagram carries no authority. It is not empty, because asyncio drops those on Windows."""
    import socket

    with suppress(OSError), socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as bell:
        bell.sendto(b"\0", ("127.0.0.1", port))


def wait_until(condition: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


def login_stamp(home: Home) -> list[int]:
    return list(stamp(home.credentials) or ())
