"""Any chat-completions URL. A completion has no side effects, so it is never marked as started, and never held."""

from collections.abc import Sequence

from exf_weixin.agents.base import MODEL, HasOptions, Hit, Host, Searches, Session, Surroundings, Turn
from exf_weixin.agents.openai.completion import Completion
from exf_weixin.agents.openai.context import Context
from exf_weixin.agents.openai.kind import ModelSpec
from exf_weixin.agents.openai.ollama import OllamaServer
from exf_weixin.agents.openai.providers import everyday_model
from exf_weixin.agents.openai.refusals import STOPPED_BY, Failure, Objection
from exf_weixin.agents.openai.search import search
from exf_weixin.agents.openai.server import ModelServer
from exf_weixin.agents.openai.tokens import was_cut
from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.base.home import Home
from exf_weixin.model import Answer, Conversation, Ending, Json, Option
from exf_weixin.phrases import about_models


class CompletionSession(Session, HasOptions, Searches):
    def __init__(self, spec: ModelSpec, home: Home) -> None:
        self._spec, self._home = spec, home
        self._completion = Completion()

    async def run(self, turn: Turn, host: Host) -> Answer:
        self._completion = Completion()
        server, context = server_of(self._spec, self._spec.key(self._home)), Context(self._spec.system_prompt, turn)
        await context.read_files(self._home.documents, sees=self._spec.vision)
        if context.has_nothing_to_ask_about:
            return Answer("", notes=(*context.notices, about_models.NOT_ASKED))
        model = await self._model(turn.conversation, server)
        if context.notices:
            await host.tell("\n".join(context.notices))
        answer = await self._complete_what_fits(server, model, context)
        return answer._replace(notes=(*context.what_was_left_out(), *answer.notes))

    def unfinished(self) -> Answer:
        return self._completion.answer()

    async def search(self, query: str) -> Sequence[Hit]:
        return await search(self._spec, self._spec.key(self._home), query)

    async def options(self, conversation: Conversation) -> Sequence[Option]:
        server = server_of(self._spec, self._spec.key(self._home))
        listed, model = await listed_models(server), await self._model(conversation, server)
        if listed and not self._spec.profile.lists_every_model:
            listed.append(self._spec.profile.unlisted_model)
        return [Option(MODEL, "Model", model, tuple(dict.fromkeys((*listed, model))) if listed else ())]

    async def _model(self, conversation: Conversation, server: ModelServer) -> str:
        return conversation.options.get(MODEL) or self._spec.model or await choose_model(self._spec, server)

    async def _complete_what_fits(self, server: ModelServer, model: str, context: Context) -> Answer:
        while True:
            try:
                return await self._complete(server, {"model": model, "messages": context.messages()})
            except Failure as failure:
                remedies = {Objection.LENGTH: context.shrink, Objection.PICTURES: context.drop_earlier_pictures}
                if failure.objection not in remedies or not remedies[failure.objection]():
                    raise

    async def _complete(self, server: ModelServer, request: Json) -> Answer:
        """One call. Whatever words have come are delivered, with the reason why no more did."""
        completion = self._completion = Completion()
        notes = []
        try:
            await server.complete(request, completion)
            _require_an_end(completion)
        except AgentError as error:
            if not completion.answer().text.strip():
                raise
            if error.cause in about_models.BROKEN_OFF_BY:
                notes.append(about_models.BROKEN_OFF_BY[error.cause])
        if was_cut(request["messages"], completion.usage.prompt):
            notes.append(about_models.cut_by_the_server(completion.usage.prompt))
        return completion.answer()._replace(notes=tuple(notes))


def _require_an_end(completion: Completion) -> None:
    if not completion.has_choice:
        raise AgentError(Outcome.NOT_STARTED, Cause.BAD_RESPONSE, "no completion in the answer")
    if cause := STOPPED_BY.get(completion.finish_reason):
        raise Failure(cause, completion.finish_reason)
    if not completion.is_whole and completion.answer().ending is Ending.BROKEN_OFF:
        raise AgentError(Outcome.NOT_STARTED, Cause.CONNECTION_LOST)


def server_of(spec: ModelSpec, key: str | None) -> ModelServer:
    return (OllamaServer if spec.profile.speaks_ollama else ModelServer)(spec, key)


async def listed_models(server: ModelServer) -> list[str]:
    """Empty where the server has no such list. Raises AgentError if it cannot be reached, or refuses the key."""
    try:
        return await server.models()
    except AgentError as error:
        if error.outcome is not Outcome.REJECTED:
            raise
    return []


async def choose_model(spec: ModelSpec, server: ModelServer) -> str:
    provider = spec.profile
    if listed := await listed_models(server):
        return everyday_model(provider, listed)
    if provider.unlisted_model:
        return provider.unlisted_model
    raise AgentError(
        Outcome.NOT_STARTED, Cause.BAD_RESPONSE, "it lists no model that can chat; install one, or set `model`"
    )


def open_session(spec: ModelSpec, around: Surroundings) -> Session:
    return CompletionSession(spec, around.home or Home.locate())
