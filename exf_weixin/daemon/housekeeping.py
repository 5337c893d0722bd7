"""Keeps the home from growing for ever."""

import asyncio
from contextlib import suppress

from exf_weixin.engine.core.context import Core

DAY = 86_400
KEEP_DAYS = 30


async def tidy(core: Core) -> None:
    before = core.now() - KEEP_DAYS * DAY
    while await core.commit(lambda: core.store.pruning.prune(before)):
        await asyncio.sleep(0.05)
    in_use = core.store.pruning.files_in_use()
    for path in core.home.outbox.glob("*"):
        with suppress(OSError):
            # A young file may belong to a reply that is about to be stored.
            if path.name not in in_use and path.stat().st_mtime < core.now() - DAY:
                path.unlink()
    for path in (*core.home.documents.glob("*"), *core.home.tickets.glob("tools-*")):
        with suppress(OSError):  # a document's text is read again if it is still needed; a crash leaves tickets
            if path.stat().st_mtime < before:
                path.unlink()
