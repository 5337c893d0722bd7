"""A workspace on this computer."""

import errno
import os
import shutil
import stat
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath
from typing import IO

from exf_weixin.base.files import find_program, is_flagged_hidden, make_folder, once_unshared, replacing, user_path
from exf_weixin.base.secret_files import start_of
from exf_weixin.computers import local_shell
from exf_weixin.computers.workspace import MOST_BYTES, Child, Entry, Kind, Move, NoProgram, Ran, Workspace
from exf_weixin.model import ShellOrder, ShellRun

KINDS = {stat.S_IFREG: Kind.FILE, stat.S_IFDIR: Kind.FOLDER, stat.S_IFLNK: Kind.LINK}
_ERROR_BYTES = 2000


class LocalWorkspace(Workspace):
    host = ""
    directory: Path

    def __init__(self, directory: str | PurePath, storage: Path | None = None) -> None:
        """`storage` can be left out where it is only looked into."""
        self.directory, self._storage = Path(directory), storage

    @property
    def storage(self) -> Path:
        assert self._storage
        return self._storage

    @property
    def user_home(self) -> Path:
        return Path.home()

    def path_of(self, typed: str) -> Path:
        return self.directory / user_path(typed)

    def is_same(self, one: PurePath, other: PurePath) -> bool:
        try:
            return Path(one).samefile(other)
        except (OSError, ValueError):
            return False

    def at(self, directory: str | PurePath) -> "LocalWorkspace":
        return LocalWorkspace(self.directory / directory, self._storage)

    def run(
        self,
        argv: Sequence[str],
        seconds: float,
        *,
        env: Mapping[str, str] = {},
        stdin: bytes = b"",
        most_bytes: int = MOST_BYTES,
    ) -> Ran:
        if not (program := find_program(argv[0])):
            raise NoProgram(argv[0])
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        is_late, errors = threading.Event(), bytearray()
        with (
            _file_with(stdin) as given,
            subprocess.Popen(
                [program, *argv[1:]],
                cwd=self.directory,
                env={**inherited, **env},
                stdin=given,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            ) as process,
        ):

            def give_up() -> None:
                is_late.set()
                process.kill()

            assert process.stdout
            (watchdog := threading.Timer(seconds, give_up)).start()
            (draining := threading.Thread(target=keep_the_end, args=(process.stderr, errors))).start()
            output = process.stdout.read(most_bytes)
            if is_cut := len(output) == most_bytes:
                process.kill()
            process.wait()
            watchdog.cancel()
            draining.join()
        if is_late.is_set() and process.returncode:
            raise TimeoutError(argv[0])
        return Ran(process.returncode, output, errors.decode(errors="replace"), is_cut)

    def shell(self, order: ShellOrder, stop: threading.Event) -> ShellRun:
        return local_shell.run(self.directory, order, stop)

    def look(self, paths: Sequence[str]) -> list[Entry | None]:
        folder = str(self.directory)
        return [_entry(os.path.join(folder, path)) for path in paths]  # noqa: PTH118 - thrice as fast, for 50,000

    def children(self, folders: Sequence[str]) -> list[list[Child]]:
        return [_children(self.directory / folder) for folder in folders]

    def resolve(self, paths: Sequence[str]) -> list[PurePath]:
        return [Path(os.path.realpath(self.directory / path)) for path in paths]

    def read(self, path: str) -> Iterator[bytes]:
        with (self.directory / path).open("rb") as file:
            yield from iter(lambda: file.read(2**20), b"")

    def heads(self, paths: Sequence[str], limit: int) -> list[bytes]:
        return [start_of(self.directory / path, limit) for path in paths]

    def names_starting(self, prefix: str) -> list[str]:
        with suppress(OSError, ValueError):
            return [path.name for path in self.directory.iterdir() if path.name.startswith(prefix)]
        return []

    def put(self, path: str, chunks: Iterable[bytes]) -> None:
        make_folder((target := self.directory / path).parent)
        with replacing(target) as file:
            file.writelines(chunks)

    def move(self, moves: Sequence[Move]) -> None:
        for move in moves:
            source, target = self.directory / move.source, self.directory / move.target
            if move.mode is not None:
                source.chmod(move.mode)
            target.parent.mkdir(parents=True, exist_ok=True)
            if target.is_dir() and not target.is_symlink():
                target.rmdir()
            _unprotect(target)
            _replace(source, target)

    def remove(self, paths: Sequence[str]) -> None:
        for path in (self.directory / each for each in paths):
            _unprotect(path)
            path.unlink(missing_ok=True)
            with suppress(OSError):
                for folder in path.parents:
                    if self.directory not in folder.parents:
                        break
                    folder.rmdir()

    def remove_tree(self, path: str) -> None:
        if os.path.lexists(folder := self.directory / path):
            shutil.rmtree(folder, onerror=_remove_read_only)

    def free_bytes(self) -> int:
        return shutil.disk_usage(self.storage).free


def _entry(path: str) -> Entry | None:
    try:
        found = os.lstat(path)
    except (OSError, ValueError):
        return None
    kind = KINDS.get(stat.S_IFMT(found.st_mode), Kind.OTHER)
    stamp = f"{found.st_mtime_ns}:{found.st_size}"
    return Entry(kind, found.st_size, stat.S_IMODE(found.st_mode), stamp, is_flagged_hidden(found), found.st_mtime)


def _children(folder: Path) -> list[Child]:
    with suppress(OSError, ValueError), os.scandir(folder) as entries:
        return [_child(entry) for entry in entries if not entry.name.startswith(".")]
    return []


def _child(entry: os.DirEntry[str]) -> Child:
    try:
        is_folder, is_link = entry.is_dir(), entry.is_symlink()
        return Child(entry.name, is_folder, is_link, is_folder and not is_link and is_flagged_hidden(entry.stat()))
    except OSError:  # such as a link to itself
        return Child(entry.name, is_folder=False, is_link=True)


def _unprotect(path: Path) -> None:
    """Windows neither replaces nor removes a read-only file."""
    if sys.platform == "win32":
        with suppress(OSError):
            if stat.S_ISREG(path.lstat().st_mode):
                path.chmod(stat.S_IWRITE)


def _replace(source: Path, target: Path) -> None:
    try:
        once_unshared(lambda: source.replace(target))
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        shutil.move(source, target)  # into a folder that is mounted from another disk


def _remove_read_only(remove: Callable[..., object], path: str, fault: object) -> None:
    """As git's objects are on Windows, and the folders of some tools' caches."""
    Path(path).parent.chmod(0o700)
    if not Path(path).is_symlink():
        Path(path).chmod(0o700)
    remove(path)


def keep_the_end(stream: IO[bytes], kept: bytearray) -> None:
    while chunk := os.read(stream.fileno(), _ERROR_BYTES):
        kept[:] = (kept + chunk)[-_ERROR_BYTES:]


@contextmanager
def _file_with(data: bytes) -> Iterator[IO[bytes] | int]:
    """Not a pipe, which could fill up while we wait for the output."""
    if not data:
        yield subprocess.DEVNULL
        return
    with tempfile.TemporaryFile() as file:
        file.write(data)
        file.seek(0)
        yield file
