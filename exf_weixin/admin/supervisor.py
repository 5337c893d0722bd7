"""Starts the daemon again when it fails. Windows' Task Scheduler does that only for a task that fails to start."""

import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from exf_weixin.base.home import Home
from exf_weixin.base.presence import daemon_runs

PAUSE_SECONDS = 10


def supervise(arguments: Sequence[str]) -> None:
    """`arguments` end with the service's file of variables, which lies in the home."""
    variables = Path(arguments[-1])
    home = Home(variables.parent)
    while subprocess.call([sys.executable, "-P", "-m", "exf_weixin", *arguments]):
        ended_by_stop = home.stop_request.exists()  # which kills a daemon that hangs
        time.sleep(0 if ended_by_stop else PAUSE_SECONDS)
        if ended_by_stop or daemon_runs(home) or not variables.exists():
            return
