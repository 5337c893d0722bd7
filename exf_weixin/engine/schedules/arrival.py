"""What a new schedule's confirmation says about its results' way to the phone."""

from collections.abc import Sequence
from typing import NamedTuple

from exf_weixin.engine.core.context import Tx
from exf_weixin.engine.schedules.timing import Timing, following
from exf_weixin.model import Schedule

_DAY = 86_400
_LONGEST_DAY = _DAY + 3600  # when the clocks change
_INTRODUCED = "doorbell_named_for_a_schedule"


class Outlook(NamedTuple):
    is_far: bool  # no ask for a word can keep the window open until then
    has_doorbell: bool
    offers_doorbell: bool


def outlook(tx: Tx, schedules: Sequence[Schedule]) -> Outlook:
    """The doorbell is the owner's. It is offered with their first schedule, and with any that is far ahead."""
    settings, is_far = tx.settings(), any(_is_far(each, tx.now()) for each in schedules)
    is_owners = schedules[0].contact == settings.owner
    has_doorbell = is_owners and bool(settings.config.notify_url)
    offers = is_owners and not has_doorbell and (is_far or not tx.store.meta.get(_INTRODUCED))
    if offers:
        tx.store.meta.set(_INTRODUCED, True)
    return Outlook(is_far, has_doorbell, offers)


def _is_far(schedule: Schedule, now: float) -> bool:
    first = schedule.next_at
    second = following(Timing(first, schedule.cron, schedule.interval), first) or first
    return first - now > _DAY or second - first > _LONGEST_DAY
