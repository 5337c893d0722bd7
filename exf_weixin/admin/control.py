"""Starting and stopping the daemon from another process."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import psutil
from filelock import FileLock, Timeout

from exf_weixin.admin.storage import open_store
from exf_weixin.base.credentials import require_credentials
from exf_weixin.base.errors import UserError
from exf_weixin.base.home import Home
from exf_weixin.base.language import N_
from exf_weixin.base.presence import as_daemon_sees, daemon_runs, read_record, wait_until, wake
from exf_weixin.base.reaper import MARK, is_alive
from exf_weixin.config import load_config
from exf_weixin.daemon.agent_processes import end_agents, process_mark
from exf_weixin.daemon.strays import STOP_SECONDS, dismiss_daemons
from exf_weixin.model import Json

_START_SECONDS = 30


def refuse_from_own_agent(home: Home, otherwise: str = "") -> None:
    """Stopping the daemon ends its agents and all that they started, so such a command would end itself half-way."""
    if os.environ.get(MARK, "").startswith(process_mark(home)):
        raise UserError(
            "inside_daemon",
            "This runs in a turn that came from WeChat. It would cut WeChat off, and nothing could start it again "
            f"from there. Ask the user to do it at the computer{otherwise}.",
        )


def refuse_another_config(home: Home) -> None:
    if daemon_runs(home) and (used := as_daemon_sees(Home(home.root)).config).resolve() != home.config.resolve():
        raise UserError("already_running", f"The daemon runs with {used}. Stop it first, to use {home.config}.")


def check_startable(home: Home) -> None:
    if home.node_pid.exists():
        from exf_weixin.admin.node import refuse_if_running

        refuse_if_running(home)
    require_credentials(home)
    require_own_config(home)
    load_config(home)
    open_store(home).close()


def require_own_config(home: Home) -> None:
    if home.config != Home(home.root).config and not home.config.exists():
        # With no agents, every waiting message would become a dead letter.
        raise UserError(
            "bad_config",
            f"{home.config} does not exist. Restore it, or name the right "
            f"file with --config ({Home(home.root).config} is the usual one).",
        )


def daemon_arguments(home: Home) -> list[str]:
    """The home itself travels in EXF_WEIXIN_HOME."""
    return ["daemon", "run", *(["--config", str(home.config)] if home.has_own_config else [])]


def start(home: Home, flags: Sequence[str] = ()) -> Json:
    if not daemon_runs(home):
        check_startable(home)
    if daemon_runs(home) and wait_until(lambda: _ready(home) or not daemon_runs(home), _START_SECONDS) and _ready(home):
        return {"status": "already_running", "pid": read_record(home)["pid"]}
    # Without the mark: an agent may run this command, and the daemon must outlive that agent.
    environment = {name: value for name, value in os.environ.items() if name != MARK}
    command = [sys.executable, "-P", "-m", "exf_weixin", *daemon_arguments(home), *flags]
    child = _detached(command, home, environment | {"EXF_WEIXIN_HOME": str(home.root)})
    wait_until(lambda: child.poll() is not None or (_ready(home) and _is_or_started(child.pid, home)), _START_SECONDS)
    if not _ready(home):
        why = read_record(home).get("endedBy", {}).get("message") or N_(
            f"See {home.log}, or run `exf-weixin daemon run`."
        )
        raise UserError("start_failed", f"The daemon did not become ready. {why}")
    return {"status": "started" if child.poll() is None else "already_running", "pid": read_record(home)["pid"]}


def _detached(command: Sequence[str], home: Home, environment: Mapping[str, str]) -> subprocess.Popen[Any]:
    quiet = subprocess.DEVNULL
    launch = partial(subprocess.Popen, command, cwd=home.root, env=environment, stdin=quiet, stdout=quiet, stderr=quiet)
    if sys.platform != "win32":
        return launch(start_new_session=True)
    flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    try:  # terminals and agents end their job object, and all in it, when they close
        return launch(creationflags=flags | subprocess.CREATE_BREAKAWAY_FROM_JOB)
    except PermissionError:  # that job lets nobody out
        return launch(creationflags=flags)


def becomes_ready(home: Home, seconds: float) -> bool:
    return wait_until(lambda: _ready(home), seconds)


def stop(home: Home) -> bool:
    """Whether a daemon ran."""
    if ran := daemon_runs(home):
        wait_until(lambda: _ready(home) or not daemon_runs(home), 1)
        with suppress(psutil.Error):
            _stop_process(home, psutil.Process(read_record(home).get("pid", 0)))
    ran = bool(dismiss_daemons(home)) or ran
    if not home.daemon_lock.exists():
        return ran
    try:
        with FileLock(home.daemon_lock, timeout=1, mode=0o600):
            home.stop_request.unlink(missing_ok=True)
            end_agents(home)
    except Timeout:
        raise UserError("stop_failed", "A daemon still runs in this home. Run `exf-weixin stop` again.") from None
    return ran


def _stop_process(home: Home, process: psutil.Process) -> None:
    """By a file and not a signal: Windows has no gentle one, and a file cannot hit the wrong process."""
    with suppress(OSError):
        home.stop_request.touch(0o600)
    wake(home)
    if not wait_until(lambda: not is_alive(process), STOP_SECONDS) and _holds_the_lock(home, process):
        process.kill()
        wait_until(lambda: not is_alive(process), 1)


def _holds_the_lock(home: Home, process: psutil.Process) -> bool:
    return daemon_runs(home) and read_record(home).get("pid") == process.pid and "daemon" in " ".join(process.cmdline())


def _ready(home: Home) -> bool:
    return daemon_runs(home) and bool(read_record(home).get("ready"))


def _is_or_started(pid: int, home: Home) -> bool:
    """On Windows, a virtual environment's python is a launcher that starts the real one."""
    with suppress(psutil.Error):
        daemon = psutil.Process(read_record(home).get("pid", 0))
        return pid in (daemon.pid, daemon.ppid())
    return False
