"""One turn in an open chat: hands the prompt over, follows Codex's work, and stops it when cancelled."""

import asyncio
import re
import time
import uuid
from contextlib import aclosing, suppress

from exf_weixin.agents.base import CANCEL_SECONDS, Host
from exf_weixin.agents.codex import limits
from exf_weixin.agents.codex.connection import Refusal
from exf_weixin.agents.codex.opening import OpenChat, busy
from exf_weixin.agents.codex.requests import Requests
from exf_weixin.agents.codex.transcript import Transcript, describe_step, keep_media, report_edits, report_plan
from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.model import Answer, Json

_CAUSES = {"usageLimitExceeded": Cause.USAGE_LIMIT, "rateLimitExceeded": Cause.RATE_LIMITED}
_LOST_LOGIN = re.compile(r"\b401 Unauthorized|token could not be refreshed|sign in again")


class TurnInterrupted(AgentError):
    """Someone stopped the turn in Codex itself."""

    def __init__(self) -> None:
        super().__init__(Outcome.REJECTED, Cause.TURN_FAILED, "interrupted in Codex")


class RunningTurn:
    def __init__(self, chat: OpenChat, host: Host, standing: set[str]) -> None:
        self._server, self._chat_id, self._host = chat.server, chat.id, host
        self.transcript = Transcript()
        self.requests = Requests(chat.server, lambda: self.transcript.narrator(host), standing, cwd=chat.cwd)
        self.finished_items: set[str] = set()  # of earlier turns: their background commands
        self.usage: Json = {}
        self._limit_windows: list[Json] = []
        self.steerable = self.has_ended = self.completed = False
        self._message_id = str(uuid.uuid4())
        self._id: str | None = None
        self._identified = False  # until then, `_id` is only the latest turn to have started
        self._helpers: set[str] = set()  # the chats of the sub-agents that this turn uses

    async def run(self, prompt: list[Json] | None, settings: Json) -> Answer:
        """With no prompt, the turn compacts the chat."""
        if self._server.shared and settings:
            await self._server.call("thread/settings/update", threadId=self._chat_id, **settings)
        await self._host.starting(self._chat_id)
        self._server.outcome_if_lost, self._server.listening = Outcome.UNCERTAIN, True
        # Shielded: a prompt that is half handed over could be neither withdrawn nor interrupted.
        handover = asyncio.create_task(self._hand_over(prompt, settings))
        try:
            async with aclosing(self.requests):
                await asyncio.shield(handover)
                while (ended := await self._follow()) is None:
                    pass
        except BaseException:
            self.steerable = False
            await self._stop(handover)
            raise
        self.steerable, self.has_ended, self.completed = False, True, ended["status"] == "completed"
        return self._result(ended)

    async def steer(self, prompt: list[Json]) -> bool:
        if not self.steerable:
            return False
        try:
            await self._server.call("turn/steer", threadId=self._chat_id, expectedTurnId=self._id, input=prompt)
        except Refusal:
            return False
        return True

    async def _hand_over(self, prompt: list[Json] | None, settings: Json) -> None:
        if prompt is None:
            self._message_id = ""
            await self._server.call("thread/compact/start", threadId=self._chat_id)
        elif self._server.shared:
            await self._enqueue(prompt)
        else:
            await self._start(prompt, settings)

    async def _start(self, prompt: list[Json], settings: Json) -> None:
        started = await self._server.call("turn/start", threadId=self._chat_id, input=prompt, **settings)
        self._id, self._identified = started["turn"]["id"], True

    async def _enqueue(self, prompt: list[Json]) -> None:
        """Start a turn only if none is running. `turn/start` would mix the prompt into one that had just begun."""
        added = await self._server.call(
            "thread/queue/add", threadId=self._chat_id, clientUserMessageId=self._message_id, input=prompt
        )
        queued = {"threadId": self._chat_id, "queuedSubmissionId": added["queuedSubmission"]["id"]}
        # An idle chat has taken it already, unless an interrupt has paused its queue.
        with suppress(Refusal):
            started = await self._server.call("thread/queue/start", **queued)
            self._id, self._identified = started["turn"]["id"], True
            return
        try:
            withdrawn = (await self._server.call("thread/queue/delete", **queued))["deleted"]
        except Refusal as refusal:
            raise AgentError(Outcome.UNCERTAIN, Cause.SERVER_ERROR, refusal.detail) from None
        if withdrawn:
            raise busy()

    async def _follow(self) -> Json | None:
        """Deal with one event. Returns the turn once it has ended."""
        event = await self._server.next_event()
        method, params = event["method"], event.get("params") or {}
        self._identify(method, params)
        ours = self._is_ours(params)
        # On the shared server, all else belongs to the user's own windows, and they answer it.
        concerns_us = ours or params.get("threadId") in self._helpers or not self._server.shared
        if "id" in event:
            if concerns_us:
                self.requests.handle(event)
        elif method == "serverRequest/resolved":
            await self.requests.withdraw(params["requestId"])
        elif method in ("item/started", "item/completed") and concerns_us:
            await self._note(params["item"], completed=method == "item/completed", ours=ours)
        elif method == "turn/plan/updated" and ours:
            report_plan(self._host, params)
        elif method == "thread/tokenUsage/updated" and ours:
            self.usage = params["tokenUsage"]
        elif method == "account/rateLimits/updated":
            self._limit_windows = limits.windows_in(params["rateLimits"]) or self._limit_windows
        elif method == "error" and ours and params["willRetry"]:
            cause = Cause.NEEDS_LOGIN if _is_lost_login(params["error"]) else Cause.MODEL_UNREACHABLE
            await self._host.warn(cause, self._describe(params["error"]))
        elif method == "thread/closed" and params["threadId"] == self._chat_id:
            raise AgentError(Outcome.UNCERTAIN, Cause.CONNECTION_LOST, "the chat was closed in Codex")
        elif method == "turn/completed" and ours:
            return dict(params["turn"])
        return None

    def _identify(self, method: str, params: Json) -> None:
        """A turn that the queue started is known by its first message."""
        if self._identified or params.get("threadId") != self._chat_id:
            return
        if method == "turn/started":
            self._id, self._identified = params["turn"]["id"], not self._message_id
        elif method == "item/started" and params["item"]["type"] == "userMessage":
            self._identified = params["item"].get("clientId") == self._message_id
            self._id = params["turnId"] if self._identified else None

    def _is_ours(self, params: Json) -> bool:
        turn_id = params["turn"]["id"] if "turn" in params else params.get("turnId")
        return self._id is not None and (params.get("threadId"), turn_id) == (self._chat_id, self._id)

    async def _note(self, item: Json, *, completed: bool, ours: bool) -> None:
        self._helpers.update(filter(None, (*item.get("receiverThreadIds", ()), item.get("agentThreadId"))))
        self._helpers.discard(self._chat_id)
        if not completed:
            self.requests.item_started(item)
        elif ours:
            self.requests.item_completed(item)
            self.transcript.add(item)
            await keep_media(self._host, item, self._server.workspace)
        else:
            self.requests.item_completed(item)
            self.finished_items.add(item["id"])
        if completed:
            report_edits(self._host, item)
        if ours and item["type"] == "userMessage" and self._identified and not self.steerable:
            self.steerable = True
            self._host.open_to_steering()
        # A message has no text until it is complete.
        if completed == (item["type"] == "agentMessage") and (step := describe_step(item)):
            self._host.step(step)

    async def _stop(self, handover: asyncio.Task[None]) -> None:
        """Interrupt the turn, if it began. What will not stop ends with our server; the shared one is left alone."""
        with suppress(TimeoutError, AgentError):
            async with asyncio.timeout(CANCEL_SECONDS):
                await handover
                interrupted = None
                while True:
                    if self._id not in (None, interrupted):
                        # Refused for a turn that has not quite begun, or has just ended.
                        with suppress(Refusal):
                            await self._server.call("turn/interrupt", threadId=self._chat_id, turnId=self._id)
                            interrupted = self._id
                    event = await self._server.next_event()
                    params = event.get("params") or {}
                    self._identify(event["method"], params)
                    if event["method"] == "item/completed" and self._is_ours(params):
                        self.transcript.add(params["item"])
                    if event["method"] == "turn/completed" and self._is_ours(params):
                        self.has_ended = True
                        return

    def _result(self, turn: Json) -> Answer:
        if turn["status"] == "completed":
            return self.transcript.answer()
        if turn["status"] == "interrupted":
            raise TurnInterrupted
        error = turn.get("error") or {}
        cause = _CAUSES.get(str(error.get("codexErrorInfo")), Cause.TURN_FAILED)
        if cause is Cause.USAGE_LIMIT:
            now = time.time()
            end = max(limits.end_of_spent(self._limit_windows), limits.end_named_in(error.get("message") or "", now))
            raise AgentError(Outcome.REJECTED, cause, self._describe(error), retry_after=max(end - now, 0))
        raise AgentError(Outcome.REJECTED, Cause.NEEDS_LOGIN if _is_lost_login(error) else cause, self._describe(error))

    def _describe(self, error: Json) -> str:
        return self._server.printable(": ".join(filter(None, (error.get("message"), error.get("additionalDetails")))))


def _is_lost_login(error: Json) -> bool:
    """Codex gives its reason as a name, as a name with an HTTP status, or only in words."""
    info = error.get("codexErrorInfo")
    reasons = info.values() if isinstance(info, dict) else ()
    refused = any(isinstance(reason, dict) and reason.get("httpStatusCode") == 401 for reason in reasons)
    words = f"{error.get('message')} {error.get('additionalDetails')}"
    return info == "unauthorized" or refused or bool(_LOST_LOGIN.search(words))
