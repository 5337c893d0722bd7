"""From the items of a turn to its answer, in bounded memory."""

import base64
import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress

from exf_weixin.agents import diffs
from exf_weixin.agents.base import Listener
from exf_weixin.agents.narrator import Narrator
from exf_weixin.agents.step_list import Step, report_current_step
from exf_weixin.agents.words import Words
from exf_weixin.base.files import image_type_of
from exf_weixin.base.text import well_formed
from exf_weixin.computers import threads
from exf_weixin.computers.workspace import Kind, Workspace
from exf_weixin.model import MAX_FILE_BYTES, Answer, Ending, Json

ASIDE_CHARS = 200_000


class Transcript:
    def __init__(self) -> None:
        self._reply, self._remarks = Words(), Words()
        self._latest = self._remarks
        self._thinking = self._diffs = ""
        self._edited: dict[str, None] = {}

    def narrator(self, listener: Listener) -> Narrator:
        return Narrator(listener, self._latest)

    def add(self, item: Json) -> None:
        """Take in a completed item."""
        match item:
            case {"type": "agentMessage", "phase": "commentary"}:
                self._say(self._remarks, item["text"])
            case {"type": "agentMessage" | "plan"}:
                self._say(self._reply, item["text"])
            case {"type": "reasoning"}:
                thought = "\n".join(item.get("summary") or item.get("content") or ())
                self._thinking = f"{self._thinking}\n\n{thought}".strip()[-ASIDE_CHARS:]
            case {"type": "fileChange", "status": "completed"}:
                self._edited |= dict.fromkeys(change["path"] for change in item["changes"])
                if not self._diffs.endswith("\n…"):
                    self._diffs = _whole_lines(f"{self._diffs}\n{patch_of(item)}".lstrip())

    def answer(self, *, finished: bool = True) -> Answer:
        """Remarks on the way are steps, unless they are all that there is, or the turn broke off."""
        reply, remarks = str(self._reply), str(self._remarks)
        text = reply if finished and reply else "\n\n".join(filter(None, (remarks, reply)))
        ending = Ending.CUT_SHORT if self._reply.overflowed else Ending.FINISHED
        return Answer(
            text,
            well_formed(self._thinking),
            well_formed(self._diffs),
            edited=tuple(self._edited),
            ending=ending,
            last_message=self._reply.last_message or self._remarks.last_message,
        )

    def _say(self, words: Words, text: str) -> None:
        self._latest = words
        words.add(text)
        words.end_paragraph()


def _whole_lines(diffs: str) -> str:
    """A token that is cut would escape the mask."""
    if len(diffs) <= ASIDE_CHARS:
        return diffs
    return diffs[: diffs.rfind("\n", 0, ASIDE_CHARS - 1) + 1] + "…"


def reply_in(items: Iterable[Json]) -> str:
    transcript = Transcript()
    for item in items:
        transcript.add(item)
    return transcript.answer().text


def report_plan(listener: Listener, update: Json) -> None:
    report_current_step(listener, [Step(entry["step"], entry["status"]) for entry in update["plan"]])


def report_edits(listener: Listener, item: Json) -> None:
    if item["type"] == "fileChange" and item.get("status") == "completed":
        for change in item["changes"]:
            listener.edited(change["path"])


async def keep_media(listener: Listener, item: Json, workspace: Workspace) -> None:
    found = _media_in(item, workspace)
    reads_a_file = item["type"] in ("imageGeneration", "imageView")
    for data, mime_type, from_tool in await threads.call(lambda: list(found)) if reads_a_file else found:
        await listener.keep(data, mime_type, from_tool=from_tool)


def _media_in(item: Json, workspace: Workspace) -> Iterator[tuple[bytes, str, bool]]:
    """Each picture or sound with its type, and whether it is only a tool's."""
    with suppress(OSError, ValueError):
        match item:
            case {"type": "imageGeneration", "result": str(inline)} if inline:
                yield base64.b64decode(inline, validate=True), "image/png", False
            case {"type": "imageGeneration", "savedPath": str(path)} | {"type": "imageView", "path": str(path)}:
                (entry,) = workspace.look([real := str(workspace.resolve([path])[0])])
                fits = entry and entry.kind is Kind.FILE and entry.size <= MAX_FILE_BYTES
                if fits and (kind := image_type_of(workspace.heads([real], 12)[0])):
                    yield b"".join(workspace.read(real)), kind, item["type"] == "imageView"
            case {"type": "mcpToolCall", "result": {"content": [*parts]}}:
                for part in parts:
                    match part:
                        case {"type": "image" | "audio", "data": str(data), "mimeType": str(mime_type)}:
                            yield base64.b64decode(data), mime_type, part["type"] == "image"


def patch_of(item: Json) -> str:
    """For a file that is added or deleted, Codex gives its content in place of a diff."""
    patches = []
    for change in item["changes"]:
        path, kind, text = change["path"], change["kind"], change.get("diff") or ""
        if kind["type"] == "add":
            patches.append(diffs.unified(path, None, text))
        elif kind["type"] == "delete":
            patches.append(diffs.unified(path, text, "").replace(f"+++ {path}", f"+++ {diffs.NOWHERE}", 1))
        else:
            patches.append(f"--- {path}\n+++ {kind.get('move_path') or path}\n{text.rstrip()}")
    return "\n".join(patches)


def without_shell(command: str) -> str:
    """As Codex's terminal shows it. Only the system's own shell is left out: any other could be anything."""
    with suppress(ValueError):
        match shlex.split(command):
            case [shell, "-lc" | "-c", script] if re.fullmatch(r"(/usr)?/bin/(ba|z)?sh", shell):
                return script
    return command


def describe_step(item: Json) -> str:
    """What Codex is doing, whole: it is masked before it is shortened. Empty for an item that is not its work."""
    match item:
        case {"type": "commandExecution"}:
            step = without_shell(item["command"])
        case {"type": "fileChange"}:
            step = ", ".join(f"{change['kind']['type']} {change['path']}" for change in item["changes"])
        case {"type": "mcpToolCall"}:
            step = f"{item['server']}: {item['tool']}"
        case {"type": "agentMessage", "phase": "commentary"}:
            step = item["text"]
        case {"type": "userMessage" | "agentMessage" | "reasoning"}:
            step = ""
        case _:
            step = item.get("query") or item["type"]
    return well_formed(step)
