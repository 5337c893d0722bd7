"""Lays out a sheet that is too long or too wide for anydoc, which needs memory for each place, even an empty one."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from exf_weixin.documents.blocks import csv_line
from exf_weixin.documents.package import Element, is_hidden, like
from exf_weixin.phrases import about_documents

_PLACES_AT_ONCE = 10_000
_BATCH_WIDTH = 50


class _Value(NamedTuple):
    style: str
    kind: str
    stored: str


class Sheet:
    def __init__(self, root: Element) -> None:
        self._model = root.makeelement(root.tag)
        self._rows: dict[int, dict[int, _Value]] = {}
        hidden: set[int] = set()
        for columns in root.iterfind("{*}cols/{*}col"):
            if is_hidden(columns):
                hidden.update(range(int(columns.get("min")), int(columns.get("max")) + 1))
        self._area = (0, 0)
        for row in root.iterfind("{*}sheetData/{*}row"):
            self._take(row, hidden)
        corners = (merge.get("ref", "").partition(":") for merge in root.iterfind("{*}mergeCells/{*}mergeCell"))
        self._merges = [(*_place(first), *_place(last)) for first, _, last in corners if last]
        for _, _, bottom, right in self._merges:
            self._reach(bottom, right)

    @property
    def places(self) -> int:
        return self._area[0] * self._area[1]

    def lines(self, read: Callable[[Element], list[list[str]]]) -> Iterator[str]:
        """`read` has anydoc read a small sheet. Empty rows and columns are left out."""
        shown = self._shown(read)
        numbers = sorted(self._rows)
        columns = sorted({column for row in self._rows.values() for column in row})
        merged: dict[int, set[int]] = {}
        for top, left, bottom, _ in self._merges:
            for number in numbers[bisect_right(numbers, top) : bisect_left(numbers, bottom + 1)]:
                merged.setdefault(number, set()).add(left)
        for number in numbers:
            cells = {column: shown[value] for column, value in self._rows[number].items()}
            if any(cells.values()):
                cells |= dict.fromkeys(merged.get(number, ()), about_documents.MERGED_WITH_ABOVE)
                yield csv_line([cells.get(column, "") for column in columns])

    def _take(self, row: Element, hidden: set[int]) -> None:
        number, column = int(row.get("r", "0")), 0
        for cell in row.iterfind("{*}c"):
            column = _place(cell.get("r"))[1] if cell.get("r") else column + 1
            self._reach(number, column)
            if len(cell) and column not in hidden:
                stored = "".join(cell.itertext("{*}v", "{*}t", with_tail=False))
                self._rows.setdefault(number, {})[column] = _Value(cell.get("s", "0"), cell.get("t", "n"), stored)

    def _reach(self, row: int, column: int) -> None:
        self._area = max(self._area[0], row), max(self._area[1], column)

    def _shown(self, read: Callable[[Element], list[list[str]]]) -> dict[_Value, str]:
        shown = {value: "" for row in self._rows.values() for value in row.values()}
        values = iter(list(shown))
        while batch := list(islice(values, _PLACES_AT_ONCE)):
            rows = [batch[start : start + _BATCH_WIDTH] for start in range(0, len(batch), _BATCH_WIDTH)]
            for row, texts in zip(rows, read(self.holding(rows)), strict=True):
                shown.update(zip(row, texts[1:], strict=False))  # empty cells at the end may be missing
        return shown

    def holding(self, rows: list[list[_Value]], label: str = "-") -> Element:
        """A sheet of these rows. Each starts with the label, so that no empty cell can shift the others."""
        root = like(self._model, "worksheet")
        root.append(data := like(root, "sheetData"))
        for values in rows:
            data.append(row := like(root, "row"))
            for style, kind, stored in (_Value("", "inlineStr", label), *values):
                row.append(cell := like(root, "c"))
                cell.attrib.update({"t": kind, "s": style} if style else {"t": kind})
                if kind == "inlineStr":
                    cell.append(holder := like(root, "is"))
                    holder.append(like(root, "t", stored))
                else:
                    cell.append(like(root, "v", stored))
        return root


def _place(reference: str) -> tuple[int, int]:
    """The row and the column of B7, counted from 1."""
    letters = reference.rstrip("0123456789")
    column = 0
    for letter in re.sub("[^A-Z]", "", letters.upper()):
        column = 26 * column + ord(letter) - ord("A") + 1
    return int(reference[len(letters) :] or 0), column
