"""What of a patch may be shown: nothing of a secret file, under whatever name, and no token."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

from exf_weixin.base.masking import mask
from exf_weixin.base.secret_files import SEARCHED_BYTES, has_private_key
from exf_weixin.base.text import decode
from exf_weixin.computers.secret_files import IsPrivate, secret
from exf_weixin.computers.workspace import Workspace
from exf_weixin.model.changes import Changed, Changes
from exf_weixin.phrases import about_diff
from exf_weixin.project.selection import Selection, inside_of

_NOWHERE = "/dev/null"
_HEADING = re.compile(r"(?m)^--- (.*)\n\+\+\+ (.*)$")


class Patch(NamedTuple):
    """Of one file."""

    paths: tuple[str, ...]  # two if it was moved
    text: str


def by_path(output: bytes) -> dict[str, str]:
    """Each file's part of what git has printed."""
    whole_lines = output[: output.rfind(b"\n") + 1]  # a token that is cut would escape the mask
    patches: dict[str, str] = {}
    for part in re.split(rb"(?m)^(?=diff --git )", whole_lines)[1:]:
        path = _path_of(part)
        patches[path] = patches.get(path, "") + _readable(part)  # a file that became a link has two
    return patches


def showable(patches: Sequence[Patch], workspace: Workspace, is_private: IsPrivate) -> list[str | None]:
    """The masked text of each patch, or None if the file can only be named."""
    if not patches:
        return []
    try:
        secrets = secret(workspace, list({path for patch in patches for path in patch.paths}), is_private)
        secret_lines = _lines_of_env_files(workspace)
    except OSError:
        return [None] * len(patches)
    withheld = [not secrets.isdisjoint(patch.paths) or has_private_key(patch.text) for patch in patches]
    for patch, is_out in zip(patches, withheld, strict=True):
        secret_lines.update(_marked(patch.text, "-") if is_out else ())
    return [
        None if is_out or _is_a_copy(patch, secret_lines) else mask(patch.text)
        for patch, is_out in zip(patches, withheld, strict=True)
    ]


def showable_changes(found: Changes, workspace: Workspace, is_private: IsPrivate, selection: Selection) -> Changes:
    patches = [Patch((path,), text) for path, text in found.patches.items() if not selection.folds(path)]
    shown = {
        patch.paths[0]: text for patch, text in zip(patches, showable(patches, workspace, is_private), strict=True)
    }
    files = [
        file._replace(added=None, removed=0)
        if shown.get(file.path, "") is None
        else file._replace(is_folded=selection.folds(file.path))
        for file in found.files
    ]
    return found._replace(files=files, patches={path: text for path, text in shown.items() if text is not None})


def showable_report(diffs: str, edited: Collection[str], workspace: Workspace, is_private: IsPrivate) -> str:
    """The same for the diffs that an agent has reported, of the files that it has `edited`."""
    preface, patches = _split_report(diffs, edited)
    texts = (
        "\n".join((*patch.text.split("\n", 2)[:2], about_diff.WITHHELD, "")) if text is None else text
        for patch, text in zip(patches, showable(patches, workspace, is_private), strict=True)
    )
    return mask(preface) + "".join(texts)


def reported(
    diffs: str, edited: Collection[str], workspace: Workspace, is_private: IsPrivate, selection: Selection
) -> Changes:
    """An agent's report as a list of files. An earlier release stored it unmasked."""
    names = {path: inside_of(workspace.directory, path) or path for path in edited}
    patches: dict[str, str] = {}
    for patch in _split_report(showable_report(diffs, edited, workspace, is_private), edited)[1]:
        if patch.paths and patch.text.split("\n")[2:3] != [about_diff.WITHHELD]:
            name = inside_of(workspace.directory, patch.paths[-1]) or patch.paths[-1]
            patches[name] = patches.get(name, "") + patch.text.rstrip("\n") + "\n"
    files = [
        (_counted(name, patches[name]) if name in patches else Changed(name))._replace(is_folded=selection.folds(name))
        for name in dict.fromkeys((*names.values(), *patches))
    ]
    return Changes(files, {name: text for name, text in patches.items() if not selection.folds(name)})


def _counted(path: str, patch: str) -> Changed:
    marks = [line[:1] for line in _HEADING.sub("", patch).split("\n")]
    return Changed(path, marks.count("+"), marks.count("-"))


def _split_report(diffs: str, edited: Collection[str]) -> tuple[str, list[Patch]]:
    # A file's own lines can look like a heading.
    headings = [found for found in _HEADING.finditer(diffs) if not edited or any(n in edited for n in found.groups())]
    starts = [*(found.start() for found in headings), len(diffs)]
    patches = [
        Patch(tuple(name for name in found.groups() if name != _NOWHERE), diffs[start:end])
        for found, (start, end) in zip(headings, pairwise(starts), strict=True)
    ]
    return diffs[: starts[0]], patches


def _path_of(patch: bytes) -> str:
    """Its first line names it twice, and in C's quotes if the name is odd."""
    both = patch.partition(b"\n")[0].removeprefix(b"diff --git ")
    name = both[: len(both) // 2]
    if name.startswith(b'"'):
        name = name[1:-1].decode("unicode_escape").encode("latin-1")
    return name.removeprefix(b"a/").decode(errors="replace")


def _readable(patch: bytes) -> str:
    """A hunk is in its file's encoding, and the heading is not."""
    return "".join(
        part.decode() if part.isascii() else decode(part) or part.decode(errors="replace")
        for part in re.split(rb"(?m)^(?=@@ )", patch)
    )


def _is_a_copy(patch: Patch, secret_lines: set[str]) -> bool:
    """As after `mv .env env.old`, which git sees as one file deleted and another added."""
    added = _marked(patch.text, "+")
    return bool(added) and 2 * len(added & secret_lines) >= len(added)


def _marked(patch: str, mark: str) -> set[str]:
    lines = (line for line in patch.split("\n") if line.startswith(mark) and not line.startswith(f"{mark * 3} "))
    return {line[1:].strip() for line in lines} - {""}


def _lines_of_env_files(workspace: Workspace) -> set[str]:
    """Git mostly ignores these, so a copy of one is all that it sees."""
    names = workspace.names_starting(".env")
    texts = (head.decode(errors="replace") for head in workspace.heads(names, SEARCHED_BYTES))
    return {line.strip() for text in texts for line in text.splitlines()}
