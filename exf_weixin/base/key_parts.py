"""Finds the lines of a private key in text that lacks its first line, as a hunk of a patch or `tail` may."""

import re

_LAST_LINES = r"-----END [A-Z0-9 ]{0,30}PRIVATE KEY|\bPrivate-(?:Lines: \d|MAC: [0-9a-f]{40})"
# Anything may stand before it, such as grep's line number. Only the end of a program's string may follow it.
_BASE64_ENDING_A_LINE = (
    r"(?m)(?<![A-Za-z0-9+/=])(?P<mark>^\+)?[A-Za-z0-9+/=]{24,}+(?=(?:\\r)?(?:\\n)?(?:[ \"'`][ \"'`,+\\;)]*)?\r?$)"
)
_FULL_WIDTHS = range(60, 81)  # keys are wrapped at 64 to 76 characters
# Git repeats an earlier line in a hunk's heading, even one of a key that ended long before.
_HEADING = r"\A(@@@? [-+\d, ]+ @@@? )[A-Za-z0-9+/=]{24,}+(?=\r?\n|\Z)"


def without_key_parts(text: str, mask: str) -> str:
    """Call once whole keys are masked."""

    def masked(found: re.Match[str]) -> str:
        return (found["mark"] or "") + mask if _looks_random(found[0]) else found[0]

    sections = (re.sub(_HEADING, rf"\1{mask}", section) for section in re.split(r"(?m)^(?=@@@? )", text))
    return "".join(re.sub(_BASE64_ENDING_A_LINE, masked, each) if _is_in_a_key(each) else each for each in sections)


def _is_in_a_key(section: str) -> bool:
    """The middle of any block counts, since nothing says whether that is a key or a certificate."""
    if re.search(_LAST_LINES, section):
        return True
    shows_what_it_is = re.match(r"@@ -[01]\b", section) or re.search("-----(?:BEGIN|END) ", section)
    return not shows_what_it_is and _has_three_full_lines_in_a_row(section)


def _has_three_full_lines_in_a_row(section: str) -> bool:
    """Three are what a hunk shows on each side of a change."""
    found = re.finditer(_BASE64_ENDING_A_LINE, section)
    full = [each for each in found if len(each[0]) in _FULL_WIDTHS and _looks_random(each[0])]
    return any(
        section.count("\n", first.end(), third.start()) == 2 for first, third in zip(full, full[2:], strict=False)
    )


def _looks_random(letters: str) -> bool:
    """Two in five are capitals in Base64. A path or a name has far fewer, and a hash has only one letter case."""
    return not letters.isupper() and 6 * sum(map(str.isupper, letters)) >= len(letters)
