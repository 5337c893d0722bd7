"""Edits the queue from another process, whether or not the daemon runs."""

from collections.abc import Iterator
from contextlib import contextmanager

from exf_weixin.admin.storage import open_store
from exf_weixin.base.credentials import load_credentials
from exf_weixin.base.home import Home
from exf_weixin.base.presence import wake
from exf_weixin.config import load_config
from exf_weixin.engine.core.context import Channel, Core, Tx
from exf_weixin.engine.core.settings import Settings


def stored_settings(home: Home) -> Settings:
    credentials = load_credentials(home)
    return Settings(load_config(home), credentials.owner if credentials else None)


@contextmanager
def editing_queue(home: Home) -> Iterator[Tx]:
    """One transaction, after which a running daemon is woken."""
    settings = stored_settings(home)
    with open_store(home) as store, Core(home, store, lambda: settings, Channel()).transaction() as tx:
        yield tx
    wake(home)
