"""A chat-completions server on the wire."""

import asyncio
import ipaddress
import json
import re
import urllib.request
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

import httpx
from httpx_sse import EventSource

from exf_weixin.agents.openai.completion import Completion
from exf_weixin.agents.openai.kind import ModelSpec
from exf_weixin.agents.openai.providers import chat_models
from exf_weixin.agents.responses import (
    TURNED_AWAY,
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

_SILENT_SECONDS = 600
_LIST_SECONDS = 15
_PASSING_CLIENT_ERRORS = (408, 409, 425)
_NO_BALANCE = re.compile(
    r"balance|insufficient_quota|current.quota|arrearage|billing|recharge|余额|欠费|充值", re.IGNORECASE
)
_TOO_LONG = re.compile(r"context.(size|length|window)|too long|too many tokens|maximum context", re.IGNORECASE)


class Refusal(AgentError):
    """The server will not take the request as it is. It may take a shorter one."""

    def __init__(self, detail: str) -> None:
        super().__init__(Outcome.REJECTED, Cause.REFUSED, detail)


class ModelServer:
    def __init__(self, spec: ModelSpec, key: str | None) -> None:
        self._spec, self._key, self._base = spec, key, urlsplit(spec.base_url)

    async def models(self) -> list[str]:
        async with self._call("GET", "models", _LIST_SECONDS) as response:
            await response.aread()
        listed = body_of(response).get("data")
        return chat_models(
            [str(each["id"]) for each in listed if isinstance(each, dict) and each.get("id")]
            if isinstance(listed, list)
            else []
        )

    async def complete(self, request: Json, completion: Completion) -> None:
        """Asks for a stream, which some servers insist on, and takes a whole answer too."""
        try:
            await self._complete(request | {"stream": True}, completion)
        except Refusal as refusal:
            if not re.search(r"\bstream", refusal.detail, re.IGNORECASE):
                raise
            await self._complete(request, completion)

    async def _complete(self, request: Json, completion: Completion) -> None:
        async with self._call("POST", "chat/completions", _SILENT_SECONDS, json.dumps(request).encode()) as response:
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
                    self._take(_chunk(event.data), completion)
                await asyncio.sleep(0)

    def _take(self, body: object, completion: Completion) -> None:
        if isinstance(body, dict) and body.get("error"):
            words = words_of(body, self._key)
            raise (
                Refusal(words)
                if _TOO_LONG.search(words)
                else AgentError(Outcome.NOT_STARTED, Cause.SERVER_ERROR, words)
            )
        completion.add(body)

    @asynccontextmanager
    async def _call(
        self, method: str, path: str, seconds: float, body: bytes | None = None
    ) -> AsyncIterator[httpx.Response]:
        url = self._base._replace(
            path=f"{self._base.path.rstrip('/').removesuffix('/chat/completions')}/{path}"
        ).geturl()
        try:
            async with (
                http_client(self._spec.proxy or system_proxy(url)) as http,
                http.stream(
                    method, url, content=body, headers=json_headers(self._key), timeout=timeout(seconds)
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

    def _failure(self, response: httpx.Response) -> AgentError:
        status, detail = response.status_code, complaint(response, self._key)
        said = f"{detail} {response.text[:2000]}"  # the body has the error's code, but may escape its Chinese
        if status == 402 or (status in (400, 403, 429) and _NO_BALANCE.search(said) and not _TOO_LONG.search(said)):
            return AgentError(Outcome.NOT_STARTED, Cause.NO_BALANCE, detail)
        if status in (400, 413, 422) or (response.is_server_error and _TOO_LONG.search(said)):
            return Refusal(detail)
        if status in TURNED_AWAY or status in _PASSING_CLIENT_ERRORS or response.is_server_error:
            cause = TURNED_AWAY.get(status, Cause.SERVER_ERROR)
            return AgentError(Outcome.NOT_STARTED, cause, detail, retry_after=retry_after(response))
        return AgentError(Outcome.REJECTED, Cause.REFUSED, detail)


def _chunk(data: str) -> object:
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
