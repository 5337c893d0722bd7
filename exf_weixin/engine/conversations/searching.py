"""Finds words in a contact's past turns."""

import asyncio
import sys
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import NamedTuple

from exf_weixin.base.masking import mask
from exf_weixin.base.text import fold
from exf_weixin.engine.core.context import Context
from exf_weixin.model import TurnRecord

_DAY = 86_400
_PAGE = 50  # turns that are read before the other lanes get their go
_LONGEST_QUERY = 200
_MASKING_MARGIN = 4000  # a secret is known by what stands before it, and a private key is about this long
_AROUND_A_WORD = "\"'“”‘’「」,，、。?？!！;；"


class Hit(NamedTuple):
    turn: TurnRecord
    asked: str  # this and the next are masked passages on one line
    answered: str


def words_of(query: str) -> list[str]:
    parts = fold(query[:_LONGEST_QUERY].replace("，", " ").replace("、", " ")).split()
    return list(dict.fromkeys(filter(None, (part.strip(_AROUND_A_WORD) for part in parts))))


async def search(
    context: Context,
    contact: str,
    words: Sequence[str],
    *,
    limit: int,
    passage_chars: int,
    agent_ids: Sequence[str] = (),
    wanted: Callable[[TurnRecord], bool] = lambda turn: True,
) -> list[Hit]:
    """The newest turns that hold all of `words`, which are folded. With no `agent_ids`, those of any agent."""
    store, hits, before = context.store, list[Hit](), sys.maxsize
    oldest = context.now() - context.settings().config.keep_turns_days * _DAY
    while ids := store.turn_index.candidates(contact, agent_ids, words, before, _PAGE):
        for id in ids:
            asked, answered = store.turns.texts(id)
            if not _holds(f"{asked}\n{answered}", words) or not (turn := store.turns.get(id)):
                continue
            is_theirs = turn.lane.contact == contact and (not agent_ids or turn.lane.agent_id in agent_ids)
            if is_theirs and not turn.is_command and (turn.ended_at or 0) >= oldest and wanted(turn):
                hits.append(Hit(turn, _passage(asked, words, passage_chars), _passage(answered, words, passage_chars)))
                if len(hits) == limit:
                    return hits
                await asyncio.sleep(0)
        before = ids[-1]
        await asyncio.sleep(0)
    return hits


def _holds(text: str, words: Sequence[str]) -> bool:
    folded = fold(text)
    return all(word in folded for word in words)


def _passage(text: str, words: Sequence[str], chars: int) -> str:
    """Around the first of the words, or else the start. It is masked before it is cut."""
    at = _position(text, words)
    first, last = max(0, at - _MASKING_MARGIN), at + chars + _MASKING_MARGIN
    shown = " ".join(mask(text[first:last]).split())
    start = max(0, min(_position(shown, words) - chars // 4, len(shown) - chars))
    is_cut = start + chars < len(shown) or last < len(text)
    return ("…" if start or first else "") + shown[start : start + chars] + ("…" if is_cut else "")


def _position(text: str, words: Sequence[str]) -> int:
    """Folding can change a text's length, as from … to three dots, so the place is looked for in the original."""
    folded = fold(text)
    at = min((found for word in words if (found := folded.find(word)) >= 0), default=0)
    if len(folded) == len(text):
        return at
    return bisect_left(range(len(text)), at, key=lambda end: len(fold(text[:end])))
