"""The settings that /config shows for Codex: the model, its reasoning effort and the mode."""

from collections.abc import Mapping
from contextlib import suppress

from exf_weixin.agents.base import MODE, MODEL
from exf_weixin.agents.codex.chats import read_thread
from exf_weixin.agents.codex.connection import Connection, Refusal
from exf_weixin.model import Conversation, Json, Option

EFFORT = "effort"  # our id for it, and as with MODEL also its name in Codex's protocol


_MODES = ("default", "plan")
_EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh")  # for a model that Codex's catalog does not have


def turn_settings(options: Mapping[str, str], model: str) -> Json:
    chosen: Json = {id: options[id] for id in (MODEL, EFFORT) if id in options}
    if MODE in options:
        settings = {
            MODEL: options.get(MODEL, model),
            "reasoning_effort": options.get(EFFORT),
            "developer_instructions": None,
        }
        chosen["collaborationMode"] = {MODE: options[MODE], "settings": settings}
    return chosen


async def read_options(server: Connection, conversation: Conversation, cwd: str | None) -> list[Option]:
    config = (await server.call("config/read", cwd=cwd))["config"]
    chat = await _stored_chat(server, conversation)
    provider = chat.get("modelProvider") or config.get("model_provider") or "openai"
    # Codex offers OpenAI's catalog whatever the provider.
    catalog = await _catalog(server) if provider == "openai" and not config.get("openai_base_url") else {}

    default = next((name for name, entry in catalog.items() if entry["isDefault"]), "")
    model = conversation.options.get(MODEL) or chat.get("model") or config.get("model") or default
    entry = catalog.get(model, {})
    effort = (
        conversation.options.get(EFFORT)
        or chat.get("reasoningEffort")
        or config.get("model_reasoning_effort")
        or entry.get("defaultReasoningEffort", "")
    )
    efforts = tuple(level["reasoningEffort"] for level in entry.get("supportedReasoningEfforts", ()))
    return [
        Option(MODEL, "Model", model, tuple(dict.fromkeys((*catalog, model))) if catalog else ()),
        Option(EFFORT, "Reasoning effort", effort, efforts or _EFFORTS),
        Option(MODE, "Mode", conversation.options.get(MODE, _MODES[0]), _MODES),
    ]


async def _stored_chat(server: Connection, conversation: Conversation) -> Json:
    if conversation.session_id:
        with suppress(Refusal):
            return await read_thread(server, conversation.session_id)
    return {}


async def _catalog(server: Connection) -> dict[str, Json]:
    return {entry["model"]: entry for entry in (await server.call("model/list"))["data"]}
