"""Which model is given a conversation's pictures."""

from exf_weixin.agents.openai.kind import ModelSpec
from exf_weixin.agents.openai.providers import everyday_model, named_as_seeing
from exf_weixin.agents.openai.server import ModelServer
from exf_weixin.base.errors import AgentError, Outcome


async def model_that_sees(spec: ModelSpec, server: ModelServer, model: str) -> str | None:
    """This one, or else another on the same key. Raises AgentError if the server cannot be reached."""
    if spec.vision is not None:
        return model if spec.vision else None
    provider = spec.profile
    if named_as_seeing(model) and not provider.speaks_ollama:  # which has text-only builds under the same names
        return model
    try:
        seeing = await server.models_that_see()
    except AgentError as error:
        if error.outcome is not Outcome.REJECTED:
            raise
        seeing = []
    if model in seeing or f"{model}:latest" in seeing:
        return model
    if not provider.lists_every_model and named_as_seeing(provider.unlisted_model):
        seeing.append(provider.unlisted_model)
    return everyday_model(provider, seeing) if seeing else None
