"""Whether each agent's terminals reach the phone, for `desk status` and `doctor`."""

import json
import sys
from contextlib import suppress

from exf_weixin.agents.codex.kind import FIRST_WITH_A_WRITER_LOCK
from exf_weixin.base.home import Home
from exf_weixin.base.language import N_
from exf_weixin.desk import installing
from exf_weixin.desk.findings import Finding
from exf_weixin.desk.installing import Plugin, parse_version
from exf_weixin.model import Json

_FIRST_CLAUDE_WITH_MODULES = (2, 1, 287)
_CONNECTED = N_("Connected. A terminal that was already open must be started again.")


def agents(home: Home) -> list[Json]:
    recorded = installing.recorded(home)
    return [
        {
            "name": plugin.name,
            "installed": plugin.name in recorded and plugin.is_current,
            "detail": _detail(home, plugin, recorded),
        }
        for plugin in installing.plugins(home)
    ]


def _detail(home: Home, plugin: Plugin, recorded: Json) -> str:
    if plugin.name not in recorded:
        return (
            N_("Not connected. Run `exf-weixin desk install`.")
            if plugin.is_wanted
            else N_("Not found on this computer.")
        )
    if not plugin.is_current:
        return N_(f"{plugin.place} is missing, outdated or another home's. Run `exf-weixin desk install` again.")
    return {"claude": _claude, "codex": _codex, "opencode": _opencode}[plugin.name](home, plugin)


def _claude(home: Home, plugin: Plugin) -> str:
    settings = plugin.agents_folder / "settings.json"
    with suppress(OSError, ValueError, AttributeError):
        if json.loads(settings.read_bytes()).get("disableAllHooks"):
            return N_(f"Nothing is forwarded while {settings} has `disableAllHooks`.")
    limits = []
    if () < plugin.version < _FIRST_CLAUDE_WITH_MODULES:
        limits.append(N_("Words from the phone cannot enter a terminal before Claude Code 2.1.287."))
    elif Finding.CLAUDE_WITHOUT_MODULE.read(home) is not None:
        limits.append(
            N_(
                "Words from the phone cannot enter a terminal: the last one did not run our plugin's module. "
                "Claude Code's mods may be switched off."
            )
        )
    if Finding.CLAUDE_WITHOUT_RECORD.read(home) is not None:
        limits.append(
            N_(
                f"The last terminal left no readable file in {plugin.agents_folder / 'sessions'}, "
                "so a session that is open without our plugin cannot be told from a closed one."
            )
        )
    return " ".join((N_("Notices and approvals work."), *limits)) if limits else _CONNECTED


def _codex(home: Home, plugin: Plugin) -> str:
    if sys.platform == "win32" or () < plugin.version < FIRST_WITH_A_WRITER_LOCK:
        return N_("Its terminals cannot be reached on Windows, or before Codex 0.150. Closed chats can be continued.")
    return N_("Connected, except for terminals started with --no-daemon.")


def _opencode(home: Home, plugin: Plugin) -> str:
    loaded_by, version = Finding.OPENCODE_LOADED.read(home), plugin.version
    if loaded_by is not None and version in ((), parse_version(loaded_by)):
        return _CONNECTED
    start = N_("Run `opencode service restart` and start a terminal") if version >= (2,) else N_("Start a terminal")
    return N_(
        f"Installed, but this OpenCode has not loaded the plugin yet. {start}; if this stays, it refuses the plugin."
    )
