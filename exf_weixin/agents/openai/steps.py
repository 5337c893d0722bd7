"""A turn's steps: each message in which the model called tools, and after it the results. No I/O."""

import re
from collections.abc import Sequence

from exf_weixin.agents.openai.completion import without_thoughts
from exf_weixin.base.text import object_in
from exf_weixin.model import Exchange, Json
from exf_weixin.phrases import for_agents, for_models


def result_of(call: Json, text: str) -> Json:
    return {"role": "tool", "tool_call_id": call["id"], "name": call["function"]["name"], "content": text}


def steps_of(past: Exchange) -> Sequence[Json]:
    """None of a turn from when the agent was of another kind, whose steps have another shape."""
    return past.steps if all(step.get("role") in ("assistant", "tool") for step in past.steps) else ()


def words_in(steps: Sequence[Json]) -> str:
    """What the model said beside its calls, which may be most of its answer."""
    said = (without_thoughts(step["content"])[0].strip() for step in steps if step["role"] == "assistant")
    return "\n\n".join(dict.fromkeys(filter(None, said)))


def last_words_of(past: Exchange) -> str:
    """The part of an answer that its steps do not hold."""
    earlier = words_in(steps_of(past))
    return past.assistant.removeprefix(f"{earlier}\n\n") if earlier else past.assistant


def as_messages(steps: Sequence[Json], result_chars: int | None = None) -> list[Json]:
    return [
        step | {"content": _clipped(step["content"], result_chars)}
        if step["role"] == "tool"
        else step | {"tool_calls": [_acceptable(call) for call in step["tool_calls"]]}
        for step in steps
    ]


def as_text(steps: Sequence[Json], result_chars: int | None) -> list[str]:
    """For a model that turns out to take no tool messages, after calls have been made."""
    results = (step for step in steps if step["role"] == "tool")
    return [for_models.result_as_text(step["name"], _clipped(step["content"], result_chars)) for step in results]


def _clipped(result: str, chars: int | None) -> str:
    return result if chars is None or len(result) <= chars else result[:chars] + for_agents.REST_LEFT_OUT


def _acceptable(call: Json) -> Json:
    """Servers refuse a history with a call that they would not have made, though their model did."""
    name, arguments = call["function"]["name"], call["function"]["arguments"]
    if object_in(arguments) is None:
        arguments = "{}"
    return call | {"function": {"name": re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64], "arguments": arguments}}
