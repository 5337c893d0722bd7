"""One schedule through all that the daemon does, to be spoiled at each point in turn."""

from tests.simulation.search import check
from tests.simulation.steps import (
    GUEST,
    OWNER,
    STRANGER,
    Act,
    CloseWindow,
    Command,
    Copy,
    Crash,
    Decide,
    Disturb,
    Glitch,
    Inject,
    Operate,
    Plan,
    Restart,
    Say,
    Wait,
)

TOUR = (
    *(Say(OWNER, ("ann", "bob")), Say(OWNER, ("ann",), (Act.TURN_AWAY,)), Say(STRANGER), Wait(2)),
    *(Copy(1), Say(GUEST, ("dev",), (Act.ASK,)), Wait(1), Decide(GUEST, "/approve {}"), Decide(OWNER, "同意"), Wait(1)),
    *(Say(OWNER, ("ops",), (Act.LOSE_RECEIPT,)), Say(OWNER, ("ops",)), Wait(1), Command(OWNER, "/retry"), Wait(1)),
    *(Inject(Say(OWNER, ("bob",), (Act.LOSE_RECEIPT,))), Wait(1), Operate("recover"), Wait(1)),
    *(Disturb("send", (Glitch.DROP_AFTER,)), Say(OWNER, ("ann",), (Act.REJECT,)), Wait(2)),
    *(
        Say(OWNER, ("ann",), seconds=3),
        Say(OWNER, ("dev",), seconds=9),
        Wait(1),
        Restart(),
        CloseWindow(OWNER),
        Wait(3),
    ),
)


# Steering, a task that is handed on twice, one that needs a yes, and a schedule.
TEAM_TOUR = (
    *(Say(OWNER, ("pal",), seconds=2), Wait(1), Say(OWNER, ("pal",)), Wait(3)),
    *(Say(OWNER, ("dev",), hands_to=("ops", "ann", "dev"), names_them=True), Wait(4)),
    *(Say(GUEST, ("dev",), hands_to=("bob",)), Wait(2), Decide(OWNER, "同意 {}"), Wait(2)),
    *(Plan("ops", 60), Wait(62)),
)


def crashes_of(schedule):
    """`schedule` once for each of its points, with a crash there."""
    return [[Crash(point), *schedule] for point in range(check(schedule).totals["points passed"])]
