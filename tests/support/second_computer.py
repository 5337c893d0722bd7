"""`ssh box`: a real sshd on loopback, in a mount namespace, with a home and a project that only it can see.

It shares every other file and the fakes' ports with this computer, and none of the test's environment.
"""

import os
import shlex
import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from exf_weixin.computers import hosts
from tests.support.bridge import alive, end_processes_of, until

SSHD = shutil.which("sshd", path=f"{os.defpath}:/usr/sbin")
# It lasts until its stdin closes. sshd wants /run/sshd, and reads the home and the shell from /etc/passwd.
NAMESPACE = """set -e
mount -t tmpfs home "$1"; mkdir "$1/api"
mount -t tmpfs run /run; mkdir -m 755 /run/sshd
mount --bind "$2" /etc/passwd
echo ready; exec cat
"""


class SecondComputer:
    """`home` is empty when seen from here. `files` has ssh_config, sshd_config, known_hosts and sshd.log."""

    def __init__(self, root: Path) -> None:
        self.home, self.files = root / "box-home", root / "box-ssh"
        self.directory = self.home / "api"
        self.namespace = 0
        self._env = {"HOME": str(self.home), "PATH": os.defpath, "LANG": "C.UTF-8"}
        self._server = None
        self.home.mkdir()
        (self.files / "bin").mkdir(parents=True)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._write_settings()

    def run(self, script: str) -> str:
        """In `directory`, and not through ssh, so it also works while the server is stopped."""
        argv = self._inside("sh", "-c", f"cd {shlex.quote(str(self.directory))} || exit\n{script}")
        done = subprocess.run(argv, check=False, env=self._env, input=b"", capture_output=True, timeout=60)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.decode()

    def start(self) -> None:
        log = self.files / "sshd.log"
        log.write_text("")
        argv = self._inside(SSHD, "-D", "-f", self.files / "sshd_config", "-E", log)
        self._server = server = subprocess.Popen(argv, env=self._env, stdin=subprocess.DEVNULL)
        until(lambda: server.poll() is not None or "listening" in log.read_text(), "sshd")
        assert server.poll() is None, log.read_text()

    def stop(self) -> None:
        """Cuts every connection, but leaves alone what they started."""
        server, self._server = self._server, None
        if not server:
            return
        listener, ended = psutil.Process(server.pid), []
        listener.suspend()  # so that it accepts no more meanwhile
        for process in (*listener.children(recursive=True), listener):
            with suppress(psutil.Error):
                if process.name().startswith("sshd"):
                    process.kill()
                    ended.append(process.pid)
        server.wait()
        until(lambda: not any(map(alive, ended)), "sshd to end")

    def _inside(self, *argv):
        return ["nsenter", "--mount", f"--target={self.namespace}", *map(str, argv)]

    def _write_settings(self) -> None:
        files = self.files
        for key in ("host", "user"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", files / key], check=True)
        client = shlex.join([shutil.which("ssh"), "-F", str(files / "ssh_config")])  # it would ignore $HOME
        lines = {
            "known_hosts": [f"[127.0.0.1]:{self.port} {(files / 'host.pub').read_text().strip()}"],
            "passwd": [f"box:*:0:0::{self.home}:/bin/bash", "sshd:*:65534:65534::/run/sshd:/bin/false"],
            "sshd_config": [
                f"ListenAddress 127.0.0.1:{self.port}",
                f'HostKey "{files}/host"',
                f'AuthorizedKeysFile "{files}/user.pub"',
                *("AuthenticationMethods publickey", "StrictModes no", "PidFile none"),
            ],
            "ssh_config": [
                *("Host box", f"Port {self.port}", "User box"),
                *("Host *", "HostName 127.0.0.1", "Port 1"),  # any other name is refused, and never leaves loopback
                f'IdentityFile "{files}/user"',
                f'UserKnownHostsFile "{files}/known_hosts"',
                *("IdentityAgent none", "GlobalKnownHostsFile none"),
            ],
            "bin/ssh": ["#!/bin/sh", f'exec {client} "$@"'],
        }
        for name, content in lines.items():
            (files / name).write_text("\n".join(content) + "\n")
        (files / "bin/ssh").chmod(0o755)


@contextmanager
def serving(root: Path):
    """Its login has our PATH."""
    if not (SSHD and all(map(shutil.which, ("ssh", "unshare", "nsenter")))):
        pytest.skip("needs OpenSSH's server and client, and util-linux")
    computer = SecondComputer(root)
    argv = ["unshare", "--mount", "sh", "-c", NAMESPACE, "sh", computer.home, computer.files / "passwd"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as namespace:
        if not namespace.stdout.readline():
            pytest.skip("needs a mount namespace")
        computer.namespace = namespace.pid
        path = f"{computer.files / 'bin'}{os.pathsep}{os.environ['PATH']}"
        computer.run(f"echo {shlex.quote(f'export PATH={shlex.quote(path)}')} > ~/.profile")
        try:
            computer.start()
            yield computer
        finally:
            computer.stop()
            end_processes_of(computer.home)


@pytest.fixture
def box(request, tmp_path, monkeypatch):
    """Its `ssh` is first on the PATH of this process and of the test's bridge."""
    with serving(tmp_path) as computer:
        programs = f"{computer.files / 'bin'}{os.pathsep}"
        if "fresh" in request.fixturenames:
            env = request.getfixturevalue("fresh").env
            env["PATH"] = programs + env["PATH"]
        monkeypatch.setenv("PATH", programs + os.environ["PATH"])
        monkeypatch.setattr(hosts, "_hosts", known := {})
        yield computer
        for host in known.values():
            while connection := host._reusable():
                connection.close()
