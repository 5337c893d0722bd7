"""Writes daemon.json for `status`. It has a fixed size and is rewritten in place, so that a full disk can be told."""

import json
import logging
import os
import time
from contextlib import suppress

from exf_weixin.base.files import private_opener
from exf_weixin.base.home import Home
from exf_weixin.base.masking import mask
from exf_weixin.base.text import clip, iso_time
from exf_weixin.model import Json

log = logging.getLogger(__name__)

_RECORD_BYTES = 8192
_INCIDENT_SECONDS = 3600


class Health:
    def __init__(self, home: Home | None = None) -> None:
        """With no `home`, problems are only logged."""
        self._path = home and home.daemon_record
        self._problems: Json = {}
        self._record: Json = {"pid": os.getpid(), "startedAt": iso_time(time.time()), "problems": self._problems}

    def update(self, **fields: object) -> None:
        self._record |= fields
        if self._path:
            with suppress(OSError), open(self._path, "r+b", opener=_creating) as file:
                file.write(json.dumps(self._record).encode().ljust(_RECORD_BYTES))
                file.truncate()

    def report(self, part: str, problem: str | None) -> None:
        """Set or clear what is wrong with one part. Only a change is logged."""
        message = problem and clip(mask(problem), 400)
        if self._problems.get(part, {}).get("message") == message:
            return
        self._problems.pop(part, None)
        if message:
            self._problems[part] = {"message": message, "at": iso_time(time.time())}
        log.log(logging.WARNING if message else logging.INFO, "%s: %s", part, message or "working again")
        self.update()

    def report_incident(self, part: str, problem: str) -> None:
        """For what went wrong once, and that nothing later is sure to clear. It shows for an hour."""
        self._problems.pop(part, None)
        now = time.time()
        self._problems[part] = {
            "message": clip(mask(problem), 400),
            "at": iso_time(now),
            "until": now + _INCIDENT_SECONDS,
        }
        self.update()


def _creating(path: str, flags: int) -> int:
    return private_opener(path, flags | os.O_CREAT)
