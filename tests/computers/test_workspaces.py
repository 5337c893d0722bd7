"""Both sides of the seam behave alike."""

import os
import sys
import threading
from pathlib import Path

import psutil
import pytest

from exf_weixin.base.reaper import is_alive
from exf_weixin.computers import hosts, secret_files
from exf_weixin.computers.places import workspace_at
from exf_weixin.computers.workspace import Child, Entry, Kind, Move, NoProgram
from exf_weixin.model import ShellEnding, ShellOrder
from tests.support.bridge import until

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
ODD = "-a 'b\" $(touch x) `y` \\ *|%s 中\n" + (os.fsdecode(b"\x81\xff") if sys.platform == "linux" else "")


@pytest.fixture
def root(tmp_path):
    (folder := tmp_path.resolve() / ODD).mkdir()
    return folder


@pytest.fixture(params=["", "box"])
def workspace(request, root, tmp_path, pretend_ssh):
    return workspace_at(tmp_path / "connector", request.param, str(root))


@pytest.mark.parametrize("size", [0, 3, 9_000_000])
def test_a_file_goes_there_and_back(workspace, root, size):
    data, path = os.urandom(size), f"{ODD}/{ODD}"
    workspace.put(path, (data[start : start + 2**20] for start in range(0, size, 2**20)))
    assert b"".join(workspace.read(path)) == data == (root / path).read_bytes()
    missing, found = workspace.look(["missing", path])
    assert missing is None and (found.kind, found.size, found.mode) == (Kind.FILE, size, 0o600)
    assert workspace.heads([path, ODD, "missing", path], 2) == [data[:2], b"", b"", data[:2]]
    assert workspace.children([ODD, "missing", "."]) == [[Child(ODD, False, False)], [], [Child(ODD, True, False)]]
    assert workspace.names_starting("-a '") == [ODD]
    with pytest.raises(OSError, match="No such file"):
        list(workspace.read("missing"))


def test_links_are_followed_as_the_system_does(workspace, root):
    (root / "a" / "b").mkdir(parents=True)
    for name, target in {"deep": "a/b", "out": "/etc", ODD: "deep/..", "gone": "no/where"}.items():
        (root / name).symlink_to(target)
    paths = [".", "deep/../x", "out/passwd", f"{ODD}/b", "gone", "../..", "/"]
    assert workspace.resolve(paths) == [Path(os.path.realpath(root / path)) for path in paths]
    assert [entry.kind for entry in workspace.look(["deep", "deep/.", "gone"])] == [Kind.LINK, Kind.FOLDER, Kind.LINK]


def test_a_folder_that_macos_flags_hides_its_files(workspace, root, tmp_path, monkeypatch):
    if workspace.host:
        host = hosts.named(workspace.host, tmp_path / "connector")
        monkeypatch.setattr(host, "_login", host.login._replace(has_gnu_stat=False))
    flagged = Entry(Kind.FOLDER, 0, 0o700, "", is_flagged_hidden=True)
    monkeypatch.setattr(workspace, "look", lambda paths: [flagged if p.endswith("Library") else None for p in paths])
    paths = [root / "Library" / "notes", root / ".config" / "notes", root / "docs" / "notes"]
    assert secret_files.hidden(workspace, paths, root) == set(paths[:2])


@pytest.mark.parametrize("count", [0, 1, 16, 17, 40])
def test_keys_are_found_among_large_files_without_reading_all_at_once(workspace, root, monkeypatch, count):
    paths = [str(root / f"{number}.txt") for number in range(count)]
    keys = {*paths[:1], *paths[-1:]}
    for path in paths:
        start = b"-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n" if path in keys else b""
        Path(path).write_bytes(start.ljust(2**20, b"\n"))
    heads, counts = workspace.heads, []
    monkeypatch.setattr(workspace, "heads", lambda batch, limit: counts.append(len(batch)) or heads(batch, limit))
    assert secret_files.holding_keys(workspace, paths) == keys
    assert max(counts) <= 16


def test_moving_and_removing(workspace, root):
    for name in ("one", "two", "kept/file", "kept/deep/er/file"):
        workspace.put(name, [name.encode()])
    (root / "link").symlink_to("kept")
    workspace.move([Move("one", f"new/{ODD}", 0o751), Move("two", "link")])
    assert (root / "new" / ODD).stat().st_mode & 0o777 == 0o751 and (root / "link").read_text() == "two"
    workspace.remove(["kept/deep/er/file", "missing", "link"])
    workspace.remove_tree("new")
    assert sorted(path.name for path in root.rglob("*")) == ["file", "kept"]


def test_running_a_program(workspace, root):
    data = os.urandom(500_000)
    ran = workspace.run(
        ["sh", "-c", 'cat; printf %s "$1$V"; echo no >&2; exit 3', "-", ODD], 9, env={"V": "$v"}, stdin=data
    )
    assert (ran.code, ran.output, ran.errors) == (3, data + os.fsencode(ODD) + b"$v", "no\n")
    assert workspace.run(["true"], 9, stdin=data).code == 0
    assert workspace.run(["yes"], 9, most_bytes=10)[1::2] == (b"y\n" * 5, True)
    with pytest.raises(TimeoutError):
        workspace.run(["sh", "-c", "echo $$ > pid; exec sleep 60"], 0.5)
    with pytest.raises(NoProgram):
        workspace.run(["no-such-program"], 9)
    pid = int((root / "pid").read_text())
    assert not (psutil.pid_exists(pid) and is_alive(psutil.Process(pid)))
    with pytest.raises(FileNotFoundError):
        workspace.at("missing").run(["true"], 9)


@pytest.mark.parametrize(
    ("command", "seconds", "ending"),
    [
        ("exit 3", 20, ShellEnding.LEFT_SOME),
        ("sleep 60", 1, ShellEnding.TIMED_OUT),
        ("yes", 20, ShellEnding.FLOODED),
    ],
)
def test_a_shell_command_leaves_nothing_running(workspace, root, command, seconds, ending):
    order = ShellOrder(f"sleep 60 & echo $! > pid; echo 'a  $b'; read x; {command}", seconds, f"test/{os.getpid()}")
    run = workspace.shell(order, threading.Event())
    assert run.ending is ending and run.output.startswith("a  $b\n")
    pid = int((root / "pid").read_text())
    until(lambda: not (psutil.pid_exists(pid) and is_alive(psutil.Process(pid))), "its end")
    assert workspace.shell(order._replace(command="exit 3"), threading.Event())[:2] == (ShellEnding.EXITED, 3)
    assert workspace.at("missing").shell(order, threading.Event()).ending is ShellEnding.NO_DIRECTORY
