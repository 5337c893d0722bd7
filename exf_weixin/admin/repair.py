"""What a person at the computer does to the queue."""

import uuid

from exf_weixin.base.errors import AgentError, Cause, Outcome, UserError
from exf_weixin.base.language import N_
from exf_weixin.engine.chat.refusals import explained
from exf_weixin.engine.conversations import finding
from exf_weixin.engine.conversations.mentions import Unknown, address
from exf_weixin.engine.core.context import Tx
from exf_weixin.engine.queue import entrance, lifecycle, outcomes
from exf_weixin.engine.queue.lifecycle import Phase
from exf_weixin.model import Job, Lane, Origin, Status
from exf_weixin.store import Store


def find(store: Store, key: str) -> Job:
    if job := store.jobs.get(key):
        return job
    raise UserError("unknown_key", f"No message has the key {key!r}. See `exf-weixin pending` for the keys.")


def retry(tx: Tx, key: str, *, force: bool, daemon_runs: bool) -> None:
    job = _open_job(tx, key, daemon_runs)
    if job.status is Status.HELD and not force:
        raise _needs_force(job, N_("run it again"))
    if job.origin is Origin.SHELL and not daemon_runs:
        raise UserError("not_running", f"{key} is a shell command, which never waits. Start the daemon first.")
    _require_retriable(tx, job)
    entrance.requeue(tx, job)


def recover(tx: Tx, key: str, task_id: str, *, daemon_runs: bool, force: bool = False) -> None:
    job = _open_job(tx, key, daemon_runs)
    if lifecycle.phase(job) is Phase.WAITING or job.origin is Origin.REPLY:
        raise UserError("not_held", f"{key} is not held, so there is nothing to recover. See `exf-weixin pending`.")
    _require_retriable(tx, job)
    if not (spec := tx.settings().agent(job.contact, job.agent_id)) or not spec.has_task_ids:
        raise UserError("not_exflower", f"Only ExFlower has task ids, and {job.agent_id} is another kind of agent.")
    if job.task_id not in (None, task_id) and not force:
        raise UserError("task_conflict", f"{key} already has the task {job.task_id}. If that is wrong, add --force.")
    entrance.requeue(tx, job, task_id)


def discard(tx: Tx, key: str, *, force: bool, daemon_runs: bool) -> None:
    if find(tx.store, key).status is Status.DISCARDED:
        return
    job = _open_job(tx, key, daemon_runs)
    if job.status is Status.HELD and not force:
        raise _needs_force(job, N_("discard it"))
    entrance.discard(tx, job)


def inject(tx: Tx, contact: str, text: str) -> list[str]:
    """Queue a prompt in `contact`'s chat. It is never a command, switches nothing and enters no running turn."""
    lanes, words = recipients(tx, contact, text)
    first = f"inject-{uuid.uuid4().hex[:12]}"
    keys = [first, *(f"{first}:{lane.track or lane.agent_id}" for lane in lanes[1:])]
    try:
        for key, lane in zip(keys, lanes, strict=True):
            entrance.submit(tx, key, finding.host_of(tx, lane), words, Origin.INJECTION, message_key=first)
    except entrance.QueueFull:
        raise explained("queue_full", []) from None
    return keys


def recipients(tx: Tx, contact: str, text: str) -> tuple[tuple[Lane, ...], str]:
    """The conversations that `text` starts by mentioning, or else the contact's current one; and the words for them."""
    found = address(text, finding.names_for(tx, contact))
    aliases = [spec.alias for spec in tx.settings().agents_for(contact).values()]
    if isinstance(found, Unknown) or found != address(text, finding.names_for(tx, contact, closed_too=True)):
        raise explained("unknown_agent", aliases)
    if not found.text:
        raise UserError("empty_text", "The text holds only a mention. Give the words to send after it.")
    if found.mentioned:
        return found.mentioned, found.text
    if current := finding.current(tx, tx.store.contacts.get(contact)):
        return (current,), found.text
    raise explained("no_agent", aliases)


def _open_job(tx: Tx, key: str, daemon_runs: bool) -> Job:
    job = find(tx.store, key)
    match lifecycle.phase(job):
        case Phase.DISCARDED:
            raise UserError("discarded", f"{key} was discarded for good. `pending show` has its text, to send anew.")
        case Phase.DONE | Phase.CANCELLED:
            raise UserError("finished", f"{key} is already {job.status}; there is nothing left to do for it.")
        case Phase.CALLING | Phase.STEERED if daemon_runs:
            raise UserError("running", f"{key} is running now. Wait for it, or send /cancel in WeChat.")
        case Phase.CALLING | Phase.STEERED:
            turn = find(tx.store, job.joined) if job.joined else job
            hold = outcomes.retry_or_set_aside if job.joined else outcomes.fail  # another job's sender must be told
            hold(tx, turn, AgentError(Outcome.UNCERTAIN, Cause.INTERRUPTED))
            return find(tx.store, key)
    return job


def _needs_force(job: Job, action: str) -> UserError:
    return UserError(
        "needs_force",
        f"{job.key} may already have run. Check with {job.agent_id}, then add --force to {action}. "
        "If ExFlower has the task, `exf-weixin recover` fetches its answer instead.",
    )


def _require_retriable(tx: Tx, job: Job) -> None:
    match code := entrance.obstacle(tx, job):
        case "file_missing":
            raise UserError("message_missing", f"The file of {job.key} is gone from {tx.home.outbox}. Send it anew.")
        case "message_missing":
            raise UserError(code, f"{job.key} has no stored message to run. Write it again in WeChat.")
        case "unaddressed":
            raise UserError(
                "no_agent", f"{job.key} is for nobody yet. Send /retry in WeChat, which asks whom it is for."
            )
        case "contact_removed":
            raise UserError(code, f"{job.contact} is neither the owner nor a guest any more.")
        case "agent_removed":
            raise UserError(code, f"The agent {job.agent_id} is gone or closed to {job.contact}. Add it again.")
        case "running":
            raise UserError(code, f"Another run of the same schedule has not ended. Retry {job.key} after that.")
        case str() if job.origin is Origin.SHELL and code != "queue_full":
            raise UserError("cannot_start", f"The shell command {job.key} cannot start now. /retry in WeChat says why.")
        case str():
            raise explained(code, [])
