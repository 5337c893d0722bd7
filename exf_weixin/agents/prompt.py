"""What several kinds of agent put into a prompt beside the user's words."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from exf_weixin.base.files import image_type
from exf_weixin.base.text import decode
from exf_weixin.model import HISTORY_CHARS, Exchange
from exf_weixin.phrases import for_agents

EMBEDDED_IMAGE_BYTES = 5 * 2**20
EMBEDDED_TEXT_BYTES = 64 * 2**10
EMBEDDED_TOTAL_BYTES = 20 * 2**20


class Embedded(NamedTuple):
    path: Path
    image_type: str | None
    content: str  # base64 for an image


def embeddable(files: Sequence[Path]) -> list[Embedded]:
    """The images and small text files among `files`. Agents get the others by their paths alone."""
    found, room = [], EMBEDDED_TOTAL_BYTES
    for path in files:
        try:
            kind, size = image_type(path), path.stat().st_size
            if size > min(room, EMBEDDED_IMAGE_BYTES if kind else EMBEDDED_TEXT_BYTES):
                continue
            data = path.read_bytes()
            content = base64.b64encode(data).decode() if kind else decode(data)
        except OSError:
            continue
        if content is not None:
            found.append(Embedded(path, kind, content))
            room -= size
    return found


def recap(history: Sequence[Exchange]) -> str:
    """Earlier turns as text, for a session that could not be resumed. Empty when there are none."""
    return for_agents.recap([(turn.user, turn.assistant) for turn in map(abridged, history)]) if history else ""


def abridged(turn: Exchange) -> Exchange:
    """A long text loses its middle, since the person's own words and an answer's conclusion come last."""
    return turn._replace(user=_ends_of(turn.user), assistant=_ends_of(turn.assistant))


def _ends_of(text: str) -> str:
    half = (HISTORY_CHARS - len(for_agents.MIDDLE_LEFT_OUT)) // 2
    return text if len(text) <= HISTORY_CHARS else text[:half] + for_agents.MIDDLE_LEFT_OUT + text[-half:]
