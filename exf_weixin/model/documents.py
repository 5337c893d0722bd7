"""What reading a document leads to, and the limits on it."""

from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

MAX_CHARS = 200_000
MAX_SECONDS = 30
MAX_MEMORY_BYTES = 2**30
MAX_UNPACKED_BYTES = 500 * 2**20
MAX_FILES_IN_ARCHIVE = 500
MAX_SCANNED_PAGES = 20


class Obstacle(StrEnum):
    SCANNED = "scanned"
    EMPTY = "empty"
    DAMAGED = "damaged"
    PASSWORD = "password"
    TOO_BIG = "too_big"  # once unpacked
    TOO_SLOW = "too_slow"
    OLD_FORMAT = "old_format"  # in which its numbers could be misread
    NESTED_ARCHIVE = "nested_archive"
    TOO_MANY_FILES = "too_many_files"
    ENCODING = "encoding"
    MISSING = "missing"
    UNSUPPORTED = "unsupported"  # no document at all: a video, a program


class Gap(StrEnum):
    """What the text of a document lacks."""

    PICTURES = "pictures"
    HIDDEN_TEXT = "hidden_text"
    HIDDEN_SHEETS = "hidden_sheets"
    HIDDEN_CELLS = "hidden_cells"
    HIDDEN_SLIDES = "hidden_slides"
    HIDDEN_FILES = "hidden_files"
    STRUCK_CELLS = "struck_cells"
    UNSAVED_FORMULAS = "unsaved_formulas"
    CELL_COMMENTS = "cell_comments"
    FRACTIONS_OF_SECONDS = "fractions_of_seconds"
    CHARACTERS = "characters"


class CannotRead(Exception):
    def __init__(self, obstacle: Obstacle) -> None:
        super().__init__(obstacle)
        self.obstacle = obstacle


class Reading(NamedTuple):
    text: str
    whole: bool = True  # False if there was more than MAX_CHARS
    picture_pages: int = 0  # pages of a PDF that hold a picture in place of text
    notices: tuple[str, ...] = ()  # for the phone, each naming the file: what else was left out or could not be read


class Scan(NamedTuple):
    pages: tuple[tuple[int, Path], ...]  # the number and the picture of each that was drawn
    page_count: int  # of those that were wanted


# Writing.

MAX_WRITTEN_CHARS = 200_000


class Format(StrEnum):
    """Each value is a file name's ending."""

    WORD = ".docx"
    EXCEL = ".xlsx"
    PDF = ".pdf"
    TEXT = ".txt"
    MARKDOWN = ".md"


class Hindrance(StrEnum):
    """Why a file is not written."""

    EMPTY = "empty"
    TOO_BIG = "too_big"
    TOO_SLOW = "too_slow"
    NO_TABLE = "no_table"
    NO_CHINESE_FONT = "no_chinese_font"
    NO_FONT = "no_font"  # for some other character, such as an emoji
    FAILED = "failed"


class CannotWrite(Exception):
    def __init__(self, hindrance: Hindrance) -> None:
        super().__init__(hindrance)
        self.hindrance = hindrance


class Written(NamedTuple):
    data: bytes
    format: Format
    instead_of_pdf: Hindrance | None = None  # the font that is lacking, if Word stands in for a PDF
