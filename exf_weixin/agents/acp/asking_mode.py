"""Some adapters start in a mode in which a model decides on requests, so that none reaches the owner."""

import os
import re
from contextlib import suppress
from pathlib import Path

from exf_weixin.agents.acp.claude import ClaudeHome
from exf_weixin.agents.acp.kind import AcpSpec
from exf_weixin.model import Option

# For each adapter's name: the mode in which a model decides, and the one that asks.
_MODES = {"codex": ("agent", "workspace-write"), "": ("auto", "default")}


def mode_that_asks(mode: Option | None, agent_name: str, spec: AcpSpec, cwd: str) -> dict[str, str]:
    """The option to set. Empty if requests already reach us, or if the user chose that mode in the agent itself."""
    deciding, asking = next(modes for name, modes in _MODES.items() if name in agent_name)
    if not mode or mode.value != deciding or asking not in mode.choices or _is_chosen(deciding, agent_name, spec, cwd):
        return {}
    return {mode.id: asking}


def _is_chosen(mode: str, agent_name: str, spec: AcpSpec, cwd: str) -> bool:
    if "codex" in agent_name:
        return (spec.env.get("INITIAL_AGENT_MODE") or os.environ.get("INITIAL_AGENT_MODE")) == mode
    files = []
    if "claude" in agent_name:
        files = ClaudeHome(spec.env).settings_files(cwd)
    elif "qwen" in agent_name:
        files = [Path(folder, ".qwen", "settings.json") for folder in (Path.home(), cwd)]
    for path in files:
        with suppress(OSError):
            if re.search(rb'"(defaultMode|approvalMode)"\s*:\s*"%s"' % mode.encode(), path.read_bytes()):
                return True
    return bool(re.search(rf"--(approval|permission)-mode[= ]{mode}\b", " ".join(spec.command)))
