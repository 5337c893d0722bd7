"""Reaches a conversation's directory, wherever that is."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import ParamSpec, TypeVar

from exf_weixin.computers.local import LocalWorkspace
from exf_weixin.computers.workspace import Workspace
from exf_weixin.engine.core.context import Context
from exf_weixin.model import Conversation

P = ParamSpec("P")
T = TypeVar("T")

# Not asyncio's own few, which slow directories would take from every other lane.
_THREADS = ThreadPoolExecutor(64, "workspace")


def of(context: Context, conversation: Conversation) -> Workspace:
    return at(context, "", conversation.cwd or "")


def at(context: Context, host: str, directory: str) -> Workspace:
    return LocalWorkspace(directory, context.home.root)


async def call(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """For whatever uses a workspace."""
    return await asyncio.get_running_loop().run_in_executor(_THREADS, partial(function, *args, **kwargs))


def overlap(context: Context, one: Conversation, other: Conversation) -> bool:
    """Whether their directories are the same, or one holds the other. The home directory is no project of its own."""
    places = [of(context, each) for each in (one, other) if each.cwd]
    if len(places) < 2 or places[0].host != places[1].host:
        return False
    outer, inner = sorted((Path(os.path.realpath(each.directory)) for each in places), key=lambda path: len(path.parts))
    return outer == inner or (outer in inner.parents and outer != Path(os.path.realpath(places[0].user_home)))
