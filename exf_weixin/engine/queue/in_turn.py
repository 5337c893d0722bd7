"""The jobs of one message run one after the other where their directories overlap.

A job waits only for an older one or for one that runs, and a lane is in order of age too. So there is no deadlock.
"""

from collections.abc import Callable, Sequence

from exf_weixin.engine.core import workspaces
from exf_weixin.engine.core.context import Context
from exf_weixin.engine.queue import lifecycle
from exf_weixin.model import Conversation, Job, Status


def sharing(context: Context, conversations: Sequence[Conversation]) -> list[Conversation]:
    """Those that share a directory with another of them."""
    return [
        one
        for one in conversations
        if any(one is not other and workspaces.overlap(context, one, other) for other in conversations)
    ]


def awaited_by(context: Context, job: Job, runs: Callable[[Job], bool]) -> Job | None:
    """The job of the same message that must end before this one starts."""
    store = context.store
    jobs = store.jobs.of_message(job.contact, job.message_key) if job.message_key else []
    # A turn may be waiting for a task that stands behind this job.
    if len(jobs) < 2 or any(each.awaited for each in store.jobs.live_in(job.lane)):
        return None
    is_older = True
    for other in jobs:
        is_older = is_older and other.key != job.key
        if other.lane == job.lane or not (job.conversation_id and other.conversation_id):
            continue
        if runs(other) or _runs_in_a_terminal(context, other) or (is_older and _will_run(context, other)):
            here, there = map(store.conversations.get, (job.conversation_id, other.conversation_id))
            if workspaces.overlap(context, here, there):
                return other
    return None


def waiting_for(context: Context, job: Job) -> list[Job]:
    others = context.store.jobs.of_message(job.contact, job.message_key) if job.message_key else []
    unstarted = (each for each in others if lifecycle.phase(each) is lifecycle.Phase.WAITING)
    return [
        each for each in unstarted if (ahead := awaited_by(context, each, lambda _: False)) and ahead.key == job.key
    ]


def _will_run(context: Context, job: Job) -> bool:
    """Not if it waits for a person, a limit or an agent that is away, or stands behind one that does."""
    head = context.store.jobs.head(job.lane) if job.status is Status.QUEUED else None
    return bool(head and head.status is Status.QUEUED and head.attempts <= lifecycle.QUICK_RETRIES)


def _runs_in_a_terminal(context: Context, job: Job) -> bool:
    """There a job is done once its words have entered."""
    turns = context.store.turns.running(job.contact) if job.status is Status.DONE else ()
    return any(turn.lane == job.lane and turn.began_at <= (job.ended_at or 0) for turn in turns)
