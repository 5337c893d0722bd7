"""An agent's JSON-RPC error as a cause and plain words."""

import json
import re
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Any

from exf_weixin.agents.acp.claude import USAGE_LIMIT
from exf_weixin.agents.acp.sdk import RequestError
from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.base.text import as_text, excerpt
from exf_weixin.model import Json

_AUTH_REQUIRED = -32000
_CLAUDES_KINDS = {
    "rate_limit": Cause.RATE_LIMITED,
    "overloaded": Cause.SERVER_ERROR,
    "server_error": Cause.SERVER_ERROR,
    "billing_error": Cause.NO_BALANCE,
    "authentication_failed": Cause.NEEDS_LOGIN,
}


def needs_login(error: RequestError) -> bool:
    return error.code == _AUTH_REQUIRED


def failure(
    error: RequestError, outcome: Outcome, otherwise: Cause, redact: Callable[[str], str], limit: Json | None = None
) -> AgentError:
    """`limit` is what the agent said of its usage limit before the error, which may not repeat it."""
    data = error.data if isinstance(error.data, dict) else {"details": error.data}
    cause = Cause.NEEDS_LOGIN if needs_login(error) else _CLAUDES_KINDS.get(str(data.get("errorKind")), otherwise)
    further = (as_text(data[key]) for key in ("details", "message", "error") if data.get(key))
    words = excerpt(redact(" ".join(dict.fromkeys(map(_plain, (str(error), *further)))).strip()), 300)
    if isinstance(data.get("rateLimit"), dict):
        limit = data["rateLimit"]
    elif not (limit and limit.get("status") == "rejected" and cause is Cause.RATE_LIMITED):
        limit = {}
    if (limit and limit.get("status") == "rejected") or (cause is Cause.RATE_LIMITED and USAGE_LIMIT.search(words)):
        cause = Cause.USAGE_LIMIT
    return AgentError(outcome, cause, words, retry_after=seconds_until_reset(limit or {}))


def limit_in_quota(quota: Any) -> Json:
    """The limit that ends last, of those that are reached, in the form of Claude's `rateLimit`."""
    with suppress(KeyError, TypeError, ValueError, AttributeError):
        meters = (meter for pool in quota["pools"] if pool.get("state") == "exhausted" for meter in pool["meters"])
        ends = [meter["resetsAt"] for meter in meters if meter.get("status") == "exceeded" and meter.get("resetsAt")]
        if ends:
            return {"status": "rejected", "resetsAt": max(datetime.fromisoformat(end).timestamp() for end in ends)}
    return {}


def seconds_until_reset(limit: Json) -> float:
    """0 if it names no time, or one that has passed."""
    resets_at = limit.get("resetsAt")
    return max(resets_at - time.time(), 0) if isinstance(resets_at, int | float) else 0


def _plain(message: str) -> str:
    """Without the protocol's heading, and with a server's JSON reduced to its message."""
    message = re.sub(r"^Internal error:?\s*", "", message)
    before, brace, rest = message.partition("{")
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        return before + str(json.loads(brace + rest)["error"]["message"])
    return message
