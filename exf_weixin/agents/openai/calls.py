"""A model's tool calls, joined from the pieces in which they come. No I/O."""

import json
import uuid
from dataclasses import dataclass, field

from exf_weixin.base.text import object_in, well_formed
from exf_weixin.model import Json

_MOST_CHARS = 2_000_000
_MOST_IN_A_MESSAGE = 50


@dataclass
class _Call:
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    extra_content: object = None  # where Gemini signs its thoughts


class Calls:
    def __init__(self) -> None:
        self._calls: list[_Call] = []
        self._latest_at: dict[object, _Call] = {}  # by index
        self._room = _MOST_CHARS

    def __bool__(self) -> bool:
        return bool(self._calls)

    @property
    def overflowed(self) -> bool:
        return self._room < 0

    def add(self, pieces: object, *, are_whole: bool) -> None:
        for piece in pieces if isinstance(pieces, list) else ():
            if isinstance(piece, dict) and not self.overflowed:
                self._add(piece, is_whole=are_whole)

    def as_json(self) -> list[Json]:
        """Each has an id that no other in the message has. The server's own is kept where it will do."""
        calls: dict[str, Json] = {}
        for call in self._calls[:_MOST_IN_A_MESSAGE]:
            id = well_formed(call.id)
            if not id or id in calls:
                id = uuid.uuid4().hex[:9]  # the only length that Mistral takes
            arguments = well_formed("".join(call.arguments)).strip() or "{}"
            function = {"name": well_formed(call.name) or "unnamed", "arguments": arguments}
            calls[id] = {"id": id, "type": "function", "function": function}
            if call.extra_content:
                calls[id]["extra_content"] = call.extra_content
        return list(calls.values())

    def _add(self, piece: Json, *, is_whole: bool) -> None:
        function = piece["function"] if isinstance(piece.get("function"), dict) else {}
        id, name, given = str(piece.get("id") or ""), str(function.get("name") or ""), function.get("arguments")
        arguments = given if isinstance(given, str) else "" if given is None else json.dumps(given, ensure_ascii=False)
        if not (id or name or arguments):
            return
        index = piece["index"] if isinstance(piece.get("index"), int) else None
        call = self._latest_at.get(index)
        if is_whole or call is None or _begins_another(call, id, name, arguments):
            self._calls.append(call := _Call())
            self._latest_at[index] = call
        call.id, call.name = call.id or id, call.name or name
        call.extra_content = call.extra_content or piece.get("extra_content")
        call.arguments.append(arguments)
        self._room -= len(name) + len(arguments) + 1


def _begins_another(call: _Call, id: str, name: str, arguments: str) -> bool:
    """Some servers give every call the same index, or none. Others repeat the name in each piece of one call."""
    if not (name and call.name):
        return False
    if name != call.name:
        return True
    looks_new = arguments.lstrip().startswith("{") or id not in ("", call.id)
    return looks_new and object_in("".join(call.arguments)) is not None
