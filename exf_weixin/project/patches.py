"""What of a patch may be shown: nothing of a secret file, under whatever name, and no token."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from exf_weixin.base.masking import mask
from exf_weixin.base.secret_files import is_secret, start_of
from exf_weixin.phrases import about_workspace

_NOWHERE = "/dev/null"
_HEADING = re.compile(r"(?m)^--- (.*)\n\+\+\+ (.*)$")


class Patch(NamedTuple):
    """Of one file."""

    paths: tuple[str, ...]  # two if it was moved
    text: str


def showable(patches: Sequence[Patch], directory: Path, is_private: Callable[[Path], bool]) -> list[str | None]:
    """The masked text of each patch, or None if the file can only be named."""

    def is_withheld(patch: Patch) -> bool:
        with suppress(OSError, ValueError):
            return any(
                is_secret(path, str(directory), patch.text) or is_private(directory / path) for path in patch.paths
            )
        return True

    withheld = [is_withheld(patch) for patch in patches]
    secret_lines = set(_lines_of_env_files(directory))
    for patch, is_out in zip(patches, withheld, strict=True):
        secret_lines.update(_marked(patch.text, "-") if is_out else ())
    return [
        None if is_out or _is_a_copy(patch, secret_lines) else mask(patch.text)
        for patch, is_out in zip(patches, withheld, strict=True)
    ]


def showable_report(diffs: str, edited: Collection[str], directory: Path, is_private: Callable[[Path], bool]) -> str:
    """The same for the diffs that an agent has reported, of the files that it has `edited`."""
    if not diffs:
        return ""
    # A file's own lines can look like a heading.
    headings = [found for found in _HEADING.finditer(diffs) if not edited or any(n in edited for n in found.groups())]
    starts = [*(found.start() for found in headings), len(diffs)]
    patches = [
        Patch(tuple(name for name in found.groups() if name != _NOWHERE), diffs[start:end])
        for found, (start, end) in zip(headings, pairwise(starts), strict=True)
    ]
    texts = (
        f"{found[0]}\n{about_workspace.WITHHELD}\n" if text is None else text
        for found, text in zip(headings, showable(patches, directory, is_private), strict=True)
    )
    return mask(diffs[: starts[0]]) + "".join(texts)


def _is_a_copy(patch: Patch, secret_lines: set[str]) -> bool:
    """As after `mv .env env.old`, which git sees as one file deleted and another added."""
    added = _marked(patch.text, "+")
    return bool(added) and 2 * len(added & secret_lines) >= len(added)


def _marked(patch: str, mark: str) -> set[str]:
    lines = (line for line in patch.split("\n") if line.startswith(mark) and not line.startswith(f"{mark * 3} "))
    return {line[1:].strip() for line in lines} - {""}


def _lines_of_env_files(directory: Path) -> Iterator[str]:
    """Git mostly ignores these, so a copy of one is all that it sees."""
    with suppress(OSError, ValueError):
        for path in directory.glob(".env*"):
            yield from map(str.strip, start_of(path).decode(errors="replace").splitlines())
