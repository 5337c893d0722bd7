"""The tool calls of one turn."""

import asyncio
from collections.abc import Coroutine
from dataclasses import dataclass, field
from typing import Any

from exf_weixin.model import Job, Status


@dataclass
class Calls:
    """A turn's calls of our tools. Only a job's turn can make them."""

    job: Job | None = None  # from when its prompt has left until its answer has come
    named: set[str] = field(default_factory=set)  # the agents that the person's own words in it have named
    task_count: int = 0
    tasks: set[str] = field(default_factory=set)  # the keys of those that it has given to teammates, or waited for
    outcomes: dict[str, Status] = field(default_factory=dict)  # what it was told became of each, where that is certain
    heard: list[str] = field(default_factory=list)  # the keys of those whose answers it has been handed
    _running: set[asyncio.Task[str]] = field(default_factory=set)

    def begin(self, work: Coroutine[Any, Any, str]) -> asyncio.Task[str]:
        self._running.add(call := asyncio.create_task(work))
        call.add_done_callback(self._running.discard)
        return call

    def end(self) -> None:
        self.job = None
        for call in self._running:
            call.cancel()
