"""ExFlower's API. Sending has no idempotency key, so each failure is classed by whether the task may have begun."""

import asyncio
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx

from exf_weixin.agents.responses import TURNED_AWAY, body_of, complaint, json_headers, not_connected, retry_after
from exf_weixin.agents.spec import EXFLOWER_KEY_VARIABLE
from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.base.net import NOT_CONNECTED, describe, http_client, parsed_url, timeout
from exf_weixin.base.setting_rules import public_url
from exf_weixin.base.text import as_text, well_formed
from exf_weixin.model import Answer, Json

STEP_CHARS = 3000
LONGEST_TASK_SECONDS = 86_400
ADAPTER = "CrewAI"
_CALL_SECONDS = 30
_FIRST_POLL_SECONDS, _POLL_SECONDS = 0.02, 1.0


def server_url(configured: str | None) -> str:
    """Worked out for each call: the port changes whenever ExFlower is launched."""
    if url := configured or os.environ.get("EXFLOWER_URL"):
        return url.rstrip("/")
    return own_url() or "http://127.0.0.1:4000"


def own_url() -> str | None:
    """Where ExFlower itself says that it listens."""
    with suppress(OSError, ValueError):
        return f"http://127.0.0.1:{int((Path.home() / '.exflower' / '.server-port').read_bytes())}"
    return None


def bare_id(id: str) -> str:
    return id.removeprefix(f"{ADAPTER}:")


class ExFlower:
    """Holds one new connection: on a reused one, a server that has gone away looks like a lost acknowledgement."""

    def __init__(self, url: str | None, api_key: str | None, seconds: float = _CALL_SECONDS) -> None:
        self.url = server_url(url)
        self._key = (os.environ.get(EXFLOWER_KEY_VARIABLE) or api_key or "").strip()
        self._http, self._timeout = http_client(), timeout(seconds)

    async def __aenter__(self) -> "ExFlower":
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        await self._http.aclose()

    async def check_health(self) -> None:
        await self._read("/health")

    async def agents(self) -> dict[str, Json]:
        """Each agent's `name` and whether it is `connected`."""
        body = await self._read("/api/agents")
        listed = body.get("agents", body.get("data"))
        if not isinstance(listed, list):
            raise AgentError(Outcome.UNREADABLE, Cause.BAD_RESPONSE, "no list of agents")
        found = {}
        for agent in listed:
            if isinstance(agent, dict) and (id := bare_id(well_formed(str(agent.get("id") or "")).strip())):
                name = well_formed(str(agent.get("name") or "")).strip() or id
                found[id] = {"name": name, "connected": agent.get("connected") is not False}
        return found

    async def send(self, body: bytes) -> str:
        try:
            response = await self._request("POST", "/api/message/send", body)
        except NOT_CONNECTED as error:
            raise not_connected(error, Outcome.NOT_STARTED, f"ExFlower {public_url(self.url)}") from None
        except httpx.HTTPError as error:
            raise AgentError(Outcome.UNCERTAIN, Cause.CONNECTION_LOST, describe(error)) from None
        answer = body_of(response)
        task_id, taken = answer.get("taskId"), response.is_success and answer.get("success") is not False
        if taken and task_id and type(task_id) in (str, int):
            return well_formed(str(task_id))
        detail = complaint(response, self._key)
        if cause := TURNED_AWAY.get(response.status_code):
            raise AgentError(Outcome.NOT_STARTED, cause, detail, retry_after=retry_after(response))
        if response.is_client_error:
            raise AgentError(Outcome.REJECTED, Cause.REFUSED, detail)
        if not taken:
            raise AgentError(Outcome.UNCERTAIN, Cause.SERVER_ERROR, detail)
        raise AgentError(Outcome.UNCERTAIN, Cause.BAD_RESPONSE, f"{detail}, no taskId")

    async def result(self, task_id: str) -> Answer:
        """Polls for the answer. It gives up in the end, since a task that ExFlower has forgotten only looks slow."""
        clock = asyncio.get_running_loop().time
        pause, deadline = _FIRST_POLL_SECONDS, clock() + LONGEST_TASK_SECONDS
        while (
            message := (await self._read(f"/api/messages/by-task/{quote(task_id, safe='')}")).get("message")
        ) is None:
            if clock() > deadline:
                raise AgentError(Outcome.UNREADABLE, Cause.BAD_RESPONSE, "no result for a day")
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, _POLL_SECONDS)
        if not isinstance(message, dict) or not isinstance(message.get("content") or "", str):
            raise AgentError(Outcome.UNREADABLE, Cause.BAD_RESPONSE, "a result of an unknown shape")
        steps = _steps(message.get("steps") or message.get("steps_json"))
        return Answer(message.get("content") or "", str(message.get("thinking") or ""), steps=steps)

    async def _request(self, method: str, path: str, body: bytes | None = None) -> httpx.Response:
        url, headers = parsed_url(self.url + path), json_headers(self._key)
        return await self._http.request(method, url, content=body, headers=headers, timeout=self._timeout)

    async def _read(self, path: str) -> Json:
        try:
            response = await self._request("GET", path)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise not_connected(error, Outcome.UNREADABLE, f"ExFlower {public_url(self.url)}") from None
        body = body_of(response)
        if not response.is_success or body.get("success") is False:
            cause = TURNED_AWAY.get(response.status_code, Cause.SERVER_ERROR)
            raise AgentError(Outcome.UNREADABLE, cause, complaint(response, self._key))
        if not body and response.content.strip() != b"{}":
            raise AgentError(Outcome.UNREADABLE, Cause.BAD_RESPONSE, f"ExFlower {public_url(self.url)} sent no JSON")
        return body


def _steps(given: Any) -> tuple[Json, ...]:
    if isinstance(given, str):
        with suppress(ValueError, RecursionError):
            given = json.loads(given)
    steps = [step for step in given if isinstance(step, dict) and step.get("name")] if isinstance(given, list) else []
    return tuple(step | {"result": _result_text(step.get("result", ""))} for step in steps)


def _result_text(result: object) -> str:
    return as_text(result)[:STEP_CHARS]
