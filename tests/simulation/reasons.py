"""Words about a plan are kept, and a no takes them to the agent as its reason, in a job of their own."""

from itertools import pairwise

from exf_weixin.model import Status
from tests.simulation.database import keys_of_reasons
from tests.simulation.steps import DENY, OWNER


def carriers_of(jobs, store):
    """The job of a reason for each of `jobs` that has become a part of one."""
    reasons = [store.jobs.get(key) for key in keys_of_reasons()]
    return {
        (words, agent): reason
        for reason in reasons
        for (words, agent), job in jobs.items()
        if job.status is Status.CANCELLED and job.lane == reason.lane and words in reason.text
    }


def was_answered_as_a_reason(seen, message, agent):
    return any(seen.times_told(OWNER, each.answer) for each in _given(seen, message.words, agent))


def a_reason_is_given_once_and_only_with_a_no(seen):
    for reason in seen.record.reasons:
        if not any(no.stamped < reason.at for no in seen.commands(OWNER, DENY)):
            yield f"{reason.agent} got {reason.text!r} as the reason for a no that nobody wrote"
    for words, agent in seen.jobs:
        if not (given := _given(seen, words, agent)):
            continue
        arrivals = sorted((*given, *seen.runs.get((words, agent), ())), key=lambda each: each.at)
        asked = seen.asked_again(OWNER, [each.key for each in arrivals], "retry")
        for earlier, later in pairwise(arrivals):
            if not any(earlier.at < word < later.at for word in asked):
                yield f"{agent} got {words} again at {later.at.time:.3f}"


def _given(seen, words, agent):
    return [each for each in seen.record.reasons if each.agent == agent and words in each.text]
