"""Web addresses: finding them in a person's words, comparing them, and telling which are nearby."""

import ipaddress
import re
import socket
from collections.abc import Iterator
from contextlib import suppress

import httpx
import psutil

from exf_weixin.model.pages import CannotOpen, Trouble

_MAX_CHARS = 2000  # the owner must be able to see all of it in a question
_SCHEME = re.compile(r"(?i)[a-z][a-z0-9+.-]*://")
_WRITTEN = re.compile(
    r"""(?ix)
    (?: https?:// | (?<![a-z0-9@./_-]) (?= (?:[a-z0-9-]{1,63}\.){1,8}[a-z0-9]{2} | \d+\.\d+\.\d+\.\d | localhost\b ) )
    [^\s<>"`，。！？；：、（）【】「」『』《》“”‘’…]+"""
)
_CHINESE = re.compile(r"[\u3400-\u9fff]+")
_PLACES_TO_END = 8
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


def normal(written: str) -> str:
    """The form in which an address is compared, shown and fetched. Raises CannotOpen."""
    written = written.strip()
    try:
        url = httpx.URL(written if _SCHEME.match(written) else f"http://{written}")
        url = url.copy_with(raw_path=url.raw_path, fragment=None)
        is_fit = url.scheme in ("http", "https") and url.host and not url.userinfo and 0 < (url.port or 80) < 2**16
    except (httpx.InvalidURL, ValueError):
        is_fit = False
    if not is_fit or len(str(url)) > _MAX_CHARS or b"%" in url.raw_host:
        raise CannotOpen(Trouble.BAD_ADDRESS)
    return str(url)


def written_in(words: str) -> set[str]:
    """Each address in `words`, in every way in which its writer can have meant it."""
    found = set()
    for match in _WRITTEN.finditer(words):
        for written in set(_endings(match[0][: _MAX_CHARS + 1])):
            for complete in [written] if _SCHEME.match(written) else [f"http://{written}", f"https://{written}"]:
                with suppress(CannotOpen):
                    found.add(normal(complete))
    return found


def _endings(written: str) -> Iterator[str]:
    """Chinese puts no space after an address, and an address can have Chinese in it."""
    starts_of_chinese = [match.start() for match in _CHINESE.finditer(written)][:_PLACES_TO_END]
    for end in (len(written), *starts_of_chinese):
        yield from (written[:end], written[:end].rstrip(".,;:!?'"), written[:end].rstrip(".,;:!?')]*"))


def is_plainly_nearby(url: str) -> bool:
    """Without a look-up, which would already carry the host's name out."""
    host = httpx.URL(url).host.rstrip(".")
    try:
        return is_nearby(host)
    except ValueError:
        return "." not in host or host.endswith((".localhost", ".local"))


def is_nearby(ip: str) -> bool:
    """Whether it is on this computer or its network. Raises ValueError for a name."""
    address = ipaddress.ip_address(ip)
    if isinstance(address, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        if inner := address.ipv4_mapped or address.sixtofour or translated:
            return is_nearby(str(inner))
        if address.is_site_local:
            return True
    if not address.is_global or address.is_multicast or address.is_reserved:
        return True
    return any(address in network for network in _own_networks())


def _own_networks() -> Iterator[ipaddress.IPv4Network | ipaddress.IPv6Network]:
    """With IPv6, the devices of a home have public addresses."""
    for interface in psutil.net_if_addrs().values():
        for own in interface:
            if own.family == socket.AF_INET6:
                yield ipaddress.ip_network(f"{own.address.partition('%')[0]}/64", strict=False)
            elif own.family == socket.AF_INET:
                yield ipaddress.ip_network(f"{own.address}/{own.netmask or 32}", strict=False)
