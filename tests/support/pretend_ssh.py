"""An `ssh` whose every host is this computer, for tests that need no server."""

import os
import sys

import pytest

from exf_weixin.computers import hosts

SSH = """#!{python} -IS
import os, subprocess, sys
if "-G" not in sys.argv:
    env = dict(HOME={home!r}, SHELL="/bin/sh", PATH=os.defpath)
    shell = subprocess.Popen(["sh", "-s"], env=env, stdout=subprocess.PIPE, start_new_session=True)
    output = b"noise"
    while output:
        sys.stdout.buffer.write(output), sys.stdout.flush()
        output = shell.stdout.read1()
"""


@pytest.fixture
def pretend_ssh(tmp_path, monkeypatch):
    """Yields the user's home there."""
    if sys.platform == "win32":
        pytest.skip("needs a POSIX shell")
    home, program = tmp_path / "far home", tmp_path / "far-bin" / "ssh"
    home.mkdir(), program.parent.mkdir()
    (home / ".profile").write_text(f"echo Welcome; PATH='{os.environ['PATH']}'")
    program.write_text(SSH.format(python=sys.executable, home=str(home)))
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(hosts, "_hosts", known := {})
    yield home
    for host in known.values():
        while connection := host._reusable():
            connection.close()
