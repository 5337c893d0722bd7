"""Where one instance keeps its state."""

import os
import re
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path

from exf_weixin.base.errors import UserError
from exf_weixin.base.files import make_folder, restrict_to_user, user_path

DEFAULT_ROOT = "~/.exflower/connectors/weixin"


class Home:
    def __init__(self, root: Path, config: Path | None = None) -> None:
        self.root = root
        self.config = config or root / "config.json"
        self.has_own_config = config is not None
        self.credentials = root / "credentials.json"
        self.keys = root / "keys.json"
        self.database = root / "state.db"
        self.log = root / "daemon.log"
        self.outbox = root / "outbox"
        self.desk = root / "desk"
        self.desk_receipt = self.desk / "installed.json"
        self.tickets = root / "tickets"
        self.documents = root / "documents"
        self.agent_surprises = root / "surprises"
        self.login = root / "login.json"
        self.qr_png = root / "login-qr.png"
        self.qr_text = root / "login-qr.txt"
        self.daemon_lock = root / "daemon.lock"
        self.daemon_record = root / "daemon.json"
        self.stop_request = root / "daemon.stop"
        self.outbox_lock = root / "outbox.lock"
        self.edit_lock = root / "edit.lock"
        self.service_env = root / "service-env.json"
        self.node_state = root / "state.json"
        self.node_pid = root / "daemon.pid"

    @property
    def instance(self) -> str | None:
        return self.root.name if self.root.parent.name == "instances" else None

    @classmethod
    def locate(cls, instance: str | None = None, config: str | None = None) -> "Home":
        return cls(cls.root_for(os.environ, instance).absolute(), user_path(config).absolute() if config else None)

    @staticmethod
    def root_for(environment: Mapping[str, str], instance: str | None) -> Path:
        """The home of a process with these variables, which need not be this one."""
        given = environment.get("EXF_WEIXIN_HOME") or DEFAULT_ROOT
        user = environment.get("USERPROFILE" if os.name == "nt" else "HOME")
        root = Path(user, given[2:]) if user and given[:2] in ("~/", "~\\") else user_path(given)
        if instance is not None:
            if not re.fullmatch(r"\w[\w.-]{0,63}", instance) or instance.endswith("."):
                raise UserError(
                    "bad_instance", f"{instance!r} cannot name an instance. Use up to 64 letters, digits, - and _."
                )
            root = root / "instances" / instance
        return root

    def create(self) -> None:
        if not self.root.is_dir():
            make_folder(self.root)
            restrict_to_user(self.root)
        if self.root.stat().st_mode & 0o077:
            self.root.chmod(0o700)

    def editing(self) -> AbstractContextManager[object]:
        """Held while a JSON file in the home is read, changed and written back."""
        from filelock import FileLock

        self.create()
        return FileLock(self.edit_lock, mode=0o600)
