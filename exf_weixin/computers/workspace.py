"""The seam between all that is done in a directory and the computer that holds it.

Every call blocks, and raises OSError. It may be a round trip to another computer, so most take many paths at once.
A path is absolute, or relative to the directory.
"""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from pathlib import PurePath
from typing import NamedTuple

from exf_weixin.model import ShellOrder, ShellRun

MOST_BYTES = 2 * 2**20
INBOX = "inbox"  # in the storage of a host: the attachments that were copied there
TRIALS = "trials"  # the one folder of the storage whose files are the user's


class NoProgram(OSError):
    pass


class Kind(Enum):
    FILE = auto()
    FOLDER = auto()
    LINK = auto()
    OTHER = auto()


class Entry(NamedTuple):
    kind: Kind
    size: int
    mode: int  # the permission bits
    stamp: str  # differs after an edit
    is_flagged_hidden: bool = False  # as Windows and macOS do with AppData and Library
    written_at: float = 0  # by its own computer's clock; 0 if that is not known


class Child(NamedTuple):
    name: str
    is_folder: bool  # or a link to one
    is_link: bool
    is_flagged_hidden: bool = False  # only known of a folder


class Ran(NamedTuple):
    code: int
    output: bytes
    errors: str  # their end
    is_cut: bool = False  # it was ended for printing too much

    @property
    def met_a_full_disk(self) -> bool:
        return any(words in self.errors for words in ("No space left", "Out of diskspace", "quota exceeded"))


class Move(NamedTuple):
    source: str
    target: str
    mode: int | None = None  # to give it first


class Workspace(ABC):
    host: str  # empty for this computer
    directory: PurePath

    @property
    @abstractmethod
    def storage(self) -> PurePath:
        """Our own private folder on that computer."""

    @property
    @abstractmethod
    def user_home(self) -> PurePath: ...

    def path_of(self, typed: str) -> PurePath:
        """Absolute, and with ~ expanded. No round trip."""
        first, _, rest = typed.partition("/")
        return self.user_home / rest.lstrip("/") if first == "~" else self.directory / typed

    def is_same(self, one: PurePath, other: PurePath) -> bool:
        """Whether two real paths may be one file: some file systems ignore letter case. No round trip."""
        return str(one).casefold() == str(other).casefold()

    @abstractmethod
    def at(self, directory: str | PurePath) -> "Workspace":
        """Another directory on the same computer."""

    @abstractmethod
    def run(
        self,
        argv: Sequence[str],
        seconds: float,
        *,
        env: Mapping[str, str] = {},
        stdin: bytes = b"",
        most_bytes: int = MOST_BYTES,
    ) -> Ran:
        """In the directory, and with no inherited GIT_ variable. Raises NoProgram or TimeoutError."""

    @abstractmethod
    def shell(self, order: ShellOrder, stop: threading.Event) -> ShellRun:
        """Give a command, unchanged, to the user's shell in the directory, with no input.

        All that it started ends when it does, when its time is up, when `stop` is set, or when we are gone.
        """

    def login_variables(self) -> Mapping[str, str]:
        """What `shell` gives a command that is not among our own variables."""
        return {}

    @abstractmethod
    def look(self, paths: Sequence[str]) -> list[Entry | None]:
        """None for what is missing. A link is not followed."""

    def flagged_hidden(self, paths: Sequence[str]) -> set[str]:
        return {path for path, entry in zip(paths, self.look(paths), strict=True) if entry and entry.is_flagged_hidden}

    @abstractmethod
    def children(self, folders: Sequence[str]) -> list[list[Child]]:
        """Of each folder, those whose names start with no dot. Empty for one that cannot be read."""

    @abstractmethod
    def resolve(self, paths: Sequence[str]) -> list[PurePath]:
        """Absolute and with every link followed, whether or not they exist."""

    @abstractmethod
    def read(self, path: str) -> Iterator[bytes]: ...

    @abstractmethod
    def heads(self, paths: Sequence[str], limit: int) -> list[bytes]:
        """The first `limit` bytes of each, through links. Empty for what is no regular file, or cannot be read."""

    @abstractmethod
    def names_starting(self, prefix: str) -> list[str]:
        """In the directory itself, hidden ones too. Empty if it cannot be read."""

    @abstractmethod
    def put(self, path: str, chunks: Iterable[bytes]) -> None:
        """Privately, and whole or not at all. Missing folders are made."""

    @abstractmethod
    def move(self, moves: Sequence[Move]) -> None:
        """Each in one step, over a file or an empty folder. Missing folders are made."""

    @abstractmethod
    def remove(self, paths: Sequence[str]) -> None:
        """Files, and those of their folders inside the directory that this leaves empty."""

    @abstractmethod
    def remove_tree(self, path: str) -> None: ...

    @abstractmethod
    def free_bytes(self) -> int:
        """On the disk that holds `storage`."""
