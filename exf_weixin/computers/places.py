"""From a host's name and a directory to its workspace."""

import os
from pathlib import Path, PurePath, PurePosixPath

from exf_weixin.computers import hosts
from exf_weixin.computers.local import LocalWorkspace
from exf_weixin.computers.remote import RemoteWorkspace
from exf_weixin.computers.workspace import Workspace


def workspace_at(home: Path, host: str, directory: str) -> Workspace:
    """`home` is the connector's, and an empty `host` is this computer. Nothing is connected yet."""
    return RemoteWorkspace(hosts.named(host, home), directory) if host else LocalWorkspace(directory, home)


def absolute(home: Path, host: str, typed: str) -> str:
    """A directory on that host as it is configured, which may be relative to the user's home. Raises HostError."""
    remote = hosts.named(host, home)
    remote.connect()
    return str(RemoteWorkspace(remote, remote.login.home).path_of(typed))


def known_home(home: Path, host: str) -> PurePath:
    """The user's. It never blocks, so it is `~` until that host has been reached."""
    return hosts.named(host, home).known_home if host else Path.home()


def known_path(home: Path, host: str, directory: str) -> PurePath:
    """As real as it can be made without asking a host."""
    if not host:
        return Path(os.path.realpath(directory))
    return known_home(home, host).joinpath(*(part for part in PurePosixPath(directory).parts if part != "~"))
