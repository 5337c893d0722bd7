"""Any chat-completions URL. A completion has no side effects, so it is never marked as started, and never held."""

from collections.abc import Sequence

from exf_weixin.agents.base import MODEL, HasOptions, Host, Session, Surroundings, Turn
from exf_weixin.agents.openai.completion import Completion
from exf_weixin.agents.openai.context import Context
from exf_weixin.agents.openai.kind import ModelSpec
from exf_weixin.agents.openai.providers import PROVIDERS, everyday_model
from exf_weixin.agents.openai.server import ModelServer, Refusal
from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.base.home import Home
from exf_weixin.model import Answer, Conversation, Ending, Option
from exf_weixin.phrases import about_models


class CompletionSession(Session, HasOptions):
    def __init__(self, spec: ModelSpec, home: Home) -> None:
        self._spec, self._home = spec, home
        self._completion = Completion()

    async def run(self, turn: Turn, host: Host) -> Answer:
        server, context = ModelServer(self._spec, self._spec.key(self._home)), Context(self._spec, turn)
        await context.read_files(self._home.documents)
        if context.unreadable:
            return Answer("", notes=(*context.notices, about_models.NOT_ASKED))
        model = turn.conversation.options.get(MODEL) or self._spec.model or await choose_model(self._spec, server)
        if context.notices:
            await host.tell("\n".join(context.notices))
        await self._complete(server, model, context)
        answer = self._completion.answer()
        if not self._completion.has_choice:
            raise AgentError(Outcome.NOT_STARTED, Cause.BAD_RESPONSE, "no completion in the answer")
        if not answer.text.strip() and not self._completion.is_whole and answer.ending is Ending.BROKEN_OFF:
            raise AgentError(Outcome.NOT_STARTED, Cause.CONNECTION_LOST)
        return answer._replace(notes=context.what_was_left_out())

    def unfinished(self) -> Answer:
        return self._completion.answer()

    async def options(self, conversation: Conversation) -> Sequence[Option]:
        server = ModelServer(self._spec, self._spec.key(self._home))
        listed = await listed_models(server)
        model = conversation.options.get(MODEL) or self._spec.model or await choose_model(self._spec, server)
        return [Option(MODEL, "Model", model, tuple(dict.fromkeys((*listed, model))) if listed else ())]

    async def _complete(self, server: ModelServer, model: str, context: Context) -> None:
        """Each server words a full context in its own way, so any refusal is tried again with less."""
        while True:
            try:
                return await server.complete({"model": model, "messages": context.messages()}, self._completion)
            except AgentError as error:
                if self._completion.answer().text.strip():
                    return None  # what came is delivered, as broken off
                if not isinstance(error, Refusal) or not context.shrink():
                    raise


async def listed_models(server: ModelServer) -> list[str]:
    """Empty where the server has no such list. Raises AgentError if it cannot be reached, or refuses the key."""
    try:
        return await server.models()
    except AgentError as error:
        if error.cause is not Cause.REFUSED:
            raise
    return []


async def choose_model(spec: ModelSpec, server: ModelServer) -> str:
    provider = PROVIDERS.get(spec.provider or "")
    if listed := await listed_models(server):
        return everyday_model(provider, listed)
    if provider and provider.unlisted_model:
        return provider.unlisted_model
    raise AgentError(Outcome.NOT_STARTED, Cause.BAD_RESPONSE, "it lists no model; install one, or set `model`")


def open_session(spec: ModelSpec, around: Surroundings) -> Session:
    return CompletionSession(spec, around.home or Home.locate())
