"""Small helpers for people's text."""

import json
import re
import unicodedata
from datetime import UTC, datetime

from exf_weixin.base.errors import UserError
from exf_weixin.model import MAX_TEXT_BYTES, Json

NUMERALS = "零一二三四五六七八九十百两"
_ECHO_CHARS = 8
# What a terminal obeys, and the marks that make it show a line in another order.
CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# With every encoding to choose from, short Chinese texts are misread.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030", "big5", "cp1252")


def fold(text: str) -> str:
    """The form in which names are compared: neither letter case nor full-width forms matter."""
    return unicodedata.normalize("NFKC", text).casefold()


def without_fillers(folded: str) -> str:
    """A spoken word without the 嗯 before it and the 吧 after it."""
    return re.sub(r"^(?:(?:[嗯呃哎唉]+|那个)[,。、. ]*)+| ?[吧啊呀]$", "", folded)


def spoken_number(written: str) -> int:
    """In digits, or as voice input writes it: 七, 十二, 一百零五."""
    if written.isdecimal():
        return int(written)
    total = digits = 0
    for char in written.replace("两", "二"):
        if char in "十百":
            total, digits = total + (digits or 1) * (10 if char == "十" else 100), 0
        else:
            digits = digits * 10 + NUMERALS.index(char)
    return total + digits


def well_formed(text: str) -> str:
    """JSON and command lines can carry half a surrogate pair, which neither SQLite nor UTF-8 takes."""
    if text.isascii() or not re.search("[\ud800-\udfff]", text):
        return text  # an answer can have millions of characters, and each copy counts
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def printable(text: str) -> str:
    return CONTROLS.sub("", text)


def as_text(value: object) -> str:
    """A JSON value for people to read: a string needs no quotes."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def object_in(written: str | bytes | bytearray) -> Json | None:
    """None for anything but a JSON object."""
    try:
        value = json.loads(written)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def excerpt(text: str, limit: int = 30) -> str:
    """The start of `text`, on one line."""
    return clip(" ".join(text[: limit * 20].split()), limit)


def without_echoes(text: str, private: str) -> str:
    """A short `text` with each stretch that repeats `private`, or a part of it, blanked."""
    private = " ".join(private.split())
    if len(private) < _ECHO_CHARS:
        return re.sub(rf"(?a)(?<!\w){re.escape(private)}(?!\w)", "…", text) if private else text
    starts = (start for start in range(len(text) - _ECHO_CHARS + 1) if text[start : start + _ECHO_CHARS] in private)
    hidden = {start + offset for start in starts for offset in range(_ECHO_CHARS)}
    return re.sub("…+", "…", "".join("…" if index in hidden else char for index, char in enumerate(text)))


def too_long(text: str) -> bool:
    return len(text.encode(errors="replace")) > MAX_TEXT_BYTES


def too_large() -> UserError:
    return UserError("too_large", "The text is over the limit of 1 MB. Shorten it, or send it as a file.")


def checked_text(text: str) -> str:
    """Text given to a command, ready to be stored."""
    if too_long(text):
        raise too_large()
    if not text.strip():
        raise UserError("empty_text", "The text is empty. Give the words to send.")
    return well_formed(text)


def decode(data: bytes) -> str | None:
    """The text of a file as people save it. None if it is no text."""
    from chardet import detect

    sample = data.replace(b"\x1b", b" ")  # or a log with colour codes would count as binary
    if b"\0" not in sample:  # rows of plain numbers would drown out the few headings that tell the encoding
        sample = b"\n".join(line for line in sample.splitlines() if not line.isascii()) or sample
    found = detect(sample, max_bytes=len(data) or 1, include_encodings=_ENCODINGS, no_match_encoding="utf-8")
    return found["encoding"] and data.decode(found["encoding"], "replace")


def iso_time(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def ending_of(markdown: str, limit: int) -> str:
    """Its last lines, or the end of a long last one. Without fences, since the code may have begun before."""
    tail = markdown.rstrip()[-limit:]
    whole_lines = tail.partition("\n")[2]
    return re.sub(r"`{3,}\w*|~{3,}", "", whole_lines if len(whole_lines) > limit // 2 else tail).strip()
