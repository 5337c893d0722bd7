"""Markdown as a file's bytes. Nothing touches the disk, so no file is ever half made."""

import re

from exf_weixin.documents import process
from exf_weixin.model.documents import (
    MAX_MEMORY_BYTES,
    MAX_SECONDS,
    MAX_WRITTEN_CHARS,
    CannotWrite,
    Format,
    Hindrance,
    Written,
)

_LACKING_FONTS = (Hindrance.NO_CHINESE_FONT, Hindrance.NO_FONT)
_TERMINAL_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


async def write(markdown: str, format: Format, seconds: float = MAX_SECONDS) -> Written:
    """Word stands in for a PDF that would show boxes. Raises CannotWrite."""
    if len(markdown) > MAX_WRITTEN_CHARS:
        raise CannotWrite(Hindrance.TOO_BIG)
    text = _NOT_IN_XML.sub("", _TERMINAL_COLOURS.sub("", markdown))
    if not text.strip():
        raise CannotWrite(Hindrance.EMPTY)
    if format in (Format.TEXT, Format.MARKDOWN):
        return Written(text.encode("utf-8-sig"), format)  # without the mark, phones read Chinese as GBK
    try:
        return Written(await run_writer(format.name, text, seconds), format)
    except CannotWrite as error:
        if error.hindrance not in _LACKING_FONTS:
            raise
        return Written(await run_writer(Format.WORD.name, text, seconds), Format.WORD, error.hindrance)


async def run_writer(writer: str, text: str, seconds: float = MAX_SECONDS) -> bytes:
    """`writer` is one of those in `writers/child.py`. Raises CannotWrite."""
    module = "exf_weixin.documents.writers.child"
    try:
        printed = await process.run(module, [writer], seconds, MAX_MEMORY_BYTES, text.encode(errors="replace"))
    except process.TooSlow:
        raise CannotWrite(Hindrance.TOO_SLOW) from None
    except process.TooBig:
        raise CannotWrite(Hindrance.TOO_BIG) from None
    hindrance, _, data = printed.partition(b"\n")
    if hindrance:
        raise CannotWrite(Hindrance(hindrance.decode()))
    return data
