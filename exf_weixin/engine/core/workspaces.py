"""Reaches a conversation's directory, wherever that is."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import ParamSpec, TypeVar

from exf_weixin.engine.core.context import Context
from exf_weixin.model import Conversation
from exf_weixin.project.local import LocalWorkspace
from exf_weixin.project.workspace import Workspace

P = ParamSpec("P")
T = TypeVar("T")

# Not asyncio's own few, which slow directories would take from every other lane.
_THREADS = ThreadPoolExecutor(64, "workspace")


def of(context: Context, conversation: Conversation) -> Workspace:
    return LocalWorkspace(conversation.cwd or "", context.home.root)


async def call(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """For whatever uses a workspace."""
    return await asyncio.get_running_loop().run_in_executor(_THREADS, partial(function, *args, **kwargs))
