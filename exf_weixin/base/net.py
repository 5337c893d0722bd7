"""HTTP clients that go where they are told: a system proxy would capture loopback, and a SOCKS one crashes httpx."""

import os
import ssl
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import cache, cached_property, lru_cache
from pathlib import Path

import httpx
import truststore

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
    """Trusts what the system trusts, which includes a company's or an antivirus program's own authority."""
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if (extra := Path(os.environ.get("SSL_CERT_FILE", ""))).is_file():
        context.load_verify_locations(extra)
    return context


class Http:
    """A pool of connections."""

    def __init__(self, proxy: str | None = None) -> None:
        self._transport = httpx.AsyncHTTPTransport(verify=_tls(), proxy=proxy)

    async def request(
        self, method: str, url: str, seconds: float, headers: Mapping[str, str], content: bytes | None = None
    ) -> httpx.Response:
        async with self.stream(method, url, seconds, headers, content) as response:
            await response.aread()
        return response

    @asynccontextmanager
    async def stream(
        self, method: str, url: str, seconds: float, headers: Mapping[str, str], content: bytes | None = None
    ) -> AsyncIterator[httpx.Response]:
        """Straight on the transport: a client's cookies, redirects and merging add a third to each call's cost."""
        timeout = httpx.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS)).as_dict()
        sent = httpx.Headers({"User-Agent": f"exf-weixin/{__version__}", **headers}, encoding="utf-8")
        request = httpx.Request(method, _parsed(url), headers=sent, content=content, extensions={"timeout": timeout})
        if request.url.userinfo:
            request = next(httpx.BasicAuth(request.url.username, request.url.password).auth_flow(request))
        response = await self._transport.handle_async_request(request)
        try:
            yield response
        finally:
            await response.aclose()

    @cached_property
    def client(self) -> httpx.AsyncClient:
        """For transfers that need a client's redirects or a streamed body."""
        return httpx.AsyncClient(transport=self._transport, trust_env=False)

    async def close(self) -> None:
        await self._transport.aclose()


def certificate_fault(error: BaseException | None) -> str | None:
    """What is wrong with the server's certificate, if that is why the connection failed."""
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return str(getattr(error, "verify_message", "") or "not verified") if error else None


def describe(error: Exception) -> str:
    """A transport failure by its kind alone: its text may hold a URL or header with a secret in it."""
    if fault := certificate_fault(error):
        return (
            f"its certificate is not trusted: {fault}; check this computer's clock, or add the authority of a proxy"
            " that inspects traffic to the system's certificates or to SSL_CERT_FILE"
        )
    return type(error).__name__
