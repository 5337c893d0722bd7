"""What a table's cells hold, and how wide its columns must be."""

import re
import unicodedata
from decimal import Decimal
from typing import NamedTuple

from exf_weixin.documents.writers.outline import Block, plain

LONGEST_WORD = 20  # a longer one may break anywhere
_LETTER_POINTS, _PADDING_POINTS = 6.5, 12  # at 10 points, in the widest font that a reader may substitute
_NUMBER = re.compile(
    r"(?P<sign>[-−+]?)(?P<currency>[¥￥$€£]?)"
    r"(?P<whole>0|[1-9][0-9]*|[1-9][0-9]{0,2}(?:,[0-9]{3})+)(?:\.(?P<fraction>[0-9]+))?(?P<percent>%?)"
)
_ID_DIGITS = 11  # a mobile number has as many
_EXACT_DIGITS = 15  # a sheet rounds what has more


class Number(NamedTuple):
    value: float
    format: str  # shows it as it was written


def number_in(text: str) -> Number | None:
    """None for what only looks like one: 00007, a telephone number, an id."""
    if not (found := _NUMBER.fullmatch(text)):
        return None
    sign, currency, whole, fraction, percent = found.groups("")
    digits, is_bare = whole.replace(",", ""), text.lstrip("+") == whole and "," not in whole
    if len(digits + fraction) > _EXACT_DIGITS or (is_bare and len(digits) >= _ID_DIGITS):
        return None
    value = Decimal(f"{digits}.{fraction}") / (100 if percent else 1)
    shape = ("#,##0" if "," in whole else "0") + ("." + "0" * len(fraction) if fraction else "") + percent
    shape = f'"{currency}"{shape}' if currency else shape
    return Number(float(-value if sign in ("-", "−") else value), f"+{shape};-{shape}" if sign == "+" else shape)


def letters(text: str) -> int:
    """The width of its longest line. A Chinese character is as wide as two letters."""
    return max(sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in line) for line in text.split("\n"))


def texts(table: Block) -> list[list[str]]:
    """By column."""
    return [[plain(cell) for cell in column] for column in zip(*table.rows, strict=True)]


def aligns(table: Block) -> list[str]:
    """As asked, or else to the right for a column of numbers."""
    return [
        asked or ("right" if any(cells[1:]) and all(number_in(cell) for cell in cells[1:] if cell) else "left")
        for asked, cells in zip(table.aligns, texts(table), strict=True)
    ]


def widths(table: Block, room: float) -> list[float]:
    """In points. They fill `room`, and exceed it only if numbers or words would otherwise break."""
    least, wanted = list[float](), list[float]()
    for cells in texts(table):
        widest = max(map(letters, cells))
        word = max(map(len, re.findall(r"[!-~]+", " ".join(cells))), default=0)
        least.append(max(min(word, LONGEST_WORD), min(widest, 8), 2) * _LETTER_POINTS + _PADDING_POINTS)
        wanted.append(max(min(widest, 60) * _LETTER_POINTS + _PADDING_POINTS, least[-1]))
    if sum(wanted) <= room:
        return [width * room / sum(wanted) for width in wanted]
    if sum(least) >= room:
        return least
    share = (room - sum(least)) / (sum(wanted) - sum(least))
    return [low + (high - low) * share for low, high in zip(least, wanted, strict=True)]


def room_needed(blocks: list[Block]) -> float:
    """For the widest table, in points."""
    return max((sum(widths(block, 0)) for block in blocks if block.kind == "table"), default=0)
