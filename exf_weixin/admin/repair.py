"""What a person at the computer does to the queue. Each function runs inside a transaction."""

import uuid

from exf_weixin.base.errors import AgentError, Cause, Outcome, UserError
from exf_weixin.engine.chat.mentions import Unknown, address, names_in
from exf_weixin.engine.chat.refusals import explained
from exf_weixin.engine.core.context import Core
from exf_weixin.engine.queue import entrance, lifecycle, outcomes
from exf_weixin.engine.queue.lifecycle import Phase
from exf_weixin.model import Job, Lane, Origin, Status
from exf_weixin.store import Store


def find(store: Store, key: str) -> Job:
    if job := store.jobs.get(key):
        return job
    raise UserError("unknown_key", f"No message has the key {key!r}. See `exf-weixin pending` for the keys.")


def retry(core: Core, key: str, *, force: bool, daemon_runs: bool) -> None:
    job = _open_job(core, key, daemon_runs)
    if job.status is Status.HELD and not force:
        raise _needs_force(job, "run it again")
    _require_retriable(core, job)
    entrance.requeue(core, job)


def recover(core: Core, key: str, task_id: str, *, daemon_runs: bool, force: bool = False) -> None:
    job = _open_job(core, key, daemon_runs)
    if lifecycle.phase(job) is Phase.WAITING or job.origin is Origin.REPLY:
        raise UserError("not_held", f"{key} is not held, so there is nothing to recover. See `exf-weixin pending`.")
    _require_retriable(core, job)
    if not (spec := core.settings().agent(job.contact, job.agent_id)) or not spec.has_task_ids:
        raise UserError("not_exflower", f"Only ExFlower has task ids, and {job.agent_id} is another kind of agent.")
    if job.task_id not in (None, task_id) and not force:
        raise UserError("task_conflict", f"{key} already has the task {job.task_id}. If that is wrong, add --force.")
    entrance.requeue(core, job, task_id)


def discard(core: Core, key: str, *, force: bool, daemon_runs: bool) -> None:
    if find(core.store, key).status is Status.DISCARDED:
        return
    job = _open_job(core, key, daemon_runs)
    if job.status is Status.HELD and not force:
        raise _needs_force(job, "discard it")
    entrance.discard(core, job)


def inject(core: Core, contact: str, text: str) -> list[str]:
    """Queue a prompt in `contact`'s chat. It is never a command, switches nothing and enters no running turn."""
    agent_ids, words = recipients(core, contact, text)
    first = f"inject-{uuid.uuid4().hex[:12]}"
    keys = [first, *(f"{first}:{id}" for id in agent_ids[1:])]
    try:
        for key, agent_id in zip(keys, agent_ids, strict=True):
            entrance.submit(core, key, Lane(contact, agent_id), words, Origin.INJECTION)
    except entrance.QueueFull:
        raise explained("queue_full", []) from None
    return keys


def recipients(core: Core, contact: str, text: str) -> tuple[tuple[str, ...], str]:
    """The agents that `text` starts by mentioning, or else the contact's current one; and the words for them."""
    settings = core.settings()
    found = address(text, names_in(agents := settings.agents_for(contact)))
    aliases = [spec.alias for spec in agents.values()]
    if isinstance(found, Unknown):
        raise explained("unknown_agent", aliases)
    if not found.text:
        raise UserError("empty_text", "The text holds only a mention. Give the words to send after it.")
    if found.agent_ids:
        return found.agent_ids, found.text
    for id in (core.store.contacts.get(contact).agent_id, settings.config.default_agent):
        if id and settings.agent(contact, id):
            return (id,), found.text
    raise explained("no_agent", aliases)


def _open_job(core: Core, key: str, daemon_runs: bool) -> Job:
    job = find(core.store, key)
    match lifecycle.phase(job):
        case Phase.DISCARDED:
            raise UserError("discarded", f"{key} was discarded for good. `pending show` has its text, to send anew.")
        case Phase.DONE | Phase.CANCELLED:
            raise UserError("finished", f"{key} is already {job.status}; there is nothing left to do for it.")
        case Phase.CALLING | Phase.STEERED if daemon_runs:
            raise UserError("running", f"{key} is running now. Wait for it, or send /cancel in WeChat.")
        case Phase.CALLING | Phase.STEERED:
            turn = find(core.store, job.joined) if job.joined else job
            hold = outcomes.retry_or_set_aside if job.joined else outcomes.fail  # another job's sender must be told
            hold(core, turn, AgentError(Outcome.UNCERTAIN, Cause.INTERRUPTED))
            return find(core.store, key)
    return job


def _needs_force(job: Job, action: str) -> UserError:
    return UserError(
        "needs_force",
        f"{job.key} may already have run. Check with {job.agent_id}, then add --force to {action}. "
        "If ExFlower has the task, `exf-weixin recover` fetches its answer instead.",
    )


def _require_retriable(core: Core, job: Job) -> None:
    match code := entrance.obstacle(core, job):
        case "file_missing":
            raise UserError("message_missing", f"The file of {job.key} is gone from {core.home.outbox}. Send it anew.")
        case "message_missing":
            raise UserError(code, f"{job.key} has no stored message to run. Write it again in WeChat.")
        case "contact_removed":
            raise UserError(code, f"{job.contact} is neither the owner nor a guest any more.")
        case "agent_removed":
            raise UserError(code, f"The agent {job.agent_id} is gone or closed to {job.contact}. Add it again.")
        case str():
            raise explained(code, [])
