"""Another computer: what is known of it, its idle connections, and what lost ones may have left running there."""

import re
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from exf_weixin.base.errors import Cause
from exf_weixin.base.files import make_folder, replacing
from exf_weixin.base.reaper import MARK
from exf_weixin.computers import scripts, ssh
from exf_weixin.computers.connection import Connection, Stale

_MOST_IDLE = 2
_PREPARING_SECONDS = 20
# These describe the shell that was asked, and its connection.
_NOT_INHERITED = re.compile(rf"PATH|(OLD)?PWD|SHLVL|_|IFS|(SHELL|BASH)OPTS|SSH_(CLIENT|CONNECTION|TTY)|{MARK}")
_RUN = uuid.uuid4().hex[:12]
_hosts: dict[tuple[Path, str], "Host"] = {}
_served_homes: set[Path] = set()


class Login(NamedTuple):
    home: PurePosixPath
    path: str
    has_gnu_stat: bool
    variables: dict[str, str]  # the others that a terminal there has, such as a key or a proxy


def named(name: str, home: Path) -> "Host":
    """`home` is the connector's."""
    return _hosts.get((home, name)) or _hosts.setdefault((home, name), Host(name, home))


def serve(home: Path) -> None:
    """This process is that home's daemon, so whatever an earlier one left on a host is to be ended."""
    _served_homes.add(home)


class Host:
    """Its methods block, and raise HostError."""

    def __init__(self, name: str, home: Path) -> None:
        self.name, self._home = name, home
        self._idle: list[Connection] = []
        self._login: Login | None = None
        self.known_home = PurePosixPath("~")
        self._abandoned: set[str] = set()
        self._has_ended_earlier_runs = home not in _served_homes

    @property
    def login(self) -> Login:
        if not (login := self._login):
            self.connect()
            return self.login
        return login

    @property
    def storage(self) -> PurePosixPath:
        return self.login.home / ".local" / "state" / "exf-weixin" / _identity(self._home)

    def new_mark(self) -> str:
        return f"{self._marks_start()}{_RUN}/{uuid.uuid4().hex[:12]}"

    def abandon(self, mark: str) -> None:
        """Its processes may live on. They are ended before anything else is done there. This does not block."""
        self._abandoned.add(mark)

    def forget_login(self) -> None:
        """The user may be about to install something, and add it to their PATH."""
        self._login = None

    def connect(self) -> None:
        """When this returns, nothing that a lost connection left still runs."""
        self._put_back(self._take())

    @contextmanager
    def beginning(self, begin: Callable[[Connection], None]) -> Iterator[Connection]:
        """Calls `begin` on a connection that works. One that is left in the middle of a call is dropped."""
        connection = self._take(begin)
        try:
            yield connection
        finally:
            self._put_back(connection)

    def _take(self, begin: Callable[[Connection], None] = lambda _: None) -> Connection:
        while True:
            reused = self._reusable()
            connection = reused or Connection(self.name, self.new_mark())
            try:
                self._prepare(connection, is_new=not reused)
                begin(connection)
            except BaseException as error:
                self._put_back(connection)
                if not isinstance(error, Stale | TimeoutError):
                    raise
                if not reused:
                    raise ssh.lost(self.name) from None
                while other := self._reusable():  # they have been idle as long
                    other.close()
            else:
                return connection

    def _reusable(self) -> Connection | None:
        while True:
            try:
                connection = self._idle.pop()
            except IndexError:
                return None
            if connection.is_usable:
                return connection
            connection.close()

    def _put_back(self, connection: Connection) -> None:
        if connection.is_usable and len(self._idle) < _MOST_IDLE:
            self._idle.append(connection)
            return
        if not connection.is_idle:
            self.abandon(connection.mark)
        connection.close()

    def _prepare(self, connection: Connection, *, is_new: bool) -> None:
        abandoned = list(self._abandoned)
        ends = [f"exf_end {mark}" for mark in abandoned]
        if not self._has_ended_earlier_runs:
            ends.append(f"exf_end {self._marks_start()} {self._marks_start()}{_RUN}/")
        if ends:
            _ask(connection, "\n".join(ends))
            self._abandoned.difference_update(abandoned)
            self._has_ended_earlier_runs = True
        if is_outdated := not (login := self._login):
            self._login = login = self._read_login(connection)
            self.known_home = login.home
        if login and (is_new or is_outdated):
            connection.send(scripts.encode(scripts.exports([("PATH", login.path)])))

    def _read_login(self, connection: Connection) -> Login:
        # What a startup file starts is the user's own, and must not be ended with ours.
        fields = _ask(connection, f"unset {MARK} LC_ALL; exf_login").split("\0")
        if len(fields) < 5 or not fields[0].startswith("/"):
            raise ssh.HostError(Cause.HOST_UNREACHABLE, f"{self.name}: it has no POSIX shell with a HOME")
        home, login_path, plain_path, flavour, *assignments = fields
        folders = dict.fromkeys(f"{login_path}:{plain_path}".split(":"))
        path = ":".join(folder for folder in folders if folder.startswith("/"))  # never a project's own `git`
        variables = {
            name: value
            for name, value in (each.partition("=")[::2] for each in assignments)
            if name.isascii() and name.isidentifier() and not _NOT_INHERITED.fullmatch(name)
        }
        return Login(PurePosixPath(home), path, flavour == "gnu", variables)

    def _marks_start(self) -> str:
        return f"{_identity(self._home)}/{'daemon' if self._home in _served_homes else 'other'}/"


def _ask(connection: Connection, script: str) -> str:
    connection.begin_call(script, b"")
    return scripts.decode(b"".join(connection.reply(_PREPARING_SECONDS)))


_identifying = threading.Lock()


def _identity(home: Path) -> str:
    """Tells this home from those on the user's other computers, which may reach the same host."""
    with _identifying:
        if not (path := home / "identity").exists():
            make_folder(home)
            with replacing(path) as file:
                file.write(uuid.uuid4().hex[:12].encode())
        return "".join(filter(str.isalnum, path.read_text(encoding="ascii"))) or "home"
