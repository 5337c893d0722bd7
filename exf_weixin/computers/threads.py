"""The threads in which workspaces and hosts are used."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

# Not asyncio's own few, which slow directories would take from every other lane.
_THREADS = ThreadPoolExecutor(64, "workspace")


async def call(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    return await asyncio.get_running_loop().run_in_executor(_THREADS, partial(function, *args, **kwargs))
