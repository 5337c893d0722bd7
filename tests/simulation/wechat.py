"""WeChat, by the rules of tests/support/fakes/ilink.py, and a client for it with the methods of `ILink`."""

import asyncio
import math
from collections import deque

from exf_weixin.channels.weixin.client import CALL_SECONDS, Failure, Receipt, Updates, WeChatError
from tests.simulation.record import Bubble
from tests.simulation.steps import BANNED, Glitch
from tests.support.fakes.ilink import MAX_TEXT_BYTES, SENDS_PER_INBOUND

_HOLD_SECONDS = 300  # longer than the real hold, so that an idle hour is cheap

_BEFORE = {
    Glitch.NO_CONNECTION: Failure.NOT_CONNECTED,
    Glitch.DROP_BEFORE: Failure.NO_ANSWER,
    Glitch.HTTP_5XX: Failure.NO_ANSWER,
    Glitch.STALE_TOKEN: Failure.STALE,
}
_AFTER = {Glitch.DROP_AFTER: Failure.NO_ANSWER, Glitch.TIME_OUT_AFTER: Failure.TIMED_OUT}


class WeChat:
    def __init__(self, record):
        self._record = record
        self._budget = {}
        self._verdicts = {}  # by client id: the message's id, or None if it was refused
        self.inbox = []
        self.acknowledged = 0  # messages before this one are never handed out again
        self.on_message = lambda: None
        self.glitches = {"send": deque(), "poll": deque()}
        self.lag = 0.02
        self.bot_id, self.epoch = "bot", record.epoch

    @property
    def unacknowledged(self):
        return self.inbox[self.acknowledged :]

    @property
    def clock_error(self):
        return self._record.clock.error

    def write(self, message):
        message.stamped = self._record.moment()
        self._budget[message.contact] = SENDS_PER_INBOUND
        self.deliver(message)

    def deliver(self, message):
        self.inbox.append(message)
        self.on_message()

    def close_window(self, contact):
        self._budget[contact] = 0

    def next_glitch(self, call):
        if not self.glitches[call]:
            return None
        self._record.note("WeChat faults", (call, glitch := self.glitches[call].popleft()))
        return glitch

    def take(self, contact, client_id, text, sent_at, *, refuse):
        """The receipt, or None for a refusal."""
        record = self._record
        if client_id in self._verdicts:
            record.note("repeated sends dropped")
            return Receipt(self._verdicts[client_id], bare=False)
        if refuse or not self._budget.get(contact) or BANNED in text or len(text.encode()) > MAX_TEXT_BYTES:
            record.note("sends refused", text)
            self._verdicts[client_id] = None
            return None
        self._budget[contact] -= 1
        record.bubbles.append(Bubble(contact, text, record.moment(), sent_at))
        record.note("bubbles", (contact, text))
        self._verdicts[client_id] = f"bubble-{len(record.bubbles)}"
        return Receipt(self._verdicts[client_id], bare=False)


class Client:
    def __init__(self, wechat, process):
        self._wechat, self._process = wechat, process

    async def updates(self, cursor):
        wechat, loop = self._wechat, self._process.loop
        glitch = await self._reach("poll")
        if glitch is Glitch.REFUSE:
            raise WeChatError(Failure.REFUSED, "code -2")
        with self._process.call("a poll"):
            wechat.acknowledged = max(wechat.acknowledged, int(cursor or 0))
        if not wechat.unacknowledged:
            news = asyncio.Event()
            wechat.on_message, timer = news.set, loop.call_later(_HOLD_SECONDS, news.set)
            await news.wait()
            timer.cancel()
        messages, cursor = (
            [_on_the_wire(message, wechat.epoch) for message in wechat.unacknowledged],
            str(len(wechat.inbox)),
        )
        await self._return(glitch)
        return Updates(messages, cursor, wechat.clock_error)

    async def close(self):
        await asyncio.sleep(0)

    async def send(self, to, context_token, client_id, item):
        began = self._process.loop.time()
        glitch = await self._reach("send")
        with self._process.call("a send"):
            receipt = self._wechat.take(to, client_id, item["text_item"]["text"], began, refuse=glitch is Glitch.REFUSE)
        await self._return(glitch)
        if not receipt:
            raise WeChatError(Failure.REFUSED, "code -2")
        return receipt

    async def typing_ticket(self, contact, context_token):
        self._process.point("at a courtesy call")
        return "ticket"

    async def typing(self, contact, ticket, *, on):
        self._process.point("at a courtesy call")

    async def announce(self, *, running, seconds):
        self._process.point("at a courtesy call")

    async def _reach(self, call):
        await asyncio.sleep(self._wechat.lag)
        if failure := _BEFORE.get(glitch := self._wechat.next_glitch(call)):
            raise WeChatError(failure, glitch.name)
        return glitch

    async def _return(self, glitch):
        await asyncio.sleep(CALL_SECONDS if glitch is Glitch.TIME_OUT_AFTER else self._wechat.lag)
        if failure := _AFTER.get(glitch):
            raise WeChatError(failure, glitch.name)


def _on_the_wire(message, epoch):
    return {
        "message_id": message.key,
        "from_user_id": message.contact,
        "create_time_ms": math.floor((epoch + message.stamped.time) * 1000 - 0.01),  # never rounded up
        "item_list": [{"type": 1, "text_item": {"text": message.text}}],
        "context_token": f"token-{message.key}",
    }
