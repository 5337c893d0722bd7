"""Puts our plugins where Claude Code and OpenCode load them, and takes them away again. No file of theirs is edited."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from exf_weixin.agents.acp.claude import ClaudeHome
from exf_weixin.agents.presets import PRESETS
from exf_weixin.base.errors import UserError
from exf_weixin.base.files import find_program, make_folder, read_json, replacing, user_path, write_json
from exf_weixin.base.home import Home
from exf_weixin.base.language import N_
from exf_weixin.desk import terminal_side
from exf_weixin.desk.findings import Finding
from exf_weixin.gate.client import bare_python
from exf_weixin.model import Json

NAME = "exf-weixin"
_SIGNATURE = "exf-weixin desk install"
_WAITING_SECONDS = 7 * 86_400
_FIRST_CLAUDE_WITH_CALL_EVENTS = (2, 1, 341)  # an older one refuses a module that names an event it lacks


class Plugin(NamedTuple):
    name: str
    agents_folder: Path  # the agent's own, whose presence shows that the user has it
    place: Path | None = None  # ours, a file or a folder; Codex needs none
    files: tuple[tuple[Path, str], ...] = ()

    @property
    def program(self) -> str | None:
        return find_program(os.environ.get(PRESETS[self.name].variable) or self.name)

    @property
    def version(self) -> tuple[int, ...]:
        """Empty if the program does not say."""
        with suppress(OSError, subprocess.TimeoutExpired):
            if program := self.program:
                done = subprocess.run([program, "--version"], capture_output=True, timeout=20, check=False)
                return parse_version(done.stdout.decode(errors="replace"))
        return ()

    @property
    def is_wanted(self) -> bool:
        return bool(self.program or self.agents_folder.is_dir())

    @property
    def is_current(self) -> bool:
        return all(path.is_file() and path.read_text(encoding="utf-8") == text for path, text in self.files)


def codex_home(home: Home) -> Path | None:
    with suppress(UserError):
        return Path(found) if (found := recorded(home).get("codex")) else None
    return None


def plugins(home: Home) -> list[Plugin]:
    claude = ClaudeHome().root
    opencode = user_path(os.environ.get("XDG_CONFIG_HOME") or "~/.config") / "opencode"
    folder, file = claude / "skills" / NAME, opencode / "plugins" / f"{NAME}.js"
    about = {"name": NAME, "description": f"Connects this terminal to WeChat. Written by `{_SIGNATURE}`."}
    is_basic = () < Plugin("claude", claude).version < _FIRST_CLAUDE_WITH_CALL_EVENTS
    claudes_files = (
        (folder / ".claude-plugin" / "plugin.json", json.dumps(about, indent=2)),
        (folder / "hooks" / "hooks.json", json.dumps(_claude_hooks(home), indent=2)),
        (folder / "hooks" / "register.js", _script("claude_basic.js" if is_basic else "claude.js", "claude", home)),
    )
    return [
        Plugin("claude", claude, folder, claudes_files),
        Plugin("codex", user_path(os.environ.get("CODEX_HOME") or "~/.codex").absolute()),
        Plugin("opencode", opencode, file, ((file, _script("opencode.js", "opencode", home)),)),
    ]


def install(home: Home) -> None:
    wanted = [plugin for plugin in plugins(home) if plugin.is_wanted]
    for plugin in wanted:
        if plugin.place and plugin.place.exists() and not _is_ours(plugin.place):
            raise UserError("in_the_way", f"{plugin.place} is not ours, so nothing was installed. Move it away first.")
    with home.editing():
        before = recorded(home)
        missing = [
            folder for plugin in wanted if plugin.place for folder in plugin.place.parents if not folder.exists()
        ]
        now = before | {plugin.name: str(plugin.place or plugin.agents_folder) for plugin in wanted}
        now["made"] = sorted({*before.get("made", ()), *map(str, missing)})
        make_folder(home.desk / terminal_side.BELLS)
        if now != before:  # first, so that `uninstall` knows of whatever follows
            write_json(home.desk_receipt, now)
        outdated = [plugin for plugin in wanted if not plugin.is_current]
        if any(plugin.name == "opencode" for plugin in outdated):
            Finding.OPENCODE_LOADED.note(home, False)
        for path, text in (file for plugin in outdated for file in plugin.files):
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as file:
                file.write(text.encode())


def uninstall(home: Home) -> None:
    installed = recorded(home)
    places = {Path(installed.get(plugin.name) or plugin.place) for plugin in plugins(home) if plugin.place}
    for place in (place for place in places if _is_ours(place)):
        (shutil.rmtree if place.is_dir() else os.unlink)(place)
    for folder in sorted(installed.get("made", ()), reverse=True):
        with suppress(OSError):  # it holds something of the user's by now
            Path(folder).rmdir()
    shutil.rmtree(home.desk, ignore_errors=True)


def parse_version(text: str) -> tuple[int, ...]:
    found = re.search(r"(\d+)\.(\d+)\.(\d+)", text)
    return tuple(map(int, found.groups())) if found else ()


def recorded(home: Home) -> Json:
    return read_json(home.desk_receipt, "bad_desk", N_("Delete it, and run `exf-weixin desk install` again.")) or {}


def _is_ours(place: Path) -> bool:
    with suppress(OSError):
        files = (
            [place / ".claude-plugin" / "plugin.json", place / "hooks" / "register.js"] if place.is_dir() else [place]
        )
        return any(file.is_file() and _SIGNATURE.encode() in file.read_bytes() for file in files)
    return False


def _command(mode: str, program: str, home: Home) -> list[str]:
    return [*bare_python(terminal_side.__file__), mode, program, str(home.root)]


def _script(name: str, program: str, home: Home) -> str:
    ours: Json = {mode: _command(mode, program, home) for mode in ("line", "hook")}
    if program == "opencode":
        ours["loaded"] = str(Finding.OPENCODE_LOADED.path(home))
    template = Path(__file__).with_name("plugins").joinpath(name).read_text(encoding="utf-8")
    return template.replace("const OURS = {}", f"const OURS = {json.dumps(ours)}")


def _claude_hooks(home: Home) -> Json:
    program, *arguments = command = _command("hook", "claude", home)
    # Through a shell where there is one, so that nothing shows even if this installation is deleted.
    run = (
        {"command": program, "args": arguments}
        if sys.platform == "win32"
        else {"command": f"{shlex.join(command)} 2>/dev/null || true"}
    )
    notice = [{"hooks": [{"type": "command", **run, "async": True}]}]
    request = [{"hooks": [{"type": "command", **run, "timeout": _WAITING_SECONDS}]}]
    hooks = dict.fromkeys(("SessionStart", "SessionEnd", "UserPromptSubmit", "Stop", "StopFailure"), notice)
    hooks |= dict.fromkeys(terminal_side.ASKING_HOOKS, request)
    return {"modules": ["./register.js"], "hooks": hooks}
