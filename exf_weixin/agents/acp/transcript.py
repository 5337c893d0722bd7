"""Gathers one turn's updates into an answer. Tool output is never kept, so memory does not grow with it."""

import base64
import difflib
import json
from collections import OrderedDict
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from acp import schema

from exf_weixin.agents.base import Host
from exf_weixin.model import Answer, Image, Permission

_THOUGHT_CHARS = 8000
_DIFF_CHARS = 100_000
_REMEMBERED_CALLS = 32
_REMEMBERED_CHARS = 100_000

ToolCall = schema.ToolCallStart | schema.ToolCallProgress | schema.ToolCallUpdate


class Transcript:
    def __init__(self, host: Host) -> None:
        self.host = host
        self._text: list[str] = []
        self._interrupted = False  # by a tool call, so that the next words start a paragraph
        self._thinking = ""
        self._diffs: dict[tuple[str, str], str] = {}
        self._images: list[Image] = []
        self._links: list[Path] = []
        self._open_calls: OrderedDict[str, Permission] = OrderedDict()

    def add(self, update: object) -> None:
        match update:
            case schema.AgentMessageChunk(content=content):
                self._add_content(content)
            case schema.AgentThoughtChunk(content=schema.TextContentBlock(text=text)):
                self._thinking = (self._thinking + text)[-_THOUGHT_CHARS:]
            case schema.ToolCallStart() | schema.ToolCallProgress():
                self._add_call(update)

    def permission(self, call: ToolCall) -> Permission:
        """A request may name its tool call only by id, so what was said of that call before fills the gaps."""
        known = self._open_calls.get(call.tool_call_id, Permission(""))
        return Permission(call.title or known.title or call.kind or call.tool_call_id, _detail(call) or known.detail)

    def answer(self) -> Answer:
        diffs = "\n".join(self._diffs.values())
        return Answer("".join(self._text), self._thinking, diffs, (), tuple(self._images), tuple(self._links))

    def _add_content(self, content: object) -> None:
        match content:
            case schema.TextContentBlock(text=text):
                self._say(text)
            case schema.ImageContentBlock(data=data, mime_type=mime_type):
                with suppress(ValueError):
                    self._images.append(Image(base64.b64decode(data), mime_type))
            case schema.ResourceContentBlock(uri=uri, name=name):
                if path := _local_path(uri):
                    self._links.append(path)
                else:
                    self._say(f" [{name}]({uri}) ")
            case schema.EmbeddedResourceContentBlock(resource=schema.TextResourceContents(text=text)):
                self._say(f"\n\n{text}\n\n")

    def _say(self, text: str) -> None:
        if self._interrupted and self._text and not self._text[-1].endswith("\n\n"):
            self._text.append("\n\n")
        self._interrupted = False
        self._text.append(text)

    def _add_call(self, call: ToolCall) -> None:
        self._interrupted |= isinstance(call, schema.ToolCallStart)
        if call.title:
            self.host.step(call.title)
        self._add_diffs(call)
        if call.status in ("completed", "failed"):
            self._open_calls.pop(call.tool_call_id, None)
        elif call.raw_input or call.title or call.locations:
            title, detail = self.permission(call)
            too_long = len(detail) > _REMEMBERED_CHARS
            self._open_calls[call.tool_call_id] = Permission(
                title, f"{detail[:_REMEMBERED_CHARS]}…" if too_long else detail
            )
            if len(self._open_calls) > _REMEMBERED_CALLS:
                self._open_calls.popitem(last=False)

    def _add_diffs(self, call: ToolCall) -> None:
        if call.status == "failed":
            self._diffs = {key: diff for key, diff in self._diffs.items() if key[0] != call.tool_call_id}
            return
        for edit in _edits(call):
            old, new = edit.old_text or "", edit.new_text
            if sum(map(len, self._diffs.values())) < _DIFF_CHARS:
                small = len(old) + len(new) <= 2 * _DIFF_CHARS  # difflib is quadratic at worst
                lines = difflib.unified_diff(old.splitlines(), new.splitlines(), edit.path, edit.path, lineterm="")
                self._diffs[call.tool_call_id, edit.path] = "\n".join(lines) if small else f"--- {edit.path}\n…"


def _edits(call: ToolCall) -> list[schema.FileEditToolCallContent]:
    return [part for part in call.content or () if isinstance(part, schema.FileEditToolCallContent)]


def _detail(call: ToolCall) -> str:
    """All that the owner needs to judge the call: its whole command, the files that it edits, or else its input."""
    given: Any = call.raw_input
    paths = list(dict.fromkeys([edit.path for edit in _edits(call)] + [place.path for place in call.locations or ()]))
    if isinstance(given, dict) and given.get("command"):
        others = {name: value for name, value in given.items() if name not in ("command", "description") and value}
        return "\n".join((_shown(given["command"]), *(f"{name}: {_shown(value)}" for name, value in others.items())))
    if paths and (call.kind == "edit" or _edits(call) or not given):
        return "\n".join(paths)
    return "\n".join((*paths, _shown(given))) if given else ""


def _shown(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _local_path(uri: str) -> Path | None:
    try:
        parts = urlsplit(uri)
    except ValueError:
        return None
    if parts.scheme == "file":
        return Path(url2pathname(parts.path))
    return Path(uri) if len(parts.scheme) <= 1 else None  # a bare path, perhaps with a drive letter
