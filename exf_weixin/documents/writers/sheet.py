"""Each table becomes a sheet. The words around the tables go on a last one."""

import io
import math
import re
from functools import cache
from typing import Any

from xlsxwriter import Workbook

from exf_weixin.documents.writers import columns
from exf_weixin.documents.writers.outline import Block, Line, parse, plain
from exf_weixin.model.documents import CannotWrite, Hindrance
from exf_weixin.phrases import about_writing

_WIDEST, _NOTES_WIDTH = 50, 60  # in letters
_LINE_POINTS = 16
_NAME_CHARS = 24  # of Excel's 31, which leaves room for a number
_A4 = 9


class _Book:
    def __init__(self, file: io.BytesIO) -> None:
        self.workbook = Workbook(file, {"in_memory": True})
        self._format = cache(lambda **looks: self.workbook.add_format({"valign": "vcenter", **looks}))
        self._names = {"history"}  # Excel keeps that one for itself

    def add_table(self, table: Block, title: str) -> None:
        sheet = self._sheet(title or about_writing.TABLE_SHEET)
        widths = [min(max(*map(columns.letters, cells), 6) + 4, _WIDEST) for cells in columns.texts(table)]
        aligns = columns.aligns(table)
        for column, width in enumerate(widths):
            sheet.set_column(column, column, width)
        for row, cells in enumerate(table.rows):
            for column, cell in enumerate(cells):
                styles = set.intersection(*(set(span.styles) for span in cell)) if cell else set()
                looks = {"border": 1, "border_color": "#BFBFBF", "align": aligns[column]}
                looks |= {"bold": not row or "bold" in styles, "font_strikeout": "struck" in styles}
                if not row:
                    looks["bg_color"] = "#EEF2F7"
                if row and "code" not in styles and (number := columns.number_in(plain(cell))):
                    sheet.write_number(row, column, number.value, self._format(num_format=number.format, **looks))
                else:
                    self._write_text(sheet, row, column, _with_struck_marked(cell, styles), looks)
            lines = max(_lines(plain(cell), width) for cell, width in zip(cells, widths, strict=True))
            sheet.set_row(row, lines * _LINE_POINTS + 4)
        sheet.freeze_panes(1, 0)
        sheet.repeat_rows(0)
        if sum(widths) > _NOTES_WIDTH:
            sheet.set_landscape()

    def add_notes(self, blocks: list[Block]) -> None:
        sheet = self._sheet(about_writing.NOTES_SHEET)
        sheet.set_column(0, 0, _NOTES_WIDTH)
        for row, block in enumerate(blocks):
            text = f"{block.marker} " * bool(block.marker) + _with_struck_marked(block.spans, set())
            self._write_text(sheet, row, 0, text, {"bold": block.kind == "heading", "indent": block.depth})
            sheet.set_row(row, _lines(text, _NOTES_WIDTH) * _LINE_POINTS + 4)

    def _write_text(self, sheet: Any, row: int, column: int, text: str, looks: dict[str, object]) -> None:
        """The format @ keeps it text even when the cell is edited."""
        style = self._format(text_wrap=True, **looks, num_format="@" if 0 < len(text) < 256 else "General")
        if text.startswith("<r>") and text.endswith("</r>"):
            text += " "  # the library would take it for its own XML
        if sheet.write_string(row, column, text, style) if text else sheet.write_blank(row, column, None, style):
            raise CannotWrite(Hindrance.TOO_BIG)  # for a cell, and so it was cut

    def _sheet(self, title: str) -> Any:
        name = stem = re.sub(r"[\[\]:*?/\\\s]+", " ", title)[:_NAME_CHARS].strip("' ") or about_writing.TABLE_SHEET
        count = 1
        while name.lower() in self._names:
            count += 1
            name = f"{stem} {count}"
        self._names.add(name.lower())
        sheet = self.workbook.add_worksheet(name)
        sheet.set_paper(_A4)
        sheet.fit_to_pages(1, 0)
        return sheet


def _with_struck_marked(cell: Line, shared: set[str]) -> str:
    """A cell has one look. An old price that is struck within it must not pass for a valid one."""
    return "".join(f"~~{span.text}~~" if "struck" in set(span.styles) - shared else span.text for span in cell)


def _lines(text: str, width: int) -> int:
    """Phones do not fit a row to its text."""
    return sum(max(math.ceil(columns.letters(line) / (width - 3)), 1) for line in text.split("\n"))


def write(markdown: str) -> bytes:
    blocks = parse(markdown)
    if not any(block.kind == "table" for block in blocks):
        raise CannotWrite(Hindrance.NO_TABLE)
    book, title, titles = _Book(file := io.BytesIO()), "", set[str]()
    for block in blocks:
        if block.kind == "heading":
            title = plain(block.spans)
        elif block.kind == "table":
            book.add_table(block, title)
            titles.add(title)
    notes = [block for block in blocks if block.spans]
    if any(plain(block.spans) not in titles or len(plain(block.spans)) > _NAME_CHARS for block in notes):
        book.add_notes(notes)
    book.workbook.close()
    return file.getvalue()
