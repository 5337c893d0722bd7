"""An agent's JSON-RPC error as a cause and plain words."""

import json
import re
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from exf_weixin.agents.acp.sdk import RequestError
from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.base.text import as_text, excerpt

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


def failure(error: RequestError, outcome: Outcome, otherwise: Cause, redact: Callable[[str], str]) -> AgentError:
    data = error.data if isinstance(error.data, dict) else {"details": error.data}
    limit: Any = data["rateLimit"] if isinstance(data.get("rateLimit"), dict) else {}
    cause = Cause.NEEDS_LOGIN if needs_login(error) else _CLAUDES_KINDS.get(str(data.get("errorKind")), otherwise)
    if limit.get("status") == "rejected":
        cause = Cause.USAGE_LIMIT
    resets_at = limit.get("resetsAt")
    further = (as_text(data[key]) for key in ("details", "message", "error") if data.get(key))
    words = excerpt(redact(" ".join(dict.fromkeys(map(_plain, (str(error), *further)))).strip()), 300)
    return AgentError(
        outcome, cause, words, retry_after=resets_at - time.time() if isinstance(resets_at, int | float) else 0
    )


def _plain(message: str) -> str:
    """Without the protocol's heading, and with a server's JSON reduced to its message."""
    message = re.sub(r"^Internal error:?\s*", "", message)
    before, brace, rest = message.partition("{")
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        return before + str(json.loads(brace + rest)["error"]["message"])
    return message
