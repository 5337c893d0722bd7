"""The one way into the queue, and what people do to the jobs in it. Each function runs inside a transaction."""

import uuid
from collections.abc import Sequence

from exf_weixin.base.text import excerpt
from exf_weixin.engine.conversations import opening
from exf_weixin.engine.core.context import Core
from exf_weixin.engine.queue import lifecycle
from exf_weixin.model import MAX_WAITING_PER_CONTACT, Job, Lane, Origin, Question, Reason, Reply, ReplyKind, Status
from exf_weixin.phrases import for_agents


class QueueFull(Exception):
    """The contact has as many waiting jobs as one may have."""


def submit(
    core: Core,
    key: str,
    lane: Lane,
    text: str,
    origin: Origin,
    *,
    quoted: str = "",
    attachments: Sequence[int] = (),
    named: Sequence[str] = (),
    later: bool = False,
    asker: str | None = None,
    conversation_id: int | None = None,
    written_at: float | None = None,
    set_aside: Reason | None = None,
) -> Job | None:
    """Queue `text` for the lane's agent. Returns None, and does nothing, if a job with this `key` is stored.

    In a lane with a track, each job gets a conversation of its own.
    `conversation_id` names one to go on in instead. With `set_aside`, the job is a dead letter from the start.
    `Job` explains the other arguments.
    """
    store, now = core.store, core.now()
    if store.jobs.exists(key):
        return None
    if store.jobs.count_live(lane.contact) >= MAX_WAITING_PER_CONTACT:
        raise QueueFull
    spec = core.settings().agent(lane.contact, lane.agent_id)
    if conversation_id:
        conversation = store.conversations.get(conversation_id)
    elif not spec:
        conversation = None  # its lane sets it aside, and says so
    elif lane.track:
        conversation = opening.apart(store, lane, spec)
    else:
        conversation = opening.current(store, lane.contact, spec)
    job = Job(key, lane.contact, lane.agent_id, text, now, conversation and conversation.id, quoted, tuple(attachments))
    job = job._replace(origin=origin, track=lane.track, named=tuple(named), later=later, written_at=written_at)
    job = job._replace(asker=asker, awaited=bool(asker))
    store.jobs.add(job := lifecycle.bury(job, set_aside, now) if set_aside else job)
    core.wake(lane)
    return job


def pass_reason_on(core: Core, lane: Lane, conversation_id: int | None, question: Question, reason: str) -> None:
    """Most agents take no reason with a no, so it follows as a message."""
    key, context = f"reason-{uuid.uuid4().hex[:12]}", for_agents.refusal(excerpt(question.title, 200))
    submit(core, key, lane, reason, Origin.MESSAGE, quoted=context, conversation_id=conversation_id)


def keep_undeliverable(core: Core, key: str, reply: Reply, why: str) -> None:
    """A reply that its channel would not take becomes a dead letter, which a person can have sent again."""
    now = core.now()
    job = Job(key, reply.contact, reply.agent_id, reply.text, now, file=reply.file, last_error=why, origin=Origin.REPLY)
    core.store.jobs.add(lifecycle.bury(job, Reason.UNDELIVERABLE, now))


def obstacle(core: Core, job: Job) -> str | None:
    """The code of what keeps this job from being retried, if anything does."""
    settings = core.settings()
    if job.origin is Origin.REPLY:
        return "file_missing" if job.file and not (core.home.outbox / job.file).is_file() else None
    if not (job.text or job.quoted or job.attachments):
        return "message_missing"
    if not settings.role(job.contact):
        return "contact_removed"
    if not settings.agent(job.contact, job.agent_id):
        return "agent_removed"
    if not job.conversation_id:
        return "message_missing"
    if job.status is Status.DEAD and core.store.jobs.count_live(job.contact) >= MAX_WAITING_PER_CONTACT:
        return "queue_full"
    return None


def requeue(core: Core, job: Job, task_id: str | None = None) -> None:
    """Run a job again, or fetch the answer to `task_id`. A held job keeps its place; a dead letter joins the back."""
    jobs, now = core.store.jobs, core.now()
    if job.origin is Origin.REPLY:
        core.post(Reply(job.contact, ReplyKind.ASIDE, job.text, job.agent_id, file=job.file))
        jobs.save(lifecycle.answer(lifecycle.retry(job, now), now))
        return
    for one in _with_its_turn(core, job):
        jobs.save(lifecycle.attach(one, task_id, now) if task_id and one is job else lifecycle.retry(one, now))
        if one.status is Status.DEAD:
            jobs.move_to_back(one.key)
    core.wake(job.lane)


def skip(core: Core, job: Job) -> None:
    """Let a held job's lane go on without it."""
    for one in _with_its_turn(core, job):
        core.store.jobs.save(lifecycle.bury(one, Reason.SKIPPED, core.now()))
    core.wake(job.lane)


def discard(core: Core, job: Job) -> None:
    for one in _with_its_turn(core, job):
        core.store.jobs.save(lifecycle.discard(one, core.now()))
    core.wake(job.lane)


def cancel(core: Core, job: Job) -> int:
    """Also ends the tasks that it gave to teammates. Returns how many of the lane's jobs have ended."""
    jobs = core.store.jobs
    if not (stored := jobs.get(job.key)) or stored.status is not Status.QUEUED:
        return 0
    for one in (ended := _with_its_turn(core, stored)):
        jobs.save(lifecycle.cancel(one, core.now()))
    for task in jobs.asked_by(job.key):
        cancel(core, task)
    core.wake(job.lane)
    return len(ended)


def _with_its_turn(core: Core, job: Job) -> list[Job]:
    """The job, and the messages that were steered into its turn and have shared its fate so far."""
    return [job, *(other for other in core.store.jobs.joined_to(job.key) if other.status is job.status)]
