"""An API key that is pasted into the chat with a model goes no further, since the model's provider would get it."""

import unicodedata
from collections.abc import Iterable
from contextlib import suppress

from exf_weixin.agents.spec import AgentSpec
from exf_weixin.base.errors import UserError
from exf_weixin.base.keys import clean_key, stored_key
from exf_weixin.base.masking import MASK, mask
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.phrases import about_agents

_SHORTEST, _LONGEST = 20, 4000


def refuse(message: Message, text: str, agent_ids: Iterable[str]) -> None:
    """An empty id stands for an agent that is not chosen yet, and so for any."""
    ids = set(agent_ids)
    models = [spec for spec in message.agents.values() if spec.is_model and ids & {spec.id, ""}]
    if models and _SHORTEST <= len(text) <= _LONGEST and _is_a_key(message, text, models):
        raise Refused("pasted_key", about_agents.key_not_sent(models[0].id if message.is_owner else None))


def _is_a_key(message: Message, text: str, models: list[AgentSpec]) -> bool:
    with suppress(UserError):
        key = clean_key(unicodedata.normalize("NFKC", text).strip().strip("。.,;`「」"))
        if len(key) >= _SHORTEST and mask(key) == MASK:
            return True
        return any(key == stored_key(message.tx.home, spec.key_name or "") for spec in models)
    return False
