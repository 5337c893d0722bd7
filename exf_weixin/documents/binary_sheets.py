"""Reads an .xls or .xlsb, mended record by record. The numbers and offsets are those of [MS-XLS] and [MS-XLSB]."""

import io
import struct
from collections.abc import Iterator
from itertools import pairwise

from olefile import OleFileIO

from exf_weixin.base.text import decode
from exf_weixin.documents import blocks, marks, number_formats, sparse_xls, sparse_xlsb
from exf_weixin.documents.findings import Findings
from exf_weixin.documents.package import Package
from exf_weixin.documents.sheets import KNOWN_FORMATS, note_what_floats
from exf_weixin.model.documents import MAX_CHARS, CannotRead, Gap, Obstacle

_MOST_CELLS = MAX_CHARS // 2  # each is at least a character and a comma
_STRUCK = 0x08
_EXCEL_97 = 0x600


class _Xls:
    PASSWORD, FONT, STYLE, COMMENT, OBJECT = 0x2F, 0x31, 0xE0, 0x1C, 0x5D
    SHEET, FORMAT, AUTHOR = 0x85, 0x41E, 0x5C
    ROW, COLUMNS, IGNORED = sparse_xls.ROW, sparse_xls.COLUMNS, sparse_xls.IGNORED
    NUMBERS, CELLS = sparse_xls.NUMBERS, sparse_xls.CELLS
    PICTURE_OBJECTS = (5, 6, 8)  # a chart, a text box, a picture


class _Xlsb:
    ROW, SHARED_STRING, FONT, STYLE, COLUMNS, SHEET, CELL_STYLES = 0, 19, 43, 47, 60, 156, 617
    FORMAT = 44
    CELLS = range(2, 12)


def xls_lines(data: bytes, found: Findings) -> Iterator[str]:
    with OleFileIO(file := io.BytesIO(data), write_mode=True) as container:
        name = "Workbook" if container.exists("Workbook") else "Book"
        stream = bytearray(container.openstream(name).read())
        shown = _xls_sheets(stream, found)
        _make_room_in_formats(stream)
        has_marked_fonts = _mend_xls(stream, shown, found)
        for records in _records_by_sheet(stream, shown):
            sparse_xls.close_gaps(stream, records)
        container.write_stream(name, bytes(stream))
        mended = file.getvalue()
    first_sheet = next(filter(None, shown.values()), "")
    texts = _marked_texts(mended) if has_marked_fonts else None
    return blocks.Lines(blocks.parse(mended, "xlsx"), found).of_sheets(first_sheet, texts)


def _xls_records(stream: bytearray) -> Iterator[tuple[int, int, int]]:
    """The kind of each, and where its content starts and ends."""
    end = 0
    while end + 4 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, end)
        at, end = end + 4, end + 4 + size
        yield kind, at, end


def _records_by_sheet(stream: bytearray, sheets: dict[int, str | None]) -> Iterator[list[tuple[int, int, int]]]:
    records: list[tuple[int, int, int]] = []
    shows = False
    for kind, at, end in _xls_records(stream):
        if at - 4 in sheets:
            yield records
            records, shows = [], sheets[at - 4] is not None
        if shows and kind != _Xls.IGNORED:
            records.append((kind, at, end))
    yield records


def _xls_sheets(stream: bytearray, found: Findings) -> dict[int, str | None]:
    """The name of each sheet by where it starts. None for a hidden one."""
    sheets: dict[int, str | None] = {}
    for kind, at, end in _xls_records(stream):
        if kind == _Xls.PASSWORD:
            raise CannotRead(Obstacle.PASSWORD)
        if at - 4 in sheets:
            break
        if kind == _Xls.SHEET:
            start, hidden = struct.unpack_from("<IB", stream, at)
            if hidden & 3:
                found.gaps.add(Gap.HIDDEN_SHEETS)
                sheets[start] = None
            elif _short(stream, 4) < _EXCEL_97:
                sheets[start] = decode(bytes(stream[at + 7 : end])) or ""
            else:
                sheets[start] = stream[at + 8 : end].decode("utf-16-le" if stream[at + 7] & 1 else "latin-1", "replace")
    return sheets


def _make_room_in_formats(stream: bytearray) -> None:
    """A mended code can be longer, and no sheet may move. So the room is taken from the author's name."""
    author_at = room = 0
    for kind, at, end in _xls_records(stream):
        if kind == _Xls.SHEET or _short(stream, 4) < _EXCEL_97:
            return
        if kind == _Xls.AUTHOR:
            author_at, room = at, end - at
        elif kind == _Xls.FORMAT:
            encoding = _encoding_of_format(stream, at)
            code = number_formats.mended(_code(stream, at + 2, at + 5, end, encoding))
            if 0 < (lacking := at + 5 + len(code.encode(encoding)) - end) <= room:
                room -= lacking
                struct.pack_into("<H", stream, author_at - 2, room)
                struct.pack_into("<H", stream, at - 2, end - at + lacking)
                stream[author_at:end] = stream[author_at + lacking : end] + bytes(lacking)


def _encoding_of_format(stream: bytearray, at: int) -> str:
    return "utf-16-le" if stream[at + 4] & 1 else "latin-1"


def _mend_xls(stream: bytearray, sheets: dict[int, str | None], found: Findings) -> bool:
    """Returns whether any font is raised, lowered or struck out."""
    struck_fonts: list[bool] = []
    struck_styles: list[bool] = []
    fine_formats = {number_formats.TENTHS_ID}
    cells = 0
    has_marked_fonts = in_hidden_sheet = False
    for kind, at, end in _xls_records(stream):
        if at - 4 in sheets:
            in_hidden_sheet = sheets[at - 4] is None
        if in_hidden_sheet:
            continue
        if kind in _Xls.CELLS:
            places = range(at + 4, end - 2, 6) if kind == _Xls.NUMBERS else (at + 4,)
            if (cells := cells + len(places)) > _MOST_CELLS:
                found.cut = True
                struct.pack_into("<H", stream, at - 4, _Xls.IGNORED)
            elif has_marked_fonts and any(struck := [struck_styles[_short(stream, place)] for place in places]):
                if not all(struck):
                    raise CannotRead(Obstacle.OLD_FORMAT)
                found.gaps.add(Gap.STRUCK_CELLS)
                struct.pack_into("<H", stream, at - 4, _Xls.IGNORED)
        elif kind == _Xls.FONT:
            struck_fonts.append(bool(stream[at + 2] & _STRUCK))
            if len(struck_fonts) == 4:  # the numbers of the fonts skip 4
                struck_fonts.append(struck_fonts[-1])
            has_marked_fonts |= struck_fonts[-1] or bool(stream[at + 8])
        elif kind == _Xls.FORMAT and _short(stream, 4) >= _EXCEL_97:
            _mend_code(stream, at + 2, at + 5, end, _encoding_of_format(stream, at))
            if number_formats.fine_time(_code(stream, at + 2, at + 5, end, _encoding_of_format(stream, at))):
                fine_formats.add(_short(stream, at))
        elif kind == _Xls.STYLE:
            struck_styles.append(any(struck_fonts[_short(stream, at) :][:1]))
            if _short(stream, at + 2) in fine_formats:
                found.gaps.add(Gap.FRACTIONS_OF_SECONDS)
            _mend_format(stream, at + 2)
        elif (kind == _Xls.ROW and stream[at + 12] & 0x20) or (kind == _Xls.COLUMNS and stream[at + 8] & 1):
            found.gaps.add(Gap.HIDDEN_CELLS)
        elif kind == _Xls.COMMENT:
            found.gaps.add(Gap.CELL_COMMENTS)
        elif kind == _Xls.OBJECT and stream[at + 4] in _Xls.PICTURE_OBJECTS:
            found.gaps.add(Gap.PICTURES)
    return has_marked_fonts


def _marked_texts(data: bytes) -> dict[str, str]:
    """For each text of which a part is raised, lowered or struck out, the same with marks."""
    import xlrd

    book = xlrd.open_workbook(file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO())
    texts: dict[str, str] = {}
    for sheet in book.sheets():
        for row in range(sheet.nrows):
            for column, cell in enumerate(sheet.row(row)):
                if cell.ctype != xlrd.XL_CELL_TEXT:
                    continue
                runs = [
                    (0, book.xf_list[cell.xf_index].font_index),
                    *sheet.rich_text_runlist_map.get((row, column), ()),
                ]
                shown = ""
                for (start, number), (end, _) in pairwise([*runs, (None, 0)]):
                    font = book.font_list[number]
                    run = marks.marked(
                        cell.value[start:end], {1: marks.RAISED, 2: marks.LOWERED}.get(font.escapement, "")
                    )
                    shown += marks.marked(run, marks.STRUCK if font.struck_out else "")
                if texts.setdefault(cell.value.strip(), shown.strip()) != shown.strip():
                    raise CannotRead(Obstacle.OLD_FORMAT)  # two cells differ only in their look
    return {text: shown for text, shown in texts.items() if text != shown}


def xlsb_lines(package: Package, main: str, found: Findings) -> Iterator[str]:
    struck_styles = _mend_xlsb_styles(package, main, found)
    cells = 0
    shown = dict(_xlsb_sheets(package, main, found))
    for part in shown:
        data, kept = package.archive.read(part), bytearray()
        for kind, start, at, end in _xlsb_records(data):
            if kind == _Xlsb.ROW and cells > _MOST_CELLS:
                found.cut = True
                break
            if (kind == _Xlsb.ROW and data[at + 11] & 0x10) or (kind == _Xlsb.COLUMNS and data[at + 16] & 1):
                found.gaps.add(Gap.HIDDEN_CELLS)
            cells += kind in _Xlsb.CELLS
            if kind in _Xlsb.CELLS and _short(data, at + 4) in struck_styles:
                found.gaps.add(Gap.STRUCK_CELLS)
            else:
                kept += data[start:end]
        data = bytes(kept)
        package.replace(part, sparse_xlsb.without_gaps(data, list(_xlsb_records(data))))
        note_what_floats(package, part, found)
    return blocks.Lines(blocks.parse(package.mended(), "xlsx"), found).of_sheets(next(iter(shown.values()), ""))


def _xlsb_sheets(package: Package, main: str, found: Findings) -> Iterator[tuple[str, str]]:
    """The part and the name of each sheet that shows."""
    data, parts = package.archive.read(main), package.links(main, "worksheet")
    for kind, _, at, end in _xlsb_records(data):
        if kind == _Xlsb.SHEET and data[at]:
            found.gaps.add(Gap.HIDDEN_SHEETS)
        elif kind == _Xlsb.SHEET:
            link_end = at + 12 + 2 * _short(data, at + 8)
            if part := parts.get(data[at + 12 : link_end].decode("utf-16-le", "replace")):
                yield part, data[link_end + 4 : end].decode("utf-16-le", "replace")


def _mend_xlsb_styles(package: Package, main: str, found: Findings) -> set[int]:
    """Returns the styles that are struck out."""
    fonts: list[tuple[bool, bool]] = []  # struck, raised or lowered
    fonts_of_styles: list[int] = []
    fine_formats = {number_formats.TENTHS_ID}
    for part in package.linked(main, "styles"):
        data = bytearray(package.archive.read(part))
        for kind, _, at, end in _xlsb_records(bytes(data)):
            if kind == _Xlsb.FONT:
                fonts.append((bool(data[at + 2] & _STRUCK), bool(data[at + 6])))
            elif kind == _Xlsb.FORMAT:
                _mend_code(data, at + 2, at + 6, end, "utf-16-le")
                if number_formats.fine_time(_code(data, at + 2, at + 6, end, "utf-16-le")):
                    fine_formats.add(_short(data, at))
            elif kind == _Xlsb.CELL_STYLES:  # those before were named styles
                fonts_of_styles.clear()
            elif kind == _Xlsb.STYLE:
                fonts_of_styles.append(_short(data, at + 4))
                if _short(data, at + 2) in fine_formats:
                    found.gaps.add(Gap.FRACTIONS_OF_SECONDS)
                _mend_format(data, at + 2)
        package.replace(part, bytes(data))
    marked_fonts = {number for number, look in enumerate(fonts) if any(look)}
    for part in package.linked(main, "sharedStrings"):
        strings = package.archive.read(part) if marked_fonts else b""
        for kind, _, at, _ in _xlsb_records(strings):
            if kind == _Xlsb.SHARED_STRING and strings[at] & 1:  # it has runs, which anydoc would glue together
                runs = at + 5 + 2 * _short(strings, at + 1)
                if marked_fonts & {_short(strings, runs + 6 + 4 * run) for run in range(_short(strings, runs))}:
                    raise CannotRead(Obstacle.OLD_FORMAT)
    return {style for style, font in enumerate(fonts_of_styles) if font in marked_fonts and fonts[font][0]}


def _xlsb_records(data: bytes) -> Iterator[tuple[int, int, int, int]]:
    """The kind of each, where it starts, where its content starts, and where it ends."""

    def number(at: int) -> tuple[int, int]:
        value = shift = 0
        while data[at] & 0x80:
            value, shift, at = value | (data[at] & 0x7F) << shift, shift + 7, at + 1
        return value | data[at] << shift, at + 1

    start = 0
    while start < len(data):
        kind, at = number(start)
        size, at = number(at)
        yield kind, start, at, at + size
        start = at + size


def _short(data: bytes | bytearray, at: int) -> int:
    return data[at] | data[at + 1] << 8


def _code(data: bytearray, length_at: int, at: int, end: int, encoding: str) -> str:
    return data[at:end][: len(" ".encode(encoding)) * _short(data, length_at)].decode(encoding, "replace")


def _mend_code(data: bytearray, length_at: int, at: int, end: int, encoding: str) -> None:
    code, width = _code(data, length_at, at, end, encoding), len(" ".encode(encoding))
    mended = number_formats.mended(code).encode(encoding)
    if at + len(mended) > end:
        mended = number_formats.mended(code, may_grow=False).encode(encoding)
    data[at : at + len(mended)] = mended
    struct.pack_into("<H", data, length_at, len(mended) // width)


def _mend_format(data: bytearray, at: int) -> None:
    struct.pack_into("<H", data, at, KNOWN_FORMATS.get(format := _short(data, at), format))
