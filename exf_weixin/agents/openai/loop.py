"""One turn of a model: its calls of our tools, round by round, until it answers."""

from exf_weixin.agents.base import Host
from exf_weixin.agents.openai.completion import Completion
from exf_weixin.agents.openai.context import Context
from exf_weixin.agents.openai.kind import ModelSpec
from exf_weixin.agents.openai.manners import Thoughts, learn, manners_of
from exf_weixin.agents.openai.refusals import STOPPED_BY, Failure, Objection
from exf_weixin.agents.openai.server import ModelServer
from exf_weixin.agents.openai.steps import result_of, words_in
from exf_weixin.agents.openai.tokens import was_cut
from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.model import MOST_TOOL_CALLS, Answer, Ending, Json
from exf_weixin.phrases import about_models


class Loop:
    def __init__(self, spec: ModelSpec, server: ModelServer, model: str, context: Context, host: Host) -> None:
        self._spec, self._server, self._model, self._context, self._host = spec, server, model, context, host
        self._tools = [_as_function(tool) for tool in host.toolbox.tools()]
        self._manners = manners_of(spec, model)
        self._thoughts_tried = {self._manners.thoughts}
        self._completion = Completion()
        self._call_count = 0
        self._notes: dict[str, None] = {}

    async def run(self) -> Answer:
        toolbox = self._host.toolbox
        for message in list(toolbox.rounds()):
            await self._make_calls(message)
        while True:
            await self._complete_what_fits()
            if not (self._offers_tools and self._completion.asks_for_tools):
                return self._answer()
            await toolbox.keep_round(message := self._completion.message())
            await self._make_calls(message)

    def unfinished(self) -> Answer:
        """Words that only announce a call are no answer."""
        return Answer("") if self._completion.calls else self._completion.answer()

    @property
    def _offers_tools(self) -> bool:
        """They are offered once past the limit, so that the result of a call tells the model why it must stop."""
        return bool(self._tools) and self._manners.takes_tools and self._call_count <= MOST_TOOL_CALLS

    async def _make_calls(self, message: Json) -> None:
        """In order, since one may depend on another's effect, or on a yes."""
        self._context.steps.append(message)
        for call in message["tool_calls"]:
            function = call["function"]
            result = await self._host.toolbox.call(self._call_count, function["name"], function["arguments"])
            self._context.steps.append(result_of(call, result))
            self._call_count += 1

    async def _complete_what_fits(self) -> None:
        manners, is_about_the_model = self._manners, True
        while True:
            request = self._request()
            try:
                await self._complete(request)
                break
            except Failure as failure:
                if not self._give_way(failure.objection, request):
                    raise
                is_about_the_model &= failure.cause is not Cause.TOO_LONG
        # A refusal of tool messages may be about these messages, and says nothing of the next conversation.
        is_about_the_model &= self._manners.takes_tools or not self._context.has_steps
        if self._manners != manners and is_about_the_model:
            learn(self._spec, self._model, self._manners)

    def _request(self) -> Json:
        messages = self._context.messages(with_tools=bool(self._tools) and self._manners.takes_tools)
        request: Json = {"model": self._model, "messages": [self._manners.applied_to(each) for each in messages]}
        return request | {"tools": self._tools} if self._offers_tools else request

    def _give_way(self, objection: Objection | None, request: Json) -> bool:
        """Changes the next request as the server asks. False if there is no such change left."""
        match objection:
            case Objection.LENGTH:
                return self._context.shrink() or self._do_without_tools()  # their descriptions count too
            case Objection.PICTURES:
                return self._context.drop_pictures()
            case Objection.TOOLS:
                return self._do_without_tools()
            case Objection.NO_THOUGHTS if "tools" in request:
                return self._try_thoughts(Thoughts.ALL) or self._do_without_tools()
            case Objection.THOUGHTS if any("reasoning_content" in each for each in request["messages"]):
                return self._try_thoughts(Thoughts.NONE)
        return False

    def _do_without_tools(self) -> bool:
        if not (self._tools and self._manners.takes_tools):
            return False
        self._manners = self._manners._replace(takes_tools=False)
        self._context.restore()  # a refusal with no reason may have been about the tools all along
        return True

    def _try_thoughts(self, thoughts: Thoughts) -> bool:
        if thoughts in self._thoughts_tried:
            return False
        self._thoughts_tried.add(thoughts)
        self._manners = self._manners._replace(thoughts=thoughts)
        return True

    async def _complete(self, request: Json) -> None:
        """One call. Whatever words have come are delivered, with the reason why no more did. Half a call is not."""
        completion = self._completion = Completion()
        try:
            await self._server.complete(request, completion)
            _require_an_end(completion)
        except AgentError as error:
            await self._count()
            if completion.calls or not completion.answer().text.strip():
                raise
            if error.cause in about_models.BROKEN_OFF_BY:
                self._notes[about_models.BROKEN_OFF_BY[error.cause]] = None
        else:
            await self._count()
        if was_cut(request["messages"], completion.usage.prompt):
            self._notes[about_models.cut_by_the_server(completion.usage.prompt)] = None

    async def _count(self) -> None:
        if self._completion.has_choice:
            await self._host.used(self._completion.usage)

    def _answer(self) -> Answer:
        answer, steps, notes = self._completion.answer(), tuple(self._context.steps), list(self._notes)
        if self._call_count > MOST_TOOL_CALLS:
            notes.append(about_models.TOO_MANY_CALLS)
        elif self._completion.calls:
            notes.append(about_models.CALL_NOT_MADE)
        answer = answer._replace(notes=(*self._context.what_was_left_out(), *notes))
        if not steps:
            return answer
        text = "\n\n".join(filter(None, (words_in(steps), answer.text.strip()))) or about_models.NO_LAST_WORDS
        return answer._replace(text=text, steps=steps, last_message=answer.text)


def _as_function(tool: Json) -> Json:
    function = {"name": tool["name"], "description": tool["description"], "parameters": tool["inputSchema"]}
    return {"type": "function", "function": function}


def _require_an_end(completion: Completion) -> None:
    if not completion.has_choice:
        raise AgentError(Outcome.NOT_STARTED, Cause.BAD_RESPONSE, "no completion in the answer")
    if cause := STOPPED_BY.get(completion.finish_reason):
        raise Failure(cause, completion.finish_reason)
    if not completion.is_whole and completion.ending is Ending.BROKEN_OFF:
        raise AgentError(Outcome.NOT_STARTED, Cause.CONNECTION_LOST)
