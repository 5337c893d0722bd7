"""Checks that every locked package has a wheel for each system, so that no first run needs a compiler.

`wheels` checks requirements.lock. `wheels download SYSTEM PYTHON FOLDER` fetches the tests' wheels for one system.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from packaging.markers import Marker

ROOT = Path(__file__).parent.parent
PYTHONS = ("3.11", "3.14")
_LINUX = [f"manylinux_2_{minor}" for minor in range(28, 16, -1)] + ["manylinux2014"]
SYSTEMS = {  # sys_platform, platform_machine, wheel tags
    "windows": ("win32", "AMD64", ["win_amd64"]),
    "intel-mac": ("darwin", "x86_64", ["macosx_12_0_x86_64"]),
    "apple-silicon": ("darwin", "arm64", ["macosx_12_0_arm64"]),
    "linux": ("linux", "x86_64", [f"{name}_x86_64" for name in _LINUX]),
}


def wanted(lock: str, system: str, python: str) -> str:
    """The lock as that system would read it. pip judges markers by its host, whatever --platform says."""
    platform, machine, _ = SYSTEMS[system]
    environment = {
        "sys_platform": platform,
        "platform_machine": machine,
        "platform_system": {"win32": "Windows", "darwin": "Darwin"}.get(platform, "Linux"),
        "os_name": "nt" if platform == "win32" else "posix",
        "python_version": python,
        "python_full_version": f"{python}.0",
    }
    text = Path(ROOT, lock).read_text(encoding="utf-8").replace("\\\n", " ")
    entries = re.findall(r"(?m)^(\w\S+)(?: ; (.*?))? +(--hash.*)$", text)
    return "\n".join(
        f"{pin} {hashes}" for pin, marker, hashes in entries if not marker or Marker(marker).evaluate(environment)
    )


def download(lock: str, system: str, python: str, folder: str) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        (requirements := Path(temporary, "wanted.txt")).write_text(wanted(lock, system, python), encoding="utf-8")
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--disable-pip-version-check", "--no-deps"]
        target = [f"--python-version={python}", *(f"--platform={tag}" for tag in SYSTEMS[system][2])]
        if subprocess.call([*pip, "--only-binary=:all:", *target, "-r", requirements, "-d", folder]):
            sys.exit(f"A package in {lock} has no wheel for {system} with Python {python}.")


def main() -> None:
    if sys.argv[1:2] == ["download"]:
        download("tests/requirements.lock", *sys.argv[2:])
        return
    with tempfile.TemporaryDirectory() as folder:
        for system in SYSTEMS:
            for python in PYTHONS:
                download("requirements.lock", system, python, folder)
                print(f"{system}, Python {python}: every package has a wheel", flush=True)


main()
