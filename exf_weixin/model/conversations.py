"""Whatever can be written to or asked about."""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple


class Lane(NamedTuple):
    """A conversation's address. Its jobs run one after the other."""

    contact: str
    agent_id: str
    track: str = ""  # empty for the agent's chat; otherwise a key that means nothing by itself

    @property
    def chat(self) -> "Lane":
        return Lane(self.contact, self.agent_id)


class ConversationKind(StrEnum):
    CHAT = "chat"
    SESSION = "session"  # of a terminal, or picked from the list
    SCHEDULE = "schedule"  # one run
    TASK = "task"  # that a teammate was given
    TRIAL = "trial"  # in a copy of a project. Once that is removed, it has no directory


class Conversation(NamedTuple):
    """Where a message runs. `/new`, `/cwd` and `/codex N` open another in the lane, so waiting messages keep theirs."""

    id: int = 0
    history_id: int = 0
    origin: str = ""  # the agent's configured kind and directory when this was opened
    cwd: str | None = None
    session_id: str | None = None
    pinned: bool = False  # a session that the owner chose: never replaced by a new one
    options: Mapping[str, str] = {}  # set with /config
    lane: Lane = Lane("", "")
    kind: ConversationKind = ConversationKind.CHAT
    name: str = ""  # empty for a chat, which goes by its agent's alias
    holds_name: bool = False  # otherwise the name is free for another, and only a quote reaches this one
    program: str = ""  # the preset whose terminal began it. It then belongs to no configured agent
    in_terminal: bool = False
    phone_waits: bool = False  # the phone has taken part since a person last began a turn at the desk
    used_at: float = 0
    schedule_id: int | None = None  # of which it is a run
    host: str = ""  # that has its directory; empty for this computer

    @property
    def place(self) -> str:
        return place_of(self.host, self.cwd)


def place_of(host: str, directory: str | None) -> str:
    """A directory as people write it: `box:/srv/api` on another computer."""
    return f"{host}:{directory}" if host and directory else directory or ""


class NameEntry(NamedTuple):
    """As much of a conversation as it takes to read a mention, for which every message needs them all."""

    name: str
    lane: Lane
    conversation_id: int
    program: str
    is_session: bool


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
