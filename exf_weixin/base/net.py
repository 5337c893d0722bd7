"""HTTP clients that go where they are told: a system proxy would capture loopback, and a SOCKS one crashes httpx."""

import logging
import os
import ssl
from functools import cache, lru_cache
from http.cookiejar import CookieJar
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

logging.getLogger("httpx").setLevel(logging.WARNING)  # it would log each URL, which can hold a secret

parsed_url = lru_cache(maxsize=32)(httpx.URL)  # for the few addresses that every message goes through


class _NoCookies(CookieJar):
    def extract_cookies(self, response: object, request: object) -> None:
        """A jar that refuses them by its policy would still parse every response."""


@cache
def _tls() -> ssl.SSLContext:
    """Trusts what the system trusts, which includes a company's or an antivirus program's own authority."""
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if (extra := Path(os.environ.get("SSL_CERT_FILE", ""))).is_file():
        context.load_verify_locations(extra)
    return context


def http_client(proxy: str | None = None) -> httpx.AsyncClient:
    """It keeps no cookies, and sends only the headers that it is given: a compressed stream may be held back."""
    client = httpx.AsyncClient(verify=_tls(), proxy=proxy, trust_env=False, cookies=_NoCookies())
    client.headers.clear()
    client.headers["User-Agent"] = f"exf-weixin/{__version__}"
    return client


def timeout(seconds: float) -> httpx.Timeout:
    """However long an answer may take, a server that cannot be reached is soon known to be."""
    return httpx.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS))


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
