"""The tool calls that wait for a permission. A request's hook names no call, and is not told when the desk answers."""

import asyncio
from dataclasses import dataclass, field

from exf_weixin.model import Json

_SETTLED_KEPT = 20  # for a hook that arrives after the desk's answer


@dataclass
class Call:
    tool: str
    agent_id: str | None
    given: object
    has_hook: bool = False
    was_allowed: bool | None = None  # stays None if the terminal closes
    settled: asyncio.Event = field(default_factory=asyncio.Event)


class Calls:
    def __init__(self) -> None:
        self._calls: dict[str, Call] = {}  # by their ids, oldest first

    def add(self, id: str, call: Call) -> None:
        settled = [id for id, each in self._calls.items() if each.settled.is_set()]
        for old in settled[:-_SETTLED_KEPT]:
            del self._calls[old]
        self._calls[id] = call

    def settle(self, id: str, *, allowed: bool) -> None:
        if (call := self._calls.get(id)) and not call.settled.is_set():
            call.was_allowed = allowed
            call.settled.set()

    def close(self) -> None:
        for call in self._calls.values():
            call.settled.set()

    def claim(self, request: Json) -> Call | None:
        """The call that this hook is about. Claude adds to the input of some, such as a plan's text."""
        asker = request.get("tool_name"), request.get("agent_id")
        free = [call for call in self._calls.values() if (call.tool, call.agent_id) == asker and not call.has_hook]
        same = [call for call in free if call.given == request.get("tool_input")]
        waiting = [call for call in free if not call.settled.is_set()]
        candidates = [call for call in same if not call.settled.is_set()] or same[-1:]
        if not candidates and len(waiting) != 1:
            return None
        call = (candidates or waiting)[0]
        call.has_hook = True
        return call
