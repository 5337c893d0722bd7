"""Ollama's own API. Its OpenAI-style one cannot set the context, and cuts a long prompt in silence."""

import asyncio
from contextlib import suppress

from exf_weixin.agents.openai.completion import Completion
from exf_weixin.agents.openai.refusals import Failure, Objection
from exf_weixin.agents.openai.server import LIST_SECONDS, SILENT_SECONDS, ModelServer, parsed
from exf_weixin.agents.openai.tokens import likely_tokens, pictures_of, text_of, unspoken_tokens
from exf_weixin.agents.responses import body_of
from exf_weixin.base.errors import Cause
from exf_weixin.base.text import object_in
from exf_weixin.model import Json

_ANSWER_TOKENS = 4096  # thoughts included
_LARGEST_CONTEXT = 2**18  # for a model that does not name its own


class OllamaServer(ModelServer):
    async def models(self) -> list[str]:
        """An embedder need not be named like one."""
        listed = await super().models()
        return [model for model in listed if "completion" in await self.capabilities(model)]

    async def models_that_see(self) -> list[str]:
        return [model for model in await super().models() if "vision" in await self.capabilities(model)]

    async def capabilities(self, model: str) -> list[str]:
        return list((await self._look_up("show", {"model": model})).get("capabilities") or ["completion"])

    async def complete(self, request: Json, completion: Completion) -> None:
        largest = await self._largest_context(request["model"])
        needed = likely_tokens(request["messages"]) + unspoken_tokens(request) + _ANSWER_TOKENS
        # Each change of the context loads the model anew, so it grows in large steps, and never shrinks.
        context = min(largest, max(1 << needed.bit_length(), await self._loaded_context(request["model"])))
        while True:
            try:
                return await self._chat(request, context, completion)
            except Failure as failure:
                if failure.objection is Objection.PATH:  # a proxy in front of it passes on only /v1
                    messages = [_renamed(each, "reasoning_content", "reasoning") for each in request["messages"]]
                    return await super().complete(request | {"messages": messages}, completion)
                if failure.cause is not Cause.TOO_LONG or context >= largest or completion.has_choice:
                    raise
            context = min(largest, context * 2)

    async def _chat(self, request: Json, context: int, completion: Completion) -> None:
        body = request | {"messages": [_native(message) for message in request["messages"]]}
        body |= {"stream": True, "truncate": False, "shift": False, "options": {"num_ctx": context}}
        async with self._call(self._api("chat"), SILENT_SECONDS, body) as response:
            # Split as bytes: as text, a line would also end at a U+2028 inside the answer.
            unfinished = b""
            async for data in response.aiter_bytes():
                *lines, unfinished = (unfinished + data).split(b"\n")
                for line in lines:
                    self._take_line(line, completion)
                if completion.overflowed:
                    return
                await asyncio.sleep(0)
            self._take_line(unfinished, completion)

    def _take_line(self, line: bytes, completion: Completion) -> None:
        if line.strip() and isinstance(event := parsed(line), dict):
            self._take(event if event.get("error") else _as_chunk(event), completion)
            completion.is_whole |= bool(event.get("done"))

    async def _largest_context(self, model: str) -> int:
        match (await self._look_up("show", {"model": model})).get("model_info"):
            case dict(facts):
                sizes = (size for name, size in facts.items() if name.endswith(".context_length"))
                return max((size for size in sizes if isinstance(size, int) and size > 0), default=_LARGEST_CONTEXT)
        return _LARGEST_CONTEXT

    async def _loaded_context(self, model: str) -> int:
        for loaded in (await self._look_up("ps")).get("models") or ():
            match loaded:
                case {"name": name, "context_length": int(size)} if name in (model, f"{model}:latest"):
                    return size
        return 0

    async def _look_up(self, name: str, body: Json | None = None) -> Json:
        """Empty if the server declines. The chat itself then says what is wrong."""
        with suppress(Failure):
            async with self._call(self._api(name), LIST_SECONDS, body) as response:
                await response.aread()
            return body_of(response)
        return {}

    def _api(self, name: str) -> str:
        return f"{self._root.removesuffix('/v1')}/api/{name}"


def _native(message: Json) -> Json:
    images = [url.partition(",")[2] for url in pictures_of(message)]
    native = message | {"content": text_of(message)} | ({"images": images} if images else {})
    if calls := message.get("tool_calls"):
        native["tool_calls"] = [_native_call(call) for call in calls]
    return _renamed(_renamed(native, "reasoning_content", "thinking"), "name", "tool_name")


def _native_call(call: Json) -> Json:
    function = call["function"]
    return {"id": call["id"], "function": function | {"arguments": object_in(function["arguments"]) or {}}}


def _renamed(message: Json, old: str, new: str) -> Json:
    return {new if name == old else name: value for name, value in message.items()}


def _as_chunk(event: Json) -> Json:
    """In OpenAI's shape, the only one that a completion knows."""
    if not isinstance(message := event.get("message"), dict):
        message = {}
    delta = {"content": message.get("content"), "reasoning": message.get("thinking")}
    delta["tool_calls"] = message.get("tool_calls")
    usage = {"prompt_tokens": event.get("prompt_eval_count"), "completion_tokens": event.get("eval_count")}
    return {"choices": [{"delta": delta, "finish_reason": event.get("done_reason")}], "usage": usage}
