"""What anydoc has read, as lines. Its own Markdown adds backslashes to people's text, and omits pictures."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping

import anydoc
from anydoc import Block, CellSlot, Document, Inline

from exf_weixin.documents import marks
from exf_weixin.documents.findings import Findings
from exf_weixin.model.documents import CannotRead, Gap, Obstacle
from exf_weixin.phrases import about_documents, for_agents

_ROMAN = tuple(
    zip(
        (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1),
        ["m", "cm", "d", "cd", "c", "xc", "l", "xl", "x", "ix", "v", "iv", "i"],
        strict=True,
    )
)


def parse(data: bytes, format: anydoc.Format) -> Document:
    try:
        return anydoc.to_document(data, format)
    except anydoc.EncryptedError:
        raise CannotRead(Obstacle.PASSWORD) from None
    except anydoc.ResourceLimitError:
        raise CannotRead(Obstacle.TOO_BIG) from None


def csv_line(cells: list[str]) -> str:
    csv.writer(line := io.StringIO()).writerow(cells)
    return line.getvalue().removesuffix("\r\n").rstrip(",")


class Lines:
    def __init__(self, document: Document, found: Findings) -> None:
        self._document, self._found = document, found
        self._note_numbers = {note.id: number for number, note in enumerate(document.notes, 1)}

    def of_prose(self) -> Iterator[str]:
        yield from self._blocks(self._document.blocks)
        for note in self._document.notes:
            yield f"[^{self._note_numbers[note.id]}]: {' '.join(self._blocks(note.blocks))}"

    def of_sheets(self, lone_name: str, mended: Mapping[str, str] | None = None) -> Iterator[str]:
        """Each sheet as CSV. anydoc names sheets only if there are several. `mended` replaces the text of cells."""
        name = lone_name
        for block in self._document.blocks:
            if (table := block.table) is None:
                name = " ".join(self._blocks([block])).lstrip("# ")
                continue
            yield for_agents.sheet(name)
            for row in self._rows(table.grid):
                yield csv_line([mended.get(cell, cell) for cell in row] if mended else row)

    def cells(self) -> list[list[str]]:
        return [row for block in self._document.blocks if block.table for row in self._rows(block.table.grid)]

    def _blocks(self, blocks: Iterable[Block]) -> Iterator[str]:
        for block in blocks:
            if (table := block.table) is not None:
                for row in self._rows(table.grid):
                    yield " | ".join(cell.replace("|", "\\|").replace("\n", " ") for cell in row)
            elif (listing := block.list) is not None:
                for number, item in enumerate(listing.items, listing.start):
                    first, *rest = list(self._blocks(item.blocks)) or [""]
                    yield f"{item.marker_label or _label(listing.marker, number)} {first}"
                    yield from (f"  {line}" for line in rest)
            elif block.kind == "block_quote":
                yield from self._blocks(block.blocks or ())
            elif block.kind == "math":
                yield f"$${block.text}$$"
            elif text := (block.text or self._words(block.content or ())).rstrip():
                yield f"{'#' * block.level} {text}" if block.level else text

    def _rows(self, grid: list[list[CellSlot]]) -> Iterator[list[str]]:
        for row in grid:
            cells = [" ".join(self._blocks(cell.blocks)) if (cell := slot.cell) else "" for slot in row]
            if any(cells):
                # Repeating a merged value would double it in a sum.
                merged = (slot.origin_col == column for column, slot in enumerate(row))
                yield [
                    about_documents.MERGED_WITH_ABOVE if up else cell for cell, up in zip(cells, merged, strict=True)
                ]

    def _words(self, inlines: Iterable[Inline]) -> str:
        return "".join(map(self._inline, inlines))

    def _inline(self, inline: Inline) -> str:
        match inline.kind:
            case "text":
                return marks.marked(inline.text or "", marks.STRUCK if inline.style and inline.style.strike else "")
            case "link":
                label, target = self._words(inline.content or ()), inline.target
                is_news = target and target.kind == "external" and label not in target.value
                return f"[{label}]({target.value})" if target and is_news else label
            case "image":
                self._found.gaps.add(Gap.PICTURES)
                return about_documents.PICTURE + (f"({inline.alt})" if inline.alt else "")
            case "note_ref":
                return f"[^{self._note_numbers.get(inline.note_id or '', '?')}]"
            case "line_break":
                return "\n"
            case "math":
                return f"${inline.text}$"
            case "checkbox":
                return "☑" if inline.checked else "☐"
        return ""


def _label(marker: str, number: int) -> str:
    if marker == "bullet":
        return "-"
    label = str(number)
    if marker.endswith("alpha") and 0 < number < 1000:
        rounds, letter = divmod(number - 1, 26)
        label = chr(ord("a") + letter) * (rounds + 1)
    elif marker.endswith("roman") and 0 < number < 4000:
        label = ""
        for value, letters in _ROMAN:
            times, number = divmod(number, value)
            label += letters * times
    return f"{label.upper() if marker.startswith('upper') else label}."
