"""Runs schedules, and makes one that fails short enough to read."""

from collections import Counter

from tests.simulation.invariants import judge
from tests.simulation.record import Violation
from tests.simulation.schedule import schedule_for
from tests.simulation.world import World


def simulate(schedule, **options):
    """The record, and the violation if there is one."""
    world = World(**options)
    try:
        world.play(schedule)
        judge(world.record, world.store)
    except Violation as violation:
        return world.record, violation
    return world.record, None


def check(schedule, **options):
    """Returns the record of a schedule that keeps the promise."""
    record, violation = simulate(schedule, **options)
    assert not violation, violation if options else explain(schedule)
    return record


def search(seeds):
    """The totals of what happened, and the invariant that each failing seed broke."""
    totals, failures = Counter(), {}
    for seed in seeds:
        try:
            record, violation = simulate(schedule_for(seed))
        except Exception as error:  # one seed must not end a long run
            failures[seed] = f"the simulation itself, with {type(error).__name__}"
            continue
        totals.update(record.totals)
        if violation:
            failures[seed] = violation.invariant
    return totals, failures


def shrink(schedule):
    """Drop steps for as long as the same invariant breaks."""
    invariant = simulate(schedule)[1].invariant
    while True:
        for shorter in (schedule[:index] + schedule[index + 1 :] for index in reversed(range(len(schedule)))):
            if (violation := simulate(shorter)[1]) and violation.invariant == invariant:
                schedule = shorter
                break
        else:
            return schedule


def explain(schedule):
    record, violation = simulate(schedule := shrink(schedule))
    steps = (f"    {step!r}," for step in schedule)
    trace = (f"{time:10.3f}  {event!r:.200}" for time, event in record.trace[:200])
    return "\n".join((f"Broken: {violation}", "check([", *steps, "])", *trace))
