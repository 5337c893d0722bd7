"""A schedule through changes of summer time, sleep and a clock that is moved."""

import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from tests.simulation.search import check
from tests.simulation.steps import OWNER, Act, Command, MoveClock, Plan, Restart, Say, Suspend, Wait

pytestmark = pytest.mark.skipif(not hasattr(time, "tzset"), reason="Windows takes no time zone from TZ")
ZONE, HOUR = ZoneInfo("Europe/Berlin"), 3600


@pytest.fixture(autouse=True)
def in_berlin():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", ZONE.key)
        time.tzset()
        yield
    time.tzset()


def play(start, *steps):
    """The record, and the true local times at which the schedule ran."""
    epoch = datetime.fromisoformat(start).replace(tzinfo=ZONE).timestamp()
    record = check([Command(OWNER, "/status"), *steps], epoch=epoch)
    return record, [f"{datetime.fromtimestamp(epoch + run.at.time, ZONE):%d %H:%M}" for run in record.side_runs]


@pytest.mark.parametrize(
    ("start", "times"),
    [
        ("2027-03-27 00:00", ["27 02:30", "28 03:00", "29 02:30"]),  # on the 28th there is no 02:30
        ("2027-10-30 00:00", ["30 02:30", "31 02:30", "01 02:30"]),  # on the 31st there are two
    ],
)
def test_a_daily_time_runs_once_on_the_day_that_the_clocks_change(start, times):
    assert play(start, Plan("ann", "30 2 * * *"), Wait(60 * HOUR))[1] == times


@pytest.mark.parametrize("restart", [[], [Restart()]])
def test_a_clock_that_is_set_back_repeats_no_time(restart):
    steps = Plan("ann", "0 9 * * *"), Wait(1.5 * HOUR), MoveClock(-2 * HOUR), *restart, Wait(4 * HOUR)
    assert play("2027-06-01 08:00", *steps)[1] == ["01 09:00"]


def test_times_that_were_slept_through_are_reported_once_and_not_run():
    record, times = play("2027-06-01 08:10", Plan("ann", "0 * * * *"), Wait(1), Suspend(5 * HOUR), Wait(HOUR))
    assert times == ["01 14:00"]
    assert sum("plan-" in bubble.text and "answer" not in bubble.text for bubble in record.bubbles) == 1


def test_a_run_never_overlaps_the_last():
    assert play("2027-06-01 08:00", Plan("dev", 60, seconds=100), Wait(200))[1] == ["01 08:01", "01 08:03"]


def test_an_unanswered_request_in_a_scheduled_turn_does_not_hold_up_the_chat():
    record, _ = play("2027-06-01 08:00", Plan("dev", 60, (Act.ASK,)), Wait(62), Say(OWNER, ("dev",)), Wait(2))
    assert record.runs[0].at < record.requests[0].ended
