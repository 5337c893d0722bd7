"""Reads a page in a process of its own, so that no site can stall the daemon or use up its memory."""

import json
from collections.abc import Collection

from exf_weixin.documents.reading import run_child
from exf_weixin.model.documents import MAX_MEMORY_BYTES, CannotRead, Obstacle
from exf_weixin.model.pages import MAX_FETCH_SECONDS, CannotOpen, Page, Trouble

_PARSING_SECONDS = 15


async def read_page(url: str, typed: Collection[str] = (), seconds: float = MAX_FETCH_SECONDS) -> Page:
    """Only an address in `typed` may be on this computer or its network. Raises CannotOpen."""
    # An address can hold a secret, and anyone at the computer can see a process's arguments.
    request = json.dumps({"url": url, "typed": list(typed), "seconds": seconds}).encode()
    try:
        found = await run_child(
            "exf_weixin.documents.pages.child",
            seconds=seconds + _PARSING_SECONDS,
            memory=MAX_MEMORY_BYTES,
            given=request,
        )
    except CannotRead as error:
        raise CannotOpen(Trouble.TOO_SLOW if error.obstacle is Obstacle.TOO_SLOW else Trouble.TOO_BIG) from None
    if "trouble" in found:
        raise CannotOpen(Trouble(found["trouble"]))
    return Page(**found)._replace(notices=tuple(found["notices"]))
