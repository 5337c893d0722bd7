"""From config.json's JSON to checked settings."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from exf_weixin.agents.kinds import kind_of, read_agent
from exf_weixin.agents.spec import EXFLOWER_KEY_VARIABLE, AgentSpec
from exf_weixin.base.errors import UserError
from exf_weixin.base.files import user_path
from exf_weixin.base.language import N_
from exf_weixin.base.setting_rules import (
    COUNT,
    FLAG,
    LIMIT,
    OBJECT,
    POSITIVE,
    TEXT,
    TEXTS,
    URL,
    Rule,
    SettingError,
    checked,
    is_text,
    plain_alias,
)
from exf_weixin.base.text import fold
from exf_weixin.config.command_aliases import read_aliases
from exf_weixin.model import Json


class Config(NamedTuple):
    agents: Mapping[str, AgentSpec] = {}
    default_agent: str | None = None
    allow_from: tuple[str, ...] = ()
    exflower_url: str | None = None
    api_key: str | None = None
    notify_url: str | None = None  # a secret
    weixin_proxy: str | None = None
    weixin_version: str = "2.4.10"  # of Tencent's client, whose requests ours follow
    bubble_chars: int = 4000
    pending_max_attempts: int = 10
    pending_max_age_hours: float = 24
    stale_after_minutes: float = 60
    approval_timeout_seconds: float | None = None  # with none, the owner's own requests wait a day
    idle_timeout_minutes: float = 1440
    progress_minutes: float = 5
    desk_grace_seconds: float = 60
    keep_awake: bool = True
    snapshots: bool = True
    max_sessions: int = 10
    keep_turns_days: float = 365
    inbox_dir: Path | None = None
    strip_markdown: bool = False
    show_thoughts: bool = False
    show_diffs: bool = False
    command_aliases: Mapping[str, str] = {}  # what is typed, folded: the command that it means

    @property
    def withheld(self) -> set[str]:
        """The variables that only the connector needs, which no agent's process may inherit."""
        return {EXFLOWER_KEY_VARIABLE, *(name for spec in self.agents.values() for name in spec.withheld)}

    @property
    def short_wait_seconds(self) -> float:
        """For a script's or a guest's question, whose asker is there and waits."""
        return self.approval_timeout_seconds or 600

    @property
    def retry_policy(self) -> Json:
        return {"maxAttempts": self.pending_max_attempts, "maxAgeHours": self.pending_max_age_hours}


_VERSION = re.compile(r"1?[0-9]{1,2}(\.1?[0-9]{1,2}){2}")
_SETTINGS = {
    "agents": OBJECT,
    "defaultAgent": TEXT,
    "allowFrom": TEXTS,
    "exflowerUrl": URL,
    "apiKey": TEXT,
    "notifyUrl": TEXT,
    "weixinProxy": URL,
    "weixinVersion": Rule(lambda value: is_text(value) and _VERSION.fullmatch(value), 'a version such as "2.4.10"'),
    "bubbleChars": COUNT._replace(
        holds=lambda value: value in range(500, 4001), wanted=N_("a number from 500 to 4000")
    ),
    "pendingMaxAttempts": COUNT,
    "pendingMaxAgeHours": POSITIVE,
    "staleAfterMinutes": LIMIT,
    "approvalTimeoutSeconds": POSITIVE,
    "idleTimeoutMinutes": LIMIT,
    "progressMinutes": LIMIT,
    "deskGraceSeconds": POSITIVE,
    "keepAwake": FLAG,
    "snapshots": FLAG,
    "maxSessions": COUNT,
    "keepTurnsDays": POSITIVE,
    "inboxDir": TEXT,
    "stripMarkdown": FLAG,
    "showThoughts": FLAG,
    "showDiffs": FLAG,
    "commandAliases": OBJECT,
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
        valid = list(kind_of(agent, agent_id).rules())
        yield from ((f"agents.{agent_id}.{key}", valid) for key in agent if key not in valid)


def _config(raw: Json, folder: Path, home: Path) -> Config:
    values = checked(raw, _SETTINGS)
    agents = {id: read_agent(id, agent, values, folder) for id, agent in values.get("agents", {}).items()}
    _check_names(agents)
    saves_files = raw.get("inboxDir", "inbox") is not None
    return Config(**values)._replace(
        agents=agents,
        default_agent=_default_agent(values.get("default_agent"), agents),
        allow_from=tuple(contact.strip() for contact in values.get("allow_from", ())),
        inbox_dir=home / user_path(values.get("inbox_dir", "inbox")) if saves_files else None,
        command_aliases=read_aliases(values.get("command_aliases", {})),
    )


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
