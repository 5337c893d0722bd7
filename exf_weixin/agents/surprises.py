"""Where an agent has departed from undocumented behaviour that we rely on. Kept on disk, for `doctor` to show."""

import hashlib
import json
from contextlib import suppress
from enum import StrEnum

from exf_weixin import __version__
from exf_weixin.base.files import replacing
from exf_weixin.base.home import Home


class Surprise(StrEnum):
    """The value is the operator's wording."""

    OPEN_SESSIONS = (
        "Its files sessions/PID.json are missing or have changed, so a session that is open in a terminal cannot be "
        "found. Close a session there before you continue it from the phone."
    )
    MODE_NAME = (
        "It starts in a mode that is not known here, in which a model might decide on requests. Set "
        "permissions.defaultMode in its settings, or choose with /mode."
    )
    REQUEST_FORM = "It asked for a permission in a form that is not known here. What is not understood is refused."
    SESSION_PAGES = "Its list of sessions could not be read to the end, so /sessions may leave some out."


class Surprises:
    """One agent's. They are forgotten when it, or exf-weixin, has another version."""

    def __init__(self, home: Home | None, agent_id: str) -> None:
        self._path = home and home.agent_surprises / f"{hashlib.sha256(agent_id.encode()).hexdigest()[:16]}.json"
        self._versions, self.found = "", set[Surprise]()
        if self._path:
            with suppress(OSError, ValueError, KeyError, TypeError):
                stored = json.loads(self._path.read_bytes())
                self._versions, self.found = stored["versions"], {Surprise[name] for name in stored["found"]}

    def met(self, program: str) -> None:
        """`program` is the name and version of the agent that has just started."""
        before, self._versions = self._versions, f"{program}, exf-weixin {__version__}"
        if before != self._versions:
            self._store(set())

    def note(self, surprise: Surprise, *, found: bool = True) -> None:
        self._store(self.found | {surprise} if found else self.found - {surprise})

    def _store(self, found: set[Surprise]) -> None:
        before, self.found = self.found, found
        if self._path and found != before:
            stored = {"versions": self._versions, "found": sorted(surprise.name for surprise in found)}
            with suppress(OSError):  # the phone is told in any case
                self._path.parent.mkdir(mode=0o700, exist_ok=True)
                with replacing(self._path) as file:
                    file.write(json.dumps(stored).encode())
