"""The promise for what runs apart from the chat: teammates' tasks, and schedules."""

from collections import defaultdict
from itertools import pairwise

from exf_weixin.model import Status
from tests.simulation.settings import NO_GUEST
from tests.simulation.steps import GUEST, OWNER

MOST_LEVELS = 2


def teammates_work_only_with_leave(seen):
    granted = {request.command for request in seen.record.requests if request.granted}
    for run in (run for run in seen.record.side_runs if run.message.asked_by):
        chain = [run]
        while chain[-1].message.asked_by:
            chain.append(chain[-1].message.asked_by)
        if len({each.agent for each in chain}) < len(chain) or len(chain) > MOST_LEVELS + 1:
            yield f"the tasks went through {[each.agent for each in reversed(chain)]}"
        if run.message.contact == GUEST and run.agent == "ops":
            yield "a guest's turn reached an agent that is closed to guests"
        own_words = [each.message for each in seen.record.runs if chain[-1] is each or chain[-1] is each.joined]
        named = any(f"@{run.agent} " in message.text for message in own_words if message.contact == OWNER)
        if not named and run.message.text not in granted:
            yield f"{run.agent} got {run.message.text} unnamed and without a yes"


def each_task_and_time_runs_once(seen):
    occasions = defaultdict(list)
    for run in seen.record.side_runs:
        occasions[run.message.text, run.message.scheduled and run.key].append(run)
    for runs in occasions.values():
        asked = seen.asked_again(runs[0].message.contact, [runs[0].key], "retry")
        for earlier, later in pairwise(runs):
            if not any(earlier.at < word < later.at for word in asked):
                yield f"{later.agent} got {later.message.text} again at {later.at.time:.3f}"


def a_teammates_answer_is_not_lost(seen):
    """Nor a schedule's. It is on the phone, or behind the answer of the turn that was handed it."""
    for run in {run.key: run for run in seen.record.side_runs}.values():
        job, contact = seen.store.jobs.get(run.key), run.message.contact
        if job.status is not Status.DONE or (contact == GUEST and NO_GUEST in seen.record.edits_ever):
            continue
        if not _is_behind_an_answer(seen, run):
            yield f"nobody got {run.answer} from {run.agent}"


def _is_behind_an_answer(seen, run):
    asker = run.message.asked_by
    if seen.times_told(run.message.contact, run.answer):
        return True
    return asker and run.answer in seen.record.handed_over and _is_behind_an_answer(seen, asker)
