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
from exf_weixin.agents.codex.kind import FIRST_WITH_A_WRITER_LOCK
from exf_weixin.agents.presets import PRESETS
from exf_weixin.base.errors import UserError
from exf_weixin.base.files import find_program, make_folder, read_json, replacing, user_path, write_json
from exf_weixin.base.home import Home
from exf_weixin.desk import terminal_side
from exf_weixin.gate.client import bare_python
from exf_weixin.model import Json

NAME = "exf-weixin"
_SIGNATURE = "exf-weixin desk install"
_WAITING_SECONDS = 7 * 86_400
_FIRST_CLAUDE_WITH_MODULES = (2, 1, 287)


class Plugin(NamedTuple):
    name: str
    agents_folder: Path  # the agent's own, whose presence shows that the user has it
    place: Path | None = None  # ours, a file or a folder; Codex needs none
    files: tuple[tuple[Path, str], ...] = ()

    @property
    def program(self) -> str | None:
        return find_program(os.environ.get(PRESETS[self.name].variable) or self.name)

    @property
    def is_wanted(self) -> bool:
        return bool(self.program or self.agents_folder.is_dir())

    @property
    def is_current(self) -> bool:
        return all(path.is_file() and path.read_text(encoding="utf-8") == text for path, text in self.files)


def codex_home(home: Home) -> Path | None:
    with suppress(UserError):
        return Path(found) if (found := _recorded(home).get("codex")) else None
    return None


def plugins(home: Home) -> list[Plugin]:
    claude = ClaudeHome().root
    opencode = user_path(os.environ.get("XDG_CONFIG_HOME") or "~/.config") / "opencode"
    folder, file = claude / "skills" / NAME, opencode / "plugins" / f"{NAME}.js"
    about = {"name": NAME, "description": f"Connects this terminal to WeChat. Written by `{_SIGNATURE}`."}
    claudes_files = (
        (folder / ".claude-plugin" / "plugin.json", json.dumps(about, indent=2)),
        (folder / "hooks" / "hooks.json", json.dumps(_claude_hooks(home), indent=2)),
        (folder / "hooks" / "register.js", _script("claude", home)),
    )
    return [
        Plugin("claude", claude, folder, claudes_files),
        Plugin("codex", user_path(os.environ.get("CODEX_HOME") or "~/.codex").absolute()),
        Plugin("opencode", opencode, file, ((file, _script("opencode", home)),)),
    ]


def install(home: Home) -> None:
    wanted = [plugin for plugin in plugins(home) if plugin.is_wanted]
    for plugin in wanted:
        if plugin.place and plugin.place.exists() and not _is_ours(plugin.place):
            raise UserError("in_the_way", f"{plugin.place} is not ours, so nothing was installed. Move it away first.")
    with home.editing():
        before = _recorded(home)
        missing = [
            folder for plugin in wanted if plugin.place for folder in plugin.place.parents if not folder.exists()
        ]
        now = before | {plugin.name: str(plugin.place or plugin.agents_folder) for plugin in wanted}
        now["made"] = sorted({*before.get("made", ()), *map(str, missing)})
        make_folder(home.desk / terminal_side.BELLS)
        if now != before:  # first, so that `uninstall` knows of whatever follows
            write_json(home.desk_receipt, now)
        for path, text in (file for plugin in wanted if not plugin.is_current for file in plugin.files):
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as file:
                file.write(text.encode())


def uninstall(home: Home) -> None:
    recorded = _recorded(home)
    places = {Path(recorded.get(plugin.name) or plugin.place) for plugin in plugins(home) if plugin.place}
    for place in (place for place in places if _is_ours(place)):
        (shutil.rmtree if place.is_dir() else os.unlink)(place)
    for folder in sorted(recorded.get("made", ()), reverse=True):
        with suppress(OSError):  # it holds something of the user's by now
            Path(folder).rmdir()
    shutil.rmtree(home.desk, ignore_errors=True)


def status(home: Home) -> list[Json]:
    recorded = _recorded(home)
    return [
        {
            "name": plugin.name,
            "installed": plugin.name in recorded and plugin.is_current,
            "detail": _detail(plugin, recorded),
        }
        for plugin in plugins(home)
    ]


def _detail(plugin: Plugin, recorded: Json) -> str:
    if plugin.name not in recorded:
        return "Not connected. Run `exf-weixin desk install`." if plugin.is_wanted else "Not found on this computer."
    if not plugin.is_current:
        return f"{plugin.place} is missing, outdated or another home's. Run `exf-weixin desk install` again."
    if plugin.name == "claude" and () < _version(plugin) < _FIRST_CLAUDE_WITH_MODULES:
        return "Notices and approvals work. Words from the phone cannot enter a terminal before Claude Code 2.1.287."
    if plugin.name == "codex" and (sys.platform == "win32" or () < _version(plugin) < FIRST_WITH_A_WRITER_LOCK):
        return "Its terminals cannot be reached on Windows, or before Codex 0.150. Closed chats can be continued."
    if plugin.name == "codex":
        return "Connected, except for terminals started with --no-daemon."
    return "Connected. A terminal that was already open must be started again."


def _version(plugin: Plugin) -> tuple[int, ...]:
    with suppress(OSError, subprocess.TimeoutExpired):
        said = (
            plugin.program
            and subprocess.run([plugin.program, "--version"], capture_output=True, timeout=20, check=False).stdout
        )
        if found := re.search(rb"(\d+)\.(\d+)\.(\d+)", said or b""):
            return tuple(map(int, found.groups()))
    return ()


def _recorded(home: Home) -> Json:
    return read_json(home.desk_receipt, "bad_desk", "Delete it, and run `exf-weixin desk install` again.") or {}


def _is_ours(place: Path) -> bool:
    with suppress(OSError):
        files = (
            [place / ".claude-plugin" / "plugin.json", place / "hooks" / "register.js"] if place.is_dir() else [place]
        )
        return any(file.is_file() and _SIGNATURE.encode() in file.read_bytes() for file in files)
    return False


def _command(mode: str, program: str, home: Home) -> list[str]:
    return [*bare_python(terminal_side.__file__), mode, program, str(home.root)]


def _script(program: str, home: Home) -> str:
    ours = json.dumps({mode: _command(mode, program, home) for mode in ("line", "hook")})
    template = Path(__file__).with_name("plugins").joinpath(f"{program}.js").read_text(encoding="utf-8")
    return template.replace("{ line: [], hook: [] }", ours)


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
    hooks = dict.fromkeys(("SessionStart", "UserPromptSubmit", "Stop", "StopFailure"), notice) | {
        "PermissionRequest": request
    }
    return {"modules": ["./register.js"], "hooks": hooks}
