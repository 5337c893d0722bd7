"""Each provider's web search, and `doctor --live`'s try of it."""

import json
from urllib.parse import urlsplit

import pytest

from exf_weixin.admin.live_check import searches
from exf_weixin.agents.base import Hit
from exf_weixin.agents.openai.kind import ModelSpec
from exf_weixin.agents.openai.providers import PROVIDERS
from exf_weixin.agents.openai.search import search
from exf_weixin.base.errors import AgentError, Cause
from exf_weixin.base.home import Home
from tests.support.fakes.server import Response
from tests.support.fakes.site import Site

pytestmark = pytest.mark.anyio

URL = "https://shop.test/a"
RESULT = {"title": "咖啡", "url": URL, "snippet": "涨价"}
MCP = {"result": {"content": [{"type": "text", "text": json.dumps({"pages": [RESULT]})}]}}
QWEN = "/api/v1/mcps/EnhancedSearch/mcp"


@pytest.fixture
def site():
    with Site() as server:
        yield server


def model(name, site):
    return ModelSpec("m", provider=name, base_url=site.url + urlsplit(PROVIDERS[name].url).path)


@pytest.mark.parametrize(
    ("name", "path", "field", "body"),
    [
        ("deepseek", "/v1/tools/search", "query", {"results": [RESULT, None, {"title": 7}]}),
        ("kimi", "/v1/tools/search", "text_query", {"search_results": [RESULT]}),
        (
            "zhipu",
            "/api/paas/v4/web_search",
            "search_query",
            {"search_result": [{"title": "咖啡", "link": URL, "content": "涨价"}]},
        ),
        ("qwen", QWEN, "query", MCP),
        ("qwen", QWEN, "query", f"event: message\r\ndata: {json.dumps(MCP)}\r\n\r\n".encode()),
    ],
)
async def test_each_provider_is_asked_in_its_own_way(site, name, path, field, body):
    site.pages[path] = Response(body)
    assert await search(model(name, site), "sk-the-key", "coffee") == [Hit("咖啡", URL, "涨价")]
    (visit,) = site.visits
    assert visit.headers["Authorization"] == "Bearer sk-the-key"
    assert f'"{field}": "coffee"' in visit.body.decode()


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (Response({}, 401), Cause.UNAUTHORIZED),
        (Response({}, 402), Cause.NO_BALANCE),
        (Response(b"<html>"), Cause.BAD_RESPONSE),
        (Response(b" " * 3 * 2**20), Cause.BAD_RESPONSE),
        (Response({"result": {"isError": True, "content": [{"text": "Arrearage sk-the-key"}]}}), Cause.NO_BALANCE),
    ],
)
async def test_a_failure_is_not_taken_for_no_results(site, response, cause):
    site.pages[QWEN] = response
    with pytest.raises(AgentError) as caught:
        await search(model("qwen", site), "sk-the-key", "coffee")
    assert caught.value.cause is cause
    assert "sk-the-key" not in str(caught.value)


def test_doctor_tries_those_that_can_search(site, tmp_path, monkeypatch):
    monkeypatch.setenv("EXF_WEIXIN_PROVIDER_URL", f"{site.url}/v1")
    for name in ("deepseek", "zhipu"):
        monkeypatch.setenv(PROVIDERS[name].variable, "sk-the-key")
    agents = {name: {"kind": "openai", "provider": name} for name in ("deepseek", "zhipu", "ollama")}
    (home := Home(tmp_path)).config.write_text(json.dumps({"agents": agents}))
    site.pages["/v1/tools/search"] = Response({"results": [RESULT]})
    checks = {check.name: check.ok for check in searches(home)}
    assert checks == {"search with deepseek": True, "search with zhipu": False}
