"""When a usage limit of Codex's account ends."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from exf_weixin.model import Json

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_TRY_AGAIN = re.compile(
    r"[Tt]ry again at (?:(?P<month>\w{3}) (?P<day>\d+)\w\w, (?P<year>\d{4}) )?"
    r"(?P<hour>\d+):(?P<minute>\d\d) (?P<half>[AP]M)"
)


def windows_in(limits: Json) -> list[Json]:
    return [limits[name] for name in ("primary", "secondary") if limits.get(name)]


def end_of_spent(windows: Iterable[Json]) -> float:
    """When the last of those that are used up starts anew. 0 if none is."""
    return float(max((each.get("resetsAt") or 0 for each in windows if each["usedPercent"] >= 100), default=0))


def end_named_in(message: str, now: float) -> float:
    """Codex words it in local time, and leaves out today's date. 0 if it names none."""
    if found := _TRY_AGAIN.search(message):
        with suppress(ValueError, OverflowError, OSError):
            day = datetime.fromtimestamp(now)
            if found["month"]:
                day = datetime(int(found["year"]), _MONTHS.index(found["month"]) + 1, int(found["day"]))
            hour = int(found["hour"]) % 12 + (12 if found["half"] == "PM" else 0)
            # The seconds are cut off, so the limit may last to the end of that minute.
            return day.replace(hour=hour, minute=int(found["minute"]), second=59, microsecond=0).timestamp()
    return 0
