"""All that an agent has said of one tool call. An update names only the fields that change."""

import json
from contextlib import suppress
from typing import Any, NamedTuple

from exf_weixin.agents.acp.sdk import schema
from exf_weixin.agents.step_list import Step
from exf_weixin.base.text import as_text

ToolCall = schema.ToolCallStart | schema.ToolCallProgress | schema.ToolCallUpdate
_PATH_KEYS = ("file_path", "filePath", "path")
OLD_TEXT_KEYS = ("old_string", "oldString")
NEW_TEXT_KEYS = ("new_string", "newString", "content")


class Edit(NamedTuple):
    path: str
    old: str | None
    new: str


class Call(NamedTuple):
    title: str = ""
    kind: str = ""
    given: Any = None
    streamed: str = ""  # Kimi sends the arguments as text, and `rawInput` only once the call is allowed
    edits: tuple[Edit, ...] = ()
    places: tuple[str, ...] = ()
    told: str = ""  # the step that the user has been told of

    def updated(self, call: ToolCall) -> "Call":
        text = "" if self.given or call.raw_input else text_of(call)
        edits = (
            Edit(part.path, part.old_text, part.new_text)
            for part in call.content or ()
            if isinstance(part, schema.FileEditToolCallContent)
        )
        streamed = text if text.startswith("{") and len(text) >= len(self.streamed) else ""
        places = tuple(place.path for place in call.locations or ())
        news = (call.title, call.kind, call.raw_input, streamed, tuple(edits), places, "")
        return Call._make(new or old for new, old in zip(news, self, strict=True))

    @property
    def command(self) -> str:
        return as_text(self.given.get("command") or "") if isinstance(self.given, dict) else ""

    @property
    def step(self) -> str:
        """Empty until it says something: a call may start under its tool's name alone, without its arguments."""
        if isinstance(self.given, dict) and self.given.keys() == {"cwd"}:
            return ""
        if self.kind == "execute" and self.command:
            return self.command
        return self.title if " " in self.title else " ".join((self.title, *self.places[:1]))

    @property
    def edits_in_arguments(self) -> tuple[Edit, ...]:
        """For an agent that sends no diff. A tool of an MCP server may have such arguments and mean no local file."""
        given = self.arguments
        if self.kind != "edit" or not isinstance(given, dict):
            return ()
        paths, olds, news = (
            [given[key] for key in keys if key in given] for keys in (_PATH_KEYS, OLD_TEXT_KEYS, NEW_TEXT_KEYS)
        )
        old = as_text(olds[0]) if olds else None
        return tuple(Edit(as_text(path), old, as_text(new)) for path in paths for new in news)

    @property
    def todos(self) -> list[Step]:
        """OpenCode 1 sends no `plan`: its list of steps is the argument of its tool `todowrite`."""
        match self.given:
            case {"todos": [*todos]}:
                steps = (todo for todo in todos if isinstance(todo, dict) and {"content", "status"} <= todo.keys())
                return [Step(as_text(step["content"]), as_text(step["status"])) for step in steps]
        return []

    @property
    def arguments(self) -> Any:
        with suppress(ValueError, RecursionError):
            return self.given or json.loads(self.streamed)
        return None


def contents_of(call: ToolCall) -> list[object]:
    return [part.content for part in call.content or () if isinstance(part, schema.ContentToolCallContent)]


def text_of(call: ToolCall) -> str:
    return "\n".join(part.text for part in contents_of(call) if isinstance(part, schema.TextContentBlock))
