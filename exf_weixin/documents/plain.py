"""The text of a plain file, in whatever encoding Excel, Notepad or an export chose.

Most bytes decode in several legacy encodings, and detectors guess badly on a short table. So each reading is scored by
the share of its characters that are in everyday use.
"""

import codecs
import re
from collections import Counter

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
# For each encoding, the character sets in everyday use: a codec, and the range of their first bytes in it.
_BIG5 = ("cp950", 0xA1, 0xC6)
_EVERYDAY = {"gb18030": (("gb2312", 0xA1, 0xF7), _BIG5), "cp950": (_BIG5,), "cp932": (("cp932", 0x81, 0x98),)}
_WESTERN = re.compile("[À-ÿŒœŠšŽž€£¥§©®°±²³µ·«»¡¿ºª½‘’“”„–—…•™\xa0]")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_BINARY = re.compile(r"[\x00-\x06\x0e-\x19]")
_FOUR_BYTES = re.compile(rb"[\x81-\x98]\d[\x81-\xfe]\d")  # how GB18030 writes emoji and rare characters
_SAMPLE_CHARS = 50_000


def text_of(data: bytes) -> str | None:
    """`data` may end in the middle of a character. None if it is no text, or in no encoding that we know."""
    if marked := next((encoding for mark, encoding in _MARKS if data.startswith(mark)), None):
        text = data.decode(marked, "replace")
        return None if "\0" in text.rstrip("\0") else text.rstrip("\0")
    if b"\0" in data:
        return _unmarked_utf16(data)
    text = data.decode(errors="replace")
    whole, damaged = len(re.findall("[\u0800-\ufffc]", text)), text.count("\ufffd") - data.count("\ufffd".encode())
    return text if whole >= 4 * damaged else _legacy(data)


def _unmarked_utf16(data: bytes) -> str | None:
    separators = {
        encoding: sum(map(text.count, "\n,\t "))
        for encoding in ("utf-16-le", "utf-16-be")
        if (text := _decoded(data, encoding)) and not _BINARY.search(text)
    }
    best = max(separators, key=separators.__getitem__, default=None)
    return _decoded(data, best) if best and separators[best] else None


def _legacy(data: bytes) -> str | None:
    texts = {encoding: text for encoding in ("cp1252", *_EVERYDAY) if (text := _decoded(data, encoding))}
    scores = {encoding: _score(text, encoding) for encoding, text in texts.items() if not _BINARY.search(text)}
    if "gb18030" in scores and _FOUR_BYTES.search(data):
        scores.pop("cp1252", None)
    best = max(scores, key=scores.__getitem__, default="")  # of equals, the first
    return texts[best] if scores.get(best, 0) > 0.5 else texts["gb18030"] if "gb18030" in scores else None


def _decoded(data: bytes, encoding: str) -> str | None:
    try:
        return codecs.getincrementaldecoder(encoding)().decode(data)
    except UnicodeError:
        return None


def _score(text: str, encoding: str) -> float:
    runs = _NOT_ASCII.findall(text)[:_SAMPLE_CHARS]
    counts = Counter("".join(runs)[:_SAMPLE_CHARS])
    if encoding == "cp1252":  # an accent mostly stands alone among plain letters, and a Chinese character never does
        return sum(len(_WESTERN.findall(run)) / len(run) ** 2 for run in runs) / max(len(runs), 1)
    everyday = (
        count
        for char, count in counts.items()
        if any(
            first <= (char.encode(codec, "ignore") or b"\0")[0] <= last for codec, first, last in _EVERYDAY[encoding]
        )
    )
    return sum(everyday) / max(counts.total(), 1)
