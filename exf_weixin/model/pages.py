"""What reading a web page leads to, and the limits on it."""

from enum import StrEnum
from typing import NamedTuple

MAX_PAGE_CHARS = 30_000
MAX_PAGE_BYTES = 8 * 2**20
MAX_DOCUMENT_BYTES = 30 * 2**20
MAX_FETCH_SECONDS = 20
MAX_REDIRECTS = 8


class Trouble(StrEnum):
    BAD_ADDRESS = "bad_address"
    NOT_GIVEN = "not_given"  # by the user or a search
    NEARBY = "nearby"  # on this computer or its network
    LEADS_NEARBY = "leads_nearby"
    UNREACHABLE = "unreachable"
    CERTIFICATE = "certificate"
    BROKEN_OFF = "broken_off"
    TOO_SLOW = "too_slow"
    TOO_BIG = "too_big"
    REDIRECTS = "redirects"
    LOGIN = "login"
    REFUSED = "refused"
    MISSING = "missing"
    SERVER_ERROR = "server_error"
    BINARY = "binary"
    ENCODING = "encoding"
    EMPTY = "empty"
    SCANNED = "scanned"
    PASSWORD = "password"
    DAMAGED = "damaged"


class CannotOpen(Exception):
    def __init__(self, trouble: Trouble) -> None:
        super().__init__(trouble)
        self.trouble = trouble


class Page(NamedTuple):
    title: str
    text: str
    whole: bool = True  # False if there was more than MAX_PAGE_CHARS
    notices: tuple[str, ...] = ()  # for the phone: what else was left out of a document
