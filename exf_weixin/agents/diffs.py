"""An edit as a person reads it."""

import difflib

_COMPARED_LINES = 3000  # difflib is quadratic at worst


def unified(path: str, old: str | None, new: str) -> str:
    """`old` is None for a new file. Never a summary: what is too long to compare is shown as replaced whole."""
    before, after = _lines(old or ""), _lines(new)
    if max(len(before), len(after)) <= _COMPARED_LINES:
        body = list(difflib.unified_diff(before, after, lineterm=""))[2:]
    else:
        body = [*(f"-{line}" for line in before), *(f"+{line}" for line in after)]
    return "\n".join((f"--- {'/dev/null' if old is None else path}", f"+++ {path}", *body))


def _lines(text: str) -> list[str]:
    """Not `splitlines`, which would swallow control characters that the reader must see."""
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []
