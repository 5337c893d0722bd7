"""Reaches real agents through each kind's `driver` module, which is loaded when it is first needed."""

import asyncio
import importlib
from types import ModuleType

from exf_weixin.agents.base import Session, Surroundings
from exf_weixin.agents.spec import AgentSpec

_loaded: dict[str, ModuleType] = {}


async def load(name: str) -> ModuleType:
    """In a thread: the ACP SDK takes most of a second to import, and other lanes must not wait for that."""
    if name not in _loaded:
        _loaded[name] = await asyncio.to_thread(importlib.import_module, name)
    return _loaded[name]


class Agents:
    """`mark` is set on the processes that it starts."""

    def __init__(self, mark: str) -> None:
        self.mark = mark

    async def open(self, spec: AgentSpec, around: Surroundings) -> Session:
        driver = await load(f"exf_weixin.agents.{spec.kind}.driver")
        session: Session = driver.open_session(spec, around._replace(mark=self.mark))
        return session
