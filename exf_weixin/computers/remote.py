"""A workspace on another computer."""

import errno
import secrets
import stat
import threading
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import PurePath, PurePosixPath

from exf_weixin.computers import remote_shell
from exf_weixin.computers.hosts import Host
from exf_weixin.computers.local import KINDS
from exf_weixin.computers.scripts import MOVING, decode, exports, marked, words
from exf_weixin.computers.workspace import MOST_BYTES, Child, Entry, Kind, Move, NoProgram, Ran, Workspace
from exf_weixin.model import ShellOrder, ShellRun

_SECONDS, _TRANSFER_SECONDS = 60, 3600  # ssh itself notices a connection that has gone silent
_BATCH_CHARS = 30_000  # of paths, which must fit into a command line there
_PART_BYTES = 4 * 2**20
_MOST_LINKS = 40
_NO_DIRECTORY, _NO_PROGRAM = 125, 127


class RemoteWorkspace(Workspace):
    directory: PurePosixPath

    def __init__(self, host: Host, directory: str | PurePath) -> None:
        self._host, self.host, self.directory = host, host.name, PurePosixPath(directory)

    @property
    def storage(self) -> PurePosixPath:
        return self._host.storage

    @property
    def user_home(self) -> PurePosixPath:
        return self._host.login.home

    def at(self, directory: str | PurePath) -> "RemoteWorkspace":
        return RemoteWorkspace(self._host, self.directory / directory)

    def run(
        self,
        argv: Sequence[str],
        seconds: float,
        *,
        env: Mapping[str, str] = {},
        stdin: bytes = b"",
        most_bytes: int = MOST_BYTES,
    ) -> Ran:
        script = f"cd {words(self.directory)} || exit {_NO_DIRECTORY}\n{exports(env.items())}exec {words(*argv)}"
        ran = self._call(script, seconds, stdin, most_bytes)
        if ran.code == _NO_PROGRAM:
            self._host.forget_login()
            raise NoProgram(argv[0])
        if ran.code == _NO_DIRECTORY:
            raise FileNotFoundError(errno.ENOENT, "No such directory", str(self.directory))
        return ran

    def shell(self, order: ShellOrder, stop: threading.Event) -> ShellRun:
        return remote_shell.run(self._host, self.directory, order, stop)

    def login_variables(self) -> Mapping[str, str]:
        return self._host.login.variables

    def look(self, paths: Sequence[str]) -> list[Entry | None]:
        divider, whole, found = uuid.uuid4().hex, [self._whole(path) for path in paths], {}
        is_gnu = self._host.login.has_gnu_stat
        form = ("-c", f"{divider}%f|%s|0|%Y|%y|%n") if is_gnu else ("-f", f"{divider}%Xp|%z|%Xf|%m|%Fm|%N")
        for batch in _batches(dict.fromkeys(path for path in whole if "\0" not in path)):
            for line in decode(self._call(words("exec", "stat", *form, *batch)).output).split(divider)[1:]:
                mode, size, flags, seconds, changed_at, path = line.removesuffix("\n").split("|", 5)
                kind, is_hidden = KINDS.get(int(mode, 16) & 0o170000, Kind.OTHER), bool(int(flags, 16) & stat.UF_HIDDEN)
                entry = Entry(kind, int(size), int(mode, 16) & 0o7777, f"{changed_at}:{size}", is_hidden)
                found[path] = entry._replace(written_at=int(seconds))
        return [found.get(path) for path in whole]

    def flagged_hidden(self, paths: Sequence[str]) -> set[str]:
        """GNU's `stat` reports no flags, so asking it would waste a round trip."""
        return set() if self._host.login.has_gnu_stat else super().flagged_hidden(paths)

    def children(self, folders: Sequence[str]) -> list[list[Child]]:
        listings = decode(self._checked(words("exf_children", *map(self._whole, folders)))).split("//\0")[:-1]
        entries = ([entry.split("/") for entry in listing.split("\0")[:-1]] for listing in listings)
        return [[Child(name, "d" in kind, "l" in kind) for kind, name in listing] for listing in entries]

    def resolve(self, paths: Sequence[str]) -> list[PurePath]:
        """macOS has no `realpath -m`. Each round replaces one link in every path, and most need one round."""
        current, targets = [self.directory / path for path in paths], dict[PurePosixPath, str]()
        for _ in range(_MOST_LINKS):
            unknown = list({part for path in current for part in (path, *path.parents[:-1])} - targets.keys())
            entries = zip(unknown, self.look([str(part) for part in unknown]), strict=True)
            links = [part for part, entry in entries if entry and entry.kind is Kind.LINK]
            read = decode(self._checked(words("exf_links", *links))).split("\0")[:-1] if links else []
            targets |= dict.fromkeys(unknown, "") | dict(zip(links, read, strict=True))
            if (followed := [_one_step(path, targets) for path in current]) == current:
                return list(current)
            current = followed
        return list(current)

    def read(self, path: str) -> Iterator[bytes]:
        script = words("exec", "cat", self._whole(path))
        with self._host.beginning(lambda connection: connection.begin_call(script, b"")) as connection:
            yield from filter(None, connection.reply(_TRANSFER_SECONDS))
            _raise_for(Ran(connection.code, b"", connection.errors))

    def heads(self, paths: Sequence[str], limit: int) -> list[bytes]:
        """One `head` reads many files, and prints each one's name before it. A file could imitate that line, so a
        random spelling of /dev/null stands between them.
        """
        divider = "/dev/" + "".join(secrets.choice(("/", "./")) for _ in range(64)) + "null"
        whole, heads = [self._whole(path) if "\0" not in path else "/" for path in paths], list[bytes]()
        for batch in _batches(whole, extra=len(divider)):
            parts = self._call(words("exf_heads", limit, divider, *batch)).output.split(
                f"\n==> {divider} <==\n".encode()
            )
            heads += (part[len(path) :].partition(b" <==\n")[2] for path, part in zip(batch, parts[:-1], strict=True))
        return heads

    def names_starting(self, prefix: str) -> list[str]:
        return decode(self._checked(words("exf_names", self._whole(prefix)))).split("\0")[:-1]

    def put(self, path: str, chunks: Iterable[bytes]) -> None:
        target = self.directory / path
        part = words(target.with_name(f".{uuid.uuid4().hex}.part"))
        steps, data = [f"mkdir -p {words(target.parent)}"], bytearray()

        def append(*then: str) -> None:
            script = " && ".join(("umask 077", *steps, f"cat >> {part}", *then))
            self._checked(marked(f"{script} || {{ rm -f {part}; exit 1; }}"), bytes(data), _TRANSFER_SECONDS)

        size = 0
        for chunk in chunks:
            data += chunk
            size += len(chunk)
            if len(data) >= _PART_BYTES:
                append()
                steps.clear()
                data.clear()
        # To `cat`, a connection that breaks looks like the end of the file.
        append(f"[ $(wc -c < {part}) -eq {size} ]", f"mv -f {part} {words(target)}")

    def move(self, moves: Sequence[Move]) -> None:
        lines = (
            words("exf_move", self._whole(source), self._whole(target), "" if mode is None else f"{mode:o}")
            for source, target, mode in moves
        )
        # A call that has not begun in time is repeated. Input is only sent to one that has, so the other does nothing.
        for batch in _batches(lines):
            self._checked(marked("\n".join((MOVING, "read -r go || exit", *batch))), b"\n")

    def remove(self, paths: Sequence[str]) -> None:
        whole = [self.directory / path for path in paths]
        folders = {folder for path in whole for folder in path.parents if self.directory in folder.parents}
        for batch in _batches(map(str, whole)):
            self._checked(words("rm", "-f", *batch))
        for batch in _batches(map(str, sorted(folders, reverse=True))):
            self._call(words("rmdir", *batch))

    def remove_tree(self, path: str) -> None:
        folder = words(self.directory / path)
        script = f"rm -rf {folder} || {{ chmod -R u+rwx {folder}; rm -rf {folder}; }}"
        self._checked(marked(script), seconds=_TRANSFER_SECONDS)

    def free_bytes(self) -> int:
        figures = decode(self._checked(words("df", "-Pk", self.storage))).splitlines()[-1].split()
        percentage = next(position for position, word in enumerate(figures) if word.endswith("%") or word == "-")
        return 1024 * int(figures[percentage - 1])

    def _whole(self, path: str) -> str:
        """Absolute, so that no program takes it for an option."""
        return path if path.startswith("/") else f"{self.directory}/{path}"

    def _call(self, script: str, seconds: float = _SECONDS, given: bytes = b"", most_bytes: int = 2**30) -> Ran:
        output = bytearray()
        with (
            self._host.beginning(lambda connection: connection.begin_call(script, given)) as connection,
            closing(connection.reply(seconds)) as reply,
        ):
            for chunk in reply:
                output += chunk
                if len(output) >= most_bytes:
                    return Ran(1, bytes(output[:most_bytes]), "", is_cut=True)
            return Ran(connection.code, bytes(output), connection.errors)

    def _checked(self, script: str, given: bytes = b"", seconds: float = _SECONDS) -> bytes:
        _raise_for(ran := self._call(script, seconds, given))
        return ran.output


def _raise_for(ran: Ran) -> None:
    if ran.code:
        raise OSError(errno.ENOSPC if ran.met_a_full_disk else errno.EIO, ran.errors.strip().rpartition(": ")[2])


def _one_step(path: PurePosixPath, targets: Mapping[PurePosixPath, str]) -> PurePosixPath:
    """With its first link or `..` followed."""
    for part in (*reversed(path.parents[:-1]), path):
        rest = path.parts[len(part.parts) :]
        if part.name == "..":
            return part.parent.parent.joinpath(*rest)
        if target := targets.get(part):
            return part.parent.joinpath(target, *rest)
    return path


def _batches(texts: Iterable[str], extra: int = 0) -> Iterator[list[str]]:
    batch, size = list[str](), 0
    for text in texts:
        batch.append(text)
        if (size := size + len(text) + extra) > _BATCH_CHARS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
