"""Answers what Codex asks: approvals, its question tool and its MCP servers' forms all go to the owner."""

import asyncio
from collections.abc import Callable
from functools import partial

from exf_weixin.agents.base import Listener
from exf_weixin.agents.codex.approvals import ELICITATION, FILES, approval_for
from exf_weixin.agents.codex.connection import Connection
from exf_weixin.agents.codex.transcript import without_shell
from exf_weixin.agents.forms import ask_choices, fill_form
from exf_weixin.base.tasks import log_fault
from exf_weixin.computers import threads
from exf_weixin.model import Json, Verdict
from exf_weixin.phrases import about_codex

_QUESTIONS = "item/tool/requestUserInput"


class Requests:
    def __init__(
        self,
        server: Connection,
        listener: Callable[[], Listener],
        standing: set[str],
        *,
        cwd: str = "",
        at_desk: bool = False,
        was_refused: Callable[[], bool] = lambda: False,
    ) -> None:
        """`standing` holds what the owner allowed for the session, which Codex forgets when it gives a chat back.

        With `at_desk`, a terminal shows the same request. Silence on the phone then denies nothing, no rule is
        written, and `was_refused` tells whether the last question got a no, and not silence.
        """
        self._server, self._listener, self._standing, self._at_desk = server, listener, standing, at_desk
        self._workspace, self._was_refused = server.workspace.at(cwd), was_refused
        self._waits: dict[object, asyncio.Task[None]] = {}
        self._announced: dict[str, Json] = {}

    def item_started(self, item: Json) -> None:
        """A request may name its command or files only by the id of their item."""
        if item["type"] in ("fileChange", "commandExecution"):
            self._announced[item["id"]] = item

    def item_completed(self, item: Json) -> None:
        self._announced.pop(item["id"], None)

    @property
    def running_commands(self) -> dict[str, str]:
        return {id: without_shell(item["command"]) for id, item in self._announced.items() if item.get("processId")}

    def handle(self, request: Json) -> asyncio.Task[None]:
        """The task ends when the request is answered or withdrawn."""
        params = request.get("params") or {}
        item = self._announced.get(params.get("itemId", ""), {})
        if request["id"] not in self._waits:
            self._waits[request["id"]] = asyncio.create_task(self._answer(request, params, item))
        return self._waits[request["id"]]

    async def withdraw(self, request_id: object) -> None:
        if wait := self._waits.pop(request_id, None):
            wait.cancel()
            await asyncio.wait([wait])

    async def aclose(self) -> None:
        for wait in self._waits.values():
            wait.cancel()
        await asyncio.gather(*self._waits.values(), return_exceptions=True)
        self._waits.clear()

    async def _answer(self, request: Json, params: Json, item: Json) -> None:
        try:
            result = await self._result(request["method"], params, item)
        except Exception as error:
            log_fault("a request from Codex", error)
            result = None
        if result is not None or not self._at_desk:
            await self._server.answer(request, result)

    async def _result(self, method: str, params: Json, item: Json) -> Json | None:
        listener = self._listener()
        describe = partial(approval_for, method, params, item, self._workspace, may_write_rules=not self._at_desk)
        if approval := await threads.call(describe) if method == FILES else describe():
            if approval.scope in self._standing:
                return approval.yes
            decision = await listener.ask(approval.question)
            if approval.lasts(decision):
                self._standing.add(approval.scope)
            return None if self._at_desk and decision.verdict is Verdict.UNANSWERED else approval.result(decision)
        if method == ELICITATION:
            message = f"{params['serverName']}: {params.get('message') or ''}"
            form = await fill_form(listener, message, params.get("requestedSchema"))
            return None if self._at_desk and form.action == "cancel" else form.as_json()
        return await self._questions(listener, params["questions"]) if method == _QUESTIONS else None

    async def _questions(self, listener: Listener, questions: list[Json]) -> Json | None:
        if any(question.get("isSecret") for question in questions):
            await listener.tell(about_codex.SECRET_QUESTION)
            return None if self._at_desk else {"answers": {}}
        answers = await ask_choices(listener, questions) or ()
        if self._at_desk and not answers and not self._was_refused():
            return None
        return {
            "answers": {
                question["id"]: {"answers": answer} for question, answer in zip(questions, answers, strict=False)
            }
        }
