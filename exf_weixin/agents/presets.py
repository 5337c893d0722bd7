"""The coding agents that can be added by name. No preset skips permission requests."""

import os
from typing import NamedTuple

from exf_weixin.base.files import find_program


class Preset(NamedTuple):
    program: str
    args: tuple[str, ...] = ()
    package: str | None = None  # run through npx when `program` is not installed
    sign: str | None = None  # another program whose presence shows that the user has this agent
    kind: str = "acp"
    variable: str = ""  # names its program, where that is not on PATH

    @property
    def commands(self) -> list[tuple[str, ...]]:
        """The ways to start it, best first."""
        # Without a tag, npx on an older Node picks an old release and says nothing.
        fetched = [("npx", "-y", f"{self.package}@latest", *self.args)] if self.package else []
        return [(self.program, *self.args), *fetched]

    def command(self, search: str | None = None) -> tuple[str, ...]:
        if self.package and not find_program(self.program, search):
            return self.commands[-1]
        return (os.environ.get(self.variable) or self.program, *self.args)

    @property
    def is_installed(self) -> bool:
        """Whether the user has this agent, as opposed to npx being able to fetch it."""
        return any(find_program(name) for name in (os.environ.get(self.variable) or self.program, self.sign) if name)


PRESETS = {
    "claude": Preset("claude-agent-acp", package="@agentclientprotocol/claude-agent-acp", sign="claude"),
    "codex": Preset("codex", ("app-server",), kind="codex", variable="CODEX_BRIDGE_CODEX_EXE"),
    "codex-acp": Preset("codex-acp", package="@agentclientprotocol/codex-acp"),
    "copilot": Preset("copilot", ("--acp",), "@github/copilot"),
    "gemini": Preset("gemini", ("--acp",), "@google/gemini-cli"),
    "hermes": Preset("hermes", ("acp",)),
    "kimi": Preset("kimi", ("acp",)),
    "kiro": Preset("kiro-cli", ("acp",)),
    "openclaw": Preset("openclaw", ("acp",), "openclaw"),
    "opencode": Preset("opencode", ("acp",), "opencode-ai"),
    "pi": Preset("pi-acp", package="pi-acp", sign="pi"),
    "qwen": Preset("qwen", ("--acp",), "@qwen-code/qwen-code"),
}
