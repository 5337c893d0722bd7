from collections import Counter

import pytest

from tests.simulation.schedule import schedule_for
from tests.simulation.search import check, simulate
from tests.simulation.steps import FailCommits
from tests.simulation.tour import TEAM_TOUR, TOUR, crashes_of


@pytest.mark.parametrize("first", range(0, 400, 100))
def test_seeded_schedules_keep_the_promise(first):
    for seed in range(first, first + 100):
        check(schedule_for(seed))


def test_the_team_tour_does_what_it_is_for():
    totals = check(TEAM_TOUR).totals
    assert [totals[f"agent runs {kind}"] for kind in ("steered", "for teammates", "on schedule")] == [1, 3, 1]


@pytest.mark.parametrize("tour", [TOUR, TEAM_TOUR], ids=["chat", "team"])
def test_a_crash_at_each_commit_and_call_keeps_the_promise(tour):
    totals, schedules = Counter(), crashes_of(tour)
    for schedule in schedules:
        totals.update(check(schedule).totals)
    crashes = Counter({name: count for name, count in totals.items() if name.startswith("crashes")})
    assert sum(crashes.values()) == len(schedules)
    for call in ("a commit", "a poll", "a send", "a prompt", "a decision", "steering"):
        assert crashes[f"crashes before {call}"] == crashes[f"crashes after {call}"]


def test_a_failure_of_each_commit_keeps_the_promise():
    commit = 0
    while check([FailCommits(commit, times=2), *TOUR]).totals["failed commits"]:
        commit += 1
    assert commit


def test_a_seed_plays_the_same_every_time():
    for seed in range(30):
        first, second = (simulate(schedule_for(seed))[0].trace for _ in range(2))
        assert first == second
