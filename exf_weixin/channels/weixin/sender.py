"""Drains the outbox: one worker for each contact, one bubble at a time, each on disk before it is sent."""

import asyncio
import itertools

from exf_weixin.base.language import N_
from exf_weixin.base.signals import Signal
from exf_weixin.base.tasks import Tasks, Workers, wait_for_event
from exf_weixin.channels.weixin.account import Account
from exf_weixin.channels.weixin.bubbles import Bubbles
from exf_weixin.channels.weixin.budget import BURST_GAP_SECONDS, GAP_SECONDS, THROTTLE_SECONDS, WINDOW_SECONDS
from exf_weixin.channels.weixin.client import Failure, WeChatError
from exf_weixin.channels.weixin.uploads import Uploads
from exf_weixin.engine.core.context import Core, Tx
from exf_weixin.engine.core.health import Health
from exf_weixin.engine.queue.lifecycle import MAX_BACKOFF_SECONDS, backoff
from exf_weixin.model import Bubble, Incoming, ReplyKind, Window

_ANSWER_TRIP_SECONDS = 0.5  # the phone shows a bubble up to this long before we hear that it was taken
_MOST_ERRORS = {Failure.NO_ANSWER: 20, Failure.ERROR: 8}
_THROTTLED = N_(
    "WeChat refuses to send within the budget: {why}. Replies wait for the next message, or are tried in minutes."
)


class Sender:
    def __init__(self, core: Core, account: Account, health: Health) -> None:
        self._core, self._account, self._health = core, account, health
        self._workers: Workers[str] = Workers(self._work)
        self._uploads = Uploads(core, account, health, self.wake)
        self._prepared: dict[str, Bubble] = {}  # fixed, and certainly not sent yet
        self._due: dict[str, float] = {}  # when the next bubble may follow, unless the contact writes first
        self._throttles: dict[str, tuple[int, asyncio.TimerHandle | None]] = {}  # how often in a row, and the next try
        self._tasks = Tasks()
        self._under_way: dict[int, asyncio.Event] = {}  # by bubble; set once its receipt is stored
        self.rested: Signal[[]] = Signal()  # all that can be sent to some contact has been

    def wake(self, contact: str) -> None:
        self._workers.wake(contact)

    def wake_all(self) -> None:
        for contact in self._core.store.outbox.contacts_waiting():
            self.wake(contact)

    def prepare(self, tx: Tx, contact: str) -> None:
        """Fix an idle contact's next bubble. A busy one's replies wait, to share a bubble."""
        store = self._core.store
        if contact not in self._workers and not self._seconds_of_gap(contact) and not store.delivery.in_flight(contact):
            bubble = Bubbles(tx).fix_next(contact, self._uploads.ready)
            store.after_commit(lambda: self._prepared.update({contact: bubble} if bubble else {}))

    def reopen(self, tx: Tx, message: Incoming, token: str) -> None:
        """As `message` is received."""
        Bubbles(tx).reopen(message, token)
        tx.after_commit(lambda: self._due.update({message.contact: 0}))
        if message.contact in self._workers or self._core.store.outbox.count_waiting(message.contact):
            tx.after_commit(lambda: self.wake(message.contact))

    async def receipts_recorded(self, *, only_of_requests: bool) -> None:
        """An answer to a request, or a quote of any bubble, can overtake WeChat's receipt for that bubble."""
        for id, recorded in list(self._under_way.items()):
            pieces = self._core.store.delivery.pieces_in(id)
            if not only_of_requests or any(piece.kind is ReplyKind.REQUEST for piece in pieces):
                await wait_for_event(recorded, _ANSWER_TRIP_SECONDS)

    async def drain(self, seconds: float) -> None:
        """Wait until all that can be sent has been."""
        deadline = asyncio.get_running_loop().time() + seconds
        while (left := deadline - asyncio.get_running_loop().time()) > 0 and (
            self._workers.tasks or self._uploads.tasks
        ):
            await (self._workers.tasks or self._uploads.tasks).join(left)

    async def close(self) -> None:
        for contact in list(self._throttles):
            self._end_throttle(contact)
        await asyncio.gather(self._workers.close(), self._uploads.close(), self._tasks.cancel())

    async def _work(self, contact: str, woken: asyncio.Event) -> None:
        delivery = self._core.store.delivery

        def fix_next(tx: Tx) -> Bubble | None:
            return Bubbles(tx).fix_next(contact, self._uploads.ready)

        while True:
            await self._wait_out_gap(contact, woken)
            woken.clear()
            prepared = self._prepared.pop(contact, None)
            leftover = None if prepared else delivery.in_flight(contact)
            bubble = prepared or leftover or await self._core.commit(fix_next)
            if not prepared:
                self._uploads.start(contact)
            if not bubble or not (window := delivery.window(contact)):
                self._try_again_later(contact)
                self.rested.send()
                return
            await self._deliver(bubble, window, woken, maybe_sent=bool(leftover))
            if (after := delivery.window(contact)) and after.serial == window.serial:
                self._due[contact] = asyncio.get_running_loop().time() + BURST_GAP_SECONDS
            await asyncio.sleep(GAP_SECONDS)

    async def _wait_out_gap(self, contact: str, woken: asyncio.Event) -> None:
        store = self._core.store
        if contact not in self._due and (window := store.delivery.window(contact)) and window.used:
            # The last bubble was another process's, such as an earlier `send`.
            since = self._core.now() - store.delivery.last_sent_at(contact)
            self._due[contact] = asyncio.get_running_loop().time() + BURST_GAP_SECONDS - max(since, 0)
        while (seconds := self._seconds_of_gap(contact)) and (
            store.outbox.count_waiting(contact) or store.delivery.waiting(contact)
        ):
            woken.clear()
            await wait_for_event(woken, seconds)

    def _seconds_of_gap(self, contact: str) -> float:
        return max(self._due.get(contact, 0) - asyncio.get_running_loop().time(), 0)

    def _try_again_later(self, contact: str) -> None:
        """WeChat also refuses as a throttle that passes. After a day of silence, only a message helps."""
        store, (times, timer) = self._core.store, self._throttles.get(contact, (0, None))
        if timer or not (window := store.delivery.window(contact)) or not window.closed:
            return
        if self._wrote_within_a_day(contact):
            seconds = THROTTLE_SECONDS[min(times, len(THROTTLE_SECONDS) - 1)]
            timer = asyncio.get_running_loop().call_later(seconds, lambda: self._tasks.spawn(self._try_again(contact)))
            self._throttles[contact] = times + 1, timer

    def _wrote_within_a_day(self, contact: str) -> bool:
        return self._core.now() - (self._core.store.contacts.get(contact).wrote_at or 0) < WINDOW_SECONDS

    async def _try_again(self, contact: str) -> None:
        self._throttles[contact] = self._throttles.get(contact, (0, None))[0], None
        await self._core.commit(lambda tx: Bubbles(tx).try_again(contact))
        self.wake(contact)

    def _end_throttle(self, contact: str) -> None:
        if timer := self._throttles.pop(contact, (0, None))[1]:
            timer.cancel()

    async def _deliver(self, bubble: Bubble, first_window: Window, woken: asyncio.Event, *, maybe_sent: bool) -> None:
        """Repeat the same send until WeChat takes it or refuses it."""
        delivery = self._core.store.delivery
        for failures in itertools.count(1):
            if not (window := first_window if failures == 1 else delivery.window(bubble.contact)):
                return
            try:
                await self._attempt(bubble, window, maybe_sent)
                self._health.report("sending", None)
                return
            except WeChatError as error:
                failure = error.failure
                if failure is not Failure.STALE:
                    self._health.report(
                        "sending", N_(f"Cannot send to WeChat: {error}. Replies wait and are repeated.")
                    )
            maybe_sent |= failure in (Failure.TIMED_OUT, Failure.NO_ANSWER, Failure.ERROR)
            # Their messages still arrive, so this is no outage: the bubble itself may be what the server trips on.
            heard_since = delivery.window(bubble.contact) != first_window
            if failure in _MOST_ERRORS and failures >= _MOST_ERRORS[failure] and heard_since:
                await self._core.commit(lambda tx: Bubbles(tx).give_up(bubble))
                return
            woken.clear()
            await wait_for_event(woken, 10 * MAX_BACKOFF_SECONDS if failure is Failure.STALE else backoff(failures) / 2)
            await asyncio.sleep(GAP_SECONDS)

    async def _attempt(self, bubble: Bubble, window: Window, maybe_sent: bool) -> None:
        """Send once and record the verdict. Raises WeChatError when there is none."""
        core, recorded = self._core, asyncio.Event()
        self._under_way[bubble.id], began = recorded, core.now()
        try:
            receipt = await self._account.client.send(bubble.contact, window.token, bubble.client_id, bubble.item)
        except WeChatError as error:
            if error.failure is not Failure.REFUSED:
                raise
            why = str(error)
            if self._wrote_within_a_day(bubble.contact):
                self._health.report("refused", _THROTTLED.format(why=why))
            await core.commit(lambda tx: Bubbles(tx).refused(bubble, window.serial, why, maybe_sent=maybe_sent))
        else:
            self._end_throttle(bubble.contact)
            self._health.report("refused", None)
            shown_at = max(began, core.now() - _ANSWER_TRIP_SECONDS)
            await core.commit(lambda tx: Bubbles(tx).taken(bubble, receipt, shown_at, maybe_sent=maybe_sent))
        finally:
            del self._under_way[bubble.id]
            recorded.set()
