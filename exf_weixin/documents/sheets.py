"""Mends an .xlsx, so that anydoc reads it as it shows, and no further than the limit."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from functools import partial
from uuid import uuid4

from exf_weixin.documents import blocks, large_sheets, marks, number_formats
from exf_weixin.documents.findings import Findings
from exf_weixin.documents.package import TRUE, Element, Package, attribute, cut_after, is_hidden, is_on, like, name_of
from exf_weixin.model.documents import MAX_CHARS, Gap

# East Asian Excel's dates and times, as formats that anydoc knows. It would show a day's serial number.
KNOWN_FORMATS = dict.fromkeys((*range(27, 32), 36, *range(50, 55), 57, 58), 14)
KNOWN_FORMATS |= dict.fromkeys((*range(32, 36), 55, 56), 21)
_MOST_PLACES = 20_000  # that anydoc is given at once


def lines(package: Package, main: str, found: Findings) -> Iterator[str]:
    def read() -> blocks.Lines:
        return blocks.Lines(blocks.parse(package.mended(), "xlsx"), found)

    def read_alone(entry: Element, part: str, sheet: Element) -> list[list[str]]:
        workbook.find("{*}sheets")[:] = [entry]
        package.replace(main, workbook)
        package.replace(part, sheet)
        return read().cells()

    cells, names, places = _Cells(package, main, found), [], 0
    large: dict[str, Iterator[str]] = {}  # by the line that stands in for them
    parts = package.links(main, "worksheet", "chartsheet", "dialogsheet", "xlMacrosheet")
    for sheet in list((workbook := package.xml(main)).iter("{*}sheet")):
        part = parts.pop(attribute(sheet, "id"), None)
        if sheet.get("state") in ("hidden", "veryHidden"):
            found.gaps.add(Gap.HIDDEN_SHEETS)
        elif part and cells.length > MAX_CHARS:
            found.cut = True
        elif part:
            names.append(sheet.get("name", ""))
            grid = large_sheets.Sheet(root := cells.mended(part))
            if places + grid.places > _MOST_PLACES and not package.linked(part, "ctrlProp"):  # a box has its place
                root = grid.holding([[]], stand_in := uuid4().hex)
                large[stand_in] = grid.lines(partial(read_alone, sheet, part))
            else:
                places += grid.places
            package.replace(part, root)
            note_what_floats(package, part, found)
            continue
        sheet.getparent().remove(sheet)
        if part:
            package.replace(part, b"")
    package.replace(main, workbook)
    for part in package.linked(main, "sharedStrings"):  # the cells now hold their own
        package.replace(part, like(workbook, "sst"))
    for line in read().of_sheets(names[0] if names else ""):
        yield from large.get(line, (line,))


def note_what_floats(package: Package, sheet: str, found: Findings) -> None:
    if package.linked(sheet, "drawing"):
        found.gaps.add(Gap.PICTURES)
    if package.linked(sheet, "comments"):
        found.gaps.add(Gap.CELL_COMMENTS)


class _Cells:
    def __init__(self, package: Package, main: str, found: Findings) -> None:
        self._package, self._found = package, found
        self.length = 0  # at least this many characters will show
        self._strings: list[str] = []
        self._more_strings = self._shared_strings(main)
        self._struck_styles: set[str] = set()
        self._fine_times: dict[str, number_formats.FineTime] = {}  # by style
        counts_from_1904 = attribute(package.xml(main).find("{*}workbookPr"), "date1904") in TRUE
        self._epoch = date(1904, 1, 1) if counts_from_1904 else date(1899, 12, 30)
        for part in package.linked(main, "styles"):
            package.replace(part, self._mended_styles(package.xml(part)))

    def mended(self, part: str) -> Element:
        number, empty = 0, None
        for element in self._package.stream(part, "col", "row", "worksheet", "chartsheet", "dialogsheet", "macrosheet"):
            hidden = is_hidden(element)
            if name_of(element) == "col" and hidden:
                self._found.gaps.add(Gap.HIDDEN_CELLS)
            if not element.tag.endswith("main}row"):
                continue
            if empty is not None:  # only now has the parser left it
                empty.getparent().remove(empty)
                empty = None
            element.set("r", str(number := int(element.get("r", number + 1))))
            if self.length > MAX_CHARS:
                cut_after(element)
                del element[:]
                self._found.cut = True
                break
            if hidden and any(map(len, element)):
                self._found.gaps.add(Gap.HIDDEN_CELLS)
            self._mend_row(element, hidden)
            if not any(map(len, element)) and (not hidden or number > _MOST_PLACES):
                empty = element
        return element.getroottree().getroot()

    def _mend_row(self, row: Element, hidden: bool) -> None:
        all_placed = all(cell.get("r") for cell in row)
        for cell in list(row):
            if len(cell) and not hidden:
                self._mend_cell(cell)
            elif all_placed or hidden:  # a sheet can have millions that hold only a border
                row.remove(cell)

    def _mend_cell(self, cell: Element) -> None:
        inside = {name_of(child): child for child in cell}
        value = (inside["v"].text or "") if "v" in inside else ""
        struck = cell.get("s") in self._struck_styles
        if cell.get("t") == "s" and value:
            text = self._string(int(value))
        elif "is" in inside:
            text = _text(inside["is"])
        elif "f" in inside and not value and cell.get("t") != "str":
            self._found.gaps.add(Gap.UNSAVED_FORMULAS)
            text = f"={inside['f'].text or '…'}"
        elif struck and value:  # a mark cannot go around a number that is yet to be formatted
            self._found.gaps.add(Gap.STRUCK_CELLS)
            text = ""
        elif fine_time := self._fine_time(cell, value):
            text = fine_time
        else:
            self.length += len(value.partition(".")[0]) + bool(value)
            if cell.get("t") == "n":  # the default, and each attribute costs memory
                del cell.attrib["t"]
            return
        if "DISPIMG(" in text:  # WPS's picture in a cell
            self._found.gaps.add(Gap.PICTURES)
        self.length += len(text) + bool(text)
        cell.set("t", "inlineStr")
        cell[:] = [holder := like(cell, "is")]
        holder.append(like(cell, "t", marks.marked(text, marks.STRUCK if struck and marks.STRUCK not in text else "")))

    def _fine_time(self, cell: Element, value: str) -> str:
        if (format := self._fine_times.get(cell.get("s", "0"))) and cell.get("t", "n") == "n":
            with suppress(ValueError, OverflowError):
                return format.shown(float(value), self._epoch)
        return ""

    def _mended_styles(self, styles: Element) -> Element:
        fonts = styles.findall("{*}fonts/{*}font")
        struck = {str(number) for number, font in enumerate(fonts) if is_on(font.find("{*}strike"))}
        for format in styles.iterfind("{*}numFmts/{*}numFmt"):
            format.set("formatCode", number_formats.mended(format.get("formatCode", "")))
        defined = {each.get("numFmtId"): each.get("formatCode") for each in styles.iterfind("{*}numFmts/{*}numFmt")}
        codes = {str(number_formats.TENTHS_ID): number_formats.TENTHS_CODE} | defined
        for number, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
            if (used := style.get("numFmtId", "0")) not in defined:
                style.set("numFmtId", str(KNOWN_FORMATS.get(int(used), used)))
            if fine_time := number_formats.fine_time(codes.get(used, "")):
                self._fine_times[str(number)] = fine_time
            if style.get("fontId") in struck:
                self._struck_styles.add(str(number))
        return styles

    def _string(self, index: int) -> str:
        while index >= len(self._strings):
            self._strings.append(next(self._more_strings))
        return self._strings[index]

    def _shared_strings(self, main: str) -> Iterator[str]:
        for part in self._package.linked(main, "sharedStrings"):
            for string in self._package.stream(part, "si"):
                yield _text(string)
                string.clear()


def _text(string: Element) -> str:
    pieces = []
    for child in string:
        if name_of(child) == "t":
            pieces.append(child.text or "")
        elif name_of(child) == "r":
            text = marks.in_font(child.findtext("{*}t", ""), attribute(child.find("{*}rPr/{*}rFont"), "val"))
            text = marks.marked(
                text, marks.BY_VERTICAL_ALIGNMENT.get(attribute(child.find("{*}rPr/{*}vertAlign"), "val"), "")
            )
            pieces.append(marks.marked(text, marks.STRUCK if is_on(child.find("{*}rPr/{*}strike")) else ""))
    return "".join(pieces)
