"""Files on their way out. Each is copied to the outbox folder first, so that later changes cannot lose it."""

import mimetypes
import stat
import uuid
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path, PurePath

from exf_weixin.base.files import is_on_another_share, make_folder, replacing, safe_name
from exf_weixin.base.home import Home
from exf_weixin.base.secret_files import has_key_name
from exf_weixin.computers import secret_files
from exf_weixin.computers.ssh import HostError
from exf_weixin.computers.workspace import INBOX, TRIALS, Kind, Workspace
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
    home: Home, workspace: Workspace | None, path: str, *, inbox: Path | None = None, hidden_too: bool = False
) -> str:
    """`hidden_too` is for a path that the owner has typed in full. `inbox` is the configured one. Raises NotSent."""
    name = PurePath(path).name
    if not workspace:
        raise NotSent(about_files.file_outside(name))
    try:
        real = _allowed(home, workspace, path, inbox or home.root / "inbox", hidden_too)
        return stage(home, real.name, _chunks_from(workspace, str(real)))
    except TooLarge:
        raise NotSent(about_files.file_too_large(name)) from None
    except (CannotRead, OSError, ValueError) as error:
        if isinstance(error.__cause__ or error, HostError):
            raise NotSent(about_files.file_out_of_reach(name, workspace.host)) from None
        raise NotSent(about_files.file_missing(name)) from None


def _chunks_from(workspace: Workspace, real: str) -> Iterator[bytes]:
    try:
        (entry,) = workspace.look([real])
        if not entry or entry.kind is not Kind.FILE:
            raise CannotRead("it is not a regular file")
        if entry.size > MAX_FILE_BYTES:
            raise TooLarge
        yield from workspace.read(real)
    except OSError as error:
        raise CannotRead(error.strerror) from error


def _allowed(home: Home, workspace: Workspace, path: str, inbox: Path, hidden_too: bool) -> PurePath:
    """Only a file whose real path is inside the directory, and never the connector's own secrets."""
    outside = NotSent(about_files.file_outside(PurePath(path).name))
    if is_on_another_share(wanted := workspace.path_of(path), workspace.directory):
        raise outside
    received_in = workspace.storage / INBOX if workspace.host else inbox
    root, real, real_inbox = workspace.resolve([".", str(wanted), str(received_in)])
    if not real.is_relative_to(root):
        raise outside
    same = workspace.is_same
    in_the_inbox = same(real.parent, real_inbox)
    received = in_the_inbox and not same(inbox, home.root) and not same(real, home.config)
    if not received and ours(home, workspace)(real):
        raise outside
    if not hidden_too and secret_files.hidden(workspace, [real], real.parent if received else root):
        raise NotSent(about_files.file_hidden(real.relative_to(root).as_posix()))
    if not hidden_too and (has_key_name(wanted) or has_key_name(real)):
        raise NotSent(about_files.file_has_key_name(real.relative_to(root).as_posix()))
    if not hidden_too and secret_files.holding_keys(workspace, [str(real)]):
        raise NotSent(about_files.file_has_key(real.relative_to(root).as_posix()))
    return real


def ours(home: Home, workspace: Workspace) -> secret_files.IsPrivate:
    """Tells the connector's own files on that computer by their real paths. Its first answer may block."""

    @cache
    def places() -> tuple[list[PurePath], PurePath]:
        (storage,) = workspace.resolve([str(workspace.storage)])
        every_instance = storage.parent.parent if storage.parent.name == "instances" else storage
        return [every_instance, *(() if workspace.host else [home.config])], storage / TRIALS

    def is_ours(real: PurePath) -> bool:
        own, trials = places()
        if trials in real.parents:
            return False
        return any(workspace.is_same(path, each) for path in (real, *real.parents) for each in own)

    return is_ours
