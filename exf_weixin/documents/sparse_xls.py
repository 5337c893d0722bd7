"""Closes the empty rows and columns of an .xls sheet, since anydoc needs memory for each place up to its last cell."""

import struct
from bisect import bisect_left, bisect_right

NUMBERS = 0xBD  # several cells in one record
CELLS = (0x06, 0xFD, 0x203, 0x204, 0x205, 0x27E, NUMBERS)
ROW, COLUMNS, IGNORED = 0x208, 0x7D, 0xFFFF
_BLANKS, _MERGES = (0x201, 0xBE), 0xE5
_MOST_PLACES = 100_000


def close_gaps(stream: bytearray, records: list[tuple[int, int, int]]) -> None:
    """`records` are those of one sheet: the kind of each, and where its content starts and ends."""
    used_rows: set[int] = set()
    used_columns: set[int] = set()
    for kind, at, end in records:
        if kind in CELLS:
            row, column = struct.unpack_from("<HH", stream, at)
            used_rows.add(row)
            used_columns.update(range(column, column + ((end - at - 6) // 6 if kind == NUMBERS else 1)))
    rows, columns = sorted(used_rows), sorted(used_columns)
    if not rows or (rows[-1] + 1) * (columns[-1] + 1) <= _MOST_PLACES:
        return
    for kind, at, end in records:
        keep = kind not in _BLANKS
        if kind in CELLS:
            _move(stream, at, rows)
            _move(stream, at + 2, columns)
            if kind == NUMBERS:
                _move(stream, end - 2, columns)
        elif kind == ROW:
            keep = _move(stream, at, rows) in used_rows
        elif kind == COLUMNS:
            keep = _move_range(stream, at, columns)
        elif kind == _MERGES:
            for merge in range(at + 2, end - 7, 8):
                if not (_move_range(stream, merge, rows) and _move_range(stream, merge + 4, columns)):
                    stream[merge : merge + 8] = bytes(8)  # a single cell, which merges nothing
        if not keep:
            struct.pack_into("<H", stream, at - 4, IGNORED)


def _move(stream: bytearray, at: int, used: list[int]) -> int:
    """Returns where it was."""
    (old,) = struct.unpack_from("<H", stream, at)
    struct.pack_into("<H", stream, at, bisect_left(used, old))
    return int(old)


def _move_range(stream: bytearray, at: int, used: list[int]) -> bool:
    """False if nothing in it is used."""
    first, last = struct.unpack_from("<HH", stream, at)
    first, last = bisect_left(used, first), bisect_right(used, last) - 1
    if first <= last:
        struct.pack_into("<HH", stream, at, first, last)
    return first <= last
