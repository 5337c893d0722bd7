"""Markdown as a PDF on A4, or on a page as wide as its tables need."""

from importlib.resources import files

from exf_weixin.documents.writers import columns
from exf_weixin.documents.writers.outline import parse
from exf_weixin.documents.writers.typesetting import typeset

_SHORT_SIDE, _LONG_SIDE, _MARGIN = 595, 842, 57  # in points


def write(markdown: str) -> bytes:
    blocks = parse(markdown)
    needed = columns.room_needed(blocks) + 2 * _MARGIN
    width, height = (_SHORT_SIDE, _LONG_SIDE) if needed <= _SHORT_SIDE else (max(needed, _LONG_SIDE), _SHORT_SIDE)
    laid_out = [
        block._asdict() | {"widths": columns.widths(block, width - 2 * _MARGIN), "aligns": columns.aligns(block)}
        if block.kind == "table"
        else block._asdict()
        for block in blocks
    ]
    page = {"width": width, "height": height, "margin": _MARGIN, "longest_word": columns.LONGEST_WORD}
    template = files("exf_weixin.documents.writers").joinpath("markdown.typ").read_text(encoding="utf-8")
    return typeset(template, page | {"blocks": laid_out})
