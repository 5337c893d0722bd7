"""What a model takes in a request, as far as its profile and its refusals have shown."""

import time
from enum import Enum, auto
from typing import NamedTuple

from exf_weixin.agents.openai.kind import ModelSpec
from exf_weixin.model import Json

_REMEMBERED_SECONDS = 3600  # a server can be updated, and a refusal misread


class Thoughts(Enum):
    """Which of the model's earlier messages go back with their thoughts."""

    NONE = auto()
    WITH_CALLS = auto()
    ALL = auto()  # with empty ones where there were none


class Manners(NamedTuple):
    takes_tools: bool = True
    thoughts: Thoughts = Thoughts.WITH_CALLS

    def applied_to(self, message: Json) -> Json:
        if message["role"] != "assistant":
            return message
        thought = message.get("reasoning_content") or ""
        has_both = bool(thought and message.get("tool_calls"))
        if self.thoughts is Thoughts.ALL or (self.thoughts is Thoughts.WITH_CALLS and has_both):
            return message | {"reasoning_content": thought}
        return {name: value for name, value in message.items() if name != "reasoning_content"}


_learned: dict[tuple[str, str], tuple[float, Manners]] = {}


def manners_of(spec: ModelSpec, model: str) -> Manners:
    until, learned = _learned.get((spec.base_url, model), (0, None))
    if learned and time.monotonic() < until:
        return learned
    return Manners(thoughts=Thoughts.ALL if spec.profile.wants_all_thoughts else Thoughts.WITH_CALLS)


def learn(spec: ModelSpec, model: str, manners: Manners) -> None:
    """So that the next answer takes one call again."""
    _learned[spec.base_url, model] = time.monotonic() + _REMEMBERED_SECONDS, manners


def forget_all() -> None:
    _learned.clear()
