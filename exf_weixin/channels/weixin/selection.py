"""Finds the words that were selected in a quoted message. No I/O."""

import hashlib
import re
from collections.abc import Iterator
from itertools import islice

from exf_weixin.model.people import Selection

_MOST_TRIES = 5000
_LONGEST_CHARS = 20_000


def selected_in(text: str, selection: Selection) -> str:
    """Empty if they cannot be told for certain."""
    if not (selection.start and selection.end):
        return ""
    text = text[:_LONGEST_CHARS]
    if not selection.md5:
        return next((text[words] for words in _as_counted(text, selection)), "")
    # The phone counts in what it shows, which may lack Markdown's marks or have a mention that we did not keep.
    for shown in dict.fromkeys((text, re.sub(r"(?m)[*`]|~~|^#+ ", "", text))):
        for words in (*_as_counted(shown, selection), *islice(_spans(shown, selection), _MOST_TRIES)):
            if hashlib.md5(shown[words].encode(), usedforsecurity=False).hexdigest() == selection.md5:
                return shown[words]
    return ""


def _as_counted(text: str, selection: Selection) -> Iterator[slice]:
    """Some phones count the end's occurrences from the top, and others from the selection's start."""
    for start in _places(text, selection.start)[selection.start_index :][:1]:
        for counted_from in (0, start + len(selection.start)):
            ends = _places(text, selection.end, counted_from)[selection.end_index :][:1]
            yield from (slice(start, end + len(selection.end)) for end in ends if end >= start)


def _spans(text: str, selection: Selection) -> Iterator[slice]:
    ends = _places(text, selection.end)
    for start in _places(text, selection.start):
        yield from (slice(start, end + len(selection.end)) for end in ends if end >= start)


def _places(text: str, characters: str, first: int = 0) -> list[int]:
    return [first + found.start() for found in re.finditer(re.escape(characters), text[first:])]
