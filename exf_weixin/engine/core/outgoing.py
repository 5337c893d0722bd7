"""Files on their way out. Each is copied to the outbox folder first, so that later changes cannot lose it."""

import mimetypes
import stat
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path

from exf_weixin.base.files import is_hidden, is_on_another_share, make_folder, replacing, safe_name, user_path
from exf_weixin.base.home import Home
from exf_weixin.base.secret_files import holds_private_key
from exf_weixin.model import MAX_FILE_BYTES
from exf_weixin.phrases import about_files
from exf_weixin.store.faults import Fault, fault_of


class TooLarge(Exception):
    pass


class CannotRead(Exception):
    """The file itself is at fault."""


class NotSent(Exception):
    """Its text tells the reader why."""


class NotStored(NotSent):
    """The copy could not be written."""

    def __init__(self, name: str, error: OSError) -> None:
        super().__init__(about_files.file_not_stored(name, full=fault_of(error) is Fault.FULL))
        self.error = error


def stage(home: Home, name: str, chunks: Iterable[bytes]) -> str:
    """Returns the copy's name in the outbox folder. Raises TooLarge or NotStored."""
    staged = f"{uuid.uuid4().hex}-{safe_name(name)}"
    try:
        make_folder(home.outbox)
        with replacing(home.outbox / staged) as file:
            for chunk in chunks:
                if file.tell() + len(chunk) > MAX_FILE_BYTES:
                    raise TooLarge
                file.write(chunk)
    except OSError as error:
        raise NotStored(name, error) from None
    return staged


def shown_name(staged: str) -> str:
    return staged.partition("-")[2]


def stage_file(home: Home, path: Path) -> str:
    """Raises TooLarge, CannotRead or NotStored."""
    return stage(home, path.name, _chunks(path))


def _chunks(path: Path) -> Iterator[bytes]:
    try:
        if not stat.S_ISREG((found := path.stat()).st_mode):
            raise CannotRead("it is not a regular file")
        if found.st_size > MAX_FILE_BYTES:
            raise TooLarge
        with path.open("rb") as source:
            yield from iter(lambda: source.read(2**20), b"")
    except OSError as error:
        raise CannotRead(error.strerror) from None


def stage_media(home: Home, data: bytes, mime_type: str) -> str:
    """A picture or sound that an agent made. Raises NotSent."""
    stem = {"image": about_files.PICTURE, "audio": about_files.SOUND}.get(mime_type.partition("/")[0], about_files.FILE)
    name = stem + (mimetypes.guess_extension(mime_type) or "")
    try:
        return stage(home, name, [data])
    except TooLarge:
        raise NotSent(about_files.file_too_large(name)) from None


def stage_again(home: Home, staged: str) -> str:
    """A second copy, since sending one deletes it. Raises NotSent."""
    try:
        return stage(home, shown_name(staged), _chunks(home.outbox / staged))
    except CannotRead:
        raise NotSent(about_files.file_missing(shown_name(staged))) from None


def stage_text(home: Home, name: str, text: str) -> str:
    """With a byte order mark, without which phones read Chinese as GBK. Raises NotSent."""
    try:
        return stage(home, name, [text.encode("utf-8-sig", errors="replace")])
    except TooLarge:
        raise NotSent(about_files.file_too_large(name)) from None


def stage_from_directory(
    home: Home, directory: str | None, path: Path, *, inbox: Path | None = None, hidden_too: bool = False
) -> str:
    """`hidden_too` is for a path that the owner has typed in full. `inbox` is the configured one. Raises NotSent."""
    try:
        return stage_file(home, _allowed(home, directory, path, inbox or home.root / "inbox", hidden_too))
    except TooLarge:
        raise NotSent(about_files.file_too_large(path.name)) from None
    except CannotRead:
        raise NotSent(about_files.file_missing(path.name)) from None


def _allowed(home: Home, directory: str | None, path: Path, inbox: Path, hidden_too: bool) -> Path:
    """Only a file whose real path is inside `directory`, and never the connector's own secrets."""
    if not directory:
        raise NotSent(about_files.file_outside(path.name))
    try:
        root = Path(directory).resolve()
        wanted = root / user_path(path)
        if is_on_another_share(wanted, root) or not (real := wanted.resolve()).is_relative_to(root):
            raise NotSent(about_files.file_outside(path.name))
        received = _same(real.parent, inbox) and not _same(inbox, home.root) and not _same(real, home.config)
        if not received and is_ours(home, real):
            raise NotSent(about_files.file_outside(path.name))
        below = (real,) if received else (real, *real.parents)[: len(real.relative_to(root).parts)]
        if not hidden_too and any(map(is_hidden, below)):
            raise NotSent(about_files.file_hidden(real.relative_to(root).as_posix()))
        if not hidden_too and holds_private_key(real):
            raise NotSent(about_files.file_has_key(real.relative_to(root).as_posix()))
    except (OSError, ValueError, RuntimeError):
        raise CannotRead from None
    return real


def is_ours(home: Home, real: Path) -> bool:
    root = home.root.resolve()
    every_instance = root.parent.parent if root.parent.name == "instances" else root
    return any(_same(path, own) for path in (real, *real.parents) for own in (every_instance, home.config))


def _same(one: Path, other: Path) -> bool:
    """By identity, not by name: some file systems ignore letter case."""
    return one.exists() and other.exists() and one.samefile(other)
