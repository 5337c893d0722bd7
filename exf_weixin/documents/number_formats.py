"""Rewrites the number formats that anydoc would misread. For one that it does not know, it shows the bare number."""

import re
from datetime import date, timedelta
from typing import NamedTuple

_TOKEN = re.compile(r'"[^"]*"|\[[^]]*\]|[\\_*].|上午/下午|a{3,4}|.', re.DOTALL)
_COLOUR = re.compile(r"(?i)\[(red|green|blue|cyan|magenta|yellow|black|color ?\d+)\]")
# Chinese Excel's way to write a point that is only drawn, as in 0!.0,"万". Other programs escape it when they save.
_DRAWN_POINT = re.compile(r'(?<=[0#])(?:\\?!|"!")\\?\.(?=[0#])')
# As in .00, by which anydoc would show 12.5 as .50.
_NO_WHOLE_PART = re.compile(r'^((?:"[^"]*"|\[(?![hHmMsS]+])[^]]*]|[\\_*].|[ $(+-])*)(?=\.[0#?])')
_PADDING = re.compile(r"_.|\\? ")
_FRACTION = re.compile(r"(?i)s]?\\?\.(0{1,3})")
_LITERAL = re.compile(r'"[^"]*"|\\[^.]|\[\$[^]]*]')  # such as the s of the currency Rs.
TENTHS_ID, TENTHS_CODE = 47, "mm:ss.0"  # built in


class FineTime(NamedTuple):
    """A format with fractions of a second, which anydoc would round away."""

    digits: int
    is_duration: bool

    def shown(self, days: float, epoch: date) -> str:
        """As anydoc writes a time, and then the fraction."""
        seconds, fraction = divmod(round(abs(days) * 86_400 * 10**self.digits), 10**self.digits)
        hours, rest = seconds // 3600, f"{seconds // 60 % 60:02}:{seconds % 60:02}.{fraction:0{self.digits}}"
        if self.is_duration or days < 0:
            return f"{'-' * (days < 0)}{hours}:{rest}"
        return f"{f'{epoch + timedelta(hours // 24)} ' if hours >= 24 else ''}{hours % 24:02}:{rest}"


def fine_time(code: str) -> FineTime | None:
    bare = _LITERAL.sub("", code)
    found = _FRACTION.search(bare)
    return FineTime(len(found[1]), bool(re.search(r"(?i)\[[hms]+]", bare))) if found else None


def mended(code: str, *, may_grow: bool = True) -> str:
    sections = [""]
    for token in _TOKEN.findall(_DRAWN_POINT.sub(r"\\.", code)):
        if token == ";":
            sections.append("")
        elif token.startswith("aaa"):  # a weekday
            sections[-1] += "ddd"
        elif token != "上午/下午" and not token.lower().startswith("[dbnum"):
            bare_sign = len(token) == 1 and not token.isascii()  # ¥, 元, 年
            sections[-1] += f'"{token}"' if bare_sign and may_grow else token
    if (whole := [_NO_WHOLE_PART.sub(r"\1#", section) for section in sections]) != sections:
        if not may_grow:
            return ""  # the bare number
        sections = whole
    if len(sections) > 1 and _COLOUR.search(sections[1]) and _look(sections[0]) == _look(sections[1]):
        sections[1] = _COLOUR.sub("-", sections[1], count=1)  # only its colour says that the number is negative
    return ";".join(sections)


def _look(section: str) -> str:
    return _PADDING.sub("", _COLOUR.sub("", section))
