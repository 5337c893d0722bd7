"""HTTP clients that go where they are told: a system proxy would capture loopback, and a SOCKS one crashes httpx."""

import ssl
from functools import cache

import httpx

# Failures that certainly came before any byte of the request left.
NOT_CONNECTED = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def http_client(timeout: float, proxy: str | None = None) -> httpx.AsyncClient:
    timeouts = httpx.Timeout(timeout, connect=min(timeout, 10))
    return httpx.AsyncClient(timeout=timeouts, proxy=proxy, verify=_tls(), trust_env=False)


def describe(error: Exception) -> str:
    """A transport failure by its kind alone: its text may hold a URL or header with a secret in it."""
    return type(error).__name__
