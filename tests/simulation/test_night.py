"""Long waits, /auto, limits and going on: what must come of each, and that a break of each is caught."""

from itertools import product

import pytest

from exf_weixin.engine.lanes import limits, prompts
from exf_weixin.engine.questions import askers, asking
from exf_weixin.engine.queue import entrance, going_on, lifecycle, outcomes
from exf_weixin.model import Decision, Verdict
from exf_weixin.phrases import about_going_on
from tests.simulation.record import NO
from tests.simulation.search import check, simulate
from tests.simulation.steps import DAY, OWNER, Act, BePatient, Command, Crash, Decide, Restart, Say, Wait
from tests.simulation.tour import NIGHT_TOUR
from tests.simulation.world import World

GO_ON = (Command(OWNER, "继续"), Wait(2))


def order(*acts, seconds=0, auto=False):
    return Say(OWNER, ("pal",), acts, seconds, auto=auto), Wait(2)


LAPSE = (BePatient(), *order(Act.ASK), Wait(DAY), *GO_ON)
PLAN = order(Act.ASK_FOR_A_PLAN, auto=True)
RETRIED = (*order(Act.LOSE_RECEIPT, Act.ASK, auto=True), Command(OWNER, "/retry"))
TWO_LIMITS = (*order(Act.MEET_A_LIMIT, Act.MEET_A_LIMIT, auto=True), Wait(2000))
STOPPED = (*order(Act.MEET_A_LIMIT, auto=True), Command(OWNER, "停"))
NEVER_ARRIVED = (*order(Act.LOSE_PROMPT), *GO_ON)
STEERED_IN_VAIN = (*order(seconds=9), *order(Act.LOSE_PROMPT), Restart(), Wait(2), *GO_ON)
AFTER_A_SKIP = (*order(Act.LOSE_RECEIPT), Command(OWNER, "/skip"), Wait(1), *NEVER_ARRIVED)
ABOUT_A_PLAN = (*order(Act.ASK_FOR_A_PLAN), Wait(7), *GO_ON, *order())
PLAN_REFUSED = (*ABOUT_A_PLAN, Decide(OWNER, "拒绝 {}"), Wait(2))


def test_the_night_tour_does_what_it_is_for():
    record = check(NIGHT_TOUR)
    ways = ("after a limit, under /auto", "at the owner's word", "after a limit, as chosen")
    assert [record.totals[f"turns that went on {way}"] for way in ways] == [1, 1, 1]
    assert [request.granted for request in record.requests] == [True, False]
    assert (len(record.runs), len(record.takeovers), record.totals["usage limits"]) == (4, 1, 4)


def test_a_request_lapses_after_a_day_with_no_word_to_the_agent_and_its_turn_goes_on():
    record = check(LAPSE)
    (request,) = record.requests
    assert request.decision is NO and round(request.ended.time - request.began.time) == DAY
    assert (len(record.runs), len(record.our_turns)) == (1, 2)


@pytest.mark.parametrize("asks", [{"acts": (Act.ASK,)}, {"hands_to": ("dev",), "their_acts": (Act.ASK,)}])
def test_a_night_of_waiting_adds_no_wake_ups(asks):
    def wake_ups(prompt):
        def schedule():
            yield from (BePatient(), prompt, Wait(60))
            before = world.record.clock.wake_ups
            yield Wait(8 * 3600)
            counts.append(world.record.clock.wake_ups - before)
            yield Command(OWNER, "停")

        world, counts = World(), []
        world.play(schedule())
        return counts[0]

    assert wake_ups(Say(OWNER, ("pal",), names_them=True, **asks)) <= wake_ups(Say(OWNER, ("pal",)))


def test_auto_waits_out_one_limit_only():
    assert len(check(TWO_LIMITS).our_turns) == 2


@pytest.mark.parametrize("schedule", [NEVER_ARRIVED, STEERED_IN_VAIN])
def test_going_on_does_not_pass_over_words_that_never_arrived(schedule):
    assert len(check(schedule).missed) == 1


@pytest.mark.parametrize(
    "schedule",
    [
        (*order(seconds=9), *order(), Restart(), Wait(2), *GO_ON),
        (*order(Act.MEET_A_LIMIT, seconds=5), *order(), Wait(10), Command(OWNER, "A"), Wait(DAY / 2)),
    ],
)
def test_going_on_names_the_steered_words_which_the_agent_may_not_have_seen(schedule):
    assert sum(about_going_on.may_have_missed(["m1;"]) in bubble.text for bubble in check(schedule).bubbles) == 1


def test_going_on_does_not_take_up_a_task_that_was_skipped():
    assert len(check(AFTER_A_SKIP).our_turns) == 1


@pytest.mark.parametrize("agent", ["dev", "pal"])
def test_words_about_a_plan_reach_its_agent_as_the_reason_for_a_no(agent):
    schedule = [step._replace(mentions=(agent,)) if isinstance(step, Say) else step for step in PLAN_REFUSED]
    record = check(schedule)
    assert [(reason.agent, reason.text) for reason in record.reasons] == [(agent, "继续\nm2;")]
    assert record.totals["prompts that ended as the reason for a no"] == 1
    *about_it, no, wait = schedule
    for point, word in product(range(30), ("/status", "/retry", "继续")):
        check([*about_it, Crash(point), no, wait, Wait(5), Command(OWNER, word)])


def test_a_bare_yes_is_still_for_a_plan_after_words_about_it():
    (request,) = check([*ABOUT_A_PLAN, Wait(4), Decide(OWNER, "同意")]).requests
    assert request.granted


def say_no_after_a_day(patch):
    patch(asking.Questions, "_expire", lambda self, tx, open: self.refuse(tx, open))


def cover_a_plan(patch):
    patch(askers, "is_coverable", lambda question: True)


def keep_the_yes_when_going_on(patch):
    go_on = going_on.go_on
    patch(going_on, "go_on", lambda tx, job, **_: go_on(tx, job, keeps_grant=True))


def keep_the_yes_for_a_retry(patch):
    retry = lifecycle.retry
    patch(lifecycle, "retry", lambda job, now: retry(job, now)._replace(auto=job.auto))


def wait_out_every_limit(patch):
    hold = outcomes._hold_for_the_limit
    patch(outcomes, "_hold_for_the_limit", lambda tx, job, error: hold(tx, job._replace(goes_on=False), error))


def go_on_before_the_limit_ends(patch):
    patch(lifecycle, "go_on_after_the_limit", lambda held: held._replace(next_retry_at=held.resets_at - 60))


def hand_over_when_nobody_answers(patch):
    carry_out = limits._carry_out
    patch(limits, "_carry_out", lambda tx, job, _: carry_out(tx, job, Decision(Verdict.CHOSEN, ("dev",))))


def only_say_that_it_is_stopped(patch):
    patch(entrance, "skip", lambda tx, job: None)


def send_the_words_again(patch):
    opening_of = prompts.opening_of
    patch(prompts, "opening_of", lambda context, job, *rest: opening_of(context, job._replace(goes_on=False), *rest))


def trust_that_the_words_arrived(patch):
    patch(prompts, "_facts_for_going_on", lambda store, job: "")


def go_on_with_whatever_the_session_has(patch):
    patch(going_on, "_may_wake_another_task", lambda *_: False)


def drop_the_reason(patch):
    patch(entrance, "pass_reason_on", lambda *_: None)


def keep_the_words_of_a_reason_too(patch):
    patch(entrance, "take_back", lambda tx, job: tx.store.jobs.save(lifecycle.retry(job, tx.now())))


ONLY_WHEN_ASKED = "a task goes on once and only when asked"


@pytest.mark.parametrize(
    ("sabotage", "schedule", "invariant"),
    [
        (say_no_after_a_day, LAPSE, "silence is no refusal"),
        (cover_a_plan, PLAN, "only the owner says yes"),
        (keep_the_yes_when_going_on, (*order(Act.LOSE_RECEIPT, Act.ASK, auto=True), *GO_ON), "only the owner says yes"),
        (keep_the_yes_for_a_retry, RETRIED, "only the owner says yes"),
        (wait_out_every_limit, TWO_LIMITS, ONLY_WHEN_ASKED),
        (go_on_before_the_limit_ends, (*order(Act.MEET_A_LIMIT), Decide(OWNER, "/answer {} A")), ONLY_WHEN_ASKED),
        (hand_over_when_nobody_answers, order(Act.MEET_A_LIMIT), ONLY_WHEN_ASKED),
        (only_say_that_it_is_stopped, STOPPED, ONLY_WHEN_ASKED),
        (send_the_words_again, LAPSE, "nothing runs twice unasked"),
        (trust_that_the_words_arrived, NEVER_ARRIVED, "nothing is lost"),
        (trust_that_the_words_arrived, STEERED_IN_VAIN, "nothing is lost"),
        (go_on_with_whatever_the_session_has, AFTER_A_SKIP, ONLY_WHEN_ASKED),
        (drop_the_reason, PLAN_REFUSED, "nothing is lost"),
        (keep_the_words_of_a_reason_too, PLAN_REFUSED, "a reason is given once and only with a no"),
    ],
)
def test_each_break_is_caught(monkeypatch, sabotage, schedule, invariant):
    check(schedule)
    sabotage(monkeypatch.setattr)
    violation = simulate(schedule)[1]
    assert violation and violation.invariant == invariant
