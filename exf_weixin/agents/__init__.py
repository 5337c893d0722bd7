"""The kinds of agent, behind the seam in `base`. A kind is a module with `open_session(spec, mark)`."""

import asyncio
import importlib
from types import ModuleType

from exf_weixin.agents.base import Session
from exf_weixin.config import AgentSpec
from exf_weixin.model import Chat

_loaded: dict[str, ModuleType] = {}


async def _load(kind: str) -> ModuleType:
    # In a thread: the ACP SDK takes about a second to import, and other lanes must not wait for that.
    if kind not in _loaded:
        _loaded[kind] = await asyncio.to_thread(importlib.import_module, f"{__name__}.{kind}")
    return _loaded[kind]


class Agents:
    """Reaches real agents. `mark` is set on the processes that it starts."""

    def __init__(self, mark: str) -> None:
        self._mark = mark

    async def open(self, spec: AgentSpec) -> Session:
        session: Session = (await _load(spec.kind)).open_session(spec, self._mark)
        return session

    async def codex_chats(self, spec: AgentSpec) -> list[Chat]:
        chats: list[Chat] = await (await _load("codex")).list_chats(spec, self._mark)
        return chats
