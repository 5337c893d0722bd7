"""Installs the agent skill: SKILL.md, the manual, and a launcher for this very installation."""

import shutil
import sys
from pathlib import Path

import exf_weixin

NAME = "weixin-connector"
# Where agents look for skills, and what shows that such an agent is installed.
_PLACES = {
    ".agents": (".agents", ".codex"),
    ".claude": (".claude",),
    ".exflower": (".exflower/skills", ".exflower/.server-port"),
}
_LAUNCHER = """#!/usr/bin/env python3
\"\"\"Runs the exf-weixin that installed this skill. Written by `exf-weixin skill install`.\"\"\"

import json
import os
import subprocess
import sys

command = [{python!a}, "-P", "-m", "exf_weixin", *sys.argv[1:]]
try:
    sys.exit(subprocess.call(command)) if os.name == "nt" else os.execv(command[0], command)
except OSError:
    error = command[0] + " is gone. Install exf-weixin again, then run `exf-weixin skill install`."
    print(json.dumps({{"success": False, "error": error, "code": "not_installed"}}))
    sys.exit(1)
"""


def default_folders() -> list[Path]:
    found = [place for place, signs in _PLACES.items() if any((Path.home() / sign).exists() for sign in signs)]
    return [Path.home() / place / "skills" for place in found or [".agents"]]


def install(folder: Path) -> Path:
    package = Path(exf_weixin.__file__).parent
    # A wheel carries the files inside the package; a checkout has them beside it.
    source, target = package / "skill" if (package / "skill").is_dir() else package.parent, folder / NAME
    if (target / "exf_weixin").is_dir():
        return target  # a checkout is a whole skill already, and its files are not ours to replace
    (target / "scripts").mkdir(parents=True, exist_ok=True)
    for name in ("SKILL.md", "CHANGELOG.md"):
        shutil.copyfile(source / name, target / name)
    shutil.copytree(source / "references", target / "references", dirs_exist_ok=True, copy_function=shutil.copyfile)
    launcher = target / "scripts" / "exf-weixin"
    launcher.write_text(_LAUNCHER.format(python=sys.executable), encoding="utf-8")
    launcher.chmod(0o755)
    return target
