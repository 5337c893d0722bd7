"""What stands at a path that an agent asks to write, found without hanging and without reading much."""

from typing import NamedTuple

from exf_weixin.base.files import is_on_another_share
from exf_weixin.base.text import decode
from exf_weixin.computers.workspace import Kind, Workspace
from exf_weixin.phrases import about_files

MOST_BYTES = 256 * 2**10


class Existing(NamedTuple):
    text: str = ""
    unshown: str = ""  # what it is, in words for the phone, where it has no text to show


_UNREADABLE = Existing(unshown=about_files.OVERWRITES_UNREADABLE)


def read_existing(path: str, workspace: Workspace) -> Existing | None:
    """None if nothing is there."""
    try:
        return _read(path, workspace)
    except (OSError, ValueError):
        return _UNREADABLE


def _read(path: str, workspace: Workspace) -> Existing | None:
    if "\0" in path or is_on_another_share(whole := workspace.path_of(path), workspace.directory):
        return _UNREADABLE
    (real,) = map(str, workspace.resolve([str(whole)]))
    if not (found := workspace.look([real])[0]):
        return None
    if found.kind is not Kind.FILE:  # a link that is left leads in a circle
        return _UNREADABLE if found.kind is Kind.LINK else Existing(unshown=about_files.OVERWRITES_SPECIAL)
    if found.size > MOST_BYTES:
        return Existing(unshown=about_files.overwrites_large(found.size))
    if not (data := workspace.heads([real], MOST_BYTES)[0]):
        return _UNREADABLE if found.size else Existing()
    text = decode(data)
    return Existing(unshown=about_files.overwrites_binary(found.size)) if text is None else Existing(text)
