"""How many tokens a prompt has, without its model's tokenizer. No I/O."""

import re
from collections.abc import Sequence

from exf_weixin.model import Json

_CHINESE = re.compile("[\u4e00-\u9fff]+")
_WORD = re.compile("[A-Za-z0-9]+")
_PICTURE_TOKENS = 1500
_SMALLEST_CONTEXT = 200  # a count below this is a placeholder, not what was left of a prompt


def text_of(message: Json) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content).strip()


def pictures_of(message: Json) -> list[str]:
    """Their data URLs."""
    parts = message["content"] if isinstance(message.get("content"), list) else []
    return [part["image_url"]["url"] for part in parts if "image_url" in part]


def likely_tokens(messages: Sequence[Json]) -> int:
    """One for a Chinese character, and for three Latin ones."""
    size = sum(len(text_of(message).encode(errors="replace")) for message in messages)
    return size // 3 + _PICTURE_TOKENS * sum(len(pictures_of(message)) for message in messages)


def unspoken_tokens(request: Json) -> int:
    """Those that are in no message's text: of the tools' descriptions, and of the calls with their thoughts."""
    calls = [
        (each["tool_calls"], each.get("reasoning_content")) for each in request["messages"] if "tool_calls" in each
    ]
    return len(str((request.get("tools"), calls)).encode(errors="replace")) // 3


def was_cut(messages: Sequence[Json], counted: int) -> bool:
    """Whether a server has counted fewer tokens than the thriftiest tokenizer would make of these messages."""
    if counted < _SMALLEST_CONTEXT or counted >= likely_tokens(messages):
        return False
    texts = [text_of(message) for message in messages]
    characters = sum(len(run[0]) for text in texts for run in _CHINESE.finditer(text))
    words = sum(1 for text in texts for _ in _WORD.finditer(text))
    return counted < 0.4 * characters + 0.9 * words
