"""A day without a word: the ask before the window closes, and the doorbell."""

from itertools import pairwise

import pytest

from exf_weixin.phrases import about_turns
from tests.simulation.bell import asks_in
from tests.simulation.search import check
from tests.simulation.steps import (
    OWNER,
    Act,
    BreakBell,
    CloseWindow,
    Command,
    Disturb,
    FailCommits,
    Glitch,
    Operate,
    Plan,
    Restart,
    Say,
    Suspend,
    Wait,
)
from tests.simulation.tour import crashes_of

HOUR = 3600
HELLO = (Say(OWNER), Wait(2))
SILENT_DAY = (*HELLO, Plan("ann", 30 * HOUR), Suspend(22 * HOUR), Wait(700), Restart(), Wait(700))
STUCK = (Say(OWNER, seconds=3), Wait(1), CloseWindow(OWNER), Wait(10))


def test_no_crash_loses_or_repeats_the_ask():
    assert {len(asks_in(check(schedule))) for schedule in crashes_of(SILENT_DAY)} == {1}


def test_no_failed_commit_loses_or_repeats_the_ask():
    commit = 0
    while (record := check([FailCommits(commit, times=2), *SILENT_DAY])).totals["failed commits"]:
        assert len(asks_in(record)) == 1
        commit += 1
    assert commit


@pytest.mark.parametrize(
    ("steps", "asks"),
    [
        ((Wait(23 * HOUR),), 0),
        ((Plan("ann", 72 * HOUR), Wait(25 * HOUR)), 0),
        ((Plan("ann", 30 * HOUR), Wait(21.9 * HOUR)), 0),
        ((Plan("ann", 30 * HOUR), Suspend(25 * HOUR), Wait(HOUR)), 0),
        ((Say(OWNER, ("dev",), seconds=23 * HOUR), Wait(23.5 * HOUR)), 1),
        ((Plan("ann", 20 * HOUR), Wait(23 * HOUR), *HELLO, Wait(23 * HOUR)), 2),
    ],
    ids=["nothing due", "due much later", "not yet", "too late", "a turn runs", "each day"],
)
def test_it_asks_only_when_a_word_would_help(steps, asks):
    assert len(asks_in(check([*HELLO, *steps]))) == asks


def test_results_leave_a_send_for_the_ask():
    record = check([*HELLO, Plan("ann", HOUR), Wait(23 * HOUR)])
    assert asks_in(record) == [record.bubbles[9]] and record.bubbles[8].at.time < 9 * HOUR
    assert 9 * HOUR < record.rings[0][1].time < 9 * HOUR + 10


def test_the_bell_rings_at_once_and_then_at_doubling_intervals_across_restarts():
    record = check([*STUCK, Wait(HOUR / 2), Restart(), Wait(2 * HOUR), Restart(), Wait(6 * HOUR)])
    times = [at.time for _, at in record.rings]
    assert times[0] < 5 and [round((b - a) / HOUR, 1) for a, b in pairwise(times)] == [1, 2, 4]


def test_trying_a_refused_reply_again_does_not_start_the_bell_anew():
    slow_try = Disturb("send", (Glitch.NO_CONNECTION,) * 5)
    looks_meanwhile = Operate("retry")  # there is no job, but the daemon is woken
    assert len(check([*STUCK, slow_try, Wait(296), looks_meanwhile, Wait(HOUR / 2)]).rings) == 1


def test_it_rings_at_once_again_after_all_was_delivered():
    assert len(check([*STUCK, Command(OWNER, "/more"), Wait(5), *STUCK]).rings) == 2


def test_no_crash_keeps_the_bell_from_ringing():
    stuck = (Say(OWNER), CloseWindow(OWNER), Wait(100))
    for schedule in crashes_of(stuck):
        record = check(schedule)
        assert len(record.rings) == 1 + record.totals["crashes after a ring"] or (
            len(record.rings) == 2 and record.totals["crashes before a commit"]
        )


def test_a_bell_that_fails_is_tried_again():
    record = check([BreakBell(3), *STUCK, Wait(200)])
    assert (record.totals["rings that failed"], len(record.rings)) == (3, 1)


def test_a_stale_login_rings_and_a_restart_does_not_ring_anew():
    stale = Disturb("poll", (Glitch.STALE_TOKEN,) * 6)
    ((text, _),) = check([stale, Wait(60), Restart(), Wait(60)]).rings
    assert "重新扫码" in text


def test_what_wechat_takes_rings_no_bell():
    assert check([Say(OWNER, ("ann",), (Act.ANSWER_AT_LENGTH,)), Wait(HOUR)]).rings == []


@pytest.mark.parametrize(("night", "notices"), [([], 1), ([CloseWindow(OWNER)], 0)])
def test_the_morning_does_not_say_that_a_finished_turn_is_still_running(night, notices):
    two = [Say(OWNER, ("dev",), seconds=9), Say(OWNER, ("dev",))]
    record = check([*two, *night, Wait(HOUR), Command(OWNER, "/more")])
    assert sum(about_turns.waits("dev", "m0;") in bubble.text for bubble in record.bubbles) == notices
