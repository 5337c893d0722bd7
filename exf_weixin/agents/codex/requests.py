"""Answers what Codex asks during a turn. Whatever grants access goes to the owner; the rest is declined."""

import asyncio
import logging
from collections.abc import Mapping

from exf_weixin.agents.base import Host
from exf_weixin.agents.codex.connection import Connection
from exf_weixin.agents.codex.transcript import describe_change
from exf_weixin.model import Grant, Json, Permission
from exf_weixin.text import as_text, well_formed

log = logging.getLogger(__name__)

_COMMAND = "item/commandExecution/requestApproval"
_FILES = "item/fileChange/requestApproval"
_ACCESS = "item/permissions/requestApproval"
_TITLES = {_COMMAND: "shell", _FILES: "apply_patch", _ACCESS: "request_permissions"}
_NO: Mapping[str, Json] = {
    _COMMAND: {"decision": "decline"},
    _FILES: {"decision": "decline"},
    _ACCESS: {"permissions": {}},
    "item/tool/requestUserInput": {"answers": {}},
    "mcpServer/elicitation/request": {"action": "decline"},
}


class Requests:
    """`standing` holds what the owner allowed for good. We keep it, since Codex's process lasts only one turn."""

    def __init__(self, server: Connection, host: Host, standing: set[str]) -> None:
        self._server, self._host, self._standing = server, host, standing
        self._waits: dict[object, asyncio.Task[None]] = {}
        self._announced: dict[str, str] = {}

    def item_started(self, item: Json) -> None:
        """A request may name its command or files only by the id of their item."""
        if item["type"] == "fileChange":
            self._announced[item["id"]] = "\n".join(map(describe_change, item["changes"]))
        elif item["type"] == "commandExecution":
            self._announced[item["id"]] = item["command"]

    def item_completed(self, item: Json) -> None:
        self._announced.pop(item["id"], None)

    async def handle(self, request: Json) -> None:
        if detail := self._detail(request["method"], request.get("params") or {}):
            self._waits[request["id"]] = asyncio.create_task(self._ask(request, detail))
        else:
            await self.decline(request)

    async def decline(self, request: Json) -> None:
        await self._server.answer(request, _NO.get(request["method"]))

    async def withdraw(self, request_id: object) -> None:
        if wait := self._waits.pop(request_id, None):
            wait.cancel()
            await asyncio.wait([wait])

    async def aclose(self) -> None:
        for wait in self._waits.values():
            wait.cancel()
        await asyncio.gather(*self._waits.values(), return_exceptions=True)

    def _detail(self, method: str, params: Json) -> str:
        """All that a yes would allow. Empty when that cannot be shown, or when this is no approval."""
        announced = self._announced.get(params.get("itemId", ""))
        if method == _COMMAND:
            subject = params.get("command") or announced
            terms = {
                "network": params.get("networkApprovalContext"),
                "access": params.get("additionalPermissions"),
                "cwd": params.get("cwd"),
            }
            known = subject or terms["network"]
        elif method == _FILES:
            known = subject = announced
            terms = {"write access": params.get("grantRoot")}
        elif method == _ACCESS:
            known, subject = params["permissions"], None
            terms = {"access": known, "cwd": params.get("cwd")}
        else:
            return ""
        lines = [subject, *(f"{name}: {as_text(value)}" for name, value in terms.items() if value)]
        return well_formed("\n".join(filter(None, lines))) if known else ""

    async def _ask(self, request: Json, detail: str) -> None:
        method, params = request["method"], request["params"]
        title = well_formed(": ".join(filter(None, (_TITLES[method], params.get("reason")))))
        if not await self._allowed(f"{method} {params.get('kind')} {detail}", Permission(title, detail)):
            await self.decline(request)
        elif method == _ACCESS:
            await self._server.answer(request, {"permissions": params["permissions"], "scope": "turn"})
        else:
            await self._server.answer(request, {"decision": "accept"})

    async def _allowed(self, key: str, permission: Permission) -> bool:
        if key in self._standing:
            return True
        try:
            decision = await self._host.permit(permission)
        except Exception as error:
            log.error("a permission request could not be put to the owner (%s): denied", type(error).__name__)
            return False
        if decision is Grant.ALWAYS:
            self._standing.add(key)
        return decision in (Grant.ONCE, Grant.ALWAYS)
