"""A call of one of our tools, and what came of it."""

from typing import NamedTuple

MOST_TOOL_CALLS = 20  # in one turn of a model


class Result(NamedTuple):
    text: str  # for the agent
    line: str = ""  # for the phone, below the answer: we say what happened, and not the model
    is_untrusted: bool = False  # the text is from a page, a search or a document
    sources: tuple[str, ...] = ()  # the addresses that a search gave


class ToolCall(NamedTuple):
    job_key: str
    name: str
    position: int | None = None  # among a model's calls for this job
    arguments: str = ""
    result: Result = Result("")
    had_effect: bool = False
