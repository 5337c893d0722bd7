"""Each provider's refusals, limits and lists, and Ollama's own wire."""

import json

import pytest

from exf_weixin.agents.base import Turn
from exf_weixin.agents.openai.providers import PROVIDERS, chat_models, everyday_model, profile_of
from exf_weixin.base.errors import Cause, Outcome
from exf_weixin.model import Ending, Exchange
from exf_weixin.phrases import about_models
from tests.support.fakes.completions import Provider, completion, delta, stream
from tests.support.fakes.server import Response
from tests.support.host import failure

pytestmark = pytest.mark.anyio

HISTORY = [Exchange("earlier", "answer")]
DEAD = (Cause.FILTERED, Cause.MODEL_GONE, Cause.TOO_LONG, Cause.REFUSED)


@pytest.fixture
def provider(monkeypatch):
    monkeypatch.setenv("DS_KEY", "sk-the-key")
    with Provider() as server:
        yield server


def refusal(status, code, message=""):
    body = {"error": {"code": code, "message": message}}
    return stream(body) if status == 200 else Response(body, status)


@pytest.mark.parametrize(
    ("name", "reply", "cause"),
    [
        (None, refusal(400, "invalid_request_error", "Content Exists Risk"), Cause.FILTERED),
        (None, refusal(400, "data_inspection_failed"), Cause.FILTERED),
        (None, refusal(200, "data_inspection_failed"), Cause.FILTERED),
        (None, refusal(403, "content_policy_violation"), Cause.FILTERED),
        (None, refusal(400, 1301), Cause.FILTERED),
        ("kimi", refusal(400, None, "The request was rejected because it was considered high risk"), Cause.FILTERED),
        (None, completion("", "sensitive"), Cause.FILTERED),
        (None, completion("", "insufficient_system_resource"), Cause.SERVER_ERROR),
        (None, completion("", "network_error"), Cause.SERVER_ERROR),
        (None, refusal(400, "Arrearage"), Cause.NO_BALANCE),
        (None, refusal(429, "1113"), Cause.NO_BALANCE),
        (None, refusal(200, 402), Cause.NO_BALANCE),
        (None, refusal(403, "AllocationQuota.FreeTierOnly"), Cause.FREE_QUOTA_SPENT),
        ("qwen", refusal(429, "insufficient_quota", "You exceeded your current quota"), Cause.RATE_LIMITED),
        (None, refusal(429, "insufficient_quota", "Allocated quota exceeded"), Cause.RATE_LIMITED),
        (None, refusal(429, "rate_limit_exceeded", "Too many tokens a minute; see billing"), Cause.RATE_LIMITED),
        (None, refusal(200, "1302"), Cause.RATE_LIMITED),
        (None, refusal(429, "engine_overloaded_error"), Cause.SERVER_ERROR),
        ("kimi", refusal(403, "permission_denied_error"), Cause.NO_BALANCE),
        (None, refusal(403, "permission_denied_error"), Cause.UNAUTHORIZED),
        (None, refusal(400, "invalid_request_error", "Model Not Exist"), Cause.MODEL_GONE),
        (None, refusal(404, "resource_not_found_error", "Not found the model kimi-k2"), Cause.MODEL_GONE),
        (None, refusal(400, "1211"), Cause.MODEL_GONE),
        (None, refusal(400, "invalid_request_error", "The reasoning_content must be passed back"), Cause.REFUSED),
        (None, refusal(504, None, "The upstream took too long"), Cause.SERVER_ERROR),
        (None, Response(b"404 page not found", 404), Cause.REFUSED),
    ],
)
async def test_what_is_not_about_length_is_named_and_never_tried_with_less(provider, name, reply, cause):
    provider.faults["completions"].append(reply)
    error = await failure(provider.run(Turn("now", history=HISTORY), provider=name))
    assert (error.cause, error.outcome) == (cause, Outcome.REJECTED if cause in DEAD else Outcome.NOT_STARTED)


@pytest.mark.parametrize(
    "reply",
    [
        refusal(400, "invalid_parameter_error", "Range of input length should be [1, 129024]"),
        refusal(400, None, "Your request exceeded model token limit: 8192"),
        refusal(400, "1261"),
        refusal(200, None, "Input token length too long"),
        completion("", "model_context_window_exceeded"),
        Response(b"<html>", 413),
    ],
)
async def test_a_full_context_is_tried_with_less_and_then_named(provider, reply):
    provider.faults["completions"].append(reply)
    assert (await provider.run(Turn("now", history=HISTORY))).notes == (about_models.TURNS_DROPPED,)
    provider.faults["completions"].append(reply)
    assert (await failure(provider.run())).cause is Cause.TOO_LONG


@pytest.mark.parametrize("end", [delta("", "content_filter"), {"error": {"code": "data_inspection_failed"}}])
async def test_an_answer_that_a_filter_has_ended_says_so(provider, end):
    provider.faults["completions"].append(stream(delta("half"), end))
    answer = await provider.run()
    assert (answer.text, answer.ending) == ("half", Ending.BROKEN_OFF)
    assert answer.notes == (about_models.BROKEN_OFF_BY[Cause.FILTERED],)


async def test_usage_is_asked_for_unless_the_server_refuses_that(provider):
    await provider.run()
    assert provider.request.json["stream_options"] == {"include_usage": True}
    provider.faults["completions"].append(Response({"detail": [{"loc": ["body", "stream_options"]}]}, 422))
    await provider.run()
    assert provider.request.json["stream"] and "stream_options" not in provider.request.json


@pytest.mark.parametrize("text", ["支出已经核对。" * 2000, "the rent is paid " * 2000], ids=["chinese", "english"])
@pytest.mark.parametrize(
    ("usage", "is_cut"),
    [
        ({"prompt_tokens": 2050}, True),
        ({"prompt_tokens": 8000}, False),
        ({"prompt_tokens": 500, "cache_read_input_tokens": 8000}, False),
        ({"prompt_tokens": 0}, False),
        (None, False),
    ],
)
async def test_a_silent_cut_is_told(provider, text, usage, is_cut):
    provider.faults["completions"].append(stream(delta("ok", "stop"), {"choices": [], "usage": usage}))
    assert (await provider.run(Turn(text))).notes == ((about_models.cut_by_the_server(2050),) if is_cut else ())


@pytest.mark.parametrize(
    ("name", "listed", "everyday"),
    [
        ("deepseek", "deepseek-v4-pro deepseek-flash", "deepseek-flash"),
        ("qwen", "qwen-plus qwen3.8-max qwen3.7-flash qwen3.8-flash qwen3.9-tts-flash", "qwen3.8-flash"),
        ("qwen", "qwen-mt-plus qwen3-coder-plus qwen-max", "qwen-max"),
        ("kimi", "kimi-k3 kimi-k2.6 kimi-k2.5", "kimi-k2.6"),
        ("zhipu", "glm-5.3 glm-4.7-flash glm-5.3-flash glm-4.6v-flash", "glm-5.3-flash"),
        ("ollama", "all-minilm:latest bge-m3:latest nomic-embed-text:latest qwen3:8b", "qwen3:8b"),
    ],
)
def test_the_everyday_model(name, listed, everyday):
    assert everyday_model(PROVIDERS[name], chat_models(listed.split())) == everyday


def test_a_provider_is_known_by_its_address():
    assert all(profile_of(None, provider.url) is provider for provider in PROVIDERS.values())
    assert profile_of(None, "https://api.moonshot.cn.example/v1") not in PROVIDERS.values()


class Ollama(Provider):
    needs, loaded, contexts = 0, 0, ()

    def route(self, request):
        if request.path == "/v1/models":
            return Response({"data": [{"id": "vectors"}, {"id": "m"}]})
        if request.path == "/api/show":
            can = "embedding" if request.json["model"] == "vectors" else "completion"
            return Response({"capabilities": [can], "model_info": {"llama.context_length": 40_000}})
        if request.path == "/api/ps":
            return Response({"models": [{"name": "m:latest", "context_length": self.loaded}]})
        if request.path != "/api/chat":
            return super().route(request)
        self.request, self.contexts = request, (*self.contexts, request.json["options"]["num_ctx"])
        if self.contexts[-1] < self.needs:
            return Response({"error": "the input length exceeds the context length"}, 400)
        events = {"message": {"content": "a\u2028b", "thinking": "hm"}}, {"done": True, "done_reason": "stop"}
        return Response("\n".join(json.dumps(event, ensure_ascii=False) for event in events).encode())

    def ask(self, turn=Turn("hi"), **settings):  # noqa: B008
        return self.run(turn, provider="ollama", api_key_env=None, **settings)


@pytest.mark.parametrize(
    ("characters", "needs", "loaded", "contexts"),
    [
        (1, 0, 0, (8192,)),
        (1, 0, 30_000, (30_000,)),
        (9000, 0, 4096, (16384,)),
        (9000, 35_000, 0, (16384, 32768, 40_000)),
    ],
)
async def test_ollama_is_asked_for_the_context_that_the_prompt_needs(characters, needs, loaded, contexts):
    with Ollama() as ollama:
        ollama.needs, ollama.loaded = needs, loaded
        answer = await ollama.ask(Turn("字" * characters))
    assert (answer.text, answer.thinking, answer.ending) == ("a\u2028b", "hm", Ending.FINISHED)
    assert ollama.contexts == contexts and ollama.request.json["truncate"] is False


async def test_ollama_gets_pictures_in_its_own_way_and_no_embedder_is_chosen(tmp_path):
    (picture := tmp_path / "a.gif").write_bytes(b"GIF89a")
    with Ollama() as ollama:
        await ollama.ask(Turn("look", files=[picture]), vision=True, model="")
    assert ollama.request.json["model"] == "m"
    (_, message) = ollama.request.json["messages"]
    assert message["content"].endswith("look") and message["images"] == ["R0lGODlh"]


async def test_an_ollama_behind_a_proxy_that_has_only_the_common_api_still_answers():
    with Ollama() as ollama:
        ollama.faults["chat"].append(Response(b"404 page not found", 404))
        assert (await ollama.ask()).text == "fine"
