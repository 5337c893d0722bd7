"""The doorbell's service, and the checks on what is said to someone who is silent."""

import asyncio
import re
from itertools import pairwise

from exf_weixin.base.errors import UserError
from exf_weixin.phrases import about_delivery

_TRIP_SECONDS = 0.5


class Bell:
    def __init__(self, record):
        self._record, self.failures_ahead = record, 0

    async def ring(self, process, url, text):
        await asyncio.sleep(_TRIP_SECONDS)
        if self.failures_ahead:
            self.failures_ahead -= 1
            self._record.note("rings that failed")
            raise UserError("notify_failed", "The doorbell did not ring.")
        with process.call("a ring"):
            self._record.rings.append((text, self._record.moment()))
            self._record.note("rings", text)


def asks_in(record):
    return [bubble for bubble in record.bubbles if about_delivery.WRITE_A_WORD in bubble.text]


def the_bell_tells_no_content(seen):
    for text, _ in seen.record.rings:
        count = int(found[0]) if (found := re.search(r"\d+", text)) else 0
        if text not in (about_delivery.bell(count, login_is_stale=stale) for stale in (True, False)):
            yield f"it said {text!r}"


def a_silence_is_asked_about_once(seen):
    for contact in {ask.contact for ask in asks_in(seen.record)}:
        written = [each.at for each in seen.record.messages if each.contact == contact and not each.injected]
        asks = [ask for ask in asks_in(seen.record) if ask.contact == contact]
        if len(asks) > len(written) or any(later.at.time - earlier.at.time < 60 for earlier, later in pairwise(asks)):
            yield f"the {contact} was asked {len(asks)} times"
