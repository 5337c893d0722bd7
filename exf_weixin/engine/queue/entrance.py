"""The one way into the queue, and what people do to the jobs in it."""

import uuid
from collections.abc import Sequence

from exf_weixin.base.text import excerpt
from exf_weixin.engine.conversations import names, opening
from exf_weixin.engine.core.context import Context, Tx
from exf_weixin.engine.queue import effects, going_on, lifecycle, scheduled_runs, shell_jobs
from exf_weixin.model import (
    MAX_WAITING_PER_CONTACT,
    Conversation,
    Job,
    Lane,
    Offer,
    Origin,
    Question,
    Reason,
    Reply,
    ReplyKind,
    Status,
)
from exf_weixin.phrases import for_agents


class QueueFull(Exception):
    """The contact has as many waiting jobs as one may have."""


def submit(
    tx: Tx,
    key: str,
    where: Conversation | Lane,
    text: str,
    origin: Origin,
    *,
    quoted: str = "",
    attachments: Sequence[int] = (),
    named: Sequence[str] = (),
    later: bool = False,
    auto: bool = False,
    quotes_foreign_text: bool = False,
    asker: str | None = None,
    written_at: float | None = None,
    message_key: str | None = None,
    set_aside: Reason | None = None,
) -> Job | None:
    """Queue `text` in a conversation, or a lane's current one. Returns None if a job with this `key` is stored.

    With `set_aside`, the job is a dead letter from the start. `Job` explains the other arguments.
    """
    store, now = tx.store, tx.now()
    lane = where if isinstance(where, Lane) else where.lane
    if store.jobs.exists(key):
        return None
    if set_aside is not Reason.MISSED and store.jobs.count_live(lane.contact) >= MAX_WAITING_PER_CONTACT:
        raise QueueFull
    conversation = opening.at(tx, where) if isinstance(where, Lane) else where  # with none, its lane sets it aside
    if conversation and not set_aside:
        names.claim(tx, conversation)
    job = Job(key, lane.contact, lane.agent_id, text, now, conversation and conversation.id, quoted, tuple(attachments))
    job = job._replace(origin=origin, track=lane.track, named=tuple(named), later=later, written_at=written_at)
    job = job._replace(asker=asker, awaited=bool(asker), message_key=message_key, auto=auto)
    job = job._replace(quotes_foreign_text=quotes_foreign_text)
    store.jobs.add(job := lifecycle.bury(job, set_aside, now) if set_aside else job)
    tx.wake(lane)
    return job


def pass_reason_on(conversation: Conversation, tx: Tx, question: Question, reason: str) -> None:
    """Most agents take no reason with a no, so it follows as a message."""
    key, context = f"reason-{uuid.uuid4().hex[:12]}", for_agents.refusal(excerpt(question.title, 200))
    submit(tx, key, conversation, reason, Origin.MESSAGE, quoted=context)


def keep_undeliverable(tx: Tx, key: str, reply: Reply, why: str) -> None:
    """A reply that its channel would not take becomes a dead letter, which a person can have sent again."""
    job = Job(key, reply.contact, reply.agent_id, reply.text, tx.now(), file=reply.file, track=reply.track)
    job = job._replace(last_error=why, origin=Origin.REPLY)
    tx.store.jobs.add(lifecycle.bury(job, Reason.UNDELIVERABLE, tx.now()))
    if tx.settings().role(reply.contact):  # or their 重试 would reach the agent, which would do its task again
        tx.store.contacts.update(reply.contact, offer=Offer.RETRY)


def obstacle(context: Context, job: Job) -> str | None:
    """The code of what keeps this job from being retried, if anything does."""
    settings, store = context.settings(), context.store
    if job.origin is Origin.REPLY:
        return "file_missing" if job.file and not (context.home.outbox / job.file).is_file() else None
    if not (job.text or job.quoted or job.attachments):
        return "message_missing"
    if not settings.role(job.contact):
        return "contact_removed"
    if job.reason is Reason.UNADDRESSED:
        return "unaddressed"
    if not job.conversation_id:
        return "message_missing" if settings.agent(job.contact, job.agent_id) else "agent_removed"
    if not settings.agent_of(store.conversations.get(job.conversation_id)):
        return "agent_removed"
    if job.status is Status.DEAD and store.jobs.count_live(job.contact) >= MAX_WAITING_PER_CONTACT:
        return "queue_full"
    if scheduled_runs.would_overlap(context, job):
        return "running"
    if job.origin is Origin.SHELL:
        return shell_jobs.obstacle(context, store.conversations.get(job.conversation_id))
    return None


def requeue(tx: Tx, job: Job, task_id: str | None = None) -> None:
    """Run a job again, or fetch the answer to `task_id`. A held job keeps its place; a dead letter joins the back."""
    jobs, now = tx.store.jobs, tx.now()
    if job.origin is Origin.REPLY:
        tx.post(Reply.of(job.lane, ReplyKind.ASIDE, job.text)._replace(file=job.file))
        jobs.save(lifecycle.answer(lifecycle.retry(job, now), now))
        return
    for one in tx.store.jobs.with_its_turn(job):
        jobs.save(lifecycle.attach(one, task_id, now) if task_id and one is job else lifecycle.retry(one, now))
        if one.status is Status.DEAD:
            jobs.move_to_back(one.key)
    if job.track and (conversation := tx.store.conversations.current(job.lane)):
        names.claim(tx, conversation)
    tx.wake(job.lane)


def address(tx: Tx, job: Job, conversation: Conversation) -> None:
    """Send words that were kept until their writer said whom they are for."""
    tx.store.jobs.readdress(job.key, conversation)
    requeue(tx, job._replace(agent_id=conversation.lane.agent_id, track=conversation.lane.track))
    if job.auto and (sent := tx.store.jobs.get(job.key)):  # this is its first run, and no retry
        tx.store.jobs.save(sent._replace(auto=True))


def take_back(tx: Tx, job: Job) -> None:
    """For words that were only kept, once they have been used in another way or their writer has dropped them."""
    tx.store.jobs.save(lifecycle.cancel(job, tx.now()))


def skip(tx: Tx, job: Job) -> int:
    """Let a held job's lane go on without it. Returns how many steered messages go with it, for its notice."""
    for one in (turn := tx.store.jobs.with_its_turn(job)):
        tx.store.jobs.save(lifecycle.bury(one, Reason.SKIPPED, tx.now()))
    tx.wake(job.lane)
    return len(turn) - 1


def cancel_held(tx: Tx, job: Job) -> list[Job]:
    """For one that is handed over or no longer wanted. Returns it, and the words that were steered into its turn."""
    for one in (turn := tx.store.jobs.with_its_turn(job)):
        tx.store.jobs.save(lifecycle.cancel(lifecycle.bury(one, Reason.SKIPPED, tx.now()), tx.now()))
    tx.wake(job.lane)
    return turn


def discard(tx: Tx, job: Job) -> None:
    for one in tx.store.jobs.with_its_turn(job):
        tx.store.jobs.save(lifecycle.discard(one, tx.now()))
    effects.tell(tx, job)
    tx.wake(job.lane)


def cancel(tx: Tx, job: Job) -> int:
    """Also ends the tasks that it gave to teammates. Returns how many of the lane's jobs have ended."""
    jobs = tx.store.jobs
    if not (stored := jobs.get(job.key)) or stored.status is not Status.QUEUED:
        return 0
    for one in (ended := tx.store.jobs.with_its_turn(stored)):
        jobs.save(lifecycle.cancel(one, tx.now()))
    effects.tell(tx, stored)
    _cancel_its_tasks(tx, job)
    tx.wake(job.lane)
    return len(ended)


def stop_held(tx: Tx, job: Job) -> int:
    """Skip it, and end the tasks that it gave to teammates, as stopping it in mid-turn would."""
    steered = skip(tx, job)
    _cancel_its_tasks(tx, job)
    return steered


def _cancel_its_tasks(tx: Tx, job: Job) -> None:
    for task in tx.store.jobs.asked_by(job.key):
        if going_on.waits_for_a_limit(task):  # it is held, but could go on by itself
            cancel_held(tx, task)
            _cancel_its_tasks(tx, task)
        else:
            cancel(tx, task)
