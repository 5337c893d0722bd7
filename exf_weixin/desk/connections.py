"""Connects the relay to the user's terminals, once `desk install` has been run."""

import asyncio
from contextlib import suppress
from pathlib import Path

from exf_weixin.agents.codex.kind import SHARED_SOCKET
from exf_weixin.agents.source import load
from exf_weixin.base.files import stamp
from exf_weixin.base.home import Home
from exf_weixin.base.presence import ring
from exf_weixin.desk import installing
from exf_weixin.desk.claude.hooks import ClaudeDesk
from exf_weixin.desk.claude.process import PROGRAM as CLAUDE
from exf_weixin.desk.line import Line
from exf_weixin.desk.opencode import version1, version2
from exf_weixin.desk.terminal_side import AWAY, BELLS, SERVICE
from exf_weixin.engine.terminals.relay import Relay
from exf_weixin.gate.server import Caller, Gate

_LOOK_WHILE_AWAY_SECONDS = 2


class Terminals:
    def __init__(self, home: Home, relay: Relay, gate: Gate) -> None:
        self._home, self._relay, self._gate = home, relay, gate
        self._claude = ClaudeDesk(home, relay)
        self._stamp: object = None
        self._codex_home: Path | None = None
        self._codex: asyncio.Task[None] | None = None
        self._timer: asyncio.TimerHandle | None = None

    def look(self) -> None:
        """Call after each poll. Nothing says when Codex's shared server starts, so that is looked for then."""
        self.close()
        if (now := stamp(self._home.desk_receipt)) != self._stamp:
            self._stamp = now
            self._follow_installation()
        if not self._stamp:
            return
        with suppress(OSError):
            away = self._home.desk / AWAY  # for a hook that must know without asking
            if self._relay.away.is_set():
                away.touch(0o600)
            else:
                away.unlink(missing_ok=True)
        if self._codex_home and (not self._codex or self._codex.done()):
            if (self._codex_home / SHARED_SOCKET).exists():
                self._codex = self._relay.tasks.spawn(self._watch_codex(self._codex_home))
            if self._relay.away.is_set():
                self._timer = asyncio.get_running_loop().call_later(_LOOK_WHILE_AWAY_SECONDS, self.look)

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _follow_installation(self) -> None:
        self._codex_home = installing.codex_home(self._home)
        if self._codex:
            self._codex.cancel()
        if not self._stamp:
            self._gate.withdraw(SERVICE)
        elif not self._gate.offers(SERVICE):
            self._gate.offer(SERVICE, self._serve)
            for bell in (self._home.desk / BELLS).glob("[0-9]*"):
                ring(int(bell.name))

    async def _watch_codex(self, codex_home: Path) -> None:
        await (await load("exf_weixin.desk.codex")).watch(self._relay, codex_home)

    async def _serve(self, caller: Caller) -> None:
        if not (hello := await caller.receive()):
            return
        if hello["program"] == CLAUDE:
            await self._claude.serve(caller, hello)
        else:
            kind = version2.Directory if hello.get("dialect") else version1.Window
            await kind(self._relay, Line(caller)).serve()
