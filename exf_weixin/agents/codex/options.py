"""The settings that /config shows for Codex: the model and its reasoning effort."""

from contextlib import suppress

from exf_weixin.agents.codex.connection import Connection, Refusal
from exf_weixin.model import Conversation, Json, Option

MODEL, EFFORT = "model", "effort"  # also their names in Codex's protocol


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
        Option(MODEL, "Model", model, tuple(catalog) if entry else ()),
        Option(EFFORT, "Reasoning effort", effort, efforts),
    ]


async def _stored_chat(server: Connection, conversation: Conversation) -> Json:
    if conversation.session_id:
        with suppress(Refusal):
            return dict((await server.call("thread/read", threadId=conversation.session_id))["thread"])
    return {}


async def _catalog(server: Connection) -> dict[str, Json]:
    return {entry["model"]: entry for entry in (await server.call("model/list"))["data"]}
