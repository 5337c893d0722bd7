"""The rules for hidden files and keys, checked on the computer that holds the files."""

from collections.abc import Callable, Sequence
from pathlib import PurePath

from exf_weixin.base.files import is_on_another_share
from exf_weixin.base.secret_files import SEARCHED_BYTES, able_to_hide, has_key_name, has_private_key, is_key_material
from exf_weixin.computers.workspace import Workspace

IsPrivate = Callable[[PurePath], bool]  # of a real path

_BATCH_BYTES = 16 * 2**20


def secret(workspace: Workspace, paths: Sequence[str], is_private: IsPrivate) -> set[str]:
    """Those that are only named: for their name, the name that they link to, or what they hold."""
    typed = {path: whole for path in paths if (whole := _whole(workspace, path))}
    root, *real = workspace.resolve([".", *map(str, typed.values())])
    as_typed = hidden(workspace, list(typed.values()), workspace.directory)
    as_real = hidden(workspace, real, root)
    plain = {
        path: str(target)
        for (path, whole), target in zip(typed.items(), real, strict=True)
        if not (whole in as_typed or target in as_real or has_key_name(whole) or has_key_name(target))
        and not is_private(target)
    }
    with_keys = holding_keys(workspace, list(plain.values()))
    return {path for path in paths if path not in plain or plain[path] in with_keys}


def is_secret(workspace: Workspace, path: str, *texts: str) -> bool:
    """Also by `texts`, which it held or is to hold. So is one that cannot be looked at."""
    try:
        return has_private_key("\n".join(texts)) or bool(secret(workspace, [path], lambda _: False))
    except (OSError, ValueError):
        return True


def hidden(workspace: Workspace, paths: Sequence[PurePath], directory: PurePath) -> set[PurePath]:
    """Those of these absolute paths that are hidden, or lie in a hidden folder that `directory` does not."""
    chains = {path: able_to_hide(path, directory) for path in paths}
    parts = list({part for chain in chains.values() for part in chain})
    flagged = workspace.flagged_hidden([str(part) for part in parts])
    hiding = {part for part in parts if part.name.startswith(".") or str(part) in flagged}
    return {path for path, chain in chains.items() if not hiding.isdisjoint(chain)}


def holding_keys(workspace: Workspace, real_paths: Sequence[str]) -> set[str]:
    return {
        path
        for batch in _batches(workspace, real_paths)
        for path, head in zip(batch, workspace.heads(batch, SEARCHED_BYTES), strict=True)
        if is_key_material(head)
    }


def _batches(workspace: Workspace, paths: Sequence[str]) -> list[list[str]]:
    """Each is read into memory at once. A few files fit whatever their sizes, which saves a host's round trip."""
    if len(paths) * SEARCHED_BYTES <= _BATCH_BYTES:
        return [list(paths)]
    batches: list[list[str]] = [[]]
    room = _BATCH_BYTES
    for path, entry in zip(paths, workspace.look(paths), strict=True):
        if room <= 0:
            batches.append([])
            room = _BATCH_BYTES
        batches[-1].append(path)
        room -= min(entry.size, SEARCHED_BYTES) if entry else 0
    return batches


def _whole(workspace: Workspace, path: str) -> PurePath | None:
    """None for what must not even be looked at."""
    if "\0" in path:
        return None
    whole = workspace.path_of(path)
    return None if is_on_another_share(whole, workspace.directory) else whole
