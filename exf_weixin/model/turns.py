"""Turns, and what they produce."""

from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from exf_weixin.model.basics import Json
from exf_weixin.model.conversations import Lane


class Exchange(NamedTuple):
    """One turn of history."""

    user: str
    assistant: str
    steps: tuple[Json, ...] = ()
    thinking: str = ""
    files: tuple[str, ...] = ()  # the paths of the attachments


class Ending(StrEnum):
    FINISHED = "finished"
    CUT_SHORT = "cut_short"  # by a limit on length or steps
    BROKEN_OFF = "broken_off"  # refused, filtered or cut off in the middle
    STOPPED = "stopped"  # by a person


class Answer(NamedTuple):
    text: str
    thinking: str = ""
    diffs: str = ""  # the edits that the turn reported
    steps: tuple[Json, ...] = ()
    links: tuple[Path, ...] = ()  # unchecked: the engine decides what may leave
    edited: tuple[str, ...] = ()  # the paths of the files that the turn changed
    ending: Ending = Ending.FINISHED
    notes: tuple[str, ...] = ()  # lines of ours about this turn, shown below the text
    last_message: str = ""  # the part of `text` that the agent said last, where it says several things in a turn


class Plan(NamedTuple):
    """Where an agent is in its own list of steps."""

    position: int
    total: int
    title: str


class Report(NamedTuple):
    """What a turn has done so far."""

    steps: tuple[str, ...] = ()  # the latest
    step_count: int = 0
    granted: tuple[str, ...] = ()  # the latest
    grant_count: int = 0
    edited: tuple[str, ...] = ()
    plan: Plan | None = None
    not_granted: tuple[str, ...] = ()  # the latest requests that are open, or ended without a yes
    answered_in_a_file: bool = False  # for its length, so only a preview is stored
    changed: tuple[str, ...] = ()  # by its snapshots, where `edited` is by its own word; the first of many
    changed_count: int | None = None

    @property
    def files(self) -> tuple[str, ...]:
        return self.edited if self.changed_count is None else self.changed

    @property
    def file_count(self) -> int:
        return len(self.edited) if self.changed_count is None else self.changed_count

    @property
    def last_step(self) -> str:
        return self.steps[-1] if self.steps else ""


class TurnRecord(NamedTuple):
    """A turn's row, without its long texts."""

    lane: Lane
    conversation_id: int
    began_at: float
    task: str = ""  # the start of the words that began it
    cwd: str = ""
    is_command: bool = False  # one of the agent's own, such as /usage, whose output is not "the last answer"
    ended_at: float | None = None
    ending: Ending | None = None
    report: Report = Report()
    id: int = 0  # until it is stored
    job_key: str | None = None  # of the job that began it
    took_in_text: bool = False  # a page, a search result, a document or a picture


class TurnOutput(NamedTuple):
    answer: str = ""
    diffs: str = ""
    pictures: tuple[str, ...] = ()  # that its tools returned, in the outbox folder
