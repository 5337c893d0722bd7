from collections import Counter

import pytest

from tests.simulation.record import End
from tests.simulation.schedule import schedule_for
from tests.simulation.search import check, simulate
from tests.simulation.steps import FailCommits
from tests.simulation.tour import AFTERMATH_TOUR, DESK_TOUR, NIGHT_TOUR, TEAM_TOUR, TOOLS_TOUR, TOUR, crashes_of

# What the invariants judge. A check that never meets its case would pass for ever.
RARE_CASES = (
    "grants by an answer with a number",
    "grants by an answer with no number",
    "grants by a yes for the turn",
    "grants by /auto",
    "requests that waited for hours",
    "turns that went on at the owner's word",
    "grants in terminals",
    "grants in work between turns",
    "prompts that went where the owner then chose",
    "retried askers with the same words",
    "retried askers with other words",
    "terminals' answers shown, the owner was away",
    "terminals' answers shown, the phone waited",
    "terminals' ends reported after a restart",
    "models that went on from stored rounds",
    "effects told to the guest",
    "effects told with no answer",
)


def test_seeded_schedules_keep_the_promise_and_meet_each_rare_case():
    totals = Counter()
    for seed in range(400):
        totals.update(check(schedule_for(seed)).totals)
    assert [case for case in RARE_CASES if totals[case] < 3] == []


def test_the_team_tour_does_what_it_is_for():
    totals = check(TEAM_TOUR).totals
    assert [totals[f"agent runs {kind}"] for kind in ("steered", "for teammates", "on schedule")] == [1, 3, 1]


def test_the_desk_tour_does_what_it_is_for():
    record = check(DESK_TOUR)
    assert [entry.terminal.name for entry in record.entries] == ["shop2", "shop", "shop", "shop2"]
    assert [request.granted for request in record.requests] == [True, True, False, True]
    assert [turn.end for turn in record.desk_turns] == [*[End.FINISHED] * 4, End.STOPPED, End.CLOSED]


def test_the_aftermath_tour_does_what_it_is_for():
    record = check(AFTERMATH_TOUR)
    assert [request.granted for request in record.requests] == [True, True, True, False, True]
    assert [run.message.text for run in record.side_runs] == ["task-0;", "task-0;", "task-1;", "task-2;"]
    assert len(record.remarks) == 2


@pytest.mark.parametrize(
    "tour",
    [TOUR, TEAM_TOUR, DESK_TOUR, AFTERMATH_TOUR, NIGHT_TOUR, TOOLS_TOUR],
    ids=["chat", "team", "desk", "aftermath", "night", "tools"],
)
@pytest.mark.slow
def test_a_crash_at_each_commit_and_call_keeps_the_promise(tour):
    totals, schedules = Counter(), crashes_of(tour)
    for schedule in schedules:
        totals.update(check(schedule).totals)
    crashes = Counter({name: count for name, count in totals.items() if name.startswith("crashes")})
    assert sum(crashes.values()) == len(schedules)
    for call in ("a commit", "a poll", "a send", "a prompt", "a decision", "steering", "words for a terminal"):
        assert crashes[f"crashes before {call}"] == crashes[f"crashes after {call}"]


@pytest.mark.slow
def test_a_failure_of_each_commit_keeps_the_promise():
    commit = 0
    while check([FailCommits(commit, times=2), *TOUR]).totals["failed commits"]:
        commit += 1
    assert commit


def test_a_seed_plays_the_same_every_time():
    for seed in range(30):
        first, second = (simulate(schedule_for(seed))[0].trace for _ in range(2))
        assert first == second
