"""One line of `doctor`'s report."""

from typing import NamedTuple


class Check(NamedTuple):
    name: str
    ok: bool
    detail: str
    fix: str | None = None
