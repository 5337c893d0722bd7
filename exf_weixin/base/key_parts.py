"""Finds the lines of a private key that is not there whole, as in a hunk of a patch or the output of `tail`."""

import re
from collections.abc import Iterator
from itertools import groupby

# A PEM key's first or last line, also with a word diff's marks in it; a PuTTY key's last lines; and the start of an
# Ed25519 or Ed448 key, which is only a line or two.
_SIGNS = r"PRIVATE.{0,20}KEY.{0,20}-----|\bPrivate-(?:Lines: \d|MAC: [0-9a-f]{40})|M[CE].CAQAwBQYDK2V"
_BASE64 = r"(?m)(?<![A-Za-z0-9+/=])(?P<mark>^\+)?[A-Za-z0-9+/=]{24,}+"
# Anything may stand before it, such as grep's line number. After it may come a string's end, or the marks of `cat -A`.
_BASE64_ENDING_A_LINE = _BASE64 + r"(?=(?:\\r)?(?:\\n)?(?:[ \"'`][ \"'`,+\\;)]*)?(?:\^M)?[$\r]?$)"
_FULL_WIDTHS = range(60, 81)  # keys are wrapped at 64 to 76 characters
_LONGER_THAN_A_NAME = 44
# Git repeats an earlier line in a hunk's heading, even one of a key that ended long before.
_HEADING = r"\A(@@@? [-+\d, ]+ @@@? )[A-Za-z0-9+/=]{24,}+(?=\r?\n|\Z)"


def stretches_of(text: str, mask: str) -> Iterator[tuple[str, bool]]:
    """Each with whether it has a part of a key. Call once whole keys are masked."""
    sections = (re.sub(_HEADING, rf"\1{mask}", section) for section in re.split(r"(?m)^(?=@@@? )", text))
    return (("".join(group), is_in_a_key) for is_in_a_key, group in groupby(sections, _is_in_a_key))


def without_key_lines(text: str, mask: str) -> str:
    return re.sub(_BASE64, lambda found: (found["mark"] or "") + mask if _looks_random(found[0]) else found[0], text)


def _is_in_a_key(section: str) -> bool:
    """The middle of any block counts, since nothing says whether that is a key or a certificate."""
    if re.search(_SIGNS, section):  # code that handles keys has these too, but none of a key's lines
        return any(len(each[0]) >= _LONGER_THAN_A_NAME for each in _random(_BASE64, section))
    if re.match(r"@@ -[01]\b", section) or re.search("-----(?:BEGIN|END) ", section):
        return False  # it shows what it is
    lines = _random(_BASE64_ENDING_A_LINE, section)
    return any(
        len(first[0]) in _FULL_WIDTHS and len(second[0]) in _FULL_WIDTHS and _lines_apart(first, third) == 2
        for first, second, third in zip(lines, lines[1:], lines[2:], strict=False)
    )


def _random(pattern: str, section: str) -> list[re.Match[str]]:
    return [each for each in re.finditer(pattern, section) if _looks_random(each[0])]


def _lines_apart(first: re.Match[str], later: re.Match[str]) -> int:
    return first.string.count("\n", first.end(), later.start())


def _looks_random(letters: str) -> bool:
    """Two in five are capitals in Base64. A path or a name has far fewer, and a hash has only one letter case."""
    return not letters.isupper() and 6 * sum(map(str.isupper, letters)) >= len(letters)
