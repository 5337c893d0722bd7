"""Mends a .doc or .wps in place, character for character. The names and offsets are those of [MS-DOC]."""

import io
import re
import struct
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from olefile import OleFileIO

from exf_weixin.documents import blocks, marks
from exf_weixin.documents.findings import Findings
from exf_weixin.model.documents import CannotRead, Gap, Obstacle
from exf_weixin.phrases import about_documents

_WORD_97, _ENCRYPTED, _SECOND_TABLE = 0xA5EC, 0x100, 0x200
_STORY_LENGTHS, _RUN_PAGES, _FONTS, _PIECES = 0x4C, 0xFA, 0x112, 0x1A2
_DELETED, _HIDDEN, _POSITION, _SYMBOL, _IN_FIELD_CODE = 0x0800, 0x083C, 0x2A48, 0x6A09, 0x0802
_FONT = 0x4A4F
_POSITIONS = {b"\1": marks.RAISED, b"\2": marks.LOWERED}
_STRUCK, _STRUCK_TWICE = b"\x37\x08", b"\x53\x2a"  # as they are stored
_ON = (b"\1", b"\x81")
_UNSEEN = "\x1f"  # an optional hyphen
# The parts of the text in their order, with a label for those that anydoc does not read.
_STORIES = (
    "",
    "",
    about_documents.HEADER + about_documents.FOOTER,
    "",
    about_documents.COMMENT,
    "",
    about_documents.TEXT_BOX,
)


class _Piece(NamedTuple):
    start: int
    end: int
    encoding: str

    @property
    def width(self) -> int:
        return 2 if self.encoding == "utf-16-le" else 1


def lines(data: bytes, found: Findings) -> Iterator[str]:
    with OleFileIO(file := io.BytesIO(data), write_mode=True) as container:
        document = _Document(container, found)
        document.mend()
        container.write_stream("WordDocument", bytes(document.stream))
        mended = file.getvalue()
    yield from blocks.Lines(blocks.parse(mended, "doc"), found).of_prose()
    yield from document.beside_the_body()


class _Document:
    def __init__(self, container: OleFileIO, found: Findings) -> None:
        self.stream, self._found = bytearray(container.openstream("WordDocument").read()), found
        version, flags = struct.unpack_from("<H8xH", self.stream)
        if version != _WORD_97:
            raise CannotRead(Obstacle.OLD_FORMAT)
        if flags & _ENCRYPTED:
            raise CannotRead(Obstacle.PASSWORD)
        if not container.exists(tables := "1Table" if flags & _SECOND_TABLE else "0Table"):
            raise CannotRead(Obstacle.OLD_FORMAT)
        self._tables: bytes = container.openstream(tables).read()
        self._pieces = list(self._read_pieces())
        self._fonts = dict(enumerate(self._read_fonts()))

    def mend(self) -> None:
        pieces = sorted(self._pieces)
        ends = [piece.end for piece in pieces]
        for start, end, stored in self._runs():
            look = _properties(properties := bytes(self.stream[stored]))
            if look.get(int.from_bytes(_STRUCK_TWICE, "little")) in _ON:  # anydoc knows only the single line
                for other in (_STRUCK_TWICE + b"\1", _STRUCK + b"\0"):
                    properties = properties.replace(other, _STRUCK + b"\1")
                self.stream[stored] = properties
            font = self._fonts.get(int.from_bytes(look[_FONT], "little"), "") if _FONT in look else ""
            if look.keys() & {_DELETED, _HIDDEN, _POSITION, _SYMBOL} or marks.is_symbol_font(font):
                for piece in pieces[bisect_right(ends, start) : bisect_right(ends, end) + 1]:
                    for at in range(max(start, piece.start), min(end, piece.end), piece.width):
                        self._mend_character(at, piece, look, font)

    def beside_the_body(self) -> Iterator[str]:
        text = "".join(self._characters(piece) for piece in self._pieces)
        start = 0
        for label, length in zip(_STORIES, struct.unpack_from("<7I", self.stream, _STORY_LENGTHS), strict=True):
            story, start = text[start : start + length], start + length
            story = re.sub("\x13[^\x14\x15]*", "", story).replace("\x1e", "-")  # a field shows its result, not its code
            if label and (words := re.sub("[\0-\x1f]", "", re.sub("[\a\t\v\r]+", " ", story)).strip()):
                yield f"{label} {words}"

    def _characters(self, piece: _Piece) -> str:
        """One for each position, so a surrogate pair stays two."""
        data = self.stream[piece.start : piece.end]
        if piece.width == 1:
            return data.decode(piece.encoding, "replace")
        return "".join(chr(unit) for (unit,) in struct.iter_unpack("<H", data))

    def _mend_character(self, at: int, piece: _Piece, look: dict[int, bytes], font: str) -> None:
        def character(place: int) -> str:
            return self.stream[place : place + piece.width].decode(piece.encoding, "replace")

        if (old := character(at)) < " ":  # the end of a paragraph, a cell or a field
            return
        if look.get(_DELETED) in _ON or look.get(_HIDDEN) in _ON:
            new = _UNSEEN
            if look.get(_HIDDEN) in _ON and look.get(_IN_FIELD_CODE) not in _ON:
                self._found.gaps.add(Gap.HIDDEN_TEXT)
        elif _SYMBOL in look:
            number, code = struct.unpack("<HH", look[_SYMBOL])
            new = marks.symbol(self._fonts.get(number, ""), code)
        elif (drawn := marks.in_font(old, font)) != old:
            new = "?" if drawn == marks.UNKNOWN and piece.width == 1 else drawn
            if drawn == marks.UNKNOWN:
                self._found.gaps.add(Gap.CHARACTERS)
        elif (position := _POSITIONS.get(look.get(_POSITION, b""))) and (small := marks.small(old, position)):
            follows_digit = at == piece.start or character(at - piece.width).isdigit()
            if (old == "n" and character(at + piece.width) == "d") or (piece.width == 1 and not follows_digit):
                return  # 2nd and m2 are understood as they are
            new = small
        else:
            return
        if piece.width == 1 and not new.isascii():  # there is no room for it
            raise CannotRead(Obstacle.OLD_FORMAT)
        self.stream[at : at + piece.width] = new.encode(piece.encoding)

    def _table(self, pointer: int) -> bytes:
        start, length = struct.unpack_from("<II", self.stream, pointer)
        return self._tables[start : start + length]

    def _read_pieces(self) -> Iterator[_Piece]:
        table = self._table(_PIECES)
        while table.startswith(b"\1"):
            table = table[3 + int.from_bytes(table[1:3], "little") :]
        if not table:
            raise CannotRead(Obstacle.OLD_FORMAT)
        count = (int.from_bytes(table[1:5], "little") - 4) // 12
        for index, (first, last) in enumerate(pairwise(struct.unpack_from(f"<{count + 1}I", table, 5))):
            (place,) = struct.unpack_from("<2xI", table, 9 + 4 * count + 8 * index)
            narrow, start = place & 1 << 30, place & (1 << 30) - 1
            if narrow:
                yield _Piece(start // 2, start // 2 + last - first, "cp1252")
            else:
                yield _Piece(start, start + 2 * (last - first), "utf-16-le")

    def _runs(self) -> Iterator[tuple[int, int, slice]]:
        """Where each starts and ends, and where its properties are."""
        table = self._table(_RUN_PAGES)
        for (number,) in struct.iter_unpack("<I", table[(len(table) + 4) // 2 :]):
            page = bytes(self.stream[(base := (number & 0x3FFFFF) * 512) : base + 512])
            count = page[-1]
            for index, (start, end) in enumerate(pairwise(struct.unpack_from(f"<{count + 1}I", page))):
                if at := 2 * page[4 * (count + 1) + index]:
                    yield start, end, slice(base + at + 1, base + at + 1 + page[at])

    def _read_fonts(self) -> Iterator[str]:
        table = self._table(_FONTS)[4:]
        while table:
            yield table[40 : 1 + table[0]].decode("utf-16-le", "replace").partition("\0")[0]
            table = table[1 + table[0] :]


def _properties(data: bytes) -> dict[int, bytes]:
    found = {}
    while len(data) > 2:
        code = int.from_bytes(data[:2], "little")
        size = (1, 1, 2, 4, 2, 2, 1 + data[2], 3)[code >> 13]
        found[code], data = data[2 : 2 + size], data[2 + size :]
    return found
