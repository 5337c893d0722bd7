"""A scripted stand-in for the Anthropic Messages API, served on 127.0.0.1.

Real Claude Code talks to it when ``ANTHROPIC_BASE_URL`` is ``model.base_url``:

    POST /v1/messages               streamed or whole, with text, thinking and tool_use
    POST /v1/messages/count_tokens  a constant

It answers ``echo: <last user text>``. Directives in that text change the answer:

    [[sleep 2.5]]        wait that many seconds before answering
    [[shell CMD]]        call Bash, then answer ``tool said: <output>``
    [[background CMD]]   the same, with run_in_background
    [[tool NAME JSON]]   call any tool; `call()` writes this. Several calls are made one after another.
    [[together all]]     make all calls in one message
    [[commentary TEXT]]  say TEXT before the first call
    [[think TEXT]]       send TEXT as thinking first
    [[fail 400]]         answer with that HTTP status, marked as not worth a retry

The end of a background task is answered with ``noticed: <its summary>``. The summary quotes the task's description,
so directives in that apply then. A request to compact is answered with `SUMMARY`.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import quote, unquote, urlsplit

from .model_server import DIRECTIVE, INJECTED, ModelHandler, ModelServer, Request, new_id
from .server import Json

TASK_ENDED = re.compile(r"<task-notification>.*?<summary>(.*?)</summary>", re.DOTALL)
COMPACTING = "create a detailed summary of the conversation"
SUMMARY = "the conversation so far, in short"
USAGE = {"input_tokens": 1000, "output_tokens": 10}
ERRORS = {
    400: "invalid_request_error",
    401: "authentication_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


@dataclass(frozen=True)
class Reply:
    """The content blocks to send, and the directives that say how."""

    blocks: list[Json]
    directives: dict[str, str]

    @property
    def stop_reason(self) -> str:
        return "tool_use" if self.blocks[-1]["type"] == "tool_use" else "end_turn"


def call(name: str, **arguments: object) -> str:
    """The directive that calls this tool. Its arguments may hold directives, as a subagent's prompt does."""
    return f"[[tool {name} {quote(json.dumps(arguments))}]]"


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _blocks(content: str | list[Json] | None) -> list[Json]:
    return [_text(content)] if isinstance(content, str) else content or []


def _tool_use(kind: str, argument: str) -> Json:
    if kind == "tool":
        name, _, encoded = argument.partition(" ")
        given = json.loads(unquote(encoded))
    else:
        name, given = "Bash", {"command": argument, "description": "fake model command"}
        if kind == "background":
            given["run_in_background"] = True
    return {"type": "tool_use", "id": new_id("toolu"), "name": name, "input": given}


def _last_exchange(messages: list[Json]) -> tuple[str, list[str]]:
    """What the model was last told, and the output of each tool call since."""
    prompt = ""
    outputs: list[str] = []
    for block in (block for item in messages if item["role"] == "user" for block in _blocks(item["content"])):
        text = block.get("text", "")
        if block["type"] == "tool_result":
            outputs.append("\n".join(part.get("text", "") for part in _blocks(block.get("content"))))
        elif TASK_ENDED.search(text) or (text.strip() and not INJECTED.match(text)):
            prompt, outputs = text, []
    return prompt, outputs


def plan_reply(body: Json) -> Reply:
    """Choose the reply from the last user text and the tool output that follows it."""
    prompt, outputs = _last_exchange(body["messages"])
    if COMPACTING in prompt:
        return Reply([_text(f"<summary>{SUMMARY}</summary>")], {})
    if not body.get("tools"):  # A side request, such as for a title, quotes the prompt with its directives.
        return Reply([_text("untitled")], {})
    verb, prompt = ("noticed", ended[1]) if (ended := TASK_ENDED.search(prompt)) else ("echo", prompt)
    found = DIRECTIVE.findall(prompt)
    calls = [(kind, argument) for kind, argument in found if kind in ("shell", "background", "tool")]
    directives = {} if outputs else dict(found)
    blocks: list[Json] = []
    if thought := directives.get("think"):
        blocks.append({"type": "thinking", "thinking": thought, "signature": "fake"})
    if commentary := directives.get("commentary"):
        blocks.append(_text(commentary))
    if "together" in directives:
        blocks += [_tool_use(*each) for each in calls]
    elif len(outputs) < len(calls):
        blocks.append(_tool_use(*calls[len(outputs)]))
    else:
        blocks.append(_text(f"tool said: {outputs[-1]}" if outputs else f"{verb}: {prompt}"))
    return Reply(blocks, directives)


def _message(model: str, content: list[Json], stop_reason: str | None) -> Json:
    head = {"type": "message", "id": new_id("msg"), "role": "assistant", "model": model}
    return head | {"content": content, "stop_reason": stop_reason, "stop_sequence": None, "usage": USAGE}


def _error(status: int) -> Json:
    return {"type": "error", "error": {"type": ERRORS.get(status, "api_error"), "message": f"fake error {status}"}}


def _block_events(index: int, block: Json) -> Iterator[Json]:
    if block["type"] == "tool_use":
        empty: Json = block | {"input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    else:
        field = block["type"]
        empty, delta = block | {field: ""}, {"type": f"{field}_delta", field: block[field]}
    yield {"type": "content_block_start", "index": index, "content_block": empty}
    yield {"type": "content_block_delta", "index": index, "delta": delta}
    yield {"type": "content_block_stop", "index": index}


def stream_events(reply: Reply, model: str) -> Iterator[Json]:
    """Render a reply as Messages API stream events."""
    yield {"type": "message_start", "message": _message(model, [], None)}
    for index, block in enumerate(reply.blocks):
        yield from _block_events(index, block)
    yield {"type": "message_delta", "delta": {"stop_reason": reply.stop_reason}, "usage": USAGE}
    yield {"type": "message_stop"}


class _Handler(ModelHandler):
    extra_headers: tuple[tuple[str, str], ...] = (("x-should-retry", "false"),)

    def do_HEAD(self) -> None:
        self._send(200, "text/plain", "")

    def do_GET(self) -> None:
        self._send_json(404, _error(404))

    def do_POST(self) -> None:
        path, body = urlsplit(self.path).path, self._read_json()
        if path == "/v1/messages/count_tokens":
            return self._send_json(200, {"input_tokens": USAGE["input_tokens"]})
        if path != "/v1/messages":
            return self._send_json(404, _error(404))
        self.server.requests.append(Request(path, body))
        reply = plan_reply(body)
        self.server.stopping.wait(float(reply.directives.get("sleep", 0)))
        if self.server.limited_until:
            limit = {"status": "rejected", "reset": self.server.limited_until, "representative-claim": "five_hour"}
            self.extra_headers += tuple((f"anthropic-ratelimit-unified-{k}", str(v)) for k, v in limit.items())
            return self._send_json(429, _error(429))
        if failure := reply.directives.get("fail"):
            return self._send_json(int(failure), _error(int(failure)))
        if not body.get("stream"):
            return self._send_json(200, _message(body["model"], reply.blocks, reply.stop_reason))
        events = stream_events(reply, body["model"])
        return self._send(
            200, "text/event-stream", "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
        )


class FakeAnthropic(ModelServer):
    def __init__(self) -> None:
        super().__init__(_Handler)

    @property
    def turns(self) -> list[Json]:
        """The bodies of the requests that carry a conversation, as opposed to side requests."""
        return [request.body for request in self.requests if request.body.get("tools")]
