"""Web search at the model's own provider. It goes to the host that the key already goes to."""

import asyncio
import json
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import urlsplit

import httpx

from exf_weixin.agents.base import Hit
from exf_weixin.agents.openai.kind import ModelSpec
from exf_weixin.agents.openai.refusals import IN_A_STREAM, complaint_in, failure_of
from exf_weixin.agents.openai.server import system_proxy
from exf_weixin.agents.responses import body_of, complaint, json_headers, not_connected, words_of
from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.base.net import NOT_CONNECTED, describe, http_client, timeout
from exf_weixin.base.setting_rules import public_url
from exf_weixin.base.text import excerpt, object_in, printable, well_formed
from exf_weixin.model import Json

SEARCH_SECONDS = 25
_HITS = 6
_SNIPPET_CHARS = 600
_MAX_BYTES = 2 * 2**20


class _Service(NamedTuple):
    path: str  # after the base URL, less its `/v1`
    request: Callable[[str], Json]
    listed_in: str
    speaks_mcp: bool = False


_SERVICES = {
    "deepseek": _Service("/v1/tools/search", lambda query: {"query": query[:128], "count": _HITS}, "results"),
    "kimi": _Service("/v1/tools/search", lambda query: {"text_query": query, "limit": _HITS}, "search_results"),
    "zhipu": _Service(
        "/web_search",
        lambda query: {
            "search_query": query[:70],
            "search_engine": "search_std",
            "search_intent": False,
            "count": _HITS,
        },
        "search_result",
    ),
    "qwen": _Service(
        "/api/v1/mcps/EnhancedSearch/mcp",
        lambda query: {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": "search_pro", "arguments": {"query": query[:500].ljust(2)}},
        },
        "pages",
        speaks_mcp=True,
    ),
}


async def search(spec: ModelSpec, key: str | None, query: str) -> list[Hit]:
    """Raises AgentError."""
    service, base = _SERVICES[spec.profile.search], urlsplit(spec.base_url)
    root = base.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/v1").removesuffix("/compatible-mode")
    response = await _post(base._replace(path=root + service.path).geturl(), service.request(query), spec, key)
    if not response.is_success:
        said = complaint_in(response.status_code, body_of(response), response.text)
        raise failure_of(said, spec.profile.signs, complaint(response, key))
    body = _tool_result(response) if service.speaks_mcp else body_of(response)
    if body.get("error"):
        raise failure_of(complaint_in(IN_A_STREAM, body), spec.profile.signs, words_of(body, key))
    if not isinstance(listed := body.get(service.listed_in), list):
        raise AgentError(Outcome.NOT_STARTED, Cause.BAD_RESPONSE, "no list of results in the answer")
    hits = (_hit(each) for each in listed if isinstance(each, dict))
    return [hit for hit in hits if hit.title or hit.snippet][:_HITS]


async def _post(url: str, request: Json, spec: ModelSpec, key: str | None) -> httpx.Response:
    headers, content = json_headers(key), bytearray()
    headers["Accept"] = "application/json, text/event-stream"
    try:
        async with (
            asyncio.timeout(SEARCH_SECONDS),
            http_client(spec.proxy or system_proxy(url)) as http,
            http.stream(
                "POST", url, content=json.dumps(request).encode(), headers=headers, timeout=timeout(SEARCH_SECONDS)
            ) as response,
        ):
            async for chunk in response.aiter_bytes():
                content += chunk
                if len(content) > _MAX_BYTES:
                    raise AgentError(Outcome.NOT_STARTED, Cause.BAD_RESPONSE, "the answer is too long")
    except NOT_CONNECTED as error:
        raise not_connected(error, Outcome.NOT_STARTED, public_url(url)) from None
    except (httpx.HTTPError, TimeoutError) as error:
        raise AgentError(Outcome.NOT_STARTED, Cause.CONNECTION_LOST, describe(error)) from None
    return httpx.Response(response.status_code, content=bytes(content))


def _tool_result(response: httpx.Response) -> Json:
    """An MCP server answers with JSON or with events, and its tool's JSON is a text inside that."""
    events = (object_in(line[5:]) or {} for line in response.text.split("\n") if line.startswith("data:"))
    message = next((each for each in (body_of(response), *events) if "result" in each or "error" in each), {})
    match message:
        case {"result": {"content": [{"text": str(text)}, *_]} as result}:
            return {"error": {"message": text}} if result.get("isError") else object_in(text) or {}
    return message


def _hit(result: Json) -> Hit:
    def first(*names: str) -> str:
        texts = (text for name in names if isinstance(text := result.get(name), str) and text.strip())
        return well_formed(printable(next(texts, "")))

    return Hit(
        excerpt(first("title"), 80),
        first("url", "link").strip(),
        excerpt(first("summary", "snippet", "content"), _SNIPPET_CHARS),
        excerpt(first("date", "publish_date", "published_at")),
    )
