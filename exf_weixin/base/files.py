"""Files that only the user can read, written whole or not at all."""

import json
import os
import re
import stat
import sys
import time
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath
from typing import BinaryIO, TypeVar

from exf_weixin.base.errors import UserError
from exf_weixin.base.language import N_
from exf_weixin.model import Json

T = TypeVar("T")

_SHARING_SECONDS = 2
_NAME_BYTES = 150  # leaves room for a prefix under every file system's 255
_IMAGE_SIGNATURES = {
    rb"\x89PNG\r\n\x1a\n": "image/png",
    rb"\xff\xd8\xff": "image/jpeg",
    rb"GIF8[79]a": "image/gif",
    rb"(?s)RIFF....WEBP": "image/webp",
}


def user_path(typed: str | Path) -> Path:
    """With ~ expanded. Unlike Path.expanduser, this leaves a name such as ~$report.docx as it is."""
    if sys.platform == "win32":  # a link such as file:///C:/x leaves a slash before the drive
        typed = re.sub(r"^[/\\](?=[A-Za-z]:)", "", str(typed))
    path = Path(os.path.expanduser(typed))  # noqa: PTH111
    # To Windows, `C:` is wherever this process last was on that drive. To a person, it is the drive.
    return Path(path.drive + os.sep, *path.parts[1:]) if path.drive and not path.root else path


def is_on_another_share(path: PurePath, directory: PurePath) -> bool:
    """Windows signs in to a network share as soon as a path on it is looked at, so ask this first."""
    return path.drive.startswith("\\\\") and path.drive.lower() != directory.drive.lower()


def private_opener(path: str, flags: int) -> int:
    """For `open`. A umask would do the same, but agents would inherit it."""
    return os.open(path, flags, 0o600)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write to a neighbour of `path`, and put it in place only once it is complete and on disk."""
    partial = path.with_name(f".{path.name}.part")
    try:
        with open(partial, "wb", opener=private_opener) as file:
            yield file
            file.flush()
            sync(file.fileno())
        move(partial, path)
    finally:
        with suppress(OSError):  # which would hide the real cause
            partial.unlink()


def sync(descriptor: int) -> None:
    """Wait until what was written would survive a power cut."""
    if sys.platform == "darwin":
        import fcntl

        # There, fsync stops at the drive's cache. Network drives lack this call.
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def move(source: Path, target: Path) -> None:
    """Rename within one folder, durably, so that a row stored afterwards never names a missing file."""
    once_unshared(lambda: source.replace(target))
    _sync_folder(target.parent)


def make_folder(path: Path) -> None:
    """Private and durable, and so is each folder above it that was missing."""
    if not path.is_dir():
        if path.parent != path:
            make_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
        _sync_folder(path.parent)


def restrict_to_user(folder: Path) -> None:
    """On Windows a mode does nothing, and a folder outside the user's profile is open to every other user."""
    if sys.platform == "win32" and (icacls := find_program("icacls")):
        import subprocess

        user = "\\".join(filter(None, (os.environ.get("USERDOMAIN"), os.environ.get("USERNAME"))))
        grants = (word for who in (user, "*S-1-5-18") for word in ("/grant:r", f"{who}:(OI)(CI)F"))  # and the system
        with suppress(OSError):
            subprocess.run(
                [icacls, folder, *grants, "/inheritance:r"],
                capture_output=True,
                check=False,
                creationflags=subprocess.CREATE_NO_WINDOW,
            )


def _sync_folder(path: Path) -> None:
    with suppress(OSError):  # Windows and some network drives cannot
        descriptor = os.open(path, os.O_RDONLY)
        try:
            sync(descriptor)
        finally:
            os.close(descriptor)


def once_unshared(operation: Callable[[], T]) -> T:
    """Windows refuses to replace a file that another process has open, and to open one that is being replaced."""
    deadline = time.monotonic() + _SHARING_SECONDS
    while True:
        try:
            return operation()
        except PermissionError:
            if sys.platform != "win32" or time.monotonic() > deadline:
                raise
            time.sleep(0.005)


def write_json(path: Path, value: Json) -> None:
    # Resolved, so that a config linked from a dotfiles folder stays a link.
    with replacing(path.resolve()) as file:
        file.write(json.dumps(value, ensure_ascii=False, indent=2).encode(errors="backslashreplace") + b"\n")


def read_json(path: Path, code: str, fix: str) -> Json | None:
    """The object in `path`, or None when there is no such file."""
    try:
        value = json.loads(once_unshared(path.read_bytes))
    except FileNotFoundError:
        return None
    except UnicodeDecodeError:
        raise UserError(code, f"{path} is not UTF-8 text. Save it again with the encoding UTF-8.") from None
    except json.JSONDecodeError as error:
        raise UserError(code, f"{path} is not valid JSON: {_json_fault(error)}. {fix}") from None
    except (ValueError, RecursionError):
        raise UserError(code, f"{path} holds a value too large or too deeply nested to read. {fix}") from None
    if not isinstance(value, dict):
        raise UserError(code, f"{path} must hold one JSON object, in braces. {fix}")
    return value


def _json_fault(error: json.JSONDecodeError) -> str:
    if not error.doc.strip():
        return N_("it is empty")
    place = N_(f"line {error.lineno}, column {error.colno}")
    found = error.doc[error.pos : error.pos + 1]
    if found and found in "，：“”｛｝［］\u3000\u00a0":
        return N_(f"{place} has {found!r} where JSON needs the plain ASCII character")
    if found in ("}", "]") and error.doc[: error.pos].rstrip().endswith(","):
        return N_(f"there is a comma too many before {place}")
    if found in ("/", "#"):
        return N_(f"{place} starts a comment, which JSON does not allow")
    if "escape" in error.msg:
        return N_(f"{place} has a single backslash; write \\\\ or / in a path")
    return N_(f"{error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}")


def find_program(name: str, search: str | None = None) -> str | None:
    """A program's full path. Not `shutil.which`, which on Windows prefers a file in the current folder."""
    suffixes = [""]
    if sys.platform == "win32":
        runnable = (os.environ.get("PATHEXT") or ".COM;.EXE;.BAT;.CMD").lower().split(";")
        suffixes = [""] if Path(name).suffix.lower() in runnable else runnable  # npm puts a shell script beside each
    folders = (os.environ.get("PATH", os.defpath) if search is None else search).split(os.pathsep)
    places = [Path(name)] if Path(name).name != name else [Path(folder.strip('"'), name) for folder in folders]
    for path in (f"{place}{suffix}" for place in places if place.is_absolute() for suffix in suffixes if place.name):
        if os.path.isfile(path) and os.access(path, os.X_OK):  # noqa: PTH113 - never raises
            return path
    return None


def stamp(path: Path) -> tuple[int, int, int] | None:
    """Differs after any edit of `path`."""
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_mtime_ns, found.st_size, found.st_ino


def is_hidden(path: Path) -> bool:
    """By a leading dot, or by the flag that Windows and macOS set on AppData and Library."""
    with suppress(OSError):
        if is_flagged_hidden(path.stat()):
            return True
    return path.name.startswith(".")


def is_flagged_hidden(found: os.stat_result) -> bool:
    on_windows = getattr(found, "st_file_attributes", 0) & stat.FILE_ATTRIBUTE_HIDDEN
    return bool(on_windows or getattr(found, "st_flags", 0) & stat.UF_HIDDEN)


def safe_name(name: str) -> str:
    """A stranger's file name as one harmless path component, on any system, with its extension kept."""
    last = re.split(r"[/\\]", name)[-1]
    visible = "".join(char for char in last if not unicodedata.category(char).startswith("C"))
    path = Path(re.sub(r'[<>:"|?*]', "_", visible).strip(". ") or "file")
    stem, suffix = (path.stem, path.suffix) if len(path.suffix) <= 12 else (path.name, "")
    return stem.encode()[: _NAME_BYTES - len(suffix.encode())].decode(errors="ignore").rstrip(". ") + suffix


def image_type(path: Path) -> str | None:
    """The MIME type, if this is a picture of a kind that phones and models show."""
    try:
        with path.open("rb") as file:
            return image_type_of(file.read(12))
    except OSError:
        return None


def image_type_of(head: bytes) -> str | None:
    return next((kind for signature, kind in _IMAGE_SIGNATURES.items() if re.match(signature, head)), None)


def md5_of(path: Path) -> str:
    import hashlib

    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
