"""Finding files in a directory, by name or as an answer names them. Hidden ones are passed over."""

import re
import time
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from pathlib import PurePath
from typing import NamedTuple
from urllib.parse import unquote

from exf_weixin.base.files import is_on_another_share
from exf_weixin.base.text import fold
from exf_weixin.computers.workspace import Child, Kind, Workspace

SECONDS = 3
_NOT_THE_PROJECTS_OWN = ("node_modules", "__pycache__", "site-packages")
_DELIMITED = re.compile(r"`([^`\n]{1,300})`|\]\(([^()\n]{1,300})\)|[「《“\"]([^「《“\"」》”\n]{1,300})[」》”\"]")
_UNDELIMITED = re.compile(r"[^\s`'\"()\[\]<>*|，。；：、（）「」《》“”]{1,300}")
_UP_TO_A_SUFFIX = re.compile(r".+\.[A-Za-z0-9]{1,8}(?![A-Za-z0-9])")
_BEFORE_CHINESE = re.compile(r".+?\.[A-Za-z0-9]{1,8}(?![\x00-\x7f])")  # each of a.py和b.py
_MOST_WORDS = 500
_FOLDERS_AT_ONCE = 200


class Found(NamedTuple):
    paths: list[str]  # relative to the directory
    whole: bool = True  # False if the time ran out first


def by_name(workspace: Workspace, name: str) -> Found:
    """The files with this name or ending in this path; if there are none, those whose names contain or match it."""
    wanted, deadline = fold(name).replace("\\", "/"), time.monotonic() + SECONDS
    exact, partly, waiting = list[str](), list[str](), [""]
    while waiting:  # the shallow ones come first
        if time.monotonic() > deadline:
            return Found(exact or partly, whole=False)
        folders, waiting = waiting[:_FOLDERS_AT_ONCE], waiting[_FOLDERS_AT_ONCE:]
        for path, child in _shown_in(workspace, folders):
            if child.is_folder and not child.is_link:
                if child.name not in _NOT_THE_PROJECTS_OWN:
                    waiting.append(f"{path}/")
            elif f"/{fold(path)}".endswith(f"/{wanted}"):
                exact.append(path)
            elif wanted in fold(child.name) or ("*" in wanted and fnmatchcase(fold(path), f"*{wanted}")):
                partly.append(path)
    return Found(exact or partly)


def listing(workspace: Workspace, folder: PurePath) -> list[str]:
    """Of a folder that is relative to the directory. Folders come first, each with a closing slash."""
    found = _shown_in(workspace, ["".join(f"{part}/" for part in folder.parts)])
    found.sort(key=lambda each: (not each[1].is_folder, fold(each[1].name)))
    return [path + ("/" if child.is_folder else "") for path, child in found]


def real_folder(workspace: Workspace, typed: str) -> PurePath | None:
    """None if that is no folder."""
    if "\0" in typed:
        return None
    (real,) = workspace.resolve([str(workspace.path_of(typed))])
    (entry,) = workspace.look([str(real)])
    return real if entry and entry.kind is Kind.FOLDER else None


def named_in(workspace: Workspace, text: str) -> list[str]:
    delimited = ("".join(groups) for groups in _DELIMITED.findall(text))
    runs = (found[0] for word in _UNDELIMITED.findall(text) if (found := _UP_TO_A_SUFFIX.match(word)))
    words = (word for run in runs for word in (*_BEFORE_CHINESE.findall(run), run))
    readings = [_readings(word) for word in list(dict.fromkeys((*delimited, *words)))[:_MOST_WORDS]]
    files = _files_inside(workspace, {name for names in readings for name in names})
    paths = (next((files[name] for name in names if name in files), None) for names in readings)
    return list(dict.fromkeys(filter(None, paths)))


def _readings(word: str) -> list[str]:
    """Chinese has no spaces, so a word such as 已写到report.md is also tried from each later character."""
    name = re.sub(r"(:\d+)+$|#L\d+.*", "", unquote(word.removeprefix("file://")))
    return [name[start:] for start in range(min(len(name), 40)) if not start or not name[start - 1].isascii()]


def _files_inside(workspace: Workspace, names: Collection[str]) -> dict[str, str]:
    """Those that lead to a file in the directory, each with that file's relative path."""
    whole = ((name, workspace.path_of(name)) for name in names if "\0" not in name)
    paths = {name: str(path) for name, path in whole if not is_on_another_share(path, workspace.directory)}
    existing = [name for name, entry in zip(paths, workspace.look(list(paths.values())), strict=True) if entry]
    root, *real = workspace.resolve([".", *(paths[name] for name in existing)])
    found = zip(existing, real, workspace.look([str(path) for path in real]), strict=True)
    inside = {
        name: path.relative_to(root)
        for name, path, entry in found
        if entry and entry.kind is Kind.FILE and path.is_relative_to(root)
    }
    return {name: path.as_posix() for name, path in inside.items() if not any(part[0] == "." for part in path.parts)}


def _shown_in(workspace: Workspace, folders: Sequence[str]) -> list[tuple[str, Child]]:
    """Each folder is empty, for the directory itself, or ends with a slash."""
    listed = zip(folders, workspace.children([folder or "." for folder in folders]), strict=True)
    return [(folder + child.name, child) for folder, found in listed for child in found if not child.is_flagged_hidden]
