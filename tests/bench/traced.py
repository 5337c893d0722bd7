"""The command line, noting in trace.json when each stage of a message ends, and how long each commit takes."""

import atexit
import json
import sqlite3
import sys
import time
from functools import partial
from pathlib import Path

sys.modules["httpx._main"] = sys.modules["opentelemetry"] = None  # as `daemon run` does before it loads these

from exf_weixin.__main__ import main  # noqa: E402
from exf_weixin.agents.acp.driver import AcpSession  # noqa: E402
from exf_weixin.agents.exflower.driver import ExFlowerSession  # noqa: E402
from exf_weixin.channels.weixin.client import ILink  # noqa: E402
from exf_weixin.engine.core.context import Core  # noqa: E402
from exf_weixin.engine.lanes.attempts import Attempt  # noqa: E402

marks, commits = [], []


class TimedConnection(sqlite3.Connection):
    def execute(self, sql, *values):
        began, cursor = time.perf_counter(), super().execute(sql, *values)
        if sql == "COMMIT":
            commits.append((began, time.perf_counter()))
        return cursor


def note_end(owner, name, stage):
    method = getattr(owner, name)

    async def noting(*arguments):
        result = await method(*arguments)
        marks.append((time.perf_counter(), stage))
        return result

    setattr(owner, name, noting)


sqlite3.connect = partial(sqlite3.connect, factory=TimedConnection)
note_end(ILink, "updates", "poll")
note_end(Core, "commit", "receive")
note_end(Attempt, "starting", "start")
note_end(AcpSession, "run", "agent")
note_end(ExFlowerSession, "run", "agent")
note_end(Attempt, "run", "finish")
atexit.register(lambda: Path("trace.json").write_text(json.dumps([marks, commits])))
main()
