"""Keeps a dialog of Claude's on the phone for just as long as it waits at the desk."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from exf_weixin.base.tasks import wait_for_event
from exf_weixin.desk.claude import requests
from exf_weixin.desk.claude.calls import Call
from exf_weixin.desk.claude.process import Status
from exf_weixin.desk.line import ODD_SHAPE
from exf_weixin.desk.terminal_side import HEARTBEAT_SECONDS, hides_dialog
from exf_weixin.engine.terminals.relay import Relay
from exf_weixin.engine.terminals.session import TerminalSession
from exf_weixin.gate.server import Caller
from exf_weixin.model import Json
from exf_weixin.phrases import about_answers, about_desk

_LOOK_SECONDS = 0.25
_SHOWING_SECONDS = 3  # by then a dialog is on the screen, if there is to be one
_SETTLING_SECONDS = 5
_Work = Coroutine[Any, Any, object]


class Dialog:
    def __init__(
        self, relay: Relay, session: TerminalSession, status: Callable[[], Status], call: Call | None = None
    ) -> None:
        """Without its `call`, only the terminal's `status` shows that the desk has answered."""
        self._relay, self._session, self._status, self._call = relay, session, status, call

    async def announce(self, line: str) -> None:
        """For one that only the desk can answer."""
        await _race(self._session.tell_after_grace(line), self._until_answered_at_desk())

    async def forward(self, hook: Caller, event: Json) -> None:
        if self._call and self._call.settled.is_set():
            return
        asking = asyncio.ensure_future(self._ask(event))
        is_hidden = hides_dialog(event)
        try:
            watch = self._while_away(hook) if is_hidden else self._until_answered_at_desk()
            await _race(asyncio.wait([asking]), watch, hook.receive())
        finally:
            is_back = is_hidden and not self._relay.away.is_set()
            asking.cancel(about_answers.BACK_AT_THE_DESK if is_back else None)
            await asyncio.wait([asking])
        if not asking.cancelled() and (output := asking.result()):
            hook.send({"hookSpecificOutput": {"hookEventName": event["hook_event_name"], **output}})
            if self._call:
                await self._tell_if_too_late(self._call, allowed=output["decision"]["behavior"] == "allow")

    async def _ask(self, event: Json) -> Json | None:
        try:
            return await requests.hook_output(self._session, event)
        except ODD_SHAPE:
            await self._session.tell_after_grace(about_desk.UNREADABLE_REQUEST)
            return None

    async def _tell_if_too_late(self, call: Call, *, allowed: bool) -> None:
        """Both may have answered in the same instant, and Claude takes the first without a word."""
        await wait_for_event(call.settled, _SETTLING_SECONDS)
        if call.was_allowed is not None and call.was_allowed != allowed:
            await self._session.tell(about_desk.ALLOWED_FIRST if call.was_allowed else about_desk.REFUSED_FIRST)

    async def _while_away(self, hook: Caller) -> None:
        """The hook hides its dialog, so it lets go unless it keeps hearing from us."""
        while self._relay.away.is_set():
            hook.send({})
            await asyncio.sleep(HEARTBEAT_SECONDS)

    async def _until_answered_at_desk(self) -> None:
        if self._call:
            await self._call.settled.wait()
            return
        clock = asyncio.get_running_loop().time
        due, turn = clock() + _SHOWING_SECONDS, self._session.turn
        shown: Status | None = None
        while turn is None or self._session.turn is turn:
            turn = self._session.turn  # a request can overtake the start of its turn
            status = self._status()
            if status.name == "waiting" and not shown:
                shown = status
            elif status.name and status != shown and (shown or clock() > due):
                return
            await asyncio.sleep(_LOOK_SECONDS)


async def _race(*works: _Work) -> None:
    """Ends them all when the first ends."""
    tasks = [asyncio.ensure_future(work) for work in works]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
