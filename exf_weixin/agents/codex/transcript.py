"""From the items of a turn to its answer, in bounded memory."""

import base64
import io
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from exf_weixin.files import image_type
from exf_weixin.model import Answer, Image, Json
from exf_weixin.text import excerpt, well_formed

REPLY_CHARS = 16 * 2**20
ASIDE_CHARS = 200_000
IMAGE_BYTES = 50 * 2**20
_STEP_CHARS = 80


class _Paragraphs:
    """Keeps the first `limit` characters, and marks the cut."""

    def __init__(self, limit: int) -> None:
        self._text = io.StringIO()
        self._room = limit

    def add(self, paragraph: str) -> None:
        if paragraph and self._room >= 0:
            self._text.write("\n\n" * bool(self._text.tell()) + paragraph[: self._room])
            self._room -= len(paragraph)
            self._text.write("…" * (self._room < 0))

    def __str__(self) -> str:
        return well_formed(self._text.getvalue())


class Transcript:
    def __init__(self) -> None:
        self._reply = _Paragraphs(REPLY_CHARS)
        self._last_remark = ""
        self._thinking = _Paragraphs(ASIDE_CHARS)
        self._diffs = _Paragraphs(ASIDE_CHARS)
        self._images: list[Image] = []
        self._image_room = IMAGE_BYTES

    def add(self, item: Json) -> None:
        """Take in a completed item."""
        match item:
            case {"type": "agentMessage", "phase": "final_answer" | "partial_answer"} | {"type": "plan"}:
                self._reply.add(item["text"])
            case {"type": "agentMessage"}:
                self._last_remark = item["text"] or self._last_remark
            case {"type": "reasoning"}:
                self._thinking.add("\n".join(item.get("summary") or item.get("content") or ()))
            case {"type": "fileChange", "status": "completed"}:
                for change in item["changes"]:
                    self._diffs.add(f"{describe_change(change)}\n{change['diff']}")
            case {"type": "imageGeneration"}:
                if image := _generated_image(item, self._image_room):
                    self._images.append(image)
                    self._image_room -= len(image.data)

    def answer(self) -> Answer:
        # Many models mark no message as final: their last one is the reply.
        text = str(self._reply) or well_formed(self._last_remark)
        return Answer(text, str(self._thinking), str(self._diffs), images=tuple(self._images))


def reply_in(items: Iterable[Json]) -> str:
    transcript = Transcript()
    for item in items:
        transcript.add(item)
    return transcript.answer().text


def describe_change(change: Json) -> str:
    moved_to = change["kind"].get("move_path")
    return f"{change['kind']['type']} {change['path']}" + (f" → {moved_to}" if moved_to else "")


def describe_step(item: Json) -> str:
    """What Codex is doing, in one short line. Empty for an item that is not its work."""
    match item["type"]:
        case "userMessage":
            step = ""
        case "commandExecution":
            step = item["command"]
        case "fileChange":
            step = ", ".join(map(describe_change, item["changes"]))
        case "mcpToolCall":
            step = f"{item['server']}: {item['tool']}"
        case "agentMessage":
            step = item["text"]
        case kind:
            step = item.get("query") or kind
    return well_formed(excerpt(step, _STEP_CHARS))


def _generated_image(item: Json, room: int) -> Image | None:
    with suppress(OSError, ValueError):
        if inline := item.get("result"):
            data = base64.b64decode(inline, validate=True)
            return Image(data, "image/png") if len(data) <= room else None
        if (saved := item.get("savedPath")) and (path := Path(saved)).stat().st_size <= room:
            return Image(path.read_bytes(), found) if (found := image_type(path)) else None
    return None
