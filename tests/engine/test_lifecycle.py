"""A job's life, over every state that it can reach."""

import pytest

from exf_weixin.base.errors import Outcome
from exf_weixin.config import Config
from exf_weixin.engine.queue import lifecycle
from exf_weixin.engine.queue.lifecycle import IllegalMove, Phase, phase
from exf_weixin.model import Invoke, Job, Reason, Status

NEW = Job("key", "contact", "agent", "the words", queued_at=0)
POLICY = Config(pending_max_attempts=3, pending_max_age_hours=1)
BY_THE_DAEMON = {
    "start": lifecycle.start,
    "steer": lambda job: lifecycle.steer(job, "other"),
    "accept": lambda job: lifecycle.accept(job, "task"),
    "answer": lambda job: lifecycle.answer(job, 0),
    **{outcome: lambda job, outcome=outcome: lifecycle.fail(job, outcome, "why", POLICY, 0) for outcome in Outcome},
}
BY_A_PERSON = {
    "cancel": lambda job: lifecycle.cancel(job, 0),
    "skip": lambda job: lifecycle.bury(job, Reason.SKIPPED, 0),
    "retry": lambda job: lifecycle.retry(job, 0),
    "attach": lambda job: lifecycle.attach(job, "task", 0),
    "discard": lambda job: lifecycle.discard(job, 0),
}


def steps(job, moves):
    for name, move in moves.items():
        try:
            yield name, move(job)
        except IllegalMove:
            continue


def reachable(start, moves):
    found, frontier = {start}, [start]
    while frontier:
        new = {job for _, job in steps(frontier.pop(), moves)} - found
        found |= new
        frontier += new
    return found


EVERY_STATE = reachable(NEW, BY_THE_DAEMON | BY_A_PERSON)


def test_every_phase_is_reachable_and_the_words_are_never_lost():
    assert {phase(job) for job in EVERY_STATE} == set(Phase)
    assert {job.text for job in EVERY_STATE} == {"the words"}


def test_a_prompt_that_may_have_run_is_never_started_again_without_a_person():
    may_have_run = [
        after
        for job in EVERY_STATE
        if phase(job) in (Phase.CALLING, Phase.STEERED)
        for name, after in steps(job, BY_THE_DAEMON)
        if name is not Outcome.NOT_STARTED
    ]
    assert may_have_run
    for job in may_have_run:
        assert not {Phase.CALLING, Phase.STEERED} & set(map(phase, reachable(job, BY_THE_DAEMON)))


def test_only_a_person_moves_a_held_job_or_a_dead_letter():
    for job in EVERY_STATE:
        if job.status is not Status.QUEUED:
            assert not dict(steps(job, BY_THE_DAEMON)), job


def test_discarded_and_finished_jobs_are_final():
    for job in EVERY_STATE:
        is_final = phase(job) in (Phase.DISCARDED, Phase.DONE, Phase.CANCELLED)
        assert bool(dict(steps(job, BY_THE_DAEMON | BY_A_PERSON))) != is_final


def test_every_move_ends_in_the_phase_that_the_table_names():
    for job in EVERY_STATE:
        for move, target in lifecycle.NEXT[phase(job)].items():
            assert phase(lifecycle._move(job, move)) is target


def test_a_task_that_was_accepted_is_only_ever_read_again():
    for job in EVERY_STATE:
        if job.task_id and (retried := dict(steps(job, BY_A_PERSON)).get("retry")):
            assert (retried.invoke, retried.task_id) == (Invoke.ACCEPTED, "task")


@pytest.mark.parametrize(
    ("before", "outcome", "status", "invoke"),
    [
        (NEW, Outcome.NOT_STARTED, Status.QUEUED, Invoke.FAILED),
        (NEW, Outcome.UNCERTAIN, Status.QUEUED, Invoke.FAILED),
        (lifecycle.start(NEW), Outcome.NOT_STARTED, Status.QUEUED, Invoke.FAILED),
        (lifecycle.start(NEW), Outcome.REJECTED, Status.DEAD, Invoke.REJECTED),
        (lifecycle.start(NEW), Outcome.UNCERTAIN, Status.HELD, Invoke.UNCERTAIN),
        (lifecycle.accept(lifecycle.start(NEW), "task"), Outcome.UNREADABLE, Status.QUEUED, Invoke.ACCEPTED),
    ],
)
def test_what_a_failure_leads_to(before, outcome, status, invoke):
    after = lifecycle.fail(before, outcome, "why", POLICY, 0)
    assert (after.status, after.invoke, after.last_error) == (status, invoke, "why")


def test_the_policy_ends_failures_but_never_a_hold_or_a_wait():
    def fail(job, outcome=Outcome.NOT_STARTED, at=0):
        return lifecycle.fail(job, outcome, "why", POLICY, at)

    assert [job.reason for job in (fail(fail(NEW)), fail(fail(fail(NEW))))] == [None, Reason.MAX_ATTEMPTS]
    assert fail(NEW, at=3600).reason is Reason.MAX_AGE
    assert fail(lifecycle.start(NEW._replace(attempts=9)), Outcome.UNCERTAIN, at=10**6).status is Status.HELD
    assert lifecycle.exhausted(NEW, POLICY, 10**6) is None


def test_backoff_doubles_up_to_a_minute_whatever_the_clock_does():
    assert [lifecycle.backoff(n) for n in (1, 2, 3, 6, 7, 10**6)] == [1, 2, 4, 32, 60, 60]
    job = NEW._replace(attempts=3, next_retry_at=1004)
    assert [lifecycle.wait_before(job, now) for now in (1001, 2000, 0)] == [3, 0, 4]
    assert lifecycle.fail(NEW, Outcome.NOT_STARTED, "why", POLICY, 0, retry_after=20).next_retry_at == 20
