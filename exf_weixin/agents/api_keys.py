"""Finds the API key that an agent runs on."""

import os
from collections.abc import Mapping

from exf_weixin.base.errors import AgentError, Cause, Outcome, UserError
from exf_weixin.base.home import Home
from exf_weixin.base.keys import stored_key


def find_key(home: Home | None, name: str, variable: str | None, env: Mapping[str, str]) -> str | None:
    """The one stored under `name`, or else the one in `variable`, in the agent's `env` or in ours.

    An agent without a variable needs no key. For any other, finding none raises AgentError.
    """
    try:
        stored = stored_key(home, name) if home else None
    except UserError:
        raise AgentError(Outcome.NOT_STARTED, Cause.MISSING_KEY, "keys.json is damaged") from None
    if stored or not variable:
        return stored
    if key := (env.get(variable) or os.environ.get(variable, "")).strip():
        return key
    raise AgentError(Outcome.NOT_STARTED, Cause.MISSING_KEY, variable)
