"""A tool's arguments as a person reads them. None is left out, since any of them could change what a yes allows."""

from exf_weixin.base.text import as_text
from exf_weixin.model import Json

_DIRECTORIES = ("cwd", "workdir", "directory", "dir_path")


def describe(given: object) -> str:
    """A command comes first, without its directory and description, which are shown elsewhere."""
    if not isinstance(given, dict) or not given.get("command"):
        return listed(given)
    terms = {key: value for key, value in given.items() if key not in ("command", "description", _directory_key(given))}
    return f"{as_text(given['command'])}\n{listed(terms)}".rstrip("\n")


def listed(given: object) -> str:
    if not isinstance(given, dict):
        return as_text(given) if given else ""
    return "\n".join(f"{key}: {as_text(value)}" for key, value in given.items() if value is not None)


def directory(given: object) -> str:
    return (
        str(given[key]) if isinstance(given, dict) and given.get("command") and (key := _directory_key(given)) else ""
    )


def purpose(given: object) -> str:
    """What the agent says that a command is for."""
    return str(given.get("description") or "")[:200] if isinstance(given, dict) and given.get("command") else ""


def _directory_key(given: Json) -> str | None:
    return next((key for key in _DIRECTORIES if given.get(key)), None)
