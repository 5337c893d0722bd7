"""What snapshots know of a turn."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from exf_weixin.model.conversations import Lane

Step = tuple[str, str]  # from one snapshot to another

# The stored names of the slow commands that write a project's files.
UNDOING, REDOING, KEEPING = "undo-agreed", "redo", "trial-keep"


class Gap(StrEnum):
    """Why there is no snapshot."""

    OFF = "off"
    HOME = "home"
    TOO_LARGE = "too_large"
    NO_GIT = "no_git"  # or one that is too old
    GONE = "gone"
    UNREACHABLE = "unreachable"
    DISK_FULL = "disk_full"
    UNFINISHED = "unfinished"  # the prompt could not wait for it
    HEARD_LATE = "heard_late"  # a terminal's turn was under way already
    EXPIRED = "expired"
    FAILED = "failed"


class Difference(NamedTuple):
    """Of one file between two snapshots. The modes are git's."""

    path: str
    old_mode: str
    new_mode: str
    new_blob: str

    @property
    def is_added(self) -> bool:
        return not int(self.old_mode)

    @property
    def is_deleted(self) -> bool:
        return not int(self.new_mode)


class Changeset(NamedTuple):
    """What one turn, or one kept trial, did to a directory."""

    lane: Lane
    conversation_id: int
    directory: str
    began_at: float
    turn_id: int | None = None
    title: str = ""  # where it has no turn
    marks: tuple[str, ...] = ()  # snapshots: each pair is a stretch of work, and between pairs a request waited
    gap: Gap | None = None
    ended_late: bool = False  # so it may hold what others did afterwards
    beside: tuple[str, ...] = ()  # the names of the conversations that worked there at the same time
    spared: tuple[str, ...] = ()  # the files that are known to be their work, or the owner's
    shared: tuple[tuple[str, Sequence[str]], ...] = ()  # each one's name, and the files that both may have changed
    by_command: tuple[str, ...] = ()  # the files that changed while a /sh ran
    file_count: int | None = None
    is_undone: bool = False  # or passed over, if it has a gap
    reversal: tuple[str, ...] = ()  # the step of the last /undo or /redo
    reversing: tuple[str, ...] = ()  # that of one which has begun and not ended
    undone_at: float = 0
    is_settled: bool = False  # another undo came on a later occasion, so /redo asks before it goes on to this one
    id: int = 0

    @property
    def is_open(self) -> bool:
        """Its last stretch has no end yet."""
        return len(self.marks) % 2 == 1

    @property
    def steps(self) -> list[Step]:
        return list(zip(self.marks[::2], self.marks[1::2], strict=False))

    @property
    def steps_back(self) -> list[Step]:
        """What /undo takes or, once it is undone, /redo."""
        if self.reversing:
            return [(self.reversing[0], self.reversing[1])]
        if self.reversal:
            return [(self.reversal[1], self.reversal[0])]
        return [(after, before) for before, after in reversed(self.steps)]
