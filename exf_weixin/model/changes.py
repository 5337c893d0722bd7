"""What /diff finds."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple


class Changed(NamedTuple):
    path: str
    added: int | None = None  # None where the lines are not shown: a binary, large or secret file
    removed: int = 0
    is_new: bool = False
    is_unknown: bool = False  # it could not be compared, so it may be unchanged
    is_folded: bool = False  # a lock file, whose lines come only when it is asked for


class Changes(NamedTuple):
    files: list[Changed]
    patches: dict[str, str]  # by path, masked; only of the files that may be shown
    whole: bool = True
    ignored: Sequence[str] = ()  # changed too, but followed by neither git nor a snapshot

    @property
    def patch(self) -> str:
        return "".join(self.patches.get(file.path, "") for file in self.files)


class Outside(Enum):
    """Why git cannot say what has changed in a directory."""

    NO_REPOSITORY = auto()
    IGNORED = auto()
    UNREADABLE = auto()
