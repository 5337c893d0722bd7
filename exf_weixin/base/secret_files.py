"""Which files are named and never shown: hidden ones, and keys."""

import os
import re
import stat
from contextlib import suppress
from pathlib import Path, PurePath

from exf_weixin.base.files import is_hidden, is_on_another_share, user_path
from exf_weixin.base.masking import KEY_LINE, MASK, PRIVATE_KEY, QUOTED_ALONE, masked_excerpt

SEARCHED_BYTES = 2**20
_KEY_NAME = (
    r"(?i)id_(rsa|dsa|ecdsa|ed25519)\w*|.*\.(pem|key|ppk|p8|p12|pfx|jks|keystore|env)"
    r"|(credentials|secrets?)(\.(json|ya?ml|toml))?"
)
_WRITTEN_TO = r"(?:>|\btee(?: -a)? |\bsed -i\b[^\n|;&]{0,500} ) *[\"']?([^\s\"'<>|;&]+)"
_WRITTEN_TEXT = r"(?s)(\b(?:echo|printf|sed -i) )(?:\"[^\"]*\"|'[^']*'|[^>|\"'])*(?= |>|\|)|(<<[^\n]*\n).*"


def is_key_material(content: bytes) -> bool:
    return has_private_key(content.replace(b"\0", b"").decode("latin-1"))  # also in UTF-16


def has_private_key(text: str) -> bool:
    if not re.search(PRIVATE_KEY, text):
        return False
    return bool(re.search(f"(?:{PRIVATE_KEY})(?!{QUOTED_ALONE})", text) or re.search(KEY_LINE, text))


def start_of(path: Path, limit: int = SEARCHED_BYTES) -> bytes:
    """Empty for what is no regular file, or cannot be read."""
    with suppress(OSError, ValueError):
        if stat.S_ISREG(path.stat().st_mode):
            with open(path, "rb", opener=without_waiting) as file:
                return file.read(limit) or b""
    return b""


def without_waiting(path: str, flags: int) -> int:
    """For `open`. The file may have become a pipe since it was looked at."""
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0))


def command_excerpt(command: str, cwd: str, limit: int) -> str:
    """Masked, and without the text that it writes into a secret file."""
    command, directory = command[:20_000], Path(cwd)
    targets = (directory / user_path(name.replace("\0", "")) for name in re.findall(_WRITTEN_TO, command)[:20])
    if any(not is_on_another_share(each, directory) and _has_secret_name(each, directory) for each in targets):
        command = re.sub(_WRITTEN_TEXT, rf"\1\2{MASK}", command[: limit * 20] + " ")
    return masked_excerpt(command, limit)


def _has_secret_name(path: Path, directory: Path) -> bool:
    return has_key_name(path) or any(is_hidden(Path(each)) for each in able_to_hide(path, directory))


def has_key_name(path: PurePath) -> bool:
    return bool(re.fullmatch(_KEY_NAME, path.name))


def able_to_hide(path: PurePath, directory: PurePath) -> list[PurePath]:
    """It and its folders. But a project may itself lie in a hidden folder, which hides none of its files."""
    return [each for each in (path, *path.parents[:-1]) if not directory.is_relative_to(each) and each.name != ".."]
