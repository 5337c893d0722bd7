"""An agent as config.json describes it. Each kind is a subclass, which declares its settings and abilities."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar, Self

from exf_weixin.agents.presets import PRESETS, Preset
from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.base.files import find_program, user_path
from exf_weixin.base.home import Home
from exf_weixin.base.setting_rules import FLAG, TEXT, TEXTS, Rule, is_text, is_texts, one_of, split_command
from exf_weixin.model import Json

EXFLOWER_KEY_VARIABLE = "OPENEXTEAM_API_KEY"
ENV = Rule(
    lambda value: (
        isinstance(value, dict)
        and all(re.fullmatch(r"[^=\0]+", name) and (text == "" or is_text(text)) for name, text in value.items())
    ),
    'an object of texts, such as {"NAME": "value"}',
)
HOST = Rule(
    lambda value: is_text(value) and is_host(value),
    'a name that ssh knows, such as "box" or "me@example.com"',
)
_FETCHERS = ("npx", "npm", "pnpx", "pnpm", "yarn", "bunx", "uvx", "uv", "pipx")
_COMMAND = Rule(lambda value: is_text(value) or (value and is_texts(value)), 'a list such as ["my-agent", "--acp"]')


def is_host(name: str) -> bool:
    """Never an option of ssh's, or something that a shell in the user's ProxyCommand would act on."""
    return bool(re.fullmatch(r"\w[\w.@:%-]*", name))


@dataclass(frozen=True)
class AgentSpec:
    """One agent of config.json. Its class says what its kind can do."""

    kind: ClassVar[str]  # also the name of its package
    local: ClassVar[bool] = False  # a program on one of the user's computers, with a directory and access to files
    is_model: ClassVar[bool] = False  # we run its loop of tool calls
    has_task_ids: ClassVar[bool] = False  # its server runs a task on its own: we can read it later, but not stop it
    has_chats: ClassVar[bool] = False  # /codex lists them
    opens_paths: ClassVar[bool] = True  # it can read an attachment from its path
    id: str
    name: str = ""
    alias: str = ""
    aliases: tuple[str, ...] = ()
    guests: bool = False
    permissions: str = "ask"
    steer: bool = True
    snapshots: bool = True
    cwd: str | None = None
    host: str = ""  # as ssh knows it; empty for this computer

    @classmethod
    def rules(cls) -> dict[str, Rule]:
        """Its keys in config.json. Each fills the field of the same name."""
        return {"kind": TEXT, "name": TEXT, "alias": TEXT, "aliases": TEXTS, "guests": FLAG}

    @classmethod
    def completed(cls, values: Json, shared: Json, folder: Path) -> Json:
        """Its fields, from its checked `values` and the `shared` top-level ones. Raises SettingError."""
        return values

    @property
    def names(self) -> tuple[str, ...]:
        return (self.alias, *self.aliases)

    @property
    def variables(self) -> tuple[str, ...]:
        """The environment variables that the connector reads for this agent."""
        return ()

    @property
    def withheld(self) -> tuple[str, ...]:
        """Those of them that no other program has a use for."""
        return ()

    @property
    def key_name(self) -> str | None:
        """The name under which `agents key` stores its key. None for a kind that takes none."""
        return None

    @property
    def persona(self) -> str:
        """The part that a model is told to play."""
        return ""

    @property
    def title(self) -> str:
        """What sort of agent it is, in a word."""
        return self.kind

    @property
    def can_search(self) -> bool:
        """Whether its session's `Searches.search` has a service to ask."""
        return False

    def check(self, home: Home) -> None:
        """Raises AgentError for what would keep it from starting, as far as that is known without starting it."""

    def runs_like(self, other: "AgentSpec") -> bool:
        """Whether a session opened for `other`, with all that it was allowed for good, serves this too."""
        looks = ("name", "alias", "aliases", "guests", "steer", "snapshots")
        return self is other or replace(self, **{name: getattr(other, name) for name in looks}) == other

    def public(self) -> Json:
        """What may be printed: arguments, variables and a URL's user part can all hold secrets."""
        shown = {"name": self.name, "alias": self.alias, "aliases": list(self.aliases), "kind": self.kind}
        return shown | {"guests": self.guests} | {key: value for key, value in self._particulars().items() if value}

    def _particulars(self) -> Json:
        return {}


@dataclass(frozen=True)
class ProgramSpec(AgentSpec):
    """An agent that is a program which we start."""

    local = True
    preset: str | None = None
    command: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def rules(cls) -> dict[str, Rule]:
        return super().rules() | {
            "permissions": one_of("ask", "allow", "deny"),
            "steer": FLAG,
            "snapshots": FLAG,
            "preset": one_of(*PRESETS),
            "command": _COMMAND,
            "cwd": TEXT,
            "host": HOST,
            "env": ENV,
        }

    @classmethod
    def completed(cls, values: Json, shared: Json, folder: Path) -> Json:
        command, cwd = values.get("command", ()), values.get("cwd", "~")
        return values | {
            "command": split_command(command) if isinstance(command, str) else tuple(command),
            "cwd": cwd if values.get("host") else str(folder / user_path(cwd)),
        }

    @property
    def title(self) -> str:
        return self.preset or self.kind

    @property
    def program_entry(self) -> Json:
        """The keys of config.json that run the same program for another project."""
        entry = {"kind": self.kind, "preset": self.preset, "command": list(self.command), "env": dict(self.env)}
        return {key: value for key, value in (entry | {"host": self.host}).items() if value}

    def check(self, home: Home) -> None:
        if self.host:
            return
        if not os.path.isdir(self.cwd or ""):  # noqa: PTH112 - never raises
            raise AgentError(Outcome.NOT_STARTED, Cause.MISSING_DIRECTORY, self.cwd or "")
        self.argv()

    def runs(self, program: str) -> bool:
        """Whether this is Claude, Codex or OpenCode, going by its preset or its command."""
        return program in (self.preset, self.kind) or any(program in Path(word).name for word in self.command[:3])

    @property
    def needs_download(self) -> bool:
        """Whether starting it may fetch a package first. The fetcher can stand behind `env`, `cmd /c` or `sh -c`."""
        if self.host and not self.command:
            return bool(self._preset.package)
        words = " ".join(self.command or self._preset.command(self.env.get("PATH"))).split()
        return any(Path(word).stem.lower() in _FETCHERS for word in words)

    @property
    def as_installed(self) -> Self | None:
        """What can be started ahead, since it fetches nothing. On a host, only trying tells whether it is there."""
        spec = replace(self, command=self.commands_to_try[0]) if self.host else self
        return None if spec.needs_download else spec

    @property
    def commands_to_try(self) -> list[tuple[str, ...]]:
        """On its host, where only starting it shows what is installed."""
        return [self.command] if self.command else self._preset.commands

    def argv(self) -> list[str]:
        """What starts it, with the program's full path first. Raises AgentError."""
        search = self.env.get("PATH")
        program, *args = self.command or self._preset.command(search)
        if (path := user_path(program)).name != program:
            program = str(Path(self.cwd or ".", path).absolute())
        if found := find_program(program, search):
            return [found, *args]
        raise AgentError(Outcome.NOT_STARTED, Cause.MISSING_PROGRAM, program)

    @property
    def _preset(self) -> Preset:
        """Only for one without a `command`."""
        return PRESETS[self.preset or self.kind]

    def _particulars(self) -> Json:
        program = self.command[0] if self.command else None
        place = {"host": self.host, "cwd": self.cwd}
        return {"preset": self.preset, "program": program, **place, "permissions": self.permissions}
