"""Any chat-completions URL. A turn is never marked as started, and never held: its tool calls are not made twice."""

from collections.abc import Sequence

from exf_weixin.agents.base import MODEL, HasOptions, Hit, Host, Searches, Session, Surroundings, Turn
from exf_weixin.agents.openai.context import Context, files_of
from exf_weixin.agents.openai.files import Files
from exf_weixin.agents.openai.kind import ModelSpec
from exf_weixin.agents.openai.loop import Loop
from exf_weixin.agents.openai.ollama import OllamaServer
from exf_weixin.agents.openai.providers import everyday_model
from exf_weixin.agents.openai.search import search
from exf_weixin.agents.openai.server import ModelServer
from exf_weixin.agents.openai.sight import model_that_sees
from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.base.home import Home
from exf_weixin.model import Answer, Conversation, Option
from exf_weixin.phrases import about_models


class CompletionSession(Session, HasOptions, Searches):
    def __init__(self, spec: ModelSpec, home: Home) -> None:
        self._spec, self._home = spec, home
        self._loop: Loop | None = None

    async def run(self, turn: Turn, host: Host) -> Answer:
        self._loop = None
        server, files = server_of(self._spec, self._spec.key(self._home)), Files()
        chosen, seeing = await self._model(turn.conversation, server), None

        async def find_eyes() -> bool:
            nonlocal seeing
            seeing = await model_that_sees(self._spec, server, chosen)
            return seeing is not None

        await files.read(turn.files, files_of(turn.history), self._home.documents, find_eyes)
        notices = (*map(about_models.never_arrived, turn.lost_files), *files.notices)
        if (turn.files or turn.lost_files) and not any(path in files for path in turn.files):
            return Answer("", notes=(*notices, about_models.NOT_ASKED))
        if notices:
            await host.tell("\n".join(notices))
        model = seeing if seeing and files.pictures else chosen
        context = Context(self._spec.system_prompt, host.toolbox.notes(), turn, files)
        self._loop = Loop(self._spec, server, model, context, host)
        answer = await self._loop.run()
        if model != chosen:
            return answer._replace(notes=(about_models.seen_by_another(chosen, model), *answer.notes))
        return answer

    def unfinished(self) -> Answer:
        return self._loop.unfinished() if self._loop else Answer("")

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
