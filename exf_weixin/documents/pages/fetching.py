"""Gets the bytes behind an address: with no cookie, key or proxy, and from nowhere nearby unless the owner typed it."""

import asyncio
import socket
from collections.abc import Collection
from typing import NamedTuple

import httpx

from exf_weixin import __version__
from exf_weixin.base.net import certificate_fault, http_client
from exf_weixin.documents.pages.addresses import is_nearby, normal
from exf_weixin.model.pages import MAX_DOCUMENT_BYTES, MAX_PAGE_BYTES, MAX_REDIRECTS, CannotOpen, Trouble

_HEADERS = {
    "User-Agent": f"Mozilla/5.0 (compatible; exf-weixin/{__version__})",
    "Accept": "text/html,application/xhtml+xml,*/*;q=0.8",
    "Accept-Language": "zh-CN,zh;q=0.9,en;q=0.8",
    "Accept-Encoding": "gzip",
}
_CONNECT_SECONDS = 5
_STATUSES = {401: Trouble.LOGIN, 404: Trouble.MISSING, 410: Trouble.MISSING}


class Fetched(NamedTuple):
    url: str  # after the redirects
    media_type: str
    charset: str
    data: bytes


async def fetch(url: str, typed: Collection[str], seconds: float) -> Fetched:
    """`typed` holds the addresses that may be nearby. Raises CannotOpen."""
    try:
        async with asyncio.timeout(seconds):
            for redirects in range(MAX_REDIRECTS + 1):
                url = normal(url)
                ips = await _resolve(httpx.URL(url))
                # A server adds the slash itself, to the name of a folder.
                if any(map(is_nearby, ips)) and url not in typed and url.removesuffix("/") not in typed:
                    raise CannotOpen(Trouble.LEADS_NEARBY if redirects else Trouble.NEARBY)
                answer = await _get_from_any(httpx.URL(url), ips)
                if isinstance(answer, Fetched):
                    return answer
                url = answer
    except TimeoutError:
        raise CannotOpen(Trouble.TOO_SLOW) from None
    except httpx.InvalidURL:
        raise CannotOpen(Trouble.BAD_ADDRESS) from None
    except httpx.HTTPError:
        raise CannotOpen(Trouble.BROKEN_OFF) from None
    raise CannotOpen(Trouble.REDIRECTS)


async def _resolve(url: httpx.URL) -> list[str]:
    try:
        found = await asyncio.get_running_loop().getaddrinfo(url.raw_host.decode(), None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise CannotOpen(Trouble.UNREACHABLE) from None
    ips = dict.fromkeys(str(address[0]) for *_, address in found)
    return sorted(ips, key=lambda ip: ":" in ip)  # IPv6 is the more often broken


async def _get_from_any(url: httpx.URL, ips: list[str]) -> Fetched | str:
    for ip in ips:
        try:
            return await _get(url, ip)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            if certificate_fault(error):
                raise CannotOpen(Trouble.CERTIFICATE) from None
    raise CannotOpen(Trouble.UNREACHABLE)


async def _get(url: httpx.URL, ip: str) -> Fetched | str:
    """The page, or where it has moved. It connects to the very IP that was checked: a second look-up could differ."""
    async with (
        http_client() as http,
        http.stream(
            "GET",
            url.copy_with(host=ip),
            headers=_HEADERS | {"Host": url.netloc.decode()},
            extensions={"sni_hostname": url.raw_host.decode()},
            timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),
        ) as response,
    ):
        if response.has_redirect_location:
            return str(url.join(response.headers["location"]))
        if not response.is_success:
            usual = Trouble.SERVER_ERROR if response.is_server_error else Trouble.REFUSED
            raise CannotOpen(_STATUSES.get(response.status_code, usual))
        media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
        if media_type.startswith(("image/", "audio/", "video/", "font/")):
            raise CannotOpen(Trouble.BINARY)
        limit = MAX_PAGE_BYTES if media_type.startswith("text/") else MAX_DOCUMENT_BYTES
        data = bytearray()
        async for chunk in response.aiter_bytes():
            data += chunk
            if len(data) > limit:
                raise CannotOpen(Trouble.TOO_BIG)
        return Fetched(str(url), media_type, response.charset_encoding or "", bytes(data))
