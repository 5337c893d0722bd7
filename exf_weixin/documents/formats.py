"""Tells a file's format by its content, since names are often wrong, and takes its text up to the limit."""

import zipfile
from collections.abc import Iterable
from pathlib import Path

from exf_weixin.base.text import decode, well_formed
from exf_weixin.model.documents import MAX_CHARS, MAX_UNPACKED_BYTES, CannotRead, Obstacle, Reading

_ZIP, _COMPOUND_FILE, _RTF = b"PK\3\4", b"\xd0\xcf\x11\xe0", b"{\\rtf"
_NEVER_PLAIN_TEXT = (".pdf", ".docx", ".xlsx")  # unlike .xls and .doc, under which web sites export HTML and CSV
_PLAIN_TEXT = (".txt", ".csv", ".tsv", ".md")


def extract(path: Path) -> Reading:
    """Raises CannotRead."""
    try:
        reading = _by_format(path)
    except CannotRead:
        raise
    except FileNotFoundError:
        raise CannotRead(Obstacle.MISSING) from None
    except MemoryError:
        raise CannotRead(Obstacle.TOO_BIG) from None
    except BaseException:  # a parser can fail in any way, and a panic in Rust is not even an Exception
        raise CannotRead(Obstacle.DAMAGED) from None
    if not reading.text.strip():
        raise CannotRead(Obstacle.SCANNED if reading.picture_pages else Obstacle.EMPTY)
    return reading


def _by_format(path: Path) -> Reading:
    with path.open("rb") as file:
        head, suffix = file.read(1024), path.suffix.lower()
    if head.startswith(b"%PDF-") or (suffix == ".pdf" and b"%PDF-" in head):
        from exf_weixin.documents.pdf import Pdf

        pdf = Pdf(path)
        return _start_of(pdf.pages())._replace(picture_pages=pdf.picture_pages)
    if head.startswith(_ZIP):
        return _zipped(path)
    if head.startswith(_COMPOUND_FILE):
        return _compound(path)
    if head.startswith(_RTF):
        raise CannotRead(Obstacle.OLD_WORD)
    if head and suffix in _NEVER_PLAIN_TEXT:
        raise CannotRead(Obstacle.DAMAGED)
    if (text := decode(_start_of_text(path))) is None:
        raise CannotRead(Obstacle.ENCODING if suffix in _PLAIN_TEXT else Obstacle.UNSUPPORTED)
    return _start_of([text[: 2 * MAX_CHARS + 2].replace("\r\n", "\n").replace("\r", "\n")])


def _start_of_text(path: Path) -> bytes:
    """Enough to pass the limit in any encoding."""
    with path.open("rb") as file:
        return file.read(8 * MAX_CHARS + 16)


def _zipped(path: Path) -> Reading:
    with zipfile.ZipFile(path) as archive:
        names, unpacked = archive.namelist(), sum(entry.file_size for entry in archive.infolist())
    folders = {name.partition("/")[0] for name in names} if "[Content_Types].xml" in names else set()
    if not folders & {"word", "xl"} and path.suffix.lower() != ".ods":
        raise CannotRead(Obstacle.DAMAGED if path.suffix.lower() in _NEVER_PLAIN_TEXT else Obstacle.UNSUPPORTED)
    if unpacked > MAX_UNPACKED_BYTES:
        raise CannotRead(Obstacle.TOO_BIG)
    if "word" not in folders:
        return _workbook(path)
    from exf_weixin.documents import word

    return _start_of(word.lines(path))


def _compound(path: Path) -> Reading:
    """The container of Office 97-2003, and of any later Office file that has a password."""
    data = path.read_bytes()

    def has_stream(name: str) -> bool:
        return f"{name}\0".encode("utf-16-le") in data

    if has_stream("EncryptedPackage"):
        raise CannotRead(Obstacle.PASSWORD)
    if has_stream("WordDocument") and path.suffix.lower() != ".xls":
        raise CannotRead(Obstacle.OLD_WORD)
    if has_stream("Workbook") or has_stream("Book"):
        return _workbook(path)
    raise CannotRead(Obstacle.DAMAGED if path.suffix.lower() in _NEVER_PLAIN_TEXT else Obstacle.UNSUPPORTED)


def _workbook(path: Path) -> Reading:
    from exf_weixin.documents import excel

    return _start_of(excel.lines(path))


def _start_of(lines: Iterable[str]) -> Reading:
    """Reads no further than the limit."""
    taken, length = [], 0
    for line in lines:
        taken.append(line)
        if (length := length + len(line) + 1) > MAX_CHARS + 1:
            break
    text = "\n".join(taken)
    return Reading(well_formed(text[:MAX_CHARS]), whole=len(text) <= MAX_CHARS)
