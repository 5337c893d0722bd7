"""Finding files in a directory, by name or as an answer names them. Hidden ones are passed over."""

import os
import re
import time
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from exf_weixin.base.files import is_hidden, is_on_another_share, user_path
from exf_weixin.base.text import fold

SECONDS = 3
_NOT_THE_PROJECTS_OWN = ("node_modules", "__pycache__", "site-packages")
_DELIMITED = re.compile(r"`([^`\n]{1,300})`|\]\(([^()\n]{1,300})\)|[「《“\"]([^「《“\"」》”\n]{1,300})[」》”\"]")
_UNDELIMITED = re.compile(r"[^\s`'\"()\[\]<>*|，。；：、（）「」《》“”]{1,300}")
_UP_TO_A_SUFFIX = re.compile(r".+\.[A-Za-z0-9]{1,8}(?![A-Za-z0-9])")
_BEFORE_CHINESE = re.compile(r".+?\.[A-Za-z0-9]{1,8}(?![\x00-\x7f])")  # each of a.py和b.py
_MOST_WORDS = 500


class Found(NamedTuple):
    paths: list[str]  # relative to the directory
    whole: bool = True  # False if the time ran out first


def by_name(directory: Path, name: str) -> Found:
    """The files with this name or ending in this path; if there are none, those whose names contain or match it."""
    wanted, deadline = fold(name).replace("\\", "/"), time.monotonic() + SECONDS
    exact, partly, folders = list[str](), list[str](), [""]
    for folder in folders:  # grows on the way, so that the shallow ones come first
        if time.monotonic() > deadline:
            return Found(exact or partly, whole=False)
        for entry in _entries(directory / folder):
            path = folder + entry.name
            if entry.is_dir(follow_symlinks=False):
                if entry.name not in _NOT_THE_PROJECTS_OWN:
                    folders.append(f"{path}/")
            elif f"/{fold(path)}".endswith(f"/{wanted}"):
                exact.append(path)
            elif wanted in fold(entry.name) or ("*" in wanted and fnmatchcase(fold(path), f"*{wanted}")):
                partly.append(path)
    return Found(exact or partly)


def listing(directory: Path, folder: Path) -> list[str]:
    """Folders first, each with a closing slash."""
    entries = sorted(_entries(folder), key=lambda entry: (not entry.is_dir(), fold(entry.name)))
    return [Path(entry.path).relative_to(directory).as_posix() + ("/" if entry.is_dir() else "") for entry in entries]


def named_in(directory: Path, text: str) -> list[str]:
    """Chinese has no spaces, so a word such as 已写到report.md is also tried from each later character."""
    delimited = ("".join(groups) for groups in _DELIMITED.findall(text))
    runs = (found[0] for word in _UNDELIMITED.findall(text) if (found := _UP_TO_A_SUFFIX.match(word)))
    words = (word for run in runs for word in (*_BEFORE_CHINESE.findall(run), run))
    paths = []
    for word in list(dict.fromkeys((*delimited, *words)))[:_MOST_WORDS]:
        name = re.sub(r"(:\d+)+$|#L\d+.*", "", unquote(word.removeprefix("file://")))
        endings = (name[start:] for start in range(min(len(name), 40)) if not start or not name[start - 1].isascii())
        paths.append(next(filter(None, (_inside(directory, ending) for ending in endings)), None))
    return list(dict.fromkeys(filter(None, paths)))


def _inside(directory: Path, name: str) -> str | None:
    with suppress(OSError, ValueError, RuntimeError):
        if not is_on_another_share(path := directory / user_path(name), directory) and path.is_file():
            relative = path.resolve().relative_to(directory)
            return None if any(part.startswith(".") for part in relative.parts) else relative.as_posix()
    return None


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as entries:
        shown = (entry for entry in entries if not entry.name.startswith("."))
        return [entry for entry in shown if not (entry.is_dir(follow_symlinks=False) and is_hidden(Path(entry.path)))]
    return []
