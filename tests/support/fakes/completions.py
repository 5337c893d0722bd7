"""A chat-completions server, and a model's session that talks to it."""

import json
from dataclasses import replace

from exf_weixin.agents.base import Surroundings, Turn
from exf_weixin.agents.openai.driver import open_session
from exf_weixin.agents.openai.kind import ModelSpec
from tests.support.fakes.server import FakeServer, Response
from tests.support.host import RecordingHost


class Provider(FakeServer):
    request, room = None, 10**9

    def route(self, request):
        self.request = request
        if len(str(request.json["messages"])) > self.room:
            return Response({"error": {"message": "输入超出了范围"}}, 400)
        return completion("fine")

    def run(self, turn=Turn("hi"), **settings):  # noqa: B008
        self.host = RecordingHost()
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
