"""Schedules through all that the daemon does, each to be spoiled at each point in turn."""

from tests.simulation.search import check
from tests.simulation.steps import (
    AWAY,
    BACK,
    CODEX,
    GUEST,
    MODEL,
    OWNER,
    STRANGER,
    Act,
    AtTheDesk,
    BePatient,
    CloseWindow,
    Command,
    Copy,
    Crash,
    Decide,
    Deed,
    Disturb,
    Glitch,
    Inject,
    Open,
    Operate,
    Plan,
    Restart,
    Say,
    Tell,
    Use,
    Wait,
)

TOUR = (
    *(Say(OWNER, ("ann", "bob")), Say(OWNER, ("ann",), (Act.TURN_AWAY,)), Say(STRANGER), Wait(2)),
    *(Copy(1), Say(GUEST, ("dev",), (Act.ASK,)), Wait(1), Decide(GUEST, "/approve {}"), Decide(OWNER, "同意 {}")),
    Wait(1),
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

# Two terminals in one folder, with words, answers and stops from both sides.
DESK_TOUR = (
    *(Open("shop"), Open("shop", CODEX), Wait(1), Tell("shop2", (Act.ASK_NOW_AND_THEN,), 1), Wait(2)),
    *(Decide(OWNER, "都同意 {}"), Wait(1.5), AtTheDesk(Deed.TYPE, 1), Wait(2), AtTheDesk(Deed.ANSWER, 1), Wait(3)),
    *(AtTheDesk(Deed.TYPE, 0, Act.ASK), Wait(9), Decide(OWNER, "同意 {}"), Wait(1)),
    *(Command(OWNER, AWAY), Wait(1), AtTheDesk(Deed.WAKE_UP), Wait(7), Say(OWNER), Wait(1), Command(OWNER, "1")),
    *(Wait(2), Tell("shop", seconds=9), Wait(1), Command(OWNER, "停"), Wait(1), Command(OWNER, BACK)),
    *(Tell("shop2", seconds=9), Wait(1), AtTheDesk(Deed.CLOSE, 1), Wait(1)),
)

# Questions and speech between turns, and an asker that is retried with the same words, and one with others.
AFTERMATH_TOUR = (
    *(Say(OWNER, ("pal",), (Act.ASK_AND_GO_ON,)), Wait(1), Decide(OWNER, "都同意 {}"), Wait(3)),
    *(Decide(OWNER, "都同意 {}"), Wait(3), Decide(OWNER, "同意 {}"), Wait(7), Decide(OWNER, "拒绝 {}"), Wait(3)),
    *(Say(OWNER, ("dev",), seconds=3, hands_to=("ops",), names_them=True), Wait(4), Restart(), Wait(3)),
    *(Command(OWNER, "/retry all"), Wait(8)),
    *(Say(OWNER, ("ops",), (Act.LOSE_RECEIPT,), hands_to=("ann",), names_them=True, rewords=True), Wait(2)),
    *(Command(OWNER, "/retry"), Wait(2), Decide(OWNER, "同意 {}"), Wait(1)),
)

# A limit under /auto, 继续 after a crash, and limits that are waited out, handed over and stopped.
NIGHT_TOUR = (
    *(BePatient(), Say(OWNER, ("pal",), (Act.MEET_A_LIMIT, Act.ASK), auto=True), Wait(790)),
    *(Say(OWNER, ("pal",), (Act.LOSE_RECEIPT, Act.MEET_A_LIMIT, Act.ASK), 1, auto=True), Wait(2)),
    *(Command(OWNER, "继续"), Wait(3), Decide(OWNER, "/answer {} A"), Wait(790), Decide(OWNER, "拒绝 {}"), Wait(2)),
    *(Say(OWNER, ("dev",), (Act.MEET_A_LIMIT,)), Wait(2), Decide(OWNER, "/answer {} B"), Wait(2)),
    *(Say(OWNER, ("ops",), (Act.MEET_A_LIMIT,), auto=True), Wait(2), Command(OWNER, "停"), Wait(1)),
)

# A model's calls through a lost answer and /retry, a guest's that are stopped, and the model as a teammate.
_ERRAND = ((Use.REMEMBER, Use.REMIND), (Use.ASK_AGENT, Use.REPEAT))
TOOLS_TOUR = (
    Say(OWNER, (MODEL,), (Act.LOSE_RECEIPT, Act.REJECT), hands_to=("dev",), names_them=True, rounds=_ERRAND),
    *(Wait(4), Command(OWNER, "/retry"), Wait(2)),
    Say(GUEST, (MODEL,), seconds=1, hands_to=("ann",), rounds=((Use.REMIND, Use.ASK_AGENT), (Use.LIST, Use.REMEMBER))),
    *(Wait(2), Decide(OWNER, "同意 {}"), Wait(2.7), Command(GUEST, "停"), Wait(1)),
    *(Say(OWNER, ("dev",), hands_to=(MODEL,), names_them=True, rounds=((Use.REMEMBER,),)), Wait(2)),
)


def crashes_of(schedule):
    """`schedule` once for each of its points, with a crash there."""
    return [[Crash(point), *schedule] for point in range(check(schedule).totals["points passed"])]
