"""The coding agents that can be added by name. No preset skips permission requests."""

from typing import NamedTuple


class Preset(NamedTuple):
    program: str
    args: tuple[str, ...] = ()
    package: str | None = None  # run through npx when `program` is not installed
    sign: str | None = None  # another program whose presence shows that the user has this agent
    kind: str = "acp"


PRESETS = {
    "claude": Preset("claude-agent-acp", package="@agentclientprotocol/claude-agent-acp", sign="claude"),
    "codex": Preset("codex", ("app-server",), kind="codex"),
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
