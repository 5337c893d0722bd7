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
_FONT = re.compile(rb"\\f(\d+)(?:\s*\\[a-z]+\d*|\s*\{\\\*[^{}]*\}){1,10}\s*([A-Z][\w ]{0,40})[;{]")
_NOT_TEXT = (b"\\*", b"\\fonttbl", b"\\stylesheet", b"\\pict")
_LABELS = {b"header": about_documents.HEADER, b"footer": about_documents.FOOTER, b"annotation": about_documents.COMMENT}


class _Look(NamedTuple):
    position: str = ""
    hidden: bool = False
    deleted: bool = False


class _Writing(NamedTuple):
    font: str = ""
    is_text: bool = True
    double_byte: bool = False
    stand_ins: int = 1  # how many characters follow a Unicode one, for readers that lack it


def mended(data: bytes, found: Findings) -> bytes:
    # anydoc passes over headers and comments, but it reads footnotes.
    data = _BESIDE_THE_BODY.sub(lambda group: b"{\\footnote " + _written(_LABELS[group[1]]), data)
    data = _SYMBOL_FIELD.sub(lambda field: _written(marks.symbol(field[2].decode(), int(field[1]))) + field[0], data)
    data = re.sub(rb"\\shptxt\b ?", lambda box: box[0] + _written(about_documents.TEXT_BOX), data)
    data = b"".join(_shown(data, found))
    fonts = {number: name.decode() for number, name in _FONT.findall(data) if marks.is_symbol_font(name.decode())}
    return b"".join(_with_symbols(data, fonts)) if fonts else data


def _with_symbols(data: bytes, fonts: dict[bytes, str]) -> Iterator[bytes]:
    """Letters in these symbol fonts become what they show."""
    groups, stand_ins = [_Writing()], 0
    for token in _TOKEN.finditer(data):
        writing, written = groups[-1], token[0]
        font = writing.font if writing.is_text and not writing.double_byte else ""
        if written in (b"{", b"}"):
            groups, stand_ins = [*groups, writing] if written == b"{" else groups[:-1] or groups, 0
        elif token["word"] == b"u":
            stand_ins = writing.stand_ins
            if font:
                written = b"\\u%d " % _signed(marks.in_font(chr(int(token["number"] or 0) & 0xFFFF), font))
        elif written.startswith(b"\\") and not re.fullmatch(rb"\\'[0-9a-fA-F]{2}", written):
            groups[-1] = _switched(writing, token, fonts)
        elif font or stand_ins:
            text = (
                chr(int(written[2:], 16))
                if written.startswith(b"\\")
                else re.sub("[\r\n]", "", written.decode("latin-1"))
            )
            if font and text[stand_ins:]:
                written = b"?" * min(stand_ins, len(text)) + _written(marks.in_font(text[stand_ins:], font))
            stand_ins = max(stand_ins - len(text), 0)
        yield written


def _switched(writing: _Writing, token: re.Match[bytes], fonts: dict[bytes, str]) -> _Writing:
    match token["word"]:
        case b"f" | b"plain":
            return writing._replace(font=fonts.get(token["number"], ""))
        case b"loch" | b"hich" | b"dbch":
            return writing._replace(double_byte=token["word"] == b"dbch")
        case b"uc":
            return writing._replace(stand_ins=max(int(token["number"] or 0), 0))
    return writing._replace(is_text=False) if token[0].strip() in _NOT_TEXT else writing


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
    return b"{\\uc0%s}" % b"".join(b"\\u%d " % _signed(char) for char in text)


def _signed(char: str) -> int:
    return (ord(char) ^ 0x8000) - 0x8000
