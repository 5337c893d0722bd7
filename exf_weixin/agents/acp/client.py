"""Our side of the connection: what the agent may tell and ask us. We offer it no files and no terminal."""

import asyncio
from typing import Any

from acp import schema

from exf_weixin.agents.acp.options import SessionOptions
from exf_weixin.agents.acp.transcript import Transcript
from exf_weixin.model import Grant

# By kind, never by position or id. A yes for once never becomes a yes for good.
_KINDS = {
    Grant.ONCE: ("allow_once", "reject_once"),
    Grant.ALWAYS: ("allow_always", "allow_once", "reject_once"),
    Grant.DENY: ("reject_once",),
}


class Listener:
    def __init__(self) -> None:
        self.options = SessionOptions()
        self.transcript: Transcript | None = None  # None between turns, which mutes a loaded session's replay
        self._asking: set[asyncio.Future[Grant]] = set()

    async def session_update(self, session_id: str, update: object, **extra: Any) -> None:
        self.options.follow(update)
        if self.transcript:
            self.transcript.add(update)

    async def request_permission(
        self, options: list[schema.PermissionOption], session_id: str, tool_call: schema.ToolCallUpdate, **extra: Any
    ) -> schema.RequestPermissionResponse:
        decision = await self._decision(self.transcript, tool_call) if self.transcript else None
        kinds = _KINDS[decision] if decision else ()
        if option := next((option for kind in kinds for option in options if option.kind == kind), None):
            return schema.RequestPermissionResponse(
                outcome=schema.AllowedOutcome(outcome="selected", option_id=option.option_id)
            )
        return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))

    def end_turn(self) -> None:
        self.transcript = None
        for asking in self._asking:
            asking.cancel()

    async def _decision(self, transcript: Transcript, call: schema.ToolCallUpdate) -> Grant | None:
        """None if the turn ended first."""
        asking = asyncio.ensure_future(transcript.host.permit(transcript.permission(call)))
        self._asking.add(asking)
        try:
            await asyncio.wait([asking])
            return None if asking.cancelled() else asking.result()
        finally:
            asking.cancel()
            self._asking.discard(asking)
