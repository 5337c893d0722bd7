"""Every sheet of a workbook as CSV. A formula gives the value that was saved with it."""

import csv
import io
from collections.abc import Iterator, Sequence
from pathlib import Path

from python_calamine import CalamineWorkbook, CellError, PasswordError

from exf_weixin.model.documents import CannotRead, Obstacle
from exf_weixin.phrases import for_agents


def lines(path: Path) -> Iterator[str]:
    try:
        with path.open("rb") as file:  # given a path, the library would go by its suffix
            workbook = CalamineWorkbook.from_filelike(file)
    except PasswordError:
        raise CannotRead(Obstacle.PASSWORD) from None
    for name in workbook.sheet_names:
        if (sheet := workbook.get_sheet_by_name(name, load_merged_cells=False)).height:
            yield for_agents.sheet(name)
            rows = ([_shown(cell) for cell in row] for row in sheet.iter_rows(preserve_errors=True))
            yield from (_as_csv(row) for row in rows if any(row))


def _shown(cell: object) -> str:
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, float):
        # Excel shows 15 digits, which hides the noise of binary fractions.
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e18 else f"{cell:.15g}"
    return str(cell)


def _as_csv(row: Sequence[str]) -> str:
    csv.writer(line := io.StringIO()).writerow(row)
    return line.getvalue().removesuffix("\r\n").rstrip(",")
