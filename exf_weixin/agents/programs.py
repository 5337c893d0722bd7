"""Finds the program behind a local agent."""

import os
import shutil
from pathlib import Path

from exf_weixin.agents.presets import PRESETS, Preset
from exf_weixin.agents.spec import ProgramSpec
from exf_weixin.errors import AgentError, Cause, Outcome
from exf_weixin.files import user_path


def command_of(spec: ProgramSpec) -> list[str]:
    """The arguments that start this agent, with the program's full path first."""
    search = spec.env.get("PATH")
    program, *args = spec.command or preset_command(PRESETS[spec.preset or "codex"], search)
    if (path := user_path(program)).name != program:
        program = str(Path(spec.cwd or ".") / path)
    if found := shutil.which(program, path=search):
        return [str(Path(found).absolute()), *args]
    raise AgentError(Outcome.NOT_STARTED, Cause.MISSING_PROGRAM, program)


def preset_command(preset: Preset, search: str | None = None) -> tuple[str, ...]:
    if preset.kind == "codex":
        return (os.environ.get("CODEX_BRIDGE_CODEX_EXE") or preset.program, *preset.args)
    if preset.package and not shutil.which(preset.program, path=search):
        return ("npx", "-y", preset.package, *preset.args)
    return (preset.program, *preset.args)


def is_installed(preset: Preset) -> bool:
    """Whether the user has this agent, as opposed to npx being able to fetch it."""
    program = preset_command(preset)[0] if preset.kind == "codex" else preset.program
    return any(shutil.which(name) for name in (program, preset.sign) if name)
