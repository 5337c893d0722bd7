"""What stands at a path that an agent asks to write, found without hanging and without reading much."""

import os
import re
import stat
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from exf_weixin.base.files import is_hidden, is_on_another_share, user_path
from exf_weixin.base.text import decode
from exf_weixin.phrases import about_files

MOST_BYTES = 256 * 2**10
_KEY_NAME = re.compile(
    r"id_(rsa|dsa|ecdsa|ed25519)\w*|.*\.(pem|key|ppk|p8|p12|pfx|jks|keystore|env)"
    r"|(credentials|secrets?)(\.(json|ya?ml|toml))?",
    re.IGNORECASE,
)
_KEY_TEXT = re.compile(r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY|PuTTY-User-Key-File|AGE-SECRET-KEY-")


class Existing(NamedTuple):
    text: str = ""
    unshown: str = ""  # what it is, in words for the phone, where it has no text to show


def read_existing(path: str, cwd: str) -> Existing | None:
    """None if nothing is there."""
    whole = Path(cwd, user_path(path))
    if is_on_another_share(whole, Path(cwd)):
        return Existing(unshown=about_files.OVERWRITES_UNREADABLE)
    try:
        found = whole.stat()
        if not stat.S_ISREG(found.st_mode):
            return Existing(unshown=about_files.OVERWRITES_SPECIAL)
        with open(whole, "rb", opener=_without_waiting) as file:
            data = file.read(MOST_BYTES + 1) or b""
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError):
        return Existing(unshown=about_files.OVERWRITES_UNREADABLE)
    if len(data) > MOST_BYTES:
        return Existing(unshown=about_files.overwrites_large(found.st_size))
    text = decode(data) if data else ""
    return Existing(unshown=about_files.overwrites_binary(found.st_size)) if text is None else Existing(text)


def is_secret(path: str, cwd: str, *texts: str) -> bool:
    """A hidden file or a key, by its name, by the name that it links to, or by any of `texts`."""
    whole, directory = Path(cwd, user_path(path)), Path(cwd)
    if any(map(_KEY_TEXT.search, texts)) or is_on_another_share(whole, directory):
        return True
    with suppress(OSError, ValueError, RuntimeError):
        return _has_secret_name(whole, directory) or _has_secret_name(whole.resolve(), directory.resolve())
    return True


def _has_secret_name(path: Path, directory: Path) -> bool:
    """A project may itself lie in a hidden folder, which hides none of its files."""
    below = [each for each in (path, *path.parents[:-1]) if not directory.is_relative_to(each) and each.name != ".."]
    return bool(_KEY_NAME.fullmatch(path.name)) or any(map(is_hidden, below))


def _without_waiting(path: str, flags: int) -> int:
    """The file may have become a pipe since it was looked at."""
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0))
