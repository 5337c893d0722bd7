"""An edit as a person reads it.

`overwriting`, `editing`, `patching` and `deleting` are for requests. They read the file, so call them in a thread, and
they never show what a hidden file or a key holds.
"""

import difflib
import re
from collections import Counter
from collections.abc import Sequence

from exf_weixin.agents.overwritten import MOST_BYTES, Existing, read_existing
from exf_weixin.computers.secret_files import is_secret
from exf_weixin.computers.workspace import Workspace
from exf_weixin.phrases import about_files

NOWHERE = "/dev/null"
_HEADING = re.compile(r"\A(Index: .*\n(=+\n)?)?--- .*\n\+\+\+ .*\n")
_COMPARED_LINES = 3000  # difflib is quadratic at worst


def unified(path: str, old: str | None, new: str) -> str:
    """`old` is None for a new file. Never a summary: what is too long to compare is shown as replaced whole."""
    return _patch(NOWHERE if old is None else path, path, _compared(old or "", new))


def overwriting(path: str, new: str, workspace: Workspace) -> str:
    """`new` is to be the whole file. Shows what would be lost."""
    existing = read_existing(path, workspace)
    if existing is None:
        return unified(path, None, new)
    if existing.unshown:
        return _patch(path, path, [existing.unshown, *(f"+{line}" for line in _lines(new))])
    body = _compared(existing.text, new)
    return _patch(path, path, _without_old_text(body) if is_secret(workspace, path, existing.text) else body)


def editing(path: str, old: str | None, new: str, workspace: Workspace) -> str:
    """The agent gives the `old` text, which may be a part of the file. Without any, it writes the whole file."""
    return (
        _patch(path, path, _discreet(path, _compared(old, new), workspace))
        if old
        else overwriting(path, new, workspace)
    )


def patching(path: str, hunks: str, workspace: Workspace, moved_to: str | None = None) -> str:
    """The agent gives a unified diff. A move also loses the file that it lands on."""
    body = _lines(_HEADING.sub("", hunks).rstrip())
    patch = _patch(path, moved_to or path, _discreet(path, body, workspace))
    if moved_to and moved_to != path and read_existing(moved_to, workspace) is not None:
        return f"{patch}\n{overwriting(moved_to, '', workspace)}"
    return patch


def deleting(path: str, old: str, workspace: Workspace) -> str:
    return _patch(path, NOWHERE, _discreet(path, _compared(old, ""), workspace))


def _discreet(path: str, body: list[str], workspace: Workspace) -> list[str]:
    """Holds old text that the agent supplied to the same rules as text that we read."""
    on_disk = read_existing(path, workspace) or Existing()
    if is_secret(workspace, path, on_disk.text, *body):
        return _without_old_text(body)
    removed, added = _marked(body, "-"), _marked(body, "+")
    size = sum(len(line.encode(errors="replace")) + 1 for line in (removed - added).elements())
    if any("\0" in line for line in removed):
        return [about_files.overwrites_binary(size), *_new_lines(body)]
    return [about_files.overwrites_large(size), *_new_lines(body)] if size > MOST_BYTES else body


def _without_old_text(body: Sequence[str]) -> list[str]:
    """What would be written stays, since that is what a yes allows."""
    lost = _marked(body, "-") - _marked(body, "+")
    return [about_files.secret_lines_lost(lost.total()), *_new_lines(body)]


def _new_lines(body: Sequence[str]) -> list[str]:
    """A line that is removed and added again is old text."""
    removed = _marked(body, "-")
    return [line for line in body if line.startswith("+") and line[1:] not in removed]


def _marked(body: Sequence[str], mark: str) -> Counter[str]:
    return Counter(line[1:] for line in body if line.startswith(mark))


def _compared(old: str, new: str) -> list[str]:
    before, after = _lines(old), _lines(new)
    if max(len(before), len(after)) <= _COMPARED_LINES:
        return list(difflib.unified_diff(before, after, lineterm=""))[2:]
    return [*(f"-{line}" for line in before), *(f"+{line}" for line in after)]


def _patch(source: str, target: str, body: Sequence[str]) -> str:
    return "\n".join((f"--- {source}", f"+++ {target}", *body))


def _lines(text: str) -> list[str]:
    """Not `splitlines`, which would swallow control characters that the reader must see."""
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []
