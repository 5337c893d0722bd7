"""Reaches real agents through each kind's `driver` module, which is loaded when it is first needed."""

import asyncio
import importlib
from types import ModuleType

from exf_weixin.agents.base import Session, Surroundings
from exf_weixin.agents.spec import AgentSpec
from exf_weixin.model import Chat

_loaded: dict[str, ModuleType] = {}


async def _driver(spec: AgentSpec) -> ModuleType:
    # In a thread: the ACP SDK takes about a second to import, and other lanes must not wait for that.
    if spec.kind not in _loaded:
        _loaded[spec.kind] = await asyncio.to_thread(importlib.import_module, f"exf_weixin.agents.{spec.kind}.driver")
    return _loaded[spec.kind]


class Agents:
    """`mark` is set on the processes that it starts."""

    def __init__(self, mark: str) -> None:
        self._mark = mark

    async def open(self, spec: AgentSpec, around: Surroundings) -> Session:
        session: Session = (await _driver(spec)).open_session(spec, around._replace(mark=self._mark))
        return session

    async def chats(self, spec: AgentSpec, around: Surroundings) -> list[Chat]:
        chats: list[Chat] = await (await _driver(spec)).list_chats(spec, around._replace(mark=self._mark))
        return chats
