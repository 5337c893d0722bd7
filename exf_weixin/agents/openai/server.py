"""A chat-completions server on the wire."""

import asyncio
import ipaddress
import json
import urllib.request
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

import httpx
from httpx_sse import EventSource

from exf_weixin.agents.openai.completion import Completion
from exf_weixin.agents.openai.kind import ModelSpec
from exf_weixin.agents.openai.providers import chat_models, named_as_seeing
from exf_weixin.agents.openai.refusals import IN_A_STREAM, Complaint, Failure, Objection, complaint_in, failure_of
from exf_weixin.agents.responses import (
    body_of,
    complaint,
    json_headers,
    not_connected,
    retry_after,
    words_of,
)
from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.base.net import NOT_CONNECTED, describe, http_client, timeout
from exf_weixin.base.setting_rules import public_url
from exf_weixin.model import Json
from exf_weixin.phrases import about_models

SILENT_SECONDS = 600
LIST_SECONDS = 15
# What is asked for, unless the server objects. Some servers insist on a stream.
_WISHES: dict[Objection, Json] = {
    Objection.STREAM: {"stream": True},
    Objection.USAGE: {"stream_options": {"include_usage": True}},
}


class ModelServer:
    """Requests and chunks have OpenAI's shape. A subclass for another wire translates them."""

    def __init__(self, spec: ModelSpec, key: str | None) -> None:
        self._spec, self._key, self._base = spec, key, urlsplit(spec.base_url)
        self._root = self._base.path.rstrip("/").removesuffix("/chat/completions")
        self._wishes = dict(_WISHES)

    async def models(self) -> list[str]:
        return chat_models(list(await self._listed()))

    async def models_that_see(self) -> list[str]:
        listed = await self._listed()
        return [model for model in chat_models(list(listed)) if _sees(model, listed[model])]

    async def _listed(self) -> dict[str, Json]:
        async with self._call(f"{self._root}/models", LIST_SECONDS) as response:
            await response.aread()
        listed = body_of(response).get("data")
        entries = listed if isinstance(listed, list) else []
        return {str(each["id"]): each for each in entries if isinstance(each, dict) and each.get("id")}

    async def complete(self, request: Json, completion: Completion) -> None:
        while True:
            wished = {name: value for wish in self._wishes.values() for name, value in wish.items()}
            try:
                return await self._complete(request | wished, completion)
            except Failure as failure:
                if failure.objection not in self._wishes or completion.has_choice:
                    raise
                if failure.objection is Objection.STREAM:
                    self._wishes.clear()  # the options of a stream go with it
                else:
                    del self._wishes[Objection.USAGE]

    async def _complete(self, request: Json, completion: Completion) -> None:
        async with self._call(f"{self._root}/chat/completions", SILENT_SECONDS, request) as response:
            if "text/event-stream" not in response.headers.get("content-type", ""):
                await response.aread()
                self._take(body_of(response), completion)
                completion.is_whole = True
                return
            async for event in EventSource(response).aiter_sse():
                completion.is_whole |= event.data.strip() == "[DONE]"
                if event.data.strip() == "[DONE]" or completion.overflowed:
                    return
                if event.data.lstrip().startswith("{"):  # anything else only keeps the connection alive
                    self._take(parsed(event.data), completion)
                await asyncio.sleep(0)

    def _take(self, body: object, completion: Completion) -> None:
        if isinstance(body, dict) and body.get("error"):
            raise self._refusal(complaint_in(IN_A_STREAM, body), words_of(body, self._key))
        completion.add(body)

    @asynccontextmanager
    async def _call(self, path: str, seconds: float, body: Json | None = None) -> AsyncIterator[httpx.Response]:
        url = self._base._replace(path=path).geturl()
        method, content = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
        try:
            async with (
                http_client(self._spec.proxy or system_proxy(url)) as http,
                http.stream(
                    method, url, content=content, headers=json_headers(self._key), timeout=timeout(seconds)
                ) as response,
            ):
                if not response.is_success:
                    await response.aread()
                    raise self._failure(response)
                yield response
        except NOT_CONNECTED as error:
            raise not_connected(error, Outcome.NOT_STARTED, public_url(url)) from None
        except httpx.HTTPError as error:
            raise AgentError(Outcome.NOT_STARTED, Cause.CONNECTION_LOST, describe(error)) from None

    def _failure(self, response: httpx.Response) -> Failure:
        said = complaint_in(response.status_code, body_of(response), response.text)
        return self._refusal(said, complaint(response, self._key), retry_after(response))

    def _refusal(self, said: Complaint, detail: str, pause: float = 0) -> Failure:
        provider = self._spec.profile
        failure = failure_of(said, provider.signs, detail, pause)
        if failure.cause is not Cause.NO_BALANCE:
            return failure
        where = about_models.where_to_top_up(provider.top_up_page or self._base.hostname or "")
        return Failure(failure.cause, f"{where} ({detail})", retry_after=pause)


def _sees(model: str, entry: Json) -> bool:
    match entry:
        case {"supports_image_in": bool(sees)} | {"capabilities": {"vision": bool(sees)}}:  # Kimi, Mistral
            return sees
        case {"architecture": {"input_modalities": list(kinds)}}:  # OpenRouter
            return "image" in kinds
    return named_as_seeing(model)


def parsed(data: str | bytes) -> object:
    """Going on past a chunk that cannot be read would drop words from the middle of the answer."""
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        raise AgentError(Outcome.NOT_STARTED, Cause.BAD_RESPONSE, "a damaged chunk in the stream") from None


def system_proxy(url: str) -> str | None:
    """The system's HTTP proxy, for a provider on the internet only."""
    parts = urlsplit(url)
    host = parts.hostname or ""
    try:
        nearby = not ipaddress.ip_address(host).is_global
    except ValueError:
        nearby = "." not in host or host.endswith((".local", ".localhost"))
    proxy = None if nearby or urllib.request.proxy_bypass(host) else urllib.request.getproxies().get(parts.scheme)
    return proxy if proxy and proxy.startswith(("http://", "https://")) else None
