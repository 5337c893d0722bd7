"""Reading what an agent's HTTP server answers."""

import json

import httpx

from exf_weixin.errors import Cause
from exf_weixin.model import Json
from exf_weixin.text import excerpt

# The request was turned away before any work began, for a reason that can pass.
TURNED_AWAY = {401: Cause.UNAUTHORIZED, 403: Cause.UNAUTHORIZED, 429: Cause.RATE_LIMITED}


def body_of(response: httpx.Response) -> Json:
    """Empty unless it is a JSON object."""
    try:
        body = json.loads(response.content)
    except (ValueError, RecursionError):
        return {}
    return body if isinstance(body, dict) else {}


def complaint(response: httpx.Response, key: str | None) -> str:
    """The status and the server's own words, which may quote the key."""
    body = body_of(response)
    said = body.get("error") or body.get("message") or ""
    if response.status_code == 401:
        said = ""  # these quote part of the key, where replacing it would not find it
    words = str(said.get("message", "") if isinstance(said, dict) else said)
    return f"HTTP {response.status_code} {excerpt(words.replace(key, '***') if key else words, 300)}".strip()


def json_headers(key: str | None) -> dict[str, str]:
    return {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {})
