"""Adding a model, and giving it its key."""

import asyncio

from exf_weixin.agents.kinds import read_agent
from exf_weixin.agents.openai.driver import choose_model, listed_models, server_of
from exf_weixin.agents.openai.kind import ModelSpec
from exf_weixin.agents.spec import AgentSpec
from exf_weixin.base.errors import AgentError, Cause, UserError
from exf_weixin.base.home import Home
from exf_weixin.base.keys import store_key
from exf_weixin.base.presence import wake
from exf_weixin.base.setting_rules import SettingError
from exf_weixin.config import load_config, roster
from exf_weixin.model import Json


def add(home: Home, id: str, entry: Json, key: str | None = None, *, must_work: bool = False) -> AgentSpec:
    """With `must_work`, nothing is stored unless its server answers. A provider's model comes from its own list."""
    try:
        spec = read_agent(id, entry, {}, home.root)
    except SettingError as error:
        raise UserError("bad_agent", f"Nothing was added: {error}.") from None
    assert isinstance(spec, ModelSpec)
    try:
        if spec.provider:
            entry = entry | {"model": asyncio.run(_model(spec, key or spec.key(home)))}
    except AgentError as error:
        if must_work:
            raise _explained(error) from None
    added = roster.add(home, id, entry)
    if key:
        store_key(home, spec.key_name, key)
    return added


def set_key(home: Home, name: str, key: str) -> Json:
    """A key that the server refuses is not stored. One that cannot be checked just now is."""
    id = roster.require_id(home, name)
    spec = load_config(home).agents[id]
    if not spec.key_name:
        raise UserError("no_key", f"{id} is no model. A coding agent signs in by itself, in a terminal.")
    result: Json = {"id": id, "stored": True, "checked": False}
    try:
        if isinstance(spec, ModelSpec):
            result["checked"] = bool(asyncio.run(listed_models(server_of(spec, key))))
    except AgentError as error:
        if error.cause is Cause.UNAUTHORIZED:
            raise _explained(error) from None
        result |= {"checked": False, "warning": str(_explained(error))}
    store_key(home, spec.key_name, key)
    wake(home)
    return result


async def _model(spec: ModelSpec, key: str | None) -> str:
    server = server_of(spec, key)
    if not spec.model:
        return await choose_model(spec, server)
    listed = await listed_models(server)
    if listed and spec.profile.lists_every_model and not {spec.model, f"{spec.model}:latest"} & set(listed):
        raise UserError("unknown_model", f"The provider has no model {spec.model!r}. It has: {', '.join(listed[:40])}.")
    return spec.model


def _explained(error: AgentError) -> UserError:
    if error.cause is Cause.UNAUTHORIZED:
        return UserError("bad_key", "The provider refused this key, so it was not stored. Copy it again, whole.")
    return UserError(error.cause.code, f"The provider did not answer as it should: {error.cause} ({error.detail}).")
