"""HTTP clients that go where they are told: a system proxy would capture loopback, and a SOCKS one crashes httpx."""

import ssl
from collections.abc import Mapping
from functools import cache, cached_property, lru_cache

import httpx

from exf_weixin import __version__

# Failures that certainly came before any byte of the request left.
NOT_CONNECTED = (
    httpx.ConnectError,
    httpx.ConnectTimeout,
    httpx.PoolTimeout,
    httpx.ProxyError,
    httpx.InvalidURL,
    httpx.UnsupportedProtocol,
)
_CONNECT_SECONDS = 10

_parsed = lru_cache(maxsize=256)(httpx.URL)


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


class Http:
    """A pool of connections."""

    def __init__(self, proxy: str | None = None) -> None:
        self._transport = httpx.AsyncHTTPTransport(verify=_tls(), proxy=proxy)

    async def request(
        self, method: str, url: str, seconds: float, headers: Mapping[str, str], content: bytes | None = None
    ) -> httpx.Response:
        """Straight on the transport: a client's cookies, redirects and merging add a third to each call's cost."""
        timeout = httpx.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS)).as_dict()
        sent = httpx.Headers({"User-Agent": f"exf-weixin/{__version__}", **headers}, encoding="utf-8")
        request = httpx.Request(method, _parsed(url), headers=sent, content=content, extensions={"timeout": timeout})
        if request.url.userinfo:
            request = next(httpx.BasicAuth(request.url.username, request.url.password).auth_flow(request))
        response = await self._transport.handle_async_request(request)
        try:
            await response.aread()
        finally:
            await response.aclose()
        return response

    @cached_property
    def client(self) -> httpx.AsyncClient:
        """For streams."""
        return httpx.AsyncClient(transport=self._transport, trust_env=False)

    async def close(self) -> None:
        await self._transport.aclose()


def describe(error: Exception) -> str:
    """A transport failure by its kind alone: its text may hold a URL or header with a secret in it."""
    return type(error).__name__
