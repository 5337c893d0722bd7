"""daemon.log. Only our own lines go into it: a library's could hold a URL with a secret, or a message."""

import logging
import logging.handlers
import sys
import time
from io import TextIOWrapper
from pathlib import Path

from exf_weixin.base.files import private_opener

_BYTES = 2 * 2**20
_OLD_FILES = 3


class _PrivateFile(logging.handlers.RotatingFileHandler):
    def _open(self) -> TextIOWrapper:
        return open(self.baseFilename, "a", encoding="utf-8", errors="backslashreplace", opener=private_opener)

    def doRollover(self) -> None:
        """Windows cannot rename a file that someone is reading. The old files must not be shifted out in vain."""
        if self.stream:
            self.stream.close()
        path = Path(self.baseFilename)
        try:
            path.replace(trial := path.with_suffix(".rotating"))
            trial.replace(path)
        except OSError:
            self.stream = self._open()
        else:
            super().doRollover()


def configure(path: Path | None = None, *, to_stderr: bool = False, verbose: bool = False) -> None:
    logging.raiseExceptions = False  # a full disk is reported in `status`, not once for each line
    logging.basicConfig(handlers=[logging.NullHandler()])
    formatter = logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%SZ")
    formatter.converter = time.gmtime
    handlers: list[logging.Handler] = [logging.StreamHandler(sys.stderr)] if to_stderr or verbose else []
    if path:
        handlers.append(_PrivateFile(path, maxBytes=_BYTES, backupCount=_OLD_FILES))
    ours = logging.getLogger("exf_weixin")
    ours.setLevel(logging.DEBUG if verbose else logging.INFO)
    ours.handlers = handlers
    for handler in handlers:
        handler.setFormatter(formatter)
