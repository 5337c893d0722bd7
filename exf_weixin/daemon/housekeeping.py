"""Keeps the home from growing for ever."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from exf_weixin.engine.core.context import Core, Tx
from exf_weixin.store.pruning import Pruning

DAY = 86_400
KEEP_DAYS = 30


async def tidy(core: Core) -> None:
    before = core.now() - KEEP_DAYS * DAY
    turn_days = core.settings().config.keep_turns_days
    for prune, days in ((Pruning.prune, KEEP_DAYS), (Pruning.prune_extras, 1), (Pruning.prune_turns, turn_days)):
        while await core.commit(partial(_prune, prune, days)):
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
    while await core.commit(lambda tx: tx.store.turn_index.catch_up()):
        await asyncio.sleep(0.05)


def _prune(prune: Callable[[Pruning, float], bool], days: float, tx: Tx) -> bool:
    return prune(tx.store.pruning, tx.now() - days * DAY)
