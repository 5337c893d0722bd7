"""Gathers one turn's updates into an answer. Tool output is never kept, so memory does not grow with it."""

import base64
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from exf_weixin.agents import diffs
from exf_weixin.agents.acp.calls import Call, ToolCall, contents_of
from exf_weixin.agents.acp.sdk import schema
from exf_weixin.agents.base import Listener
from exf_weixin.agents.narrator import Narrator
from exf_weixin.agents.step_list import Step, report_current_step
from exf_weixin.agents.words import Words
from exf_weixin.model import Answer, Ending
from exf_weixin.phrases import about_turns

_THOUGHT_CHARS = 8000
_EDITED_CHARS = 400_000
_REMEMBERED_CALLS = 32
_MOST_PATHS = 10_000


class Transcript:
    def __init__(self, listener: Listener) -> None:
        self.listener = listener
        self.words = Words()
        self.narrator = Narrator(listener, self.words)
        self.notes: dict[str, str] = {}  # by subject, so that only the latest on each is shown
        self.open_calls: OrderedDict[str, Call] = OrderedDict()
        self.utterances = 0  # its words and new tool calls, each of which takes a call of its model
        self.used_tools = False
        self.open_requests = 0  # as the agent sees it
        self.on_request_closed: Callable[[], None] | None = None
        self._message_id: str | None = None
        self._thinking = ""
        self._patches: list[str] = []
        self._patch_room = _EDITED_CHARS
        self._edited: dict[str, None] = {}
        self._links: dict[Path, None] = {}

    async def add(self, update: object) -> None:
        if isinstance(update, (schema.AgentMessageChunk, schema.ToolCallStart)):
            self.utterances += 1
        match update:
            case schema.AgentMessageChunk(content=content, message_id=id):
                if id and id != self._message_id:
                    self._message_id = id
                    self.words.end_paragraph()
                await self._add_content(content)
            case schema.AgentThoughtChunk(content=schema.TextContentBlock(text=text)):
                self._thinking = (self._thinking + text)[-_THOUGHT_CHARS:]
            case schema.AgentPlanUpdate(entries=entries):
                report_current_step(self.listener, [Step(entry.content, entry.status) for entry in entries])
            case schema.ToolCallStart() | schema.ToolCallProgress():
                self.used_tools = True
                self._add_call(update)
                for result in contents_of(update) if update.status != "in_progress" else ():
                    await self._keep(result, from_tool=True)

    def close_request(self) -> None:
        self.open_requests -= 1
        if self.on_request_closed:
            self.on_request_closed()

    def known(self, call: ToolCall) -> Call:
        """A request may name its tool call only by id, so what was said of that call before fills the gaps."""
        return self.open_calls.get(call.tool_call_id, Call()).updated(call)

    def remember(self, id: str, call: Call) -> None:
        self.open_calls[id] = call
        if len(self.open_calls) > _REMEMBERED_CALLS:
            self.open_calls.popitem(last=False)

    def answer(self, ending: Ending = Ending.FINISHED) -> Answer:
        return Answer(
            str(self.words),
            self._thinking,
            "\n".join(self._patches),
            links=tuple(self._links),
            edited=tuple(self._edited),
            ending=Ending.CUT_SHORT if self.words.overflowed else ending,
            notes=tuple(self.notes.values()),
            last_message=self.words.last_message,
        )

    async def _add_content(self, content: object) -> None:
        match content:
            case schema.TextContentBlock(text=text):
                self.words.add(text)
            case schema.ResourceContentBlock(uri=uri, name=name):
                if not (path := _local_path(uri)):
                    self.words.add(f" [{name}]({uri}) ")
                elif len(self._links) < _MOST_PATHS:
                    self._links[path] = None
            case schema.EmbeddedResourceContentBlock(resource=schema.TextResourceContents(text=text)):
                self.words.add(f"\n\n{text}\n\n")
            case _:
                await self._keep(content, from_tool=False)

    async def _keep(self, content: object, *, from_tool: bool) -> None:
        match content:
            case (
                schema.ImageContentBlock(data=data, mime_type=kind)
                | schema.AudioContentBlock(data=data, mime_type=kind)
            ):
                pass
            case schema.EmbeddedResourceContentBlock(resource=schema.BlobResourceContents() as blob):
                data, kind = blob.blob, blob.mime_type or ""
            case _:
                return
        try:
            await self.listener.keep(base64.b64decode(data), kind, from_tool=from_tool and kind.startswith("image/"))
        except ValueError:
            self.notes["lost"] = about_turns.OUTPUT_LOST

    def _add_call(self, update: ToolCall) -> None:
        call = self.known(update)
        if isinstance(update, schema.ToolCallStart):
            self.words.end_paragraph()
        # Many calls start under their tool's name alone, and get a telling title with their arguments.
        before = self.open_calls.get(update.tool_call_id)
        is_told = call.told and (call.told == call.step or update.status in ("completed", "failed"))
        if update.title and update.raw_input != {} and call.step and not is_told:
            self.listener.step(call.step)
            call = call._replace(told=call.step)
        if update.status == "completed":
            report_current_step(self.listener, call.todos)
        if update.status in ("completed", "failed"):
            self.open_calls.pop(update.tool_call_id, None)
        else:
            self.remember(update.tool_call_id, call)
        if update.status == "completed" or (call.edits and not update.status and not before):
            self._add_edits(call)

    def _add_edits(self, call: Call) -> None:
        if call.edits and all(Path(edit.path).match(".claude/plans/*") for edit in call.edits):
            return  # where Claude drafts a plan
        places = call.places if call.kind in ("edit", "delete", "move") and not call.edits else ()
        for path in dict.fromkeys((*(edit.path for edit in call.edits), *places)):
            if len(self._edited) < _MOST_PATHS:
                self._edited[path] = None
                self.listener.edited(path)
        for edit in call.edits:
            if (size := len(edit.old or "") + len(edit.new)) <= self._patch_room:
                patch = diffs.unified(*edit)
                self._patch_room -= size // 10 + len(patch)
                if patch not in self._patches[-3:]:
                    self._patches.append(patch)
            elif self._patch_room > 0:
                self._patches.append(diffs.unified(edit.path, "", "…"))
                self._patch_room -= 1000


def _local_path(uri: str) -> Path | None:
    try:
        parts = urlsplit(uri)
    except ValueError:
        return None
    if parts.scheme == "file":
        return Path(url2pathname(parts.path))
    return Path(uri) if len(parts.scheme) <= 1 else None  # a bare path, perhaps with a drive letter
