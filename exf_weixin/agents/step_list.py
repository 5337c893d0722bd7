"""The list of steps that an agent keeps for itself."""

from collections.abc import Sequence
from typing import NamedTuple

from exf_weixin.agents.base import Listener

_UNDER_WAY = ("in_progress", "inProgress")


class Step(NamedTuple):
    title: str
    status: str


def report_current_step(listener: Listener, steps: Sequence[Step]) -> None:
    """That is the one under way, or else the first that waits, or else the last."""
    if not steps:
        return
    under_way = [index for index, step in enumerate(steps) if step.status in _UNDER_WAY]
    waiting = [index for index, step in enumerate(steps) if step.status == "pending"]
    index = (under_way or waiting or [len(steps) - 1])[0]
    listener.planned(index + 1, len(steps), steps[index].title)
