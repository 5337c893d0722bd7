"""Conversations with agents, and what their turns produce."""

from collections.abc import Mapping
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from exf_weixin.model.basics import Json


class Conversation(NamedTuple):
    """Where a message runs. `/new`, `/cwd` and `/codex N` open another, so waiting messages keep theirs."""

    id: int = 0
    history_id: int = 0
    origin: str = ""  # the agent's configured kind and directory when this was opened
    cwd: str | None = None
    session_id: str | None = None
    pinned: bool = False  # a chat that the owner chose: never replaced by a new one
    options: Mapping[str, str] = {}  # set with /config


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
    BROKEN_OFF = "broken_off"  # cancelled, refused, filtered or cut off in the middle


class Answer(NamedTuple):
    text: str
    thinking: str = ""
    diffs: str = ""  # the edits that the turn reported
    steps: tuple[Json, ...] = ()
    links: tuple[Path, ...] = ()  # unchecked: the engine decides what may leave
    edited: tuple[str, ...] = ()  # the paths of the files that the turn changed
    ending: Ending = Ending.FINISHED
    notes: tuple[str, ...] = ()  # lines of ours about this turn, shown below the text


class Report(NamedTuple):
    """What a turn did, for /log, /diff, /get and /pass."""

    asked: str = ""
    cwd: str = ""
    steps: tuple[str, ...] = ()  # the latest
    step_count: int = 0
    granted: tuple[str, ...] = ()  # the latest
    grant_count: int = 0
    edited: tuple[str, ...] = ()
    diffs: str = ""
    tool_pictures: tuple[str, ...] = ()


class Option(NamedTuple):
    """One of an agent's own settings. With no `choices`, any value may be tried."""

    id: str
    name: str
    value: str
    choices: tuple[str, ...] = ()
    choice_names: tuple[str, ...] = ()  # what people call each choice, where that differs
    category: str = ""  # "model" or "mode", where its id does not say so


class Chat(NamedTuple):
    """A session that an agent has stored, wherever it was started."""

    id: str
    title: str
    cwd: str
    status: str = ""  # in the agent's own word
    updated_at: float | None = None
