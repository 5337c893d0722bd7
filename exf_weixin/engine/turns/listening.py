"""A listener that hands all it hears to the scope of the turn that is under way."""

from abc import ABC, abstractmethod

from exf_weixin.agents.base import Listener
from exf_weixin.engine.turns.scope import TurnScope
from exf_weixin.model import Decision, Question


class ScopeListener(Listener, ABC):
    @property
    @abstractmethod
    def scope(self) -> TurnScope: ...

    async def ask(self, question: Question) -> Decision:
        return await self.scope.ask(question)

    async def tell(self, line: str) -> None:
        await self.scope.tell(line)

    async def keep(self, data: bytes, mime_type: str, *, from_tool: bool = False) -> None:
        await self.scope.keep(data, mime_type, from_tool=from_tool)

    async def option_changed(self, id: str, value: str) -> None:
        await self.scope.option_changed(id, value)

    def step(self, description: str) -> None:
        self.scope.step(description)

    def planned(self, position: int, total: int, title: str) -> None:
        self.scope.planned(position, total, title)

    def edited(self, path: str) -> None:
        self.scope.edited(path)
