"""Cuts Markdown into pieces of limited length, where a reader would."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

import regex

from exf_weixin.channels.weixin.markdown import blocks, line_starts

_LONGEST_FENCE_LINE = 60
_LINE_BREAK = re.compile(r"\n")
# Best first. A cut falls at the end of a match.
_BREAKS = (
    re.compile(r"\n[^\S\n]*\n"),
    _LINE_BREAK,
    re.compile(r"[。！？；]+[”’」』）]*|[.!?;] "),
    re.compile(r"[，、 \t]"),
)


class _Fence(NamedTuple):
    start: int
    code_start: int
    code_end: int
    end: int
    opener: str
    closer: str


class _Fences:
    def __init__(self, text: str) -> None:
        lines = line_starts(text)
        self._all: list[_Fence] = []
        for token in blocks(text):
            if token.type == "fence" and token.map:
                first, after = token.map
                # Inside a list or a quotation, the new fence lines need the same margin.
                margin = re.sub(r"[^>\s]", " ", text[lines[first] : lines[first + 1]].partition(token.markup)[0])
                closer = margin + token.markup
                opener = closer + "".join(token.info.split()[:1])[:20]
                code_lines = token.content.count("\n") + (token.content[-1:] not in ("", "\n"))
                code_end = lines[min(first + 1 + code_lines, after)]
                if len(opener) <= _LONGEST_FENCE_LINE:
                    self._all.append(_Fence(lines[first], lines[first + 1], code_end, lines[after], opener, closer))
        self._starts = [fence.start for fence in self._all]

    def around(self, position: int) -> _Fence | None:
        index = bisect_left(self._starts, position) - 1
        return self._all[index] if index >= 0 and position < self._all[index].end else None


def split(text: str, limit: int) -> Iterator[str]:
    """Pieces of at most `limit` characters. A fence that is cut is closed, and opened again in the next piece."""
    fences, start, opener = _Fences(text), 0, ""
    while start < len(text):
        room = limit - len(opener)
        end = len(text) if len(text) - start <= room else _cut(text, start, room, fences)
        piece, fence = opener + text[start:end], fences.around(end)
        if fence:
            yield piece.removesuffix("\n") + "\n" + fence.closer
        elif piece.strip():
            yield piece.strip("\n")
        start, opener = end, fence.opener + "\n" if fence else ""


def _cut(text: str, start: int, room: int, fences: _Fences) -> int:
    end = _best_break(text, start, start + room)
    if (fence := fences.around(end)) and end > (latest := min(start + room - len(fence.closer), fence.code_end) - 1):
        # The closer must fit, and the next piece must be left some code.
        end = _best_break(text, start, max(latest, start + 1))
    if (fence := fences.around(end)) and fence.start > start:
        short = fence.end - fence.start <= room // 2
        if short or end <= fence.code_start or end - start + len(fence.closer) >= room:
            return fence.start
    return end


def _best_break(text: str, start: int, end: int) -> int:
    """The best place that leaves the piece half full. Never inside a character as people see it."""
    whole = {start + found.end() for found in regex.finditer(r"\X", text[start : end + 1])} - {end + 1}
    for pattern in _BREAKS:
        place = max((found.end() for found in pattern.finditer(text, start, end) if found.end() in whole), default=0)
        if place > (start + end) // 2 or (place and pattern is _LINE_BREAK and _line_fits(text, place, end - start)):
            return place
    return max(whole, default=end)


def _line_fits(text: str, start: int, room: int) -> bool:
    """Whether the line at `start` would be whole in the next piece."""
    end = start + room - 2 * _LONGEST_FENCE_LINE
    return len(text) <= end or text.find("\n", start, max(end, 0)) >= 0
