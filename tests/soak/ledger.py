"""What the people in a soak did, to hold against what the phone and the agents saw."""

import itertools
from collections import Counter
from dataclasses import dataclass, field

GUEST, STRANGER = "o9Guest@im.wechat", "o9Stranger@im.wechat"
ACP = "dev"


@dataclass
class Message:
    tag: str  # its text starts with this, and no other's does
    contact: str
    agent: str
    injected: bool = False
    asks: bool = False  # the agent will ask for permission, and answer with the outcome in place of an echo
    key: str = ""
    form: str = ""  # "draft", "file" or "quote"


@dataclass
class Ledger:
    messages: list[Message] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    files: list[bytes] = field(default_factory=list)
    held: set[str] = field(default_factory=set)  # this and the next two by key
    retries: Counter[str] = field(default_factory=Counter)
    discarded: set[str] = field(default_factory=set)
    approvals: Counter[str] = field(default_factory=Counter)  # by tag
    totals: Counter[str] = field(default_factory=Counter)
    _numbers: itertools.count = field(default_factory=itertools.count)

    def new_tag(self):
        return f"m{next(self._numbers)}."
