"""Gathers one turn's updates into an answer. Tool output is never kept, so memory does not grow with it."""

import asyncio
import base64
import difflib
from collections import OrderedDict
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from acp import schema

from exf_weixin.agents.base import Host
from exf_weixin.model import Answer, Image, Permission
from exf_weixin.phrases import about_jobs
from exf_weixin.text import as_text

_ANSWER_CHARS = 10_000_000
_THOUGHT_CHARS = 8000
_EDITED_CHARS = 400_000  # difflib is quadratic at worst
_REMEMBERED_CALLS = 32
_NOT_TERMS = ("command", "description")

ToolCall = schema.ToolCallStart | schema.ToolCallProgress | schema.ToolCallUpdate


class _Call(NamedTuple):
    """All that has been said of a tool call. An update names only the fields that change."""

    title: str = ""
    kind: str = ""
    given: Any = None
    edited: tuple[str, ...] = ()
    places: tuple[str, ...] = ()

    def updated(self, call: ToolCall) -> "_Call":
        edited, places = (edit.path for edit in _edits(call)), (place.path for place in call.locations or ())
        news = (call.title, call.kind, call.raw_input, tuple(edited), tuple(places))
        return _Call._make(new or old for new, old in zip(news, self, strict=True))

    def detail(self) -> str:
        """All that the owner needs to judge it: its whole command, the files that it edits, or else its input."""
        given, paths = self.given, list(dict.fromkeys(self.edited + self.places))
        if isinstance(given, dict) and given.get("command"):
            others = [f"{key}: {as_text(value)}" for key, value in given.items() if value and key not in _NOT_TERMS]
            return "\n".join((as_text(given["command"]), *others, *self.edited))
        only_files = paths and (self.kind == "edit" or self.edited)
        return "\n".join(paths if only_files or not given else (*paths, as_text(given)))


class Transcript:
    def __init__(self, host: Host, *, keep_edits: bool) -> None:
        self.host = host
        self._text: list[str] = []
        self._room = _ANSWER_CHARS
        self._interrupted = False  # by a tool call, so that the next words start a paragraph
        self._thinking = ""
        self._keep_edits = keep_edits
        self._edits: dict[tuple[str, str], tuple[str, str]] = {}  # by call and path: before and after
        self._images: list[Image] = []
        self._links: list[Path] = []
        self._open_calls: OrderedDict[str, _Call] = OrderedDict()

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
        known = self._known(call)
        return Permission(known.title or known.kind or call.tool_call_id, known.detail())

    async def answer(self, *, cut_short: bool) -> Answer:
        text = "".join(self._text) + (f"\n\n{about_jobs.CUT_SHORT}" if cut_short or self._room < 0 else "")
        diffs = await asyncio.to_thread(self._diffs) if self._edits else ""
        return Answer(text, self._thinking, diffs, (), tuple(self._images), tuple(self._links))

    def _known(self, call: ToolCall) -> _Call:
        return self._open_calls.get(call.tool_call_id, _Call()).updated(call)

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
        self._room -= len(text)
        if self._room < 0:
            return
        if self._interrupted and self._text and not self._text[-1].endswith("\n\n"):
            self._text.append("\n\n")
        self._interrupted = False
        self._text.append(text)

    def _add_call(self, call: ToolCall) -> None:
        self._interrupted |= isinstance(call, schema.ToolCallStart)
        if call.title:
            self.host.step(call.title)
        if self._keep_edits:
            self._add_edits(call)
        if call.status in ("completed", "failed"):
            self._open_calls.pop(call.tool_call_id, None)
        else:
            self._open_calls[call.tool_call_id] = self._known(call)
            if len(self._open_calls) > _REMEMBERED_CALLS:
                self._open_calls.popitem(last=False)

    def _add_edits(self, call: ToolCall) -> None:
        if call.status == "failed":
            self._edits = {key: edit for key, edit in self._edits.items() if key[0] != call.tool_call_id}
            return
        for edit in _edits(call):
            key, texts = (call.tool_call_id, edit.path), (edit.old_text or "", edit.new_text)
            self._edits.pop(key, None)
            fits = sum(len(old) + len(new) for old, new in (texts, *self._edits.values())) <= _EDITED_CHARS
            self._edits[key] = texts if fits else ("", "…")

    def _diffs(self) -> str:
        return "\n".join(
            line
            for (_, path), (old, new) in self._edits.items()
            for line in difflib.unified_diff(old.splitlines(), new.splitlines(), path, path, lineterm="")
        )


def _edits(call: ToolCall) -> list[schema.FileEditToolCallContent]:
    return [part for part in call.content or () if isinstance(part, schema.FileEditToolCallContent)]


def _local_path(uri: str) -> Path | None:
    try:
        parts = urlsplit(uri)
    except ValueError:
        return None
    if parts.scheme == "file":
        return Path(url2pathname(parts.path))
    return Path(uri) if len(parts.scheme) <= 1 else None  # a bare path, perhaps with a drive letter
