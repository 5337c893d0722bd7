"""From config.json's JSON to checked settings."""

import re
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from exf_weixin.errors import UserError
from exf_weixin.files import user_path
from exf_weixin.model import Json
from exf_weixin.presets import PRESETS
from exf_weixin.text import fold

KINDS = ("exflower", "acp", "codex", "openai", "echo")
COMMANDS = (
    *("help", "agents", "status", "use", "new", "cancel", "retry", "skip", "more", "approve", "deny"),
    *("begin", "done", "config", "pass", "cwd", "get", "codex"),
)
ACP_SPELLINGS = {"acp-cancel": "cancel", "acp-config": "config", "acp-prompt-start": "begin", "acp-prompt-done": "done"}


class AgentSpec(NamedTuple):
    id: str
    kind: str = "exflower"
    name: str = ""
    alias: str = ""
    aliases: tuple[str, ...] = ()
    guests: bool = False
    permissions: str = "ask"
    preset: str | None = None
    command: tuple[str, ...] = ()
    cwd: str | None = None
    env: Mapping[str, str] = {}
    base_url: str | None = None
    model: str | None = None
    api_key_env: str | None = None
    api_key: str | None = None
    vision: bool = False
    proxy: str | None = None

    @property
    def local(self) -> bool:
        """Whether it is a program on this computer, with a directory and access to files."""
        return self.kind in ("acp", "codex")

    @property
    def names(self) -> tuple[str, ...]:
        return (self.alias, *self.aliases)

    def runs_like(self, other: "AgentSpec") -> bool:
        """Whether a session opened for `other`, with all that it was allowed for good, serves this too."""
        return self._replace(name=other.name, alias=other.alias, aliases=other.aliases, guests=other.guests) == other

    def public(self) -> Json:
        """What may be printed: arguments, variables and a URL's user part can all hold secrets."""
        shown = {"name": self.name, "alias": self.alias, "aliases": list(self.aliases), "kind": self.kind}
        particular = {
            "preset": self.preset,
            "program": self.command[0] if self.command else None,
            "cwd": self.cwd,
            "permissions": self.permissions if self.local else None,
            "baseUrl": public_url(self.base_url) if self.base_url and self.kind == "openai" else None,
            "model": self.model,
            "apiKeyEnv": self.api_key_env,
        }
        return shown | {"guests": self.guests} | {key: value for key, value in particular.items() if value}


class Config(NamedTuple):
    agents: Mapping[str, AgentSpec] = {}
    default_agent: str | None = None
    allow_from: tuple[str, ...] = ()
    exflower_url: str | None = None
    api_key: str | None = None
    weixin_proxy: str | None = None
    pending_max_attempts: int = 10
    pending_max_age_hours: float = 24
    stale_after_minutes: float = 60
    approval_timeout_seconds: float = 600
    idle_timeout_minutes: float = 1440
    max_sessions: int = 10
    inbox_dir: Path | None = None
    strip_markdown: bool = False
    show_thoughts: bool = False
    show_diffs: bool = False
    command_aliases: Mapping[str, str] = {}  # what is typed, folded: the command that it means

    @property
    def retry_policy(self) -> Json:
        return {"maxAttempts": self.pending_max_attempts, "maxAgeHours": self.pending_max_age_hours}


class SettingError(ValueError):
    """One wrong setting, in words that name it."""


class _Rule(NamedTuple):
    holds: Callable[[Any], object]
    wanted: str
    read: Callable[[Any], Any] = lambda value: value  # from a way of writing it that has one meaning


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip()) and not re.search(r"[\0\ud800-\udfff]", value)


def _is_texts(value: object) -> bool:
    return isinstance(value, list) and all(map(_is_text, value))


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value <= 1e9


def _is_url(value: Any) -> bool:
    url = _is_text(value) and re.fullmatch(r"https?://([^\s/@]+@)?([\w.-]+|\[[\da-fA-F:]+])(:(\d{1,5}))?(/\S*)?", value)
    return bool(url and int(url[4] or 0) < 2**16)


def _number(value: Any) -> Any:
    if isinstance(value, str) and re.fullmatch(r"\s*[0-9]{1,10}(\.[0-9]+)?\s*", value):
        value = float(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _one_of(*choices: str) -> _Rule:
    def word(value: Any) -> Any:
        return fold(value).strip() if isinstance(value, str) else value

    return _Rule(lambda value: value in choices, "one of " + ", ".join(choices), word)


_TEXT = _Rule(_is_text, "text in quotes")
_TEXTS = _Rule(_is_texts, 'a list of texts, such as ["a", "b"]')
_FLAG = _Rule(lambda value: isinstance(value, bool), "true or false, without quotes")
_URL = _Rule(_is_url, "a URL that starts with http:// or https://")
_COUNT = _Rule(lambda value: _is_number(value) and isinstance(value, int) and value, "a whole number from 1", _number)
_POSITIVE = _Rule(lambda value: _is_number(value) and value > 0, "a number above 0", _number)
_LIMIT = _Rule(_is_number, "a number, or 0 for never", _number)
_OBJECT = _Rule(lambda value: isinstance(value, dict), "an object, in braces")

_SETTINGS = {
    "agents": _OBJECT,
    "defaultAgent": _TEXT,
    "allowFrom": _TEXTS,
    "exflowerUrl": _URL,
    "apiKey": _TEXT,
    "weixinProxy": _URL,
    "pendingMaxAttempts": _COUNT,
    "pendingMaxAgeHours": _POSITIVE,
    "staleAfterMinutes": _LIMIT,
    "approvalTimeoutSeconds": _POSITIVE,
    "idleTimeoutMinutes": _LIMIT,
    "maxSessions": _COUNT,
    "inboxDir": _TEXT,
    "stripMarkdown": _FLAG,
    "showThoughts": _FLAG,
    "showDiffs": _FLAG,
    "commandAliases": _OBJECT,
}
_AGENT_SETTINGS = {
    "kind": _one_of(*KINDS),
    "name": _TEXT,
    "alias": _TEXT,
    "aliases": _TEXTS,
    "guests": _FLAG,
    "permissions": _one_of("ask", "allow", "deny"),
    "preset": _one_of(*PRESETS),
    "command": _Rule(
        lambda value: _is_text(value) or (value and _is_texts(value)), 'a list such as ["my-agent", "--acp"]'
    ),
    "cwd": _TEXT,
    "env": _Rule(
        lambda value: (
            isinstance(value, dict)
            and all(re.fullmatch(r"[^=\0]+", name) and (text == "" or _is_text(text)) for name, text in value.items())
        ),
        'an object of texts, such as {"NAME": "value"}',
    ),
    "baseUrl": _URL,
    "model": _TEXT,
    "apiKeyEnv": _Rule(
        lambda value: _is_text(value) and re.fullmatch(r"[A-Za-z_]\w*", value),
        "the name of an environment variable, not the key itself",
    ),
    "vision": _FLAG,
    "proxy": _URL,
}


def parse_config(raw: Json, path: Path, home: Path) -> Config:
    try:
        return _config(raw, path.parent, home)
    except SettingError as error:
        raise UserError("bad_config", f"{path}: {error}. Correct it and try again.") from None


def unknown_keys(raw: Json) -> Iterator[tuple[str, list[str]]]:
    """Each key that has no effect, with the keys that would be valid in its place."""
    yield from ((key, list(_SETTINGS)) for key in raw if key not in _SETTINGS)
    for agent_id, agent in (raw.get("agents") or {}).items():
        yield from ((f"agents.{agent_id}.{key}", list(_AGENT_SETTINGS)) for key in agent if key not in _AGENT_SETTINGS)


def public_url(url: str) -> str:
    return re.sub(r"(?<=//)[^/@]*@|\?.*", "", url)


def plain_alias(alias: str) -> str:
    """An alias as it is matched, for those who write it with its @."""
    return " ".join(alias.strip().lstrip("@＠").split())


def split_command(line: str) -> tuple[str, ...]:
    """A command line as its words. No shell ever runs it."""
    import shlex

    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if sys.platform == "win32":
        words.escape = ""
    try:
        return tuple(words)
    except ValueError:
        raise SettingError("the command has an unclosed quote") from None


def _checked(raw: Json, rules: Mapping[str, _Rule], where: str = "") -> Json:
    """The known settings that have a value, under their Python names."""
    given = {key: rules[key].read(value) for key, value in raw.items() if key in rules and value not in (None, "")}
    for key, value in given.items():
        if not rules[key].holds(value):
            raise SettingError(f"{where}{key} must be {rules[key].wanted}")
    return {re.sub("([A-Z])", r"_\1", key).lower(): value for key, value in given.items()}


def _config(raw: Json, folder: Path, home: Path) -> Config:
    values = _checked(raw, _SETTINGS)
    agents = {id: _agent(id, agent, values, folder) for id, agent in values.get("agents", {}).items()}
    _check_names(agents)
    saves_files = raw.get("inboxDir", "inbox") is not None
    return Config(**values)._replace(
        agents=agents,
        default_agent=_default_agent(values.get("default_agent"), agents),
        allow_from=tuple(contact.strip() for contact in values.get("allow_from", ())),
        inbox_dir=home / user_path(values.get("inbox_dir", "inbox")) if saves_files else None,
        command_aliases=_command_aliases(values.get("command_aliases", {})),
    )


def _agent(id: str, raw: object, shared: Json, folder: Path) -> AgentSpec:
    if not _is_text(id) or not isinstance(raw, dict):
        raise SettingError(f"agents.{id!a} must have a name and be an object, in braces")
    values = _checked(raw, _AGENT_SETTINGS, f"agents.{id}.")
    if preset := values.get("preset"):
        values["kind"] = PRESETS[preset].kind
    elif "command" in values:
        values.setdefault("kind", "acp")
    spec = AgentSpec(id, **values)
    command = values.get("command", ())
    spec = spec._replace(
        name=spec.name or id,
        alias=plain_alias(spec.alias or spec.name or id),
        aliases=tuple(map(plain_alias, spec.aliases)),
        command=split_command(command) if isinstance(command, str) else tuple(command),
        guests=values.get("guests", not spec.local),
        cwd=str(folder / user_path(spec.cwd or "~")) if spec.local else None,
    )
    if not all(spec.names):
        raise SettingError(f"agents.{id} has an empty alias")
    if spec.kind == "acp" and not (spec.preset or spec.command):
        raise SettingError(f"agents.{id} needs a preset or a command")
    if spec.kind == "openai" and not (spec.base_url and spec.model):
        raise SettingError(f"agents.{id} needs a baseUrl and a model")
    if spec.kind == "exflower":
        return spec._replace(base_url=shared.get("exflower_url"), api_key=shared.get("api_key"))
    return spec


def _check_names(agents: Mapping[str, AgentSpec]) -> None:
    taken: dict[str, str] = {}
    for spec in agents.values():
        for name in spec.names:
            if taken.setdefault(fold(name), spec.id) != spec.id:
                raise SettingError(f"the alias {name!r} belongs to both {taken[fold(name)]} and {spec.id}")


def _default_agent(name: str | None, agents: Mapping[str, AgentSpec]) -> str | None:
    if name is None:
        return next(iter(agents)) if len(agents) == 1 else None
    if name in agents:
        return name
    for spec in agents.values():
        if fold(plain_alias(name)) in map(fold, spec.names):
            return spec.id
    raise SettingError(f"defaultAgent is {name!r}, but there is no such agent")


def _command_aliases(raw: Json) -> dict[str, str]:
    meanings: dict[str, str] = {}
    for spelled, given in raw.items():
        name = fold(spelled).strip().removeprefix("/")
        command = ACP_SPELLINGS.get(name, name)
        aliases = [given] if isinstance(given, str) else given
        if command not in COMMANDS:
            raise SettingError(f"commandAliases has {spelled!r}, which is no command")
        if not _is_texts(aliases):
            raise SettingError(f"commandAliases.{spelled} must be {_TEXTS.wanted}")
        for alias in (fold(alias).strip() for alias in aliases):
            built_in = ACP_SPELLINGS.get(alias[1:], alias[1:]) if alias.startswith("/") else None
            if meanings.setdefault(alias, built_in if built_in in COMMANDS else command) != command:
                raise SettingError(f"commandAliases gives {alias!r} two meanings")
    return meanings
