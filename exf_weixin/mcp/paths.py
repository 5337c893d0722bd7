"""The files that a tool call names."""

from contextlib import suppress
from pathlib import Path

from exf_weixin.base.errors import UserError
from exf_weixin.base.files import user_path
from exf_weixin.base.text import clip


def existing_file(name: str) -> Path:
    """A regular file only: reading a pipe or a device could wait for ever."""
    with suppress(OSError, ValueError):
        path = user_path(name).absolute()
        if path.is_file():
            return path
    raise UserError("missing_file", f"{clip(name, 300)!r} is not a file. Relative paths start at {Path.cwd()}.")
