"""Finds a PDF's powers and struck-out text by the places of its characters, which liteparse does not give."""

import re
from collections.abc import Iterator
from ctypes import c_double
from itertools import groupby
from typing import NamedTuple

from liteparse.types import ParsedPage
from pypdfium2 import PdfPage, raw

from exf_weixin.documents import marks

_THICKEST_STROKE = 2.5
_LINE_END_HYPHEN = "\2"
_SURROUNDINGS = ((30, 30), (8, 8), (8, 0), (0, 8), (3, 0), (1, 0), (0, 0))


class _Glyph(NamedTuple):
    char: str
    space_before: str
    left: float
    right: float
    baseline: float
    height: float


class _Span(NamedTuple):
    start: int
    end: int
    mark: str


def marked_text(page: ParsedPage, source: PdfPage, as_written: bool) -> str:
    """The text as liteparse has laid it out, or else in the order in which it was written."""
    glyphs = list(_glyphs(source))
    written = "".join(glyph.char for glyph in glyphs)
    spans = [span for span in _shifted(glyphs) if re.search(r"\d", written[span.start : span.end])]
    spans += _struck(glyphs, page, source)
    in_order = [(glyph.space_before, glyph.char) for glyph in glyphs]
    if as_written:
        return _with_marks(in_order, spans)
    if not spans:
        return page.text
    laid_out = re.findall(r"(\s*)(\S)", page.text)
    squeezed = "".join(char for _, char in laid_out)
    moved = []
    for span in spans:
        if (start := _same_place(span, written, squeezed)) is not None:
            moved.append(_Span(start, start + span.end - span.start, span.mark))
        elif span.mark == marks.STRUCK or written[span.start - 1].isdigit():  # the number matters more than the layout
            return _with_marks(in_order, spans)
    return _with_marks(laid_out, moved)


def _glyphs(source: PdfPage) -> Iterator[_Glyph]:
    text = source.get_textpage()
    handle, box, x, y, space = text.raw, raw.FS_RECTF(), c_double(), c_double(), ""
    for index in range(text.count_chars()):
        char = chr(min(raw.FPDFText_GetUnicode(handle, index), 0x10FFFF)).replace(_LINE_END_HYPHEN, "-")
        if char.isspace():
            space += char
        elif char > " ":
            raw.FPDFText_GetLooseCharBox(handle, index, box)
            raw.FPDFText_GetCharOrigin(handle, index, x, y)
            yield _Glyph(char, space, box.left, box.right, y.value, box.top - box.bottom)
            space = ""
    text.close()


def _shifted(glyphs: list[_Glyph]) -> Iterator[_Span]:
    """Smaller characters that follow closely on another, above or below its line."""
    positions, base = [""], 0
    for index, glyph in enumerate(glyphs[1:], 1):
        height, position = glyphs[base].height, ""
        if glyph.height < 0.9 * height and abs(glyph.left - glyphs[index - 1].right) < 0.3 * height:
            rise = (glyph.baseline - glyphs[base].baseline) / height
            position = marks.RAISED if 0.15 < rise < 0.7 else marks.LOWERED if -0.4 < rise < -0.06 else ""
        positions.append(position)
        base = base if position else index
    return _spans(positions)


def _struck(glyphs: list[_Glyph], page: ParsedPage, source: PdfPage) -> Iterator[_Span]:
    crossed = [""] * len(glyphs)
    for left, right, level in _strokes(page, source):
        under = [
            index
            for index, glyph in enumerate(glyphs)
            if 0.12 * glyph.height < level - glyph.baseline < 0.5 * glyph.height
            and left < (glyph.left + glyph.right) / 2 < right
        ]
        # The border of a table or a line in a chart runs on far beyond the words that it touches.
        if sum(glyphs[index].right - glyphs[index].left for index in under) > 0.6 * (right - left):
            for index in under:
                crossed[index] = marks.STRUCK
    return _spans(crossed)


def _strokes(page: ParsedPage, source: PdfPage) -> Iterator[tuple[float, float, float]]:
    """The ends and level of each thin line that runs through text, in the PDF's own coordinates."""
    boxes = [shape.bbox for shape in (page.vector_graphics.shapes if page.vector_graphics else ())]
    for note in page.annotations or ():
        if note.subtype.lower() == "strikeout":
            boxes += [(area.x, area.y + area.height / 2, area.width, 0) for area in note.quadpoint_rects]
    page_left, _, _, page_top = source.get_bbox()
    for x, y, width, height in boxes:
        level = y + height / 2
        if height < _THICKEST_STROKE < width and any(
            0.25 * item.height < level - item.y < 0.8 * item.height and item.x < x + width and x < item.x + item.width
            for item in page.text_items
        ):
            yield page_left + x, page_left + x + width, page_top - level


def _spans(each_mark: list[str]) -> Iterator[_Span]:
    end = 0
    for mark, run in groupby(each_mark):
        start, end = end, end + len(list(run))
        if mark:
            yield _Span(start, end, mark)


def _same_place(span: _Span, written: str, laid_out: str) -> int | None:
    """Where the span is in the other text, which has the same characters in a somewhat different order."""
    for before, after in _SURROUNDINGS:
        start = max(span.start - before, 0)
        here, there = (_places(written[start : span.end + after], text) for text in (written, laid_out))
        if len(here) == len(there):
            return there[here.index(start)] + span.start - start
    return None


def _places(part: str, text: str) -> list[int]:
    places = [text.find(part)]
    while places[-1] >= 0:
        places.append(text.find(part, places[-1] + 1))
    return places[:-1]


def _with_marks(spaced_chars: list[tuple[str, str]], spans: list[_Span]) -> str:
    chars = [char for _, char in spaced_chars]
    for start, end, mark in spans:
        chars[start] = mark + chars[start]
        chars[end - 1] += marks.END
    return "".join(space + char for (space, _), char in zip(spaced_chars, chars, strict=True))
