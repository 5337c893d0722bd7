"""Finds the lines of a private key in text that lacks its first line, as a hunk of a patch or `tail` may."""

import re

_LAST_LINES = r"-----END [A-Z0-9 ]{0,30}PRIVATE KEY|\bPrivate-(?:Lines: \d|MAC: [0-9a-f]{40})"
# A line may have a patch's mark, be indented, or stand in a program's quotes.
_START, _END = r"^[-+ ]{0,2}[ \t\"'`]*+", r"(?=(?:\\r)?(?:\\n)?(?:[ \"'`][ \"'`,+\\]*)?\r?$)"
_BASE64_LINE = rf"(?m)({_START})[A-Za-z0-9+/=]{{24,}}+{_END}"
# Keys are wrapped at 64, 70 or 76 characters. A hash has only one letter case.
_WRAPPED = r"(?=\S{0,76}[a-z])(?=\S{0,76}[A-Z])[A-Za-z0-9+/]{64}(?:[A-Za-z0-9+/]{6}){0,2}"
_FULL_LINE = rf"(?m){_START}{_WRAPPED}{_END}"
# Git repeats an earlier line in a hunk's heading, even one of a key that ended long before.
_HEADING = r"\A(@@@? [-+\d, ]+ @@@? )[A-Za-z0-9+/=]{24,}+(?=\r?\n|\Z)"


def without_key_parts(text: str, mask: str) -> str:
    """Call once whole keys are masked."""
    sections = (re.sub(_HEADING, rf"\1{mask}", section) for section in re.split(r"(?m)^(?=@@@? )", text))
    return "".join(re.sub(_BASE64_LINE, rf"\1{mask}", each) if _is_in_a_key(each) else each for each in sections)


def _is_in_a_key(section: str) -> bool:
    """The middle of any block counts, since nothing says whether that is a key or a certificate."""
    if re.search(_LAST_LINES, section):
        return True
    shows_what_it_is = re.match(r"@@ -[01]\b", section) or re.search("-----(?:BEGIN|END) ", section)
    return not shows_what_it_is and len(re.findall(_FULL_LINE, section)) > 1
