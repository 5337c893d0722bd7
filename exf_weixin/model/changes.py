"""What /diff finds."""

from enum import Enum, auto
from typing import NamedTuple


class Changed(NamedTuple):
    path: str
    added: int | None = None  # None where the lines are not shown: a binary, large or secret file
    removed: int = 0
    is_new: bool = False
    is_unknown: bool = False  # it could not be compared, so it may be unchanged


class Outside(Enum):
    """Why git cannot say what has changed in a directory."""

    NO_REPOSITORY = auto()
    IGNORED = auto()
    UNREADABLE = auto()
