"""Puts an agent's permission request to the owner and waits. Anything but the owner's yes is a no."""

import asyncio
import logging
from collections.abc import Iterable
from typing import NamedTuple

from exf_weixin.core.context import Core
from exf_weixin.model import Grant, Job, Permission, Reply, ReplyKind, Role
from exf_weixin.phrases import about_questions
from exf_weixin.tasks import Tasks

log = logging.getLogger(__name__)

UNDELIVERED_SECONDS = 3600


class _Wait(NamedTuple):
    reply_id: int
    answered: asyncio.Event
    timer: asyncio.Timeout
    for_guest: bool


class Approvals:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._waits: dict[int, _Wait] = {}
        self._tasks = Tasks()
        self._attended = True
        self._lapsed_at = 0.0  # need not outlive the daemon, since no request does

    async def ask(self, job: Job, request: Permission) -> Grant:
        settings = self._core.settings()
        role, spec, owner = settings.role(job.contact), settings.config.agents.get(job.agent_id), settings.owner
        if role not in (Role.OWNER, Role.GUEST) or not spec or not owner or spec.permissions == "deny":
            return Grant.DENY
        if role is Role.OWNER and spec.permissions == "allow":
            return Grant.ONCE
        if not self._attended:
            return Grant.DENY
        number, reply_id = await self._core.commit(lambda: self._put(owner, job, request))
        try:
            async with asyncio.timeout(UNDELIVERED_SECONDS) as timer:
                self._waits[number] = wait = _Wait(reply_id, asyncio.Event(), timer, role is Role.GUEST)
                if self._core.store.outbox.was_sent(reply_id):  # by a channel that delivers within the commit
                    self.replies_ended([reply_id])
                await wait.answered.wait()
        except TimeoutError:
            pass
        except asyncio.CancelledError:
            self._tasks.spawn(self._core.commit(lambda: self._lapse(number)))
            raise
        finally:
            self._waits.pop(number, None)
        # The store has the last word, so that an answer and a timeout in the same instant cannot both count.
        decision = await self._core.commit(lambda: self._conclude(number, job))
        log.info("permission request %d: %s", number, decision)
        return decision

    def replies_ended(self, reply_ids: Iterable[int]) -> None:
        """A request's timeout runs from its delivery. One that cannot be delivered ends at once."""
        for reply_id in reply_ids:
            for wait in self._waits.values():
                if wait.reply_id == reply_id and not wait.timer.expired():
                    shown = self._core.store.outbox.was_sent(reply_id)
                    seconds = self._core.settings().config.approval_timeout_seconds if shown else 0
                    wait.timer.reschedule(asyncio.get_running_loop().time() + seconds)

    def decide(self, number: int, decision: Grant) -> Grant:
        """Record the owner's answer, inside the transaction that received it. Returns what it amounts to."""
        wait = self._waits.get(number)
        if decision is Grant.ALWAYS and (not wait or wait.for_guest):
            decision = Grant.ONCE
        self._core.store.approvals.decide(number, decision)
        if wait:
            self._core.store.after_commit(wait.answered.set)
        return decision

    def lapsed_since(self, time: float, owner: str) -> bool:
        """Whether a request has ended unanswered since `time`, or is ending now because its job was cancelled."""
        approvals = self._core.store.approvals
        return self._lapsed_at > time or len(approvals.undecided()) > len(approvals.open_for(owner))

    def deny_leftovers(self) -> None:
        """Close the requests of a daemon that has ended."""
        for number in self._core.store.approvals.undecided():
            self._lapse(number)

    def stop_asking(self) -> None:
        """From now on nobody could answer."""
        self._attended = False

    async def close(self) -> None:
        await self._tasks.cancel()

    def _put(self, owner: str, job: Job, request: Permission) -> tuple[int, int]:
        core, summary = self._core, about_questions.request_summary(request)
        settings, guest = core.settings(), job.contact if job.contact != owner else None
        number = core.store.approvals.add(owner, job.key, summary, core.now())
        seconds = settings.config.approval_timeout_seconds
        text = about_questions.permission_request(number, settings.alias(job.agent_id), summary, guest, seconds)
        reply_id = core.post(Reply(owner, ReplyKind.REQUEST, text, job.agent_id))
        core.store.approvals.set_reply(number, reply_id)
        if guest:
            core.post(Reply(guest, ReplyKind.NOTICE, about_questions.GUEST_WAITS, job.agent_id))
        return number, reply_id

    def _conclude(self, number: int, job: Job) -> Grant:
        owner, _, decision = self._core.store.approvals.state(number)
        if decision is None:
            self._lapse(number)
            text = about_questions.request_expired(number, self._core.settings().alias(job.agent_id))
            self._core.post(Reply(owner, ReplyKind.NOTICE, text, job.agent_id))
        still_welcome = job.agent_id in self._core.settings().agents_for(job.contact)
        return decision if decision and still_welcome else Grant.DENY

    def _lapse(self, number: int) -> None:
        store = self._core.store
        owner, reply_id, decision = store.approvals.state(number)
        if decision is None:
            store.approvals.decide(number, Grant.DENY)
            store.outbox.withdraw(reply_id, self._core.now())
            store.contacts.update(owner, lapsed=True)
            store.after_commit(self._note_lapse)

    def _note_lapse(self) -> None:
        self._lapsed_at = self._core.now()
