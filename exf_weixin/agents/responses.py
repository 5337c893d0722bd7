"""Reading what an agent's HTTP server answers."""

import time
from contextlib import suppress
from email.utils import parsedate_to_datetime

import httpx

from exf_weixin.agents.redaction import redact
from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.base.net import certificate_fault
from exf_weixin.base.text import excerpt, object_in, without_echoes
from exf_weixin.model import Json

# The request was turned away before any work began, for a reason that can pass.
TURNED_AWAY = {401: Cause.UNAUTHORIZED, 403: Cause.UNAUTHORIZED, 429: Cause.RATE_LIMITED}


def body_of(response: httpx.Response) -> Json:
    """Empty unless it is a JSON object."""
    return object_in(response.content) or {}


def complaint(response: httpx.Response, key: str | None) -> str:
    """The status and the server's own words, which may quote the key."""
    # A 401 may quote a part of the key, where replacing it would not find it.
    said = "" if response.status_code == 401 else words_of(body_of(response), key)
    return f"HTTP {response.status_code} {said}".strip()


def words_of(body: Json, key: str | None) -> str:
    said = body.get("error") or body.get("message") or ""
    words = excerpt(redact(str(said.get("message", "") if isinstance(said, dict) else said)[:6000], [key]), 300)
    return without_echoes(words, key) if key and len(key) >= 8 else words


def retry_after(response: httpx.Response) -> float:
    """The seconds for which the server asks to be left alone."""
    given = response.headers.get("retry-after", "").strip()
    with suppress(ValueError):
        return float(given) if given[:1].isdigit() else parsedate_to_datetime(given).timestamp() - time.time()
    return 0


def not_connected(error: Exception, outcome: Outcome, where: str) -> AgentError:
    if fault := certificate_fault(error):
        return AgentError(outcome, Cause.UNTRUSTED_CERTIFICATE, f"{where}: {fault}")
    return AgentError(outcome, Cause.UNREACHABLE, where)


def json_headers(key: str | None) -> httpx.Headers:
    """A key that was pasted with other characters than ASCII is for the server to refuse."""
    authorization = {"Authorization": f"Bearer {key}"} if key else {}
    return httpx.Headers({"Content-Type": "application/json", **authorization}, encoding="utf-8")
