"""Starts the daemon at sign-in."""

import getpass
import os
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import psutil

from exf_weixin.admin import control
from exf_weixin.admin.service_definitions import Service, launchd_agent, python_of, systemd_unit, windows_task
from exf_weixin.base.errors import UserError
from exf_weixin.base.files import find_program, replacing, user_path, write_json
from exf_weixin.base.home import DEFAULT_ROOT, Home
from exf_weixin.base.language import N_
from exf_weixin.base.presence import daemon_runs, read_record
from exf_weixin.config import load_config
from exf_weixin.daemon.agent_processes import process_mark
from exf_weixin.model import Json

_SERVICE_START_SECONDS = 15
SYSTEMS = ("systemd", "launchd", "windows")
_NEEDED_BY_AGENTS = re.compile(
    r"(HTTPS?|ALL|NO)_PROXY|.*_(API_KEY|BASE_URL|AUTH_TOKEN|OAUTH_TOKEN)|LANG|LC_ALL|XDG_\w+_HOME"
    r"|(ANTHROPIC|OPENAI|GEMINI|GOOGLE|AZURE_OPENAI|AWS|OPENCODE|OLLAMA|CLAUDE_CODE_USE)_\w+|CLAUDE_CONFIG_DIR"
    r"|CODEX_HOME|CODEX_BRIDGE_CODEX_EXE|EXFLOWER_URL|EXF_WEIXIN_\w+_URL|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS"
    r"|(KIMI|MOONSHOT|COPILOT|QWEN|DASHSCOPE)_\w+|(GH|GITHUB)_TOKEN|INITIAL_AGENT_MODE|TZ",
    re.IGNORECASE,
)


class Plan(NamedTuple):
    name: str
    path: Path
    definition: str
    encoding: str
    enable: Sequence[Sequence[str]]
    disable: Sequence[Sequence[str]]
    start: Sequence[str]


def this_system() -> str:
    return {"darwin": "launchd", "win32": "windows"}.get(sys.platform, "systemd")


def plan(home: Home, system: str) -> Plan:
    default = home.root == user_path(DEFAULT_ROOT)
    name = "exf-weixin" if default else f"exf-weixin-{process_mark(home)[-8:]}"
    arguments = [*control.daemon_arguments(home), "--env-file", str(home.service_env)]
    service = Service(name, sys.executable, arguments, _public_environment(home))
    if system == "launchd":
        return _for_launchd(home, service)
    return _for_windows(home, service) if system == "windows" else _for_systemd(service)


def _for_launchd(home: Home, service: Service) -> Plan:
    path = Path.home() / "Library" / "LaunchAgents" / f"{service.name}.plist"
    domain = f"gui/{os.getuid() if hasattr(os, 'getuid') else 0}"  # `service print` shows this on Windows too
    return Plan(
        service.name,
        path,
        launchd_agent(service, str(home.root / "service.log")),
        "utf-8",
        enable=[("launchctl", "bootstrap", domain, str(path))],
        disable=[("launchctl", "bootout", f"{domain}/{service.name}")],
        start=("launchctl", "kickstart", f"{domain}/{service.name}"),
    )


def _for_windows(home: Home, service: Service) -> Plan:
    path, windowless = home.root / "service.xml", Path(sys.executable).with_name("pythonw.exe")
    user = _windows_user()
    start = ("schtasks", "/Run", "/TN", service.name)
    return Plan(
        service.name,
        path,
        windows_task(service._replace(python=str(windowless)), user),
        "utf-16",
        enable=[("schtasks", "/Create", "/F", "/TN", service.name, "/XML", str(path)), start],
        disable=[("schtasks", "/Delete", "/F", "/TN", service.name)],
        start=start,
    )


def _windows_user() -> str:
    try:
        return "\\".join(filter(None, (os.environ.get("USERDOMAIN"), getpass.getuser())))
    except (ImportError, OSError):  # the program that started us passed no USERNAME on
        return psutil.Process().username()


def _for_systemd(service: Service) -> Plan:
    unit, systemctl = f"{service.name}.service", ("systemctl", "--user")
    return Plan(
        service.name,
        Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd" / "user" / unit,
        systemd_unit(service),
        "utf-8",
        enable=[(*systemctl, "daemon-reload"), (*systemctl, "enable", "--now", unit)],
        disable=[(*systemctl, "disable", "--now", unit)],
        start=(*systemctl, "start", unit),
    )


def is_installed(home: Home) -> bool:
    return plan(home, this_system()).path.exists()


def has_manager() -> bool:
    """A container, or WSL without systemd, has none."""
    return this_system() != "systemd" or not _run(("systemctl", "--user", "show-environment"))


def install(home: Home) -> Plan:
    """A daemon that runs is handed over to the service. If that fails, all is put back as it was."""
    control.refuse_from_own_agent(home)
    control.check_startable(home)
    chosen, was_running = plan(home, this_system()), daemon_runs(home)
    before = {path: path.read_bytes() for path in (chosen.path, home.service_env) if path.exists()}
    uninstall(home)
    control.stop(home)
    try:
        write_json(home.service_env, _private_environment(home) | _public_environment(home))
        chosen.path.parent.mkdir(parents=True, exist_ok=True)
        chosen.path.write_text(chosen.definition, encoding=chosen.encoding)
        for command in chosen.enable:
            if complaint := _run(command):
                raise UserError("service_failed", f"`{' '.join(command)}` failed: {complaint}. Nothing was changed.")
    except BaseException:
        uninstall(home)
        _restore(chosen, before)
        if was_running:
            control.start(home)
        raise
    return chosen


def uninstall(home: Home) -> bool:
    """False if there was none."""
    control.refuse_from_own_agent(home)
    chosen = plan(home, this_system())
    if installed := chosen.path.exists():
        control.stop(home)
        for command in chosen.disable:
            _run(command)  # fails when the system never loaded it, which is the state wanted
        chosen.path.unlink()
    home.service_env.unlink(missing_ok=True)
    return installed


def missing_part(home: Home) -> str | None:
    """The interpreter or module that the installed service would start, if an upgrade or a move has taken it away."""
    chosen = plan(home, system := this_system())
    if not chosen.path.exists():
        return None
    definition = chosen.path.read_text(encoding=chosen.encoding, errors="replace")
    if (python := python_of(definition, system)) and not Path(python).exists():
        return python
    modules: list[str] = re.findall(r"from (exf_weixin\.admin\.\w+) import", definition)
    return next((module for module in modules if not find_spec(module)), None)


def restart(home: Home) -> Json:
    """A daemon that the service ran is started by the service again, so that it keeps its variables and supervisor."""
    control.refuse_from_own_agent(home)
    load_config(home)  # a daemon that works is not stopped for one that could not start
    chosen, was_service = plan(home, this_system()), read_record(home).get("service")
    control.stop(home)
    if was_service and chosen.path.exists() and not missing_part(home) and not _run(chosen.start):
        control.becomes_ready(home, _SERVICE_START_SECONDS)
    return control.start(home) | {"status": "restarted"}


def _restore(chosen: Plan, files: Mapping[Path, bytes]) -> None:
    for path, content in files.items():
        with replacing(path) as file:
            file.write(content)
    for command in chosen.enable if files else ():
        _run(command)


def _public_environment(home: Home) -> dict[str, str]:
    return {"EXF_WEIXIN_HOME": str(home.root), "PATH": os.environ.get("PATH", os.defpath)}


def _private_environment(home: Home) -> dict[str, str]:
    keys = {name for spec in load_config(home).agents.values() for name in spec.variables}
    return {name: value for name, value in os.environ.items() if name in keys or _NEEDED_BY_AGENTS.fullmatch(name)}


def _run(command: Sequence[str]) -> str | None:
    """What went wrong, if anything."""
    try:
        done = subprocess.run(
            [find_program(command[0]) or command[0], *command[1:]],
            capture_output=True,
            encoding="oem" if sys.platform == "win32" else "locale",
            errors="replace",
            timeout=60,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return getattr(error, "strerror", None) or N_("it did not finish")
    return (done.stderr.strip() or f"exit {done.returncode}") if done.returncode else None
