"""Markdown as a PDF on A4, or on a page as wide as its tables need."""

from exf_weixin.documents.writers import columns
from exf_weixin.documents.writers.outline import parse
from exf_weixin.documents.writers.paper import LONG_SIDE, MARGIN, SHORT_SIDE
from exf_weixin.documents.writers.typesetting import typeset


def write(markdown: str) -> bytes:
    blocks = parse(markdown)
    needed = columns.room_needed(blocks) + 2 * MARGIN
    width, height = (SHORT_SIDE, LONG_SIDE) if needed <= SHORT_SIDE else (max(needed, LONG_SIDE), SHORT_SIDE)
    laid_out = [
        block._asdict() | {"widths": columns.widths(block, width - 2 * MARGIN), "aligns": columns.aligns(block)}
        if block.kind == "table"
        else block._asdict()
        for block in blocks
    ]
    page = {"width": width, "height": height, "margin": MARGIN, "longest_word": columns.LONGEST_WORD}
    return typeset("markdown.typ", page | {"blocks": laid_out})
