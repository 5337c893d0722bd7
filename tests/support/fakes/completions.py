"""A chat-completions server, and a model's session that talks to it."""

import json
from dataclasses import replace

from exf_weixin.agents.base import Surroundings, Toolbox, Turn
from exf_weixin.agents.openai import manners
from exf_weixin.agents.openai.driver import open_session
from exf_weixin.agents.openai.kind import ModelSpec
from tests.support.fakes.server import FakeServer, Response
from tests.support.host import RecordingHost


class Provider(FakeServer):
    """`room` is for all but the system prompt."""

    request, room, models = None, 10**9, ()

    def __init__(self):
        super().__init__()
        self.bodies = []
        manners.forget_all()  # of an earlier server on this port

    def answer(self, body):
        return completion("fine")

    def route(self, request):
        if request.path.endswith("/models"):
            return Response({"data": [{"id": each} if isinstance(each, str) else each for each in self.models]})
        self.request = request
        self.bodies.append(request.json)
        if len(str(request.json["messages"][1:])) > self.room:
            return Response({"error": {"message": "输入超出了范围"}}, 400)
        return self.answer(request.json)

    def run(self, turn=Turn("hi"), toolbox=None, **settings):  # noqa: B008
        self.host = RecordingHost()
        self.host.toolbox = toolbox or self.host.toolbox
        spec = replace(ModelSpec("ds", base_url=f"{self.url}/v1/", model="m", api_key_env="DS_KEY"), **settings)
        return open_session(spec, Surroundings()).run(turn, self.host)


def completion(content, finish_reason="stop"):
    return Response({"choices": [{"message": {"content": content}, "finish_reason": finish_reason}]})


def delta(content, finish_reason=None, **fields):
    return {"choices": [{"delta": {"content": content, **fields}, "finish_reason": finish_reason}]}


def stream(*events):
    lines = (event if isinstance(event, str) else json.dumps(event, ensure_ascii=False) for event in events)
    body = ": keep-alive\n\n" + "".join(f"data: {line}\n\n" for line in lines)
    return Response(body.encode(), headers={"Content-Type": "text/event-stream"})


def piece(arguments="{}", name="remind", id="call_1", **fields):
    return {"id": id, "function": {"name": name, "arguments": arguments}, **fields}


def calling(*pieces, content=None, thought="", finish_reason="tool_calls"):
    """Each piece of a tool call comes in a chunk of its own."""
    chunks = (delta(None, tool_calls=[each]) for each in pieces)
    return stream(delta(content, reasoning_content=thought), *chunks, delta(None, finish_reason), "[DONE]")


class RecordingToolbox(Toolbox):
    def __init__(self, result="done", notes=""):
        self.kept, self.made, self._result, self._notes = [], {}, result, notes

    def tools(self):
        return [{"name": "remind", "description": "Sets a reminder", "inputSchema": {"type": "object"}}]

    def notes(self):
        return self._notes

    def rounds(self):
        return json.loads(json.dumps(self.kept))

    async def keep_round(self, message):
        self.kept.append(message)

    async def call(self, position, name, arguments):
        assert position < sum(len(message["tool_calls"]) for message in self.kept), "its round was not kept first"
        assert self.made.setdefault(position, (name, arguments)) == (name, arguments)
        return self._result
