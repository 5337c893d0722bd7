"""Which changed files a diff is about."""

import posixpath
from collections.abc import Iterable, Sequence
from pathlib import PurePath, PurePosixPath
from typing import NamedTuple

from exf_weixin.base.secret_files import has_key_name

_LOCK_FILES = (
    *("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "deno.lock"),
    *("uv.lock", "poetry.lock", "pdm.lock", "pixi.lock", "Pipfile.lock", "pylock.toml", "conda-lock.yml"),
    *("Cargo.lock", "go.sum", "go.work.sum", "Gemfile.lock", "composer.lock", "mix.lock", "flake.lock"),
    *("pubspec.lock", "Podfile.lock", "Package.resolved", "packages.lock.json", "gradle.lockfile"),
)
_MOST_PATHS = 100  # on one command line


class Selection(NamedTuple):
    """With no paths: every file, and the lock files folded."""

    paths: Sequence[str] = ()

    def includes(self, path: str) -> bool:
        return not self.paths or path in self.paths

    def folds(self, path: str) -> bool:
        return not self.paths and is_lock_file(path)

    def pathspecs(self, prefix: str = "") -> list[str]:
        """For git, in the folder that `prefix` leads to. One lock file could take all the room."""
        if not self.paths:
            return [".", *(f":(exclude,glob)**/{name}" for name in _LOCK_FILES)]
        return [f":(literal){path.removeprefix(prefix)}" for path in self.paths if path.startswith(prefix)]


EVERYTHING = Selection()


def only(chosen: Sequence[str], changed: Sequence[str]) -> Selection:
    """With the secret files too, since a chosen one may be one of them under a new name."""
    secrets = [path for path in changed if "/." in f"/{path}" or has_key_name(PurePosixPath(path))]
    return Selection((*chosen[:_MOST_PATHS], *secrets[:_MOST_PATHS]))


def is_lock_file(path: str) -> bool:
    return posixpath.basename(path) in _LOCK_FILES


def inside_of(directory: PurePath, path: str) -> str | None:
    """As git would name it. None if it is outside."""
    whole = type(directory)(posixpath.normpath((directory / path).as_posix()))
    return whole.relative_to(directory).as_posix() if directory in whole.parents else None


def all_inside(directory: PurePath, paths: Iterable[str]) -> set[str]:
    return {inside for path in paths if (inside := inside_of(directory, path))}


def matching(typed: str, directory: PurePath, changed: Sequence[str]) -> list[str]:
    """A file or a folder: by its whole path, else by how that ends, else in any letter case."""
    if typed in changed:
        return [typed]
    if directory / typed == directory:
        return list(changed)
    wanted = inside_of(directory, typed.replace("\\", "/")) or typed
    return (
        [path for path in changed if f"{path}/".startswith(f"{wanted}/")]
        or [path for path in changed if f"/{wanted}/" in f"/{path}/"]
        or [path for path in changed if f"/{wanted}/".casefold() in f"/{path}/".casefold()]
    )
