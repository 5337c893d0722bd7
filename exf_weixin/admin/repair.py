"""What a person at the computer does to the queue. Each function runs inside a transaction."""

import uuid

from exf_weixin.chat.message import Message
from exf_weixin.chat.refusals import Refused, explained
from exf_weixin.core.context import Core
from exf_weixin.errors import AgentError, Cause, Outcome, UserError
from exf_weixin.model import MAX_WAITING_PER_CONTACT, Incoming, Job, Reason, Status
from exf_weixin.queue import lifecycle
from exf_weixin.queue.entrance import requeue
from exf_weixin.queue.lifecycle import Phase
from exf_weixin.store import Store


def find(store: Store, key: str) -> Job:
    if job := store.jobs.get(key):
        return job
    raise UserError("unknown_key", f"No message has the key {key!r}. See `exf-weixin pending` for the keys.")


def retry(core: Core, key: str, *, force: bool, daemon_runs: bool) -> None:
    job = _open_job(core, key, daemon_runs)
    if job.status is Status.HELD and not force:
        raise _needs_force(job, "run it again")
    if job.reason is not Reason.UNDELIVERABLE:
        _require_runnable(core, job)
    elif job.file and not (core.home.outbox / job.file).is_file():
        raise UserError("message_missing", f"The file of {key} is gone from {core.home.outbox}. Send it anew.")
    requeue(core, job)


def recover(core: Core, key: str, task_id: str, *, daemon_runs: bool, force: bool = False) -> None:
    job = _open_job(core, key, daemon_runs)
    if lifecycle.phase(job) is Phase.WAITING or job.reason is Reason.UNDELIVERABLE:
        raise UserError("not_held", f"{key} is not held, so there is nothing to recover. See `exf-weixin pending`.")
    _require_runnable(core, job)
    if not core.settings().config.agents[job.agent_id].has_task_ids:
        raise UserError("not_exflower", f"Only ExFlower has task ids, and {job.agent_id} is another kind of agent.")
    if job.task_id not in (None, task_id) and not force:
        raise UserError("task_conflict", f"{key} already has the task {job.task_id}. If that is wrong, add --force.")
    requeue(core, job, task_id)


def discard(core: Core, key: str, *, force: bool, daemon_runs: bool) -> None:
    if find(core.store, key).status is Status.DISCARDED:
        return
    job = _open_job(core, key, daemon_runs)
    if job.status is Status.HELD and not force:
        raise _needs_force(job, "discard it")
    core.store.jobs.save(lifecycle.discard(job, core.now()))


def inject(core: Core, contact: str, text: str) -> list[str]:
    """Queue a prompt as if `contact` had written it, except that it is never a command and switches nothing."""
    message = Message(core, Incoming(f"inject-{uuid.uuid4().hex[:12]}", contact, core.now()), wake=lambda lane: None)
    try:
        mentioned, words = message.address(text)
        if not words:
            raise UserError("empty_text", "The text holds only a mention. Give the words to send after it.")
        jobs = message.new_jobs(message.recipients(mentioned), words)
    except Refused as refusal:
        raise explained(refusal.code, message.aliases) from None
    for job in jobs:
        core.store.jobs.add(job)
    return [job.key for job in jobs]


def _open_job(core: Core, key: str, daemon_runs: bool) -> Job:
    job = find(core.store, key)
    match lifecycle.phase(job):
        case Phase.DISCARDED:
            raise UserError("discarded", f"{key} was discarded for good. `pending show` has its text, to send anew.")
        case Phase.FINISHED:
            raise UserError("finished", f"{key} is already {job.status}; there is nothing left to do for it.")
        case Phase.CALLING if daemon_runs:
            raise UserError("running", f"{key} is running now. Wait for it, or send /cancel in WeChat.")
        case Phase.CALLING:
            error = AgentError(Outcome.UNCERTAIN, Cause.INTERRUPTED)
            job = lifecycle.fail(job, error.outcome, str(error), core.settings().config, core.now())
            core.store.jobs.save(job)
    return job


def _needs_force(job: Job, action: str) -> UserError:
    return UserError(
        "needs_force",
        f"{job.key} may already have run. Check with {job.agent_id}, then add --force to {action}. "
        "If ExFlower has the task, `exf-weixin recover` fetches its answer instead.",
    )


def _require_runnable(core: Core, job: Job) -> None:
    settings = core.settings()
    if not (job.text or job.quoted) or not job.conversation_id:
        raise UserError("message_missing", f"{job.key} has no stored message to run. Write it again in WeChat.")
    if not settings.role(job.contact):
        raise UserError("contact_removed", f"{job.contact} is neither the owner nor a guest any more.")
    if job.agent_id not in settings.agents_for(job.contact):
        raise UserError("agent_removed", f"The agent {job.agent_id} is gone or closed to {job.contact}. Add it again.")
    if job.status is Status.DEAD and core.store.jobs.count_live(job.contact) >= MAX_WAITING_PER_CONTACT:
        raise explained("queue_full", [])
