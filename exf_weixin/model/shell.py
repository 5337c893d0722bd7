"""A command that the owner has typed for the shell."""

from collections.abc import Collection
from enum import StrEnum
from typing import NamedTuple


class ShellOrder(NamedTuple):
    command: str
    seconds: float
    mark: str  # set on its processes, so that they can be found and ended
    withheld: Collection[str] = ()  # variables of ours that they must not inherit


class ShellEnding(StrEnum):
    EXITED = "exited"
    LEFT_SOME = "left_some"  # it exited, and what it had left running was ended
    TIMED_OUT = "timed_out"
    FLOODED = "flooded"
    STOPPED = "stopped"
    NO_DIRECTORY = "no_directory"
    NOT_STARTED = "not_started"  # the output says why
    LOST = "lost"  # it may have run


class ShellRun(NamedTuple):
    ending: ShellEnding
    code: int = 0
    output: str | None = ""  # both streams; of a long one, its two ends. None if it is no text
    cause: str = ""  # a Cause, if its host could not be reached


NO_EDITOR = {"GIT_EDITOR": "false", "GIT_SEQUENCE_EDITOR": "false"}  # nobody could close one
