from dataclasses import replace

import pytest

from exf_weixin.agents.base import Surroundings, Turn
from exf_weixin.agents.openai.driver import open_session, system_proxy
from exf_weixin.agents.openai.kind import ModelSpec
from exf_weixin.errors import Cause, Outcome
from exf_weixin.phrases import about_jobs
from tests.support.fakes.server import DROP, FakeServer, Response
from tests.support.host import RecordingHost, failure

pytestmark = pytest.mark.anyio


class Provider(FakeServer):
    def route(self, request):
        self.request = request
        return completion("fine")

    def run(self, turn=Turn("hi"), **settings):  # noqa: B008
        self.host = RecordingHost()
        spec = replace(ModelSpec("ds", base_url=f"{self.url}/v1/", model="m", api_key_env="DS_KEY"), **settings)
        return open_session(spec, Surroundings()).run(turn, self.host)


def completion(content, finish_reason="stop"):
    return Response({"choices": [{"message": {"content": content}, "finish_reason": finish_reason}]})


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
    assert (answer.text, answer.thinking) == (f"the start\n\n{about_jobs.CUT_SHORT}", "hm")


async def test_a_file_is_embedded_or_the_user_is_told(provider, tmp_path):
    (tmp_path / "a.txt").write_text("the notes")
    (tmp_path / "b.gif").write_bytes(b"GIF89a")
    turn = Turn("look", files=[tmp_path / "a.txt", tmp_path / "b.gif"])
    await provider.run(turn)
    assert "the notes" in provider.request.json["messages"][0]["content"]
    assert provider.host.warnings == [(Cause.FILE_UNSUPPORTED, "b.gif")]
    await provider.run(turn, vision=True)
    assert provider.request.json["messages"][0]["content"][0]["image_url"]["url"] == "data:image/gif;base64,R0lGODlh"
    assert provider.host.warnings == []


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
