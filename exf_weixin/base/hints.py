"""Makes the commands that hints name work in this installation, where `exf-weixin` need not be on PATH."""

import os
import re
import shlex
import sys
from functools import cache
from pathlib import Path

_NAME = "exf-weixin"
_HINT = re.compile(rf"(?:(?<=`)|(?<=运行 )){_NAME}(?= [a-z{{-])( --instance)?")


def runnable(text: str, instance: str | None = None) -> str:
    """Rewrites each command after a backtick or 运行. It is for our own words, not a user's or an agent's."""

    def command(found: re.Match[str]) -> str:
        return launcher() + (found[1] or (f" --instance {instance}" if instance else ""))

    return _HINT.sub(command, text)


def without_our_path(text: str) -> str:
    """For a reader who is not at this computer. The path to the installation can hold its user's name."""
    return text.replace(f"`{launcher()} ", f"`{_NAME} ") if _NAME in text or "exf_weixin" in text else text


@cache
def launcher() -> str:
    """What to type in a terminal to run this very installation."""
    from shutil import which

    script = Path(__file__).resolve().parents[2] / "scripts" / _NAME
    beside_python = which(_NAME, path=str(Path(sys.executable).parent))
    on_path = which(_NAME)
    if on_path and Path(on_path).resolve() in {Path(own).resolve() for own in (script, beside_python) if own}:
        return _NAME
    if script.is_file():
        return f"{_python()} {_quoted(str(script))}"
    return _quoted(beside_python) if beside_python else f"{_quoted(sys.executable)} -m exf_weixin"


def _python() -> str:
    from shutil import which

    if os.name == "nt":
        return "py" if which("py") else "python"
    # The system's python3 may be too old, and then the clone was set up with one such as python3.12.
    exact = f"python3.{sys.version_info.minor}"
    plain, ours = which("python3"), which(exact)
    return exact if ours and not (plain and Path(plain).resolve() == Path(ours).resolve()) else "python3"


def _quoted(path: str) -> str:
    if os.name == "nt":
        return path if re.fullmatch(r"[\w:\\.-]+", path) else f'"{path}"'
    return path if re.fullmatch(r"[\w/.-]+", path) else shlex.quote(path)
