"""The daemon's process: its lock, its signals and its doorbell."""

import asyncio
import logging
import sys
from collections.abc import Callable
from contextlib import suppress

from filelock import FileLock, Timeout

from exf_weixin import __version__
from exf_weixin.agents.source import Agents
from exf_weixin.channels.weixin.account import Account
from exf_weixin.channels.weixin.client import WeChatError
from exf_weixin.core.health import Health
from exf_weixin.daemon import agent_processes, logs
from exf_weixin.daemon.connector import Connector
from exf_weixin.errors import UserError
from exf_weixin.home import Home
from exf_weixin.store import Store
from exf_weixin.tasks import log_fault, on_signals

log = logging.getLogger(__name__)

_LOCK_SECONDS = 1.5  # another command may be testing the lock just now


class _Doorbell(asyncio.DatagramProtocol):
    def __init__(self, rung: Callable[[], None]) -> None:
        self._rung = rung

    def datagram_received(self, data: bytes, addr: object) -> None:
        self._rung()


def run(home: Home, *, once: bool, allow_first: bool, verbose: bool) -> None:
    try:
        held = FileLock(home.daemon_lock, mode=0o600).acquire(timeout=_LOCK_SECONDS)
    except Timeout:
        raise UserError("already_running", "A daemon already runs in this home. See `exf-weixin status`.") from None
    with held:
        health = Health(home)
        health.update(config=str(home.config) if home.has_own_config else None)
        home.stop_request.unlink(missing_ok=True)
        logs.configure(home.log, to_stderr=bool(sys.stderr and sys.stderr.isatty()), verbose=verbose)
        _make_private(home)
        log.info("exf-weixin %s starting", __version__)
        agent_processes.end_agents(home)
        try:
            # One process at a time drains the outbox; a `send` that is doing so ends within seconds.
            with FileLock(home.outbox_lock, mode=0o600):
                asyncio.run(_serve(home, health, once=once, allow_first=allow_first))
        except Exception as error:
            log_fault("the daemon", error)
            raise
        log.info("stopped")


async def _serve(home: Home, health: Health, *, once: bool, allow_first: bool) -> None:
    loop, account, stopping = asyncio.get_running_loop(), Account(home), asyncio.Event()
    loop.set_exception_handler(lambda _, context: log_fault("a callback", context.get("exception") or Exception()))
    on_signals(stopping.set)
    with Store.open(home.database) as store:
        connector = Connector(
            home, store, account, Agents(agent_processes.process_mark(home)), health, allow_first=allow_first
        )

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
                await stopping.wait()

        doorbell, _ = await loop.create_datagram_endpoint(lambda: _Doorbell(rung), local_addr=("127.0.0.1", 0))
        health.update(port=doorbell.get_extra_info("sockname")[1])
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
            doorbell.close()
            await connector.close()
            await account.client.close()


def _make_private(home: Home) -> None:
    """An editor, or the Node connector, may have left files that others can read."""
    for path in home.root.iterdir():
        with suppress(OSError):
            if path.is_file() and not path.is_symlink() and path.stat().st_mode & 0o077:
                path.chmod(0o600)
