"""Tells a file's format by its content, since names are often wrong, and takes its text up to the limit."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from exf_weixin.base.text import clip, decode, printable, well_formed
from exf_weixin.documents import marks
from exf_weixin.documents.findings import Findings
from exf_weixin.model.documents import (
    MAX_CHARS,
    MAX_FILES_IN_ARCHIVE,
    MAX_UNPACKED_BYTES,
    CannotRead,
    Gap,
    Obstacle,
    Reading,
)
from exf_weixin.phrases import about_documents

_ZIP, _COMPOUND_FILE, _RTF = (b"PK\3\4", b"PK\5\6"), b"\xd0\xcf\x11\xe0", b"{\\rtf"
_NEVER_PLAIN_TEXT = (".pdf", ".docx", ".xlsx", ".pptx", ".odt", ".ods", ".epub", ".zip")
_EXPORTS = (".xls", ".doc", ".wps", ".et")  # under which web sites also export HTML and CSV
_WEB_PAGES = (".html", ".htm", ".xhtml")
_PLAIN_TEXT = (".txt", ".csv", ".tsv", ".md")
# What systems leave in a folder. An Office lock file, ~$…, holds only the name of who has the document open.
_LITTER = r"(?i)^__MACOSX/|(^|/)(~\$[^/]*|thumbs\.db|desktop\.ini)$"
_TEXT_BYTES = 8 * MAX_CHARS + 16  # enough to pass the limit in any encoding
_PAGE_BYTES = 10 * 2**20
_ENCRYPTED, _UTF_8_NAME = 0x1, 0x800


def extract(path: Path) -> Reading:
    """Raises CannotRead."""
    if not path.is_file():  # a pipe or a device may never end
        raise CannotRead(Obstacle.UNSUPPORTED if path.exists() else Obstacle.MISSING)
    name = re.sub("^[0-9a-f]{12}-", "", path.name)  # without the prefix that keeps the inbox's names apart
    with _failures_named(), path.open("rb") as file:
        return _read(file, name, in_archive=False)


def extract_from(file: IO[bytes], name: str) -> Reading:
    """Raises CannotRead."""
    with _failures_named():
        return _read(file, name, in_archive=False)


@contextmanager
def _failures_named() -> Iterator[None]:
    try:
        yield
    except CannotRead:
        raise
    except MemoryError:
        raise CannotRead(Obstacle.TOO_BIG) from None
    except BaseException as error:  # a parser can fail in any way, and a panic in Rust is not even an Exception
        too_big = "XML_PARSE_HUGE" in str(error)  # the XML parser's own limits
        raise CannotRead(Obstacle.TOO_BIG if too_big else Obstacle.DAMAGED) from error


def _read(file: IO[bytes], name: str, in_archive: bool) -> Reading:
    found = Findings()
    text = _start_of(_lines(file, name, found, in_archive))
    if not text.replace(about_documents.PICTURE, "").strip():
        raise CannotRead(Obstacle.EMPTY)
    if marks.UNKNOWN in text[:MAX_CHARS] and not found.notices:
        found.gaps.add(Gap.CHARACTERS)
    notices = (*found.notices, *([about_documents.lacks(name, found.gaps)] if found.gaps else []))
    whole = len(text) <= MAX_CHARS and not found.cut
    return Reading(well_formed(text[:MAX_CHARS]), whole, found.picture_pages, notices)


def _lines(file: IO[bytes], name: str, found: Findings, in_archive: bool) -> Iterable[str]:
    head, suffix = file.read(1024), PurePosixPath(name).suffix.lower()
    file.seek(0)
    if head.startswith(b"%PDF-") or (suffix == ".pdf" and b"%PDF-" in head):
        from exf_weixin.documents import pdf

        return map(marks.resolved, pdf.lines(file.read(), found))
    if head.startswith(_ZIP):
        return _zipped(io.BytesIO(file.read()) if in_archive else file, name, found)
    if head.startswith((_COMPOUND_FILE, _RTF)):
        from exf_weixin.documents import office

        return map(marks.resolved, (office.rtf if head.startswith(_RTF) else office.compound)(file.read(), found))
    if head and suffix in _NEVER_PLAIN_TEXT:
        raise CannotRead(Obstacle.DAMAGED)
    if head and (suffix in _WEB_PAGES or (suffix in _EXPORTS and re.search(rb"(?i)<(html|table|!doctype html)", head))):
        from exf_weixin.documents import office

        page, found.cut = _text(file.read(_PAGE_BYTES), suffix), bool(file.read(1))
        return map(marks.resolved, list(office.web_page(page, found)) or [page])  # or it is all script
    return [_text(file.read(_TEXT_BYTES), suffix)[: 2 * MAX_CHARS + 2].replace("\r\n", "\n").replace("\r", "\n")]


def _text(data: bytes, suffix: str) -> str:
    text = decode(data)
    if text is None or text.count(marks.UNKNOWN) > max(len(text) // 20, 1):
        raise CannotRead(Obstacle.ENCODING if suffix in _PLAIN_TEXT + _WEB_PAGES else Obstacle.UNSUPPORTED)
    return text


def _zipped(file: IO[bytes], name: str, found: Findings) -> Iterator[str]:
    from exf_weixin.documents import office

    with zipfile.ZipFile(file) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise CannotRead(Obstacle.TOO_BIG)
        if any(entry.flag_bits & _ENCRYPTED for entry in archive.infolist()):
            raise CannotRead(Obstacle.PASSWORD)
        suffix = PurePosixPath(name).suffix.lower()
        if (lines := office.zipped(archive, found)) is not None:
            yield from map(marks.resolved, lines)
        elif suffix != ".zip":
            raise CannotRead(Obstacle.DAMAGED if suffix in _NEVER_PLAIN_TEXT else Obstacle.UNSUPPORTED)
        else:
            yield from _files_in(archive, name, found)


def _files_in(archive: zipfile.ZipFile, name: str, found: Findings) -> list[str]:
    entries = [entry for entry in archive.infolist() if not entry.is_dir() and not re.search(_LITTER, entry.filename)]
    if len(entries) > MAX_FILES_IN_ARCHIVE:
        raise CannotRead(Obstacle.TOO_MANY_FILES)
    texts: list[str] = []
    skipped: dict[Obstacle, list[str]] = defaultdict(list)
    for entry, inner in zip(entries, _names(entries), strict=True):
        if sum(map(len, texts)) > MAX_CHARS:
            found.cut = True
            break
        if any(part.startswith(".") and part not in (".", "..") for part in inner.split("/")):  # .env, .git
            found.gaps.add(Gap.HIDDEN_FILES)
            continue
        try:
            if inner.lower().endswith((".zip", ".rar", ".7z")):
                raise CannotRead(Obstacle.NESTED_ARCHIVE)
            with _failures_named(), archive.open(entry) as file:
                reading = _read(file, inner, in_archive=True)
        except CannotRead as error:
            skipped[error.obstacle].append(inner)
            texts.append(about_documents.unread_file(inner))
            continue
        texts.append(f"{about_documents.archived_file(inner)}\n{reading.text}")
        found.cut |= not reading.whole
        found.picture_pages += reading.picture_pages
        found.notices += reading.notices
    if skipped and len(texts) == sum(map(len, skipped.values())):
        raise CannotRead(min(skipped, key=list(Obstacle).index))
    found.notices += (about_documents.skipped(name, names, obstacle) for obstacle, names in skipped.items())
    return texts


def _names(entries: list[zipfile.ZipInfo]) -> Iterator[str]:
    """Chinese Windows writes names in GBK, and does not say so. Taken together, they are enough to tell."""
    unmarked = (entry.filename.replace("\n", " ") for entry in entries if not entry.flag_bits & _UTF_8_NAME)
    joined = "\n".join(unmarked)
    decoded = iter((decode(joined.encode("cp437", "replace")) or joined).split("\n"))
    for entry in entries:
        yield clip(printable(entry.filename if entry.flag_bits & _UTF_8_NAME else next(decoded)), 200)


def _start_of(lines: Iterable[str]) -> str:
    """Reads no further than just past the limit."""
    taken, length = [], 0
    for line in lines:
        taken.append(line)
        if (length := length + len(line) + 1) > MAX_CHARS + 1:
            break
    return "\n".join(taken)
