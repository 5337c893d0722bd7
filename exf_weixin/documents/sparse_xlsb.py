"""Closes the empty rows and columns of an .xlsb sheet, since anydoc needs memory for each place up to its last cell."""

import struct
from bisect import bisect_left, bisect_right

_ROW, _BLANK, _COLUMNS, _MERGE = 0, 1, 60, 176
_CELLS = (*range(2, 12), 62)
_CELLS_WITHOUT_A_COLUMN = range(12, 19)  # each follows the one before, so nothing can be moved
_MOST_PLACES = 100_000


def without_gaps(data: bytes, records: list[tuple[int, int, int, int]]) -> bytes:
    """For each record: its kind, where it starts, where its content starts, and where it ends."""
    row, places = 0, []
    for kind, _, at, _ in records:
        if kind in _CELLS_WITHOUT_A_COLUMN:
            return data
        if kind == _ROW:
            (row,) = struct.unpack_from("<I", data, at)
        elif kind in _CELLS:
            places.append((row, struct.unpack_from("<I", data, at)[0]))
    rows, columns = sorted({row for row, _ in places}), sorted({column for _, column in places})
    if not places or (rows[-1] + 1) * (columns[-1] + 1) <= _MOST_PLACES:
        return data
    moved, kept = bytearray(data), bytearray()
    for kind, start, at, end in records:
        keep = kind != _BLANK
        if kind == _ROW or kind in _CELLS:
            keep = _move(moved, at, at, rows if kind == _ROW else columns)
        elif kind == _COLUMNS:
            keep = _move(moved, at, at + 4, columns)
        elif kind == _MERGE:
            keep = _move(moved, at, at + 4, rows) and _move(moved, at + 8, at + 12, columns)
        if keep:
            kept += moved[start:end]
    return bytes(kept)


def _move(data: bytearray, first_at: int, last_at: int, used: list[int]) -> bool:
    """False if nothing from the first to the last is used."""
    first = bisect_left(used, struct.unpack_from("<I", data, first_at)[0])
    last = bisect_right(used, struct.unpack_from("<I", data, last_at)[0]) - 1
    if first <= last:
        struct.pack_into("<I", data, first_at, first)
        struct.pack_into("<I", data, last_at, last)
    return first <= last
