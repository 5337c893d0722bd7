import json
import time
from dataclasses import replace
from email.utils import formatdate

import pytest

from exf_weixin.agents.base import Surroundings, Turn
from exf_weixin.agents.openai.driver import open_session
from exf_weixin.agents.openai.kind import ModelSpec
from exf_weixin.agents.openai.server import system_proxy
from exf_weixin.base.errors import Cause, Outcome
from exf_weixin.base.home import Home
from exf_weixin.base.keys import store_key
from exf_weixin.model import Ending, Exchange
from exf_weixin.model.documents import Obstacle
from exf_weixin.phrases import about_documents, about_models
from tests.support.fakes.server import DROP, FakeServer, Response
from tests.support.host import RecordingHost, failure
from tests.support.marks import needs_file_modes

pytestmark = pytest.mark.anyio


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


@pytest.fixture
def provider(monkeypatch):
    monkeypatch.setenv("DS_KEY", "sk-the-key\n")
    with Provider() as server:
        yield server


async def test_the_key_is_sent_and_the_turn_is_never_marked_as_started(provider):
    assert (await provider.run()).text == "fine" and provider.host.started == []
    assert (provider.request.path, provider.request.headers["Authorization"]) == (
        "/v1/chat/completions",
        "Bearer sk-the-key",
    )


@pytest.mark.parametrize(
    ("fault", "outcome", "cause"),
    [
        (Response({"error": {"message": "Incorrect key sk-th****ey"}}, 401), Outcome.NOT_STARTED, Cause.UNAUTHORIZED),
        (Response({}, 429), Outcome.NOT_STARTED, Cause.RATE_LIMITED),
        (Response({"error": "saw sk-the-key"}, 500), Outcome.NOT_STARTED, Cause.SERVER_ERROR),
        (Response({"error": {"message": "Insufficient Balance"}}, 402), Outcome.NOT_STARTED, Cause.NO_BALANCE),
        (Response({"error": {"message": "账户余额不足"}}, 403), Outcome.NOT_STARTED, Cause.NO_BALANCE),
        (Response({"error": {"code": "insufficient_quota"}}, 429), Outcome.NOT_STARTED, Cause.NO_BALANCE),
        (stream(), Outcome.NOT_STARTED, Cause.BAD_RESPONSE),
        (stream(delta("")), Outcome.NOT_STARTED, Cause.CONNECTION_LOST),
        (stream({"error": {"message": "overloaded"}}), Outcome.NOT_STARTED, Cause.SERVER_ERROR),
        (DROP, Outcome.NOT_STARTED, Cause.CONNECTION_LOST),
        (Response(b"<html>"), Outcome.NOT_STARTED, Cause.BAD_RESPONSE),
        (Response({"error": {"message": "no such model"}}, 404), Outcome.REJECTED, Cause.REFUSED),
    ],
)
async def test_each_failure_has_its_row_and_none_shows_the_key(provider, fault, outcome, cause):
    provider.faults["completions"].append(fault)
    error = await failure(provider.run())
    assert (error.outcome, error.cause) == (outcome, cause) and "sk-" not in str(error)


async def test_a_key_that_is_not_set_is_named(provider):
    error = await failure(provider.run(api_key_env="OTHER_KEY"))
    assert (error.cause, error.detail) == (Cause.MISSING_KEY, "OTHER_KEY")


async def test_thoughts_are_taken_out_and_a_cut_answer_says_so(provider):
    provider.faults["completions"].append(completion("<think>hm</think>\n\nthe start", "length"))
    answer = await provider.run()
    assert (answer.text, answer.thinking, answer.ending) == ("the start", "hm", Ending.CUT_SHORT)


async def test_a_file_is_embedded_or_the_user_is_told(provider, tmp_path):
    (tmp_path / "a.txt").write_text("the notes")
    (tmp_path / "b.gif").write_bytes(b"GIF89a")
    turn = Turn("look", files=[tmp_path / "a.txt", tmp_path / "b.gif"])
    await provider.run(turn)
    assert "the notes" in provider.request.json["messages"][0]["content"]
    assert provider.host.told == [about_models.cannot_see("b.gif")]
    await provider.run(turn, vision=True)
    assert provider.request.json["messages"][0]["content"][0]["image_url"]["url"] == "data:image/gif;base64,R0lGODlh"
    assert provider.host.told == []


def test_the_system_proxy_is_for_the_internet_only(monkeypatch):
    for name, value in {
        "https_proxy": "http://proxy:1",
        "http_proxy": "socks://proxy:2",
        "no_proxy": "own.example",
    }.items():
        monkeypatch.setenv(name, value)
    assert system_proxy("https://api.example.com/v1") == "http://proxy:1"
    direct = (
        "https://127.0.0.1",
        "https://localhost",
        "https://192.168.1.5",
        "https://own.example",
        "http://a.example",
    )
    assert [system_proxy(url) for url in direct] == [None] * 5


@pytest.mark.parametrize(
    ("reply", "text", "ending"),
    [
        (stream(delta("你"), delta("好"), {"choices": [], "usage": {}}, "[DONE]"), "你好", Ending.FINISHED),
        (stream(delta(None, reasoning_content="hm"), delta("好", "stop")), "好", Ending.FINISHED),
        (stream(delta("a\u2028b\x85c"), delta("", "stop"), "[DONE]"), "a\u2028b\x85c", Ending.FINISHED),
        (stream(delta("half")), "half", Ending.BROKEN_OFF),
        (stream(delta("half"), {"error": {"message": "overloaded"}}), "half", Ending.BROKEN_OFF),
        (stream(delta("Do "), '{"choices": [{"del', delta("deploy", "stop"), "[DONE]"), "Do ", Ending.BROKEN_OFF),
        (stream(delta("half", "content_filter"), "[DONE]"), "half", Ending.BROKEN_OFF),
        (completion("half", "insufficient_system_resource"), "half", Ending.BROKEN_OFF),
        (completion("let me see\n</think>\n\n42"), "42", Ending.FINISHED),
        (stream(delta("<thi"), delta("nk>hm</th"), delta("ink>42", "stop")), "42", Ending.FINISHED),
        (completion("It ends in `</think>`."), "It ends in `</think>`.", Ending.FINISHED),
        (completion("```\n</think>\n```"), "```\n</think>\n```", Ending.FINISHED),
        (stream(delta("好"), "ping", delta("", "stop")), "好", Ending.FINISHED),
    ],
)
async def test_what_a_reply_means(provider, reply, text, ending):
    provider.faults["completions"].append(reply)
    answer = await provider.run()
    assert (answer.text, answer.ending) == (text, ending)


async def test_a_stream_is_asked_for_unless_the_server_refuses_one(provider):
    await provider.run()
    assert provider.request.json["stream"] is True
    provider.faults["completions"].append(Response({"error": "streaming is not supported"}, 400))
    assert (await provider.run()).text == "fine" and "stream" not in provider.request.json


async def test_retry_after_in_seconds_or_as_a_date(provider):
    for given, seconds in (("120", 120), (formatdate(time.time() + 3600, usegmt=True), 3600), ("soon", 0)):
        provider.faults["completions"].append(Response({}, 429, {"Retry-After": given}))
        assert (await failure(provider.run())).retry_after == pytest.approx(seconds, rel=0.1)


async def test_a_full_context_loses_its_oldest_turns_and_keeps_the_persona(provider):
    provider.room, history = 3000, [Exchange(f"q{n}", "a" * 1000) for n in range(8)]
    answer = await provider.run(Turn("now", history=history), system_prompt="poet")
    assert [message["content"][:4] for message in provider.request.json["messages"]] == [
        *("poet", "q6", "aaaa", "q7", "aaaa", "now")
    ]
    assert (answer.text, answer.notes) == ("fine", (about_models.TURNS_DROPPED,))
    assert (await failure(provider.run(Turn("x" * 4000, history=history)))).outcome is Outcome.REJECTED


async def test_a_document_is_known_in_the_follow_up_and_a_cut_is_told(provider, tmp_path):
    (path := tmp_path / "0123456789ab-报告.txt").write_text("开头" + "x" * 7998, encoding="utf-8")
    provider.room = 5000
    answer = await provider.run(Turn("and?", history=[Exchange("read", "done", files=(str(path),))]))
    sent = provider.request.json["messages"][0]["content"]
    assert "开头" in sent and "报告.txt" in sent and str(tmp_path) not in sent
    assert answer.notes == (about_models.did_not_fit("报告.txt", 4000),)


async def test_the_model_is_not_asked_about_a_document_that_cannot_be_read(provider, tmp_path):
    (path := tmp_path / "a.docx").write_bytes(b"PK\3\4 and no more")
    answer = await provider.run(Turn("sum up", files=[path]))
    assert provider.request is None and about_documents.cannot_read("a.docx", Obstacle.DAMAGED) in answer.notes


@needs_file_modes
async def test_a_stored_key_wins_and_a_base_url_keeps_its_query(provider):
    (home := Home.locate()).create()
    store_key(home, "ds", "sk-stored")
    await provider.run(base_url=f"{provider.url}/v1?api-version=7")
    request = provider.request
    assert (request.path, request.query) == ("/v1/chat/completions", {"api-version": "7"})
    assert request.headers["Authorization"] == "Bearer sk-stored" and home.keys.stat().st_mode & 0o077 == 0
