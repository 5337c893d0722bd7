"""The daemon's process: its lock, its signals and the port that wakes it."""

import asyncio
import logging
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from filelock import FileLock, Timeout

from exf_weixin import __version__
from exf_weixin.agents.source import Agents
from exf_weixin.base.errors import UserError
from exf_weixin.base.files import restrict_to_user
from exf_weixin.base.home import Home
from exf_weixin.base.language import N_, set_reader
from exf_weixin.base.presence import read_record
from exf_weixin.base.release import fingerprint
from exf_weixin.base.tasks import log_fault, on_signals
from exf_weixin.base.text import iso_time
from exf_weixin.channels.weixin.account import Account
from exf_weixin.channels.weixin.client import WeChatError
from exf_weixin.computers import hosts
from exf_weixin.daemon import agent_processes, logs
from exf_weixin.daemon.connector import Connector
from exf_weixin.daemon.faults import FaultWatcher
from exf_weixin.daemon.strays import dismiss_daemons
from exf_weixin.engine.core.health import Health
from exf_weixin.gate.server import Gate
from exf_weixin.store import Store, is_storage_fault
from exf_weixin.store.faults import explain
from exf_weixin.store.watch import rescued

log = logging.getLogger(__name__)

_LOCK_SECONDS = 1.5  # another command may be testing the lock just now


class _WakeUps(asyncio.DatagramProtocol):
    def __init__(self, rung: Callable[[], None]) -> None:
        self._rung = rung

    def datagram_received(self, data: bytes, addr: object) -> None:
        self._rung()


def run(home: Home, *, once: bool, allow_first: bool, verbose: bool, as_service: bool) -> None:
    try:
        held = FileLock(home.daemon_lock, mode=0o600).acquire(timeout=_LOCK_SECONDS)
    except Timeout:
        first = read_record(home)
        pid, started = first.get("pid"), first.get("startedAt")
        where = N_(f"{home.root}, pid {pid}, started {started}") if pid else home.root
        message = N_(f"A daemon already runs in {where}. End it with `exf-weixin stop`.")
        raise UserError("already_running", message, pid=first.get("pid")) from None
    set_reader(is_person=False, instance=home.instance)  # for the commands that the phone names
    with held:
        health = Health(home)
        health.update(config=str(home.config) if home.config != Home(home.root).config else None, service=as_service)
        health.update(**fingerprint())
        home.stop_request.unlink(missing_ok=True)
        logs.configure(home.log, to_stderr=bool(sys.stderr and sys.stderr.isatty()), verbose=verbose)
        _make_private(home)
        log.info("exf-weixin %s starting with %s", __version__, home.config)
        try:
            dismiss_daemons(home)
            agent_processes.end_agents(home)
            # One process at a time drains the outbox; a `send` that is doing so ends within seconds.
            with FileLock(home.outbox_lock, mode=0o600):
                asyncio.run(_serve(home, health, once=once, allow_first=allow_first))
        except Exception as error:
            if not (reason := _explained(home, error)):
                log_fault("the daemon", error)
                raise
            log.error("stopped: %s", reason)
            health.update(ready=False, endedBy={"message": str(reason), "at": iso_time(time.time())})
            raise reason from None
        log.info("stopped")


def _explained(home: Home, error: Exception) -> UserError | None:
    if not is_storage_fault(error):
        return error if isinstance(error, UserError) else None
    saved = rescued(home.database)
    return UserError(
        "storage", explain(error, home.database) + (" " + N_(f"The old one is {saved}.") if saved.exists() else "")
    )


async def _serve(home: Home, health: Health, *, once: bool, allow_first: bool) -> None:
    loop, account, stopping = asyncio.get_running_loop(), Account(home), asyncio.Event()
    loop.set_exception_handler(lambda _, context: log_fault("a callback", context.get("exception") or Exception()))
    on_signals(stopping.set)
    faults = FaultWatcher(home, health, stopping.set)
    logging.getLogger("exf_weixin").addHandler(faults)
    with Store.open(home.database) as store:
        store.check_integrity()
        store.watch(home.database, home.daemon_lock)
        hosts.serve(home.root)
        gate, agents = Gate(home.tickets), Agents(agent_processes.process_mark(home))
        connector = Connector(home, store, account, agents, health, gate, allow_first=allow_first)

        def rung() -> None:
            if home.stop_request.exists():
                stopping.set()
            elif not once:
                connector.refresh()

        async def work() -> None:
            await connector.start()
            health.update(ready=True)
            if once:
                await connector.run_once()
            else:
                connector.listen()
                connector.engine.sessions.gets_ready = True
                connector.engine.sessions.get_ready()
                await stopping.wait()

        wake_ups, _ = await loop.create_datagram_endpoint(lambda: _WakeUps(rung), local_addr=("127.0.0.1", 0))
        health.update(port=wake_ups.get_extra_info("sockname")[1])
        working, stopped = asyncio.create_task(work()), asyncio.create_task(stopping.wait())
        try:
            await asyncio.wait((working, stopped), return_when=asyncio.FIRST_COMPLETED)
            if not working.cancel():
                working.result()
        except WeChatError as error:
            raise UserError(
                "wechat_unreachable", f"Cannot receive from WeChat: {error}. See `exf-weixin doctor`."
            ) from None
        finally:
            wake_ups.close()
            await connector.close()
            await gate.close()
            await account.client.close()
    if faults.fatal:
        raise faults.fatal


def _make_private(home: Home) -> None:
    """An editor, or the Node connector, may have left files that others can read."""
    restrict_to_user(home.root)
    for path in home.root.iterdir():
        with suppress(OSError):
            if path.is_file() and not path.is_symlink() and path.stat().st_mode & 0o077:
                path.chmod(0o600)
