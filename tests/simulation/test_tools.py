"""A model's tool calls: what must come of them, and that a break of each promise is caught."""

import pytest

from exf_weixin.engine.queue import effects
from exf_weixin.engine.tools import delegation
from exf_weixin.engine.tools.call import Call
from exf_weixin.store.calls import Calls, Notes
from tests.simulation.search import check, simulate
from tests.simulation.steps import GUEST, MODEL, OWNER, Act, Command, Operate, Restart, Say, Use, Wait
from tests.simulation.tour import TOOLS_TOUR, crashes_of


def errand(*acts, contact=OWNER, **options):
    return Say(contact, (MODEL,), acts, rounds=((Use.REMEMBER, Use.REMIND),), **options), Wait(0.5)


RETRIED = (*errand(Act.REJECT), Command(OWNER, "/retry"))
FORGOTTEN = (*errand(Act.REJECT), Command(OWNER, "/forget 1"), Command(OWNER, "/retry"))
STOPPED = (*errand(Act.LOSE_RECEIPT), Command(OWNER, "停"))
DISCARDED = (*errand(Act.LOSE_RECEIPT), Operate("discard"))
ASKS = Say(OWNER, (MODEL,), seconds=2, hands_to=("ann",), names_them=True, rounds=((Use.ASK_AGENT,),))


def test_the_tools_tour_does_what_it_is_for():
    record = check(TOOLS_TOUR)
    assert [record.totals[f"effects told to the {contact}"] for contact in (OWNER, GUEST)] == [3, 2]
    assert [run.agent for run in record.side_runs] == ["dev", "ann", MODEL]
    assert (record.totals["models that went on from stored rounds"], record.totals["effects told with no answer"]) == (
        2,
        5,
    )


@pytest.mark.parametrize("schedule", [STOPPED, DISCARDED], ids=["stopped", "discarded"])
def test_effects_are_told_when_a_job_ends_between_two_attempts(schedule):
    assert check(schedule).totals["effects told with no answer"] == 2


def forget_the_calls(patch):
    patch(Calls, "of", lambda self, job_key: [])


def forget_the_tasks(patch):
    patch(delegation, "_earlier_tasks", lambda *_: [])


def tell_only_in_an_answer(patch):
    patch(effects, "tell", lambda tx, job: None)


def keep_the_lines_that_were_told(patch):
    patch(Calls, "take_lines", lambda self, job_key: [call.result.line for call in self.of(job_key)])


def give_everyone_the_owners_notes(patch):
    of = Notes.of
    patch(Notes, "of", lambda self, contact: of(self, OWNER))


def call_in_the_owners_name(patch):
    patch(Call, "contact", OWNER)


@pytest.mark.parametrize(
    ("sabotage", "schedule", "invariant"),
    [
        (forget_the_calls, FORGOTTEN, "no call has its effect twice"),
        (forget_the_tasks, (ASKS, Wait(3), Restart()), "each task and time runs once"),
        (tell_only_in_an_answer, errand(Act.REJECT), "each effect is told once"),
        (tell_only_in_an_answer, STOPPED, "each effect is told once"),
        (keep_the_lines_that_were_told, RETRIED, "each effect is told once"),
        (give_everyone_the_owners_notes, (*errand(), *errand(contact=GUEST)), "effects stay with their contact"),
        (call_in_the_owners_name, errand(contact=GUEST), "effects stay with their contact"),
    ],
)
def test_each_break_is_caught(monkeypatch, sabotage, schedule, invariant):
    check(schedule)
    sabotage(monkeypatch.setattr)
    violation = simulate(schedule)[1]
    assert violation and violation.invariant == invariant


def test_an_effect_that_is_stored_before_its_call_is_caught_by_a_crash(monkeypatch):
    monkeypatch.setattr(Call, "commit", lambda self, effect: self.core.commit(effect))
    violations = (simulate([crash._replace(down=90), *rest])[1] for crash, *rest in crashes_of(errand()))
    assert any(violation and violation.invariant == "no call has its effect twice" for violation in violations)
