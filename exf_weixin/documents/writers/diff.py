"""Patches as a coloured PDF of a phone's width. The text is JSON: a title, and each file's heading and patch."""

import json
import re
import unicodedata
from collections.abc import Iterator

from exf_weixin.base.text import CONTROLS
from exf_weixin.documents.writers.typesetting import typeset
from exf_weixin.model.documents import CannotWrite, Hindrance

Row = tuple[str, str, list[str]]  # its mark, its line number, and its text as it wraps

_MOST_LINES = 6000
_EMS = 30  # the room for a line's text in diff.typ
_NARROW = 0.603  # in ems
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@ ?(.*)")
_NAMES = re.compile(r"(?m)^--- .*\n\+\+\+ .*\n(?=@@)")
_UNWANTED = ("diff --git ", "index ", "new file mode 100644", "deleted file mode ")


def write(text: str) -> bytes:
    given = json.loads(text)
    parts = [(_shown(heading), list(_rows(patch))) for heading, patch in given["files"]]
    if sum(1 + sum(len(lines) for _, _, lines in rows) for _, rows in parts) > _MOST_LINES:
        raise CannotWrite(Hindrance.TOO_BIG)
    return typeset(
        "diff.typ", {"title": _shown(given["title"]), "files": [(_wrapped(name), rows) for name, rows in parts]}
    )


def _rows(patch: str) -> Iterator[Row]:
    old = new = 0
    for line in _NAMES.sub("", patch).split("\n"):
        mark = line[:1]
        if hunk := _HUNK.match(line):
            old, new = int(hunk[1]), int(hunk[2])
            if new > 1:  # some lines are left out here
                yield "@", "…", _wrapped(_shown(hunk[3]))[:1]
        elif mark in ("+", "-", " "):
            yield mark, str((old if mark == "-" else new) or ""), _wrapped(_shown(line[1:]))
            old += bool(old) and mark != "+"
            new += bool(new) and mark != "-"
        elif line and not line.startswith(_UNWANTED):
            yield "@", "", _wrapped(_shown(line))


def _shown(text: str) -> str:
    """A character that would hide or reorder others is spelled out."""
    text = text.removesuffix("\r").removeprefix("\ufeff").expandtabs(4)
    unprintable = f"{CONTROLS.pattern}|[\n\u200b\u2028\u2029\ud800-\udfff\ufffe\uffff]"
    return re.sub(unprintable, lambda found: found[0].encode("unicode_escape").decode(), text)


def _wrapped(text: str) -> list[str]:
    """Code has no place where typst would break it well. What goes on is indented a little more than its start."""
    indent = " " * min(len(text) - len(text.lstrip(" ")) + 2, 14)
    lines, line, used = [], "", 0.0
    for character in text.rstrip(" "):
        if used + (width := _width(character)) > _EMS:
            word = re.search(r"(?<=[^\w])[A-Za-z0-9_]{1,16}$", line) if re.match(r"(?a)\w", character) else None
            end = word.start() if word else len(line)
            lines.append(line[:end])
            line = indent + line[end:]
            used = len(line) * _NARROW
        line += character
        used += width
    return [*lines, line]


def _width(character: str) -> float:
    if unicodedata.combining(character):
        return 0
    if character < "\u0530":
        return _NARROW
    return 1.25 if unicodedata.category(character) == "So" else 1
