"""When the doorbell rings: at once, then at doubling intervals, for as long as something cannot reach the owner."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from exf_weixin.base.errors import UserError
from exf_weixin.base.tasks import Workers
from exf_weixin.channels.weixin import window
from exf_weixin.engine.core.context import Core, Tx
from exf_weixin.engine.core.health import Health
from exf_weixin.phrases import about_delivery

Ring = Callable[[str, str], Awaitable[None]]  # with the URL and the text; raises UserError

_FIRST_INTERVAL_SECONDS = 3600
_RETRY_SECONDS = (5, 15, 60, 300, 900, 3600)
_RINGS, _RUNG_AT, _TOLD_OF_LOGIN = "doorbell_rings", "doorbell_rung_at", "doorbell_told_of_login"


class _Failure(NamedTuple):
    url: str
    message: str
    times: int
    retry_at: float  # on the loop's clock


class Doorbell:
    def __init__(self, core: Core, health: Health, login_is_stale: Callable[[], bool | None], ring: Ring) -> None:
        """`login_is_stale` gives None until WeChat has said."""
        self._core, self._health, self._login_is_stale, self._ring = core, health, login_is_stale, ring
        self._workers: Workers[None] = Workers(self._work)
        self._timer: asyncio.TimerHandle | None = None
        self._failure: _Failure | None = None

    def look(self) -> None:
        """Call whenever what waits, the login or the settings may have changed."""
        if self._timer:
            self._timer.cancel()
        if self._failure and self._failure.url != self._url:
            self._failure = None
            self._health.report("doorbell", None)
        if not self._url:
            return
        if self._news():
            if seconds := self._seconds_until_due():
                self._timer = asyncio.get_running_loop().call_later(seconds + 0.001, self.look)
            else:
                self._workers.wake(None)
        elif self._failure or self._has_rung_for_what_is_over():
            self._workers.wake(None)

    async def close(self) -> None:
        await self._workers.close()
        if self._timer:
            self._timer.cancel()

    @property
    def _url(self) -> str | None:
        return self._core.settings().config.notify_url

    def _news(self) -> str:
        """What a ring would say. Empty if there is no cause for one."""
        owner, is_stale = self._core.settings().owner, bool(self._login_is_stale())
        count = window.count_stuck(self._core, owner, is_cut_off=is_stale) if owner else 0
        return about_delivery.bell(count, login_is_stale=is_stale) if count or is_stale else ""

    def _has_rung_for_what_is_over(self) -> bool:
        """Not while the login is unknown, or every restart would ring anew."""
        meta, owner = self._core.store.meta, self._core.settings().owner
        if self._login_is_stale() is not False or not meta.get(_RINGS):
            return False
        return not (owner and window.is_only_trying_again(self._core, owner, since=meta.get(_RUNG_AT)))

    def _seconds_until_due(self) -> float:
        if self._failure:
            return max(self._failure.retry_at - asyncio.get_running_loop().time(), 0)
        meta = self._core.store.meta
        if not (rings := meta.get(_RINGS)) or (self._login_is_stale() and not meta.get(_TOLD_OF_LOGIN)):
            return 0
        since = abs(self._core.now() - meta.get(_RUNG_AT))  # a clock that was set far back must not silence it
        return float(max(_FIRST_INTERVAL_SECONDS * 2 ** (rings - 1) - since, 0))

    async def _work(self, _: None, woken: asyncio.Event) -> None:
        if not (news := self._news()):
            await self._come_to_rest()
        elif (url := self._url) and not self._seconds_until_due():
            await self._ring_once(url, news)
        self.look()

    async def _ring_once(self, url: str, news: str) -> None:
        """It is counted afterwards, so a crash may make it ring twice rather than never."""
        tells_of_login = bool(self._login_is_stale())

        def count(tx: Tx) -> None:
            meta = tx.store.meta
            is_new_cause = tells_of_login and not meta.get(_TOLD_OF_LOGIN)
            meta.set(_RINGS, 1 if is_new_cause else meta.get(_RINGS, 0) + 1)
            meta.set(_RUNG_AT, tx.now())
            meta.set(_TOLD_OF_LOGIN, tells_of_login)

        try:
            await self._ring(url, news)
        except UserError as error:
            times = self._failure.times if self._failure else 0
            retry_at = asyncio.get_running_loop().time() + _RETRY_SECONDS[min(times, len(_RETRY_SECONDS) - 1)]
            self._failure = _Failure(url, str(error), times + 1, retry_at)
            self._health.report("doorbell", str(error))
        else:
            self._failure = None
            self._health.report("doorbell", None)
            await self._core.commit(count)

    async def _come_to_rest(self) -> None:
        if failure := self._failure:  # nothing will try it again, but the owner should still learn of it
            self._failure = None
            self._health.report_incident("doorbell", failure.message)
        if self._has_rung_for_what_is_over():
            await self._core.commit(lambda tx: tx.store.meta.set(_RINGS, 0))
