"""Builds .venv from the lock files on first use, and runs a module in it. The standard library only."""

import os
import sys

# Plain os.path, since importing pathlib would slow every command.
ROOT = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
VENV = os.path.join(ROOT, ".venv")
PYTHON = os.path.join(VENV, *(("Scripts", "python.exe") if os.name == "nt" else ("bin", "python")))
RUNTIME = "requirements.lock"
DEVELOPMENT = "tests/requirements.lock"

# In English and in Chinese. The package's catalogue cannot be used before the package is installed.
SENTENCES = {
    "old_python": (
        "exf-weixin needs Python 3.11 or later; this is {version}. "
        "Install one from python.org (on a Mac, `brew install python` does too), and run this with it.",
        "exf-weixin 需要 Python 3.11 或更新的版本，现在用的是 {version}。请到 python.org 下载安装，再运行一次。",
    ),
    "begin": (
        "Installing the dependencies into .venv. This happens once, and takes a minute or so.",
        "正在安装所需的组件，大约一分钟，网络慢时会久一些。装好后就不用再等了。",
    ),
    "downloading": ("Downloading {done} of {total}", "正在下载：{done}/{total}"),
    "unpacking": ("Unpacking", "正在解压"),
    "done": ("Installed.", "安装好了。"),
    "interrupted": ("Interrupted. Run this again to go on.", "已中断。再运行一次就会接着装。"),
    "unwritable": (
        "Cannot set up {folder}: {error}. The checkout must be writable.",
        "没法写入 {folder}（{error}）。请把整个文件夹移到你自己的目录里，再运行一次。",
    ),
    "no_venv": (
        "Could not create .venv. On Debian and Ubuntu, run `sudo apt install python3-venv`, and then this again.",
        "没能建好运行环境。如果是 Debian 或 Ubuntu，请先运行 `sudo apt install python3-venv`，再试一次。",
    ),
    "full": (
        "The disk is full. Free 500 MB, and run this again.",
        "磁盘满了。请腾出 500 MB，再运行一次。",
    ),
    "no_download": (
        "Could not install the dependencies. Check the network, and run this again.\n"
        "If downloads are slow or blocked where you are, find the address of a PyPI mirror, and first run:\n"
        "  {setting}",
        "组件没有装上，多半是网络不通。请检查网络，再运行一次。\n"
        "如果下载很慢或总是失败，可以换个下载来源：上网搜「PyPI 镜像」，复制一个以 /simple 结尾的地址，\n"
        "用它换掉下面的 ADDRESS。在这个窗口里运行这一行，然后再试：\n"
        "  {setting}",
    ),
    "details": ("The installer said:", "安装程序的原话（求助时用得上）："),
    "error": ("Error: {message}", "出错了：{message}"),
}


def run(module, *arguments, lock=RUNTIME):
    if sys.version_info < (3, 11):  # noqa: UP036 - this is the file that tells older ones
        _fail(_words("old_python", version=sys.version.split()[0]))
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
        _fail(_words("unwritable", folder=VENV, error=error))
    except KeyboardInterrupt:
        _fail(_words("interrupted"))


def _build(lock):
    print(_words("begin"), file=sys.stderr)
    if not _is_installed(RUNTIME):
        _step(_words("no_venv"), [sys.executable, "-m", "venv", "--clear", VENV])
    _install_packages(os.path.join(ROOT, lock))
    packages = _step(_words("no_venv"), [PYTHON, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))"])[-1]
    with open(os.path.join(packages, "exf-weixin.pth"), "w", encoding="ascii") as file:
        # As code, because a plain path in this file would be read in the locale's encoding.
        file.write(f"import sys; sys.path.append({ROOT!a})\n")
    for installed in {RUNTIME, lock}:  # the development lock includes the other
        path, content = _receipt(installed)
        with open(path, "wb") as file:
            file.write(content)
    print(_words("done").ljust(30), file=sys.stderr)


def _install_packages(lock):
    pip = [PYTHON, "-u", "-m", "pip", "install", "--disable-pip-version-check", "--require-hashes", "-r", lock]
    pip.append("--no-deps")  # the lock names them all
    if not sys.dont_write_bytecode:
        pip.append("--no-compile")  # most modules are never used, and Python compiles the others on first use
    setting = "export PIP_INDEX_URL=ADDRESS"
    if os.name == "nt":
        setting = '$env:PIP_INDEX_URL="ADDRESS"  (PowerShell)\n  set PIP_INDEX_URL=ADDRESS  (cmd)'
    with open(lock, encoding="utf-8") as file:
        progress = _Progress(sum(line[0].isalnum() for line in file))
    _step(_words("no_download", setting=setting), pip, progress.follow)


class _Progress:
    """Counts the packages that pip names. A terminal gets one line that changes, and a log every tenth."""

    def __init__(self, total):
        self._done, self._total = 0, total

    def follow(self, line):
        if line.startswith(("Collecting ", "Processing ", "Ignoring ", "Requirement already satisfied")):
            self._done = min(self._done + 1, self._total)
            if sys.stderr.isatty() or self._done % 10 == 0:
                self._show(_words("downloading", done=self._done, total=self._total))
        elif line.startswith("Installing collected"):
            self._show(_words("unpacking"))

    def _show(self, text):
        print(text.ljust(30), end="\r" if sys.stderr.isatty() else "\n", file=sys.stderr, flush=True)


def _step(advice, command, follow=lambda line: None):
    """Returns the lines that the command printed. If it fails, the last of them are shown, and then `advice`."""
    import subprocess

    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    environment, lines = dict(os.environ, PYTHONIOENCODING="utf-8"), []
    with subprocess.Popen(command, encoding="utf-8", errors="replace", env=environment, **streams) as process:
        for line in filter(None, map(str.strip, process.stdout)):
            lines.append(line)
            follow(line)
    if process.returncode:
        is_full = any("[Errno 28]" in line for line in lines)
        details = "".join(f"\n  {line[:300]}" for line in lines[-4:])
        _fail(_words("full") if is_full else advice, f"{_words('details')}{details}\n\n")
    return lines


def _words(name, **values):
    import locale

    named = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), None)
    is_chinese = (named or locale.getlocale()[0] or "").lower().startswith(("zh", "chinese"))
    english, chinese = SENTENCES[name]
    return (chinese if is_chinese and "--json" not in sys.argv else english).format(**values)


def _fail(message, details=""):
    if "--json" in sys.argv:
        import json

        print(json.dumps({"success": False, "error": details + message, "code": "install_failed"}))
        sys.exit(1)
    sys.exit("\n" + details + _words("error", message=message))
