"""The promise for what runs apart from the chat: teammates' tasks, and schedules."""

from collections import defaultdict
from itertools import combinations, pairwise

from exf_weixin.model import Status
from exf_weixin.phrases import about_jobs
from tests.simulation import phone
from tests.simulation.settings import NO_GUEST
from tests.simulation.steps import GUEST, OWNER, RETRY

MOST_LEVELS = 2


def teammates_work_only_with_leave(seen):
    granted = {request.task.text for request in seen.record.requests if request.task and request.granted}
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
        for earlier, later in pairwise(runs):
            seen.record.totals["tasks and times repeated on request"] += 1
            if not any(earlier.at < word < later.at for word in _words_for(seen, earlier, later)):
                yield f"{later.agent} got {later.message.text} again at {later.at.time:.3f}"


def _words_for(seen, earlier, later):
    """When a person asked for it again. To retry a task's asker is not to retry the task."""
    task, record = later.message, seen.record
    yeses = [request.ended for request in record.requests if request.task is task and request.granted]
    if earlier.key != later.key:
        return yeses
    named = task.scheduled or seen.times_told(task.contact, about_jobs.retrying([task.text], 0), earlier.at)
    is_told = not (task.contact == GUEST and NO_GUEST in record.edits_ever)
    retries = seen.commands(task.contact, RETRY if named or not is_told else "/retry all")
    operations = [done.at for done in record.operations if (done.action, done.key) == ("retry", later.key)]
    return [*yeses, *operations, *(word.stamped for word in retries)]


def other_words_need_a_yes_that_shows_the_first_task(seen):
    record = seen.record
    first_runs = {run.message.text: run for run in reversed(record.side_runs) if run.message.asked_by}
    shown = phone.requests_shown(record) if first_runs else {}
    for first, second in combinations(sorted(first_runs.values(), key=lambda run: run.message.at), 2):
        if first.message.asked_by.key == second.message.asked_by.key and first.at < second.message.at:
            record.totals["tasks in other words that ran"] += 1
            yeses = [each for each in record.requests if each.task is second.message and each.granted]
            if not any(first.message.text in shown[each.command][1].text for each in yeses):
                yield f"{second.agent} got {second.message.text} after {first.message.text}"


def a_teammates_answer_is_not_lost(seen):
    """Nor a schedule's. It is on the phone, or behind the answer of the turn that was handed it."""
    for run in {run.key: run for run in seen.record.side_runs}.values():
        job, contact = seen.store.jobs.get(run.key), run.message.contact
        if job.status is not Status.DONE or (contact == GUEST and NO_GUEST in seen.record.edits_ever):
            continue
        if not _is_behind_an_answer(seen, run):
            yield f"nobody got {run.answer} from {run.agent}"


def _is_behind_an_answer(seen, run):
    if seen.times_told(run.message.contact, run.answer):
        return True
    return any(_is_behind_an_answer(seen, asker) for answer, asker in seen.record.handed_over if answer == run.answer)
