"""Follows a chat while a background command keeps it open. Whatever Codex asks or says then ends with a `deliver`."""

import asyncio

from exf_weixin.agents.base import BetweenTurns
from exf_weixin.agents.codex.connection import Connection
from exf_weixin.agents.codex.requests import Requests
from exf_weixin.agents.codex.transcript import Transcript, describe_step, keep_media, report_edits, report_plan
from exf_weixin.base.tasks import Tasks
from exf_weixin.model import Answer, Ending, Json


class IdleChat:
    def __init__(self, server: Connection, chat_id: str | None, listener: BetweenTurns, standing: set[str]) -> None:
        self._server, self._chat_id, self._listener = server, chat_id, listener
        self._requests = Requests(server, lambda: listener, standing)
        self._open_requests = 0
        self._speech: Transcript | None = None  # of a turn that Codex has begun by itself
        self._tasks = Tasks()

    @property
    def is_speaking(self) -> bool:
        return self._speech is not None

    async def follow(self, background: dict[str, str]) -> None:
        """Until nothing runs. A command that ends is taken out of `background`."""
        while background or self._speech:
            event = await self._server.next_event()
            method, params = event["method"], event.get("params") or {}
            if "id" in event:
                self._open_requests += 1
                self._tasks.spawn(self._deliver_after(self._requests.handle(event)))
            elif method == "serverRequest/resolved":
                await self._requests.withdraw(params["requestId"])
            elif method == "item/started":
                self._requests.item_started(params["item"])
            elif method == "item/completed":
                self._requests.item_completed(params["item"])
                background.pop(params["item"]["id"], None)
            if params.get("threadId") == self._chat_id:
                await self._hear(method, params)

    async def aclose(self) -> None:
        await self._requests.aclose()
        await self._tasks.join()
        await self._deliver_speech(finished=False)

    async def _hear(self, method: str, params: Json) -> None:
        if method == "turn/started":
            self._speech = self._speech or Transcript()
        elif not self._speech:
            return
        elif method == "turn/plan/updated":
            report_plan(self._listener, params)
        elif method == "item/started" and (step := describe_step(params["item"])):
            self._listener.step(step)
        elif method == "item/completed":
            self._speech.add(params["item"])
            report_edits(self._listener, params["item"])
            await keep_media(self._listener, params["item"], self._server.workspace)
        elif method == "turn/completed":
            await self._deliver_speech(finished=params["turn"]["status"] == "completed")

    async def _deliver_speech(self, *, finished: bool) -> None:
        speech, self._speech = self._speech, None
        if speech:
            answer = speech.answer(finished=finished)
            # A task of its own, so that a turn which starts meanwhile cannot cancel it.
            delivery = self._listener.deliver(answer if finished else answer._replace(ending=Ending.BROKEN_OFF))
            await asyncio.shield(self._tasks.spawn(delivery))

    async def _deliver_after(self, request: asyncio.Task[None]) -> None:
        await asyncio.wait([request])
        self._open_requests -= 1
        if not self._open_requests and not self._speech:
            await self._listener.deliver(Answer(""))
