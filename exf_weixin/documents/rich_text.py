"""Mends an .rtf, so that anydoc reads it as it shows with every change accepted."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from exf_weixin.documents import marks
from exf_weixin.documents.findings import Findings
from exf_weixin.model.documents import CannotRead, Gap, Obstacle
from exf_weixin.phrases import about_documents

_TOKEN = re.compile(rb"\\(?P<word>[a-zA-Z]+)(?P<number>-?\d+)? ?|\\'..|\\.|[{}]|[^\\{}]+", re.DOTALL)
_SYMBOL_FIELD = re.compile(rb'\{\\field\s*\{\\\*\\fldinst[^"}]{0,200}?SYMBOL (\d+) \\\\f "([\w ]+)"')
_BESIDE_THE_BODY = re.compile(rb"\{(?:\\\*)?\\(header|footer|annotation)[lrf]?\b ?")
_LABELS = {b"header": about_documents.HEADER, b"footer": about_documents.FOOTER, b"annotation": about_documents.COMMENT}


class _Look(NamedTuple):
    position: str = ""
    hidden: bool = False
    deleted: bool = False


def mended(data: bytes, found: Findings) -> bytes:
    # anydoc passes over headers and comments, but it reads footnotes.
    data = _BESIDE_THE_BODY.sub(lambda group: b"{\\footnote " + _written(_LABELS[group[1]]), data)
    data = _SYMBOL_FIELD.sub(lambda field: _written(marks.symbol(field[2].decode(), int(field[1]))) + field[0], data)
    data = re.sub(rb"\\shptxt\b ?", lambda box: box[0] + _written(about_documents.TEXT_BOX), data)
    return b"".join(_shown(data, found))


def _shown(data: bytes, found: Findings) -> Iterator[bytes]:
    looks, at = [_Look()], 0
    has_labels = b"\\listtext" in data
    while looks and (token := _TOKEN.match(data, at)):
        look, word, at = looks[-1], token["word"], token.end()
        if token[0] == b"{":
            looks.append(look)
        elif token[0] == b"}":
            looks.pop()
            if len(looks) == 1:
                yield token[0]
                return
        elif word == b"bin":  # the bytes of a picture
            at += max(int(token["number"] or 0), 0)
            found.gaps.add(Gap.PICTURES)
            continue
        elif word == b"ls" and has_labels:  # without its list, a paragraph keeps the label that was saved with it
            yield b"\\li0 "
            continue
        elif word and word != b"u":
            looks[-1] = _changed(look, word, token["number"] != b"0")
        elif (look.hidden or look.deleted) and token[0] != b"\\*":
            if look.hidden and token[0].strip():
                found.gaps.add(Gap.HIDDEN_TEXT)
            continue
        yield token[0]
        if (position := looks[-1].position) != look.position:
            yield _written((marks.END if look.position else "") + position)
    raise CannotRead(Obstacle.DAMAGED)  # it ends before its last brace


def _changed(look: _Look, word: bytes, on: bool) -> _Look:
    match word:
        case b"plain":
            return _Look()
        case b"super" | b"sub" | b"nosupersub":
            return look._replace(position={b"super": marks.RAISED, b"sub": marks.LOWERED}.get(word, "") if on else "")
        case b"v":
            return look._replace(hidden=on)
        case b"deleted":
            return look._replace(deleted=on)
    return look


def _written(text: str) -> bytes:
    return b"{\\uc0%s}" % b"".join(b"\\u%d " % ((ord(char) ^ 0x8000) - 0x8000) for char in text)
