"""Any chat-completions URL. A completion has no side effects, so it is never marked as started, and never held."""

import asyncio
import ipaddress
import json
import os
import re
import urllib.request
from urllib.parse import urlsplit

import httpx

from exf_weixin.agents.base import Host, Session, Surroundings, Turn
from exf_weixin.agents.openai.kind import ModelSpec
from exf_weixin.agents.prompt import embeddable
from exf_weixin.agents.responses import TURNED_AWAY, body_of, complaint, json_headers
from exf_weixin.errors import AgentError, Cause, Outcome
from exf_weixin.model import Answer, Json
from exf_weixin.net import NOT_CONNECTED, Http, describe
from exf_weixin.phrases import about_jobs, for_agents
from exf_weixin.setting_rules import public_url

_ANSWER_SECONDS = 600
_PASSING_CLIENT_ERRORS = (408, 409, 425)


def api_key(spec: ModelSpec) -> str | None:
    if not spec.api_key_env:
        return None
    if key := (spec.env.get(spec.api_key_env) or os.environ.get(spec.api_key_env, "")).strip():
        return key
    raise AgentError(Outcome.NOT_STARTED, Cause.MISSING_KEY, spec.api_key_env)


class CompletionSession(Session):
    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec
        self._url = f"{(spec.base_url or '').rstrip('/').removesuffix('/chat/completions')}/chat/completions"

    async def run(self, turn: Turn, host: Host) -> Answer:
        key = api_key(self._spec)
        messages: list[Json] = []
        for past in turn.history:
            messages += ({"role": "user", "content": past.user}, {"role": "assistant", "content": past.assistant})
        messages.append({"role": "user", "content": await self._content(turn, host)})
        response = await self._post(json.dumps({"model": self._spec.model, "messages": messages}).encode(), key)
        status = response.status_code
        if response.is_success:
            return _answer(body_of(response))
        if status in TURNED_AWAY or status in _PASSING_CLIENT_ERRORS or response.is_server_error:
            raise AgentError(Outcome.NOT_STARTED, TURNED_AWAY.get(status, Cause.SERVER_ERROR), complaint(response, key))
        raise AgentError(Outcome.REJECTED, Cause.REFUSED, complaint(response, key))

    async def _content(self, turn: Turn, host: Host) -> str | list[Json]:
        """A model cannot open a path, so the user is told of any file that is not embedded."""
        found = await asyncio.to_thread(embeddable, turn.files) if turn.files else []
        taken = [file for file in found if self._spec.vision or not file.image_type]
        if left_out := set(turn.files) - {file.path for file in taken}:
            await host.warn(Cause.FILE_UNSUPPORTED, ", ".join(sorted(path.name for path in left_out)))
        texts = [for_agents.embedded(file.path.name, file.content) for file in taken if not file.image_type]
        text = "\n\n".join((*texts, turn.content))
        images = [
            {"type": "image_url", "image_url": {"url": f"data:{file.image_type};base64,{file.content}"}}
            for file in taken
            if file.image_type
        ]
        return [*images, {"type": "text", "text": text}] if images else text

    async def _post(self, body: bytes, key: str | None) -> httpx.Response:
        http = Http(self._spec.proxy or system_proxy(self._url))
        try:
            return await http.request("POST", self._url, _ANSWER_SECONDS, json_headers(key), body)
        except NOT_CONNECTED:
            raise AgentError(Outcome.NOT_STARTED, Cause.UNREACHABLE, public_url(self._url)) from None
        except httpx.HTTPError as error:
            raise AgentError(Outcome.NOT_STARTED, Cause.CONNECTION_LOST, describe(error)) from None
        finally:
            await http.close()


def open_session(spec: ModelSpec, around: Surroundings) -> Session:
    return CompletionSession(spec)


def system_proxy(url: str) -> str | None:
    """The system's HTTP proxy, for a provider on the internet only."""
    parts = urlsplit(url)
    host = parts.hostname or ""
    try:
        nearby = not ipaddress.ip_address(host).is_global
    except ValueError:
        nearby = "." not in host or host.endswith((".local", ".localhost"))
    proxy = None if nearby or urllib.request.proxy_bypass(host) else urllib.request.getproxies().get(parts.scheme)
    return proxy if proxy and proxy.startswith(("http://", "https://")) else None


def _answer(body: Json) -> Answer:
    match body:
        case {"choices": [{"message": dict(message)} as choice, *_]}:
            content = message.get("content") or message.get("refusal") or ""
        case _:
            raise AgentError(Outcome.NOT_STARTED, Cause.BAD_RESPONSE, "no completion in the answer")
    if isinstance(content, list):
        content = "".join(str(part.get("text", "")) for part in content if isinstance(part, dict))
    text, thinking = str(content), str(message.get("reasoning_content") or message.get("reasoning") or "")
    # Some servers leave a reasoning model's thoughts at the start of its answer.
    if inline := re.match(r"\s*<think>(.*?)</think>\s*", text, re.DOTALL):
        text, thinking = text[inline.end() :], thinking or inline[1]
    if choice.get("finish_reason") == "length":
        text += f"\n\n{about_jobs.CUT_SHORT}"
    return Answer(text, thinking)
