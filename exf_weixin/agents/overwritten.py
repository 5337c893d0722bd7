"""What stands at a path that an agent asks to write, found without hanging and without reading much."""

import stat
from pathlib import Path
from typing import NamedTuple

from exf_weixin.base.files import is_on_another_share, user_path
from exf_weixin.base.secret_files import without_waiting
from exf_weixin.base.text import decode
from exf_weixin.phrases import about_files

MOST_BYTES = 256 * 2**10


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
        with open(whole, "rb", opener=without_waiting) as file:
            data = file.read(MOST_BYTES + 1) or b""
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError):
        return Existing(unshown=about_files.OVERWRITES_UNREADABLE)
    if len(data) > MOST_BYTES:
        return Existing(unshown=about_files.overwrites_large(found.st_size))
    text = decode(data) if data else ""
    return Existing(unshown=about_files.overwrites_binary(found.st_size)) if text is None else Existing(text)
