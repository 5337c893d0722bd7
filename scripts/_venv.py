"""Builds .venv from the lock files on first use, and runs a module in it. The standard library only."""

import os
import sys

# Plain os.path, since importing pathlib would slow every command.
ROOT = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
VENV = os.path.join(ROOT, ".venv")
PYTHON = os.path.join(VENV, *(("Scripts", "python.exe") if os.name == "nt" else ("bin", "python")))
RUNTIME = "requirements.lock"
_NEWER_PYTHON = "Install one from python.org (on a Mac, `brew install python` does too), and run this with it."
DEVELOPMENT = "tests/requirements.lock"


def run(module, *arguments, lock=RUNTIME):
    if sys.version_info < (3, 11):  # noqa: UP036 - this is the file that tells older ones
        _fail("exf-weixin needs Python 3.11 or later; this is " + sys.version.split()[0] + ". " + _NEWER_PYTHON)
    if not _is_installed(lock):
        _install(lock)
    command = [PYTHON, "-P", "-m", module, *arguments, *sys.argv[1:]]
    if os.name != "nt":
        os.execv(PYTHON, command)
    import signal
    import subprocess

    signal.signal(signal.SIGINT, lambda *_: None)  # the child gets Ctrl-C too, and decides
    sys.exit(subprocess.call(command))


def _receipt(lock):
    """The file that says what is installed, and what it must hold. A moved checkout needs a new environment."""
    with open(os.path.join(ROOT, lock), "rb") as file:
        return os.path.join(VENV, lock.replace("/", "-")), os.fsencode(ROOT) + file.read()


def _is_installed(lock):
    path, wanted = _receipt(lock)
    try:
        with open(path, "rb") as file:
            return file.read() == wanted and os.path.exists(PYTHON)
    except OSError:
        return False


def _install(lock):
    import sqlite3
    from contextlib import closing

    try:
        # Two first runs at once must not both install, and SQLite is the portable lock that the library has.
        with closing(sqlite3.connect(VENV + ".lock", timeout=1800)) as turn:
            turn.execute("BEGIN EXCLUSIVE")
            if not _is_installed(lock):
                _build(lock)
    except (OSError, sqlite3.Error) as error:
        _fail(f"Cannot set up {VENV}: {error}. The checkout must be writable.")


def _build(lock):
    print("Installing the dependencies into .venv; this happens once.", file=sys.stderr)
    if not _is_installed(RUNTIME):
        _step("create .venv (Debian and Ubuntu need python3-venv)", sys.executable, "-m", "venv", "--clear", VENV)
    pip = (PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--require-hashes")
    _step("install the dependencies (check the network)", *pip, "-r", os.path.join(ROOT, lock))
    packages = _step("inspect .venv", PYTHON, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))").strip()
    with open(os.path.join(packages, "exf-weixin.pth"), "w", encoding="ascii") as file:
        # As code, because a plain path in this file would be read in the locale's encoding.
        file.write(f"import sys; sys.path.append({ROOT!a})\n")
    for installed in {RUNTIME, lock}:  # the development lock includes the other
        path, content = _receipt(installed)
        with open(path, "wb") as file:
            file.write(content)


def _step(what, *command):
    import subprocess

    options = {"stdin": subprocess.DEVNULL, "env": dict(os.environ, PYTHONIOENCODING="utf-8")}
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", check=False, **options)
    if done.returncode:
        _fail(f"Could not {what}:\n{(done.stdout + done.stderr).strip()[-1500:]}")
    return done.stdout


def _fail(message):
    if "--json" in sys.argv:
        import json

        print(json.dumps({"success": False, "error": message, "code": "install_failed"}))
        sys.exit(1)
    sys.exit(f"Error: {message}")
