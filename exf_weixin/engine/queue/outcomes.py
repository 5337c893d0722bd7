"""Stores how a turn ended, together with what its sender is told. Each function runs inside a transaction."""

import logging
from typing import Protocol

from exf_weixin.base.errors import AgentError, Cause
from exf_weixin.base.text import clip, printable, well_formed, without_echoes
from exf_weixin.engine.core.context import Core
from exf_weixin.engine.queue import lifecycle
from exf_weixin.engine.turns import delivery as answers
from exf_weixin.model import Job, Offer, Reason, Reply, ReplyKind, Role, Status
from exf_weixin.phrases import about_jobs

log = logging.getLogger(__name__)

_DETAIL_CHARS = 500
_OUR_OWN_DETAIL = (Cause.UNREACHABLE, Cause.MISSING_KEY, Cause.MISSING_PROGRAM, Cause.MISSING_DIRECTORY, Cause.TOO_OLD)


class OnFailure(Protocol):
    def __call__(self, core: Core, job: Job, error: AgentError) -> None: ...


def answered(core: Core, job: Job, context: str, delivery: answers.Delivery) -> None:
    """The job's end, its history turn and its replies commit together."""
    store = core.store
    for each in (turn := [job, *_steered_into(core, job)]):
        store.jobs.save(lifecycle.answer(each, core.now()))
    store.meta.count_processed(len(turn))
    answers.remember(core, turn, context, delivery.answer)
    answers.keep_report(core, job.lane, delivery.report)
    if job.awaited:
        store.jobs.keep_result(job.key, well_formed(delivery.text))
    answers.post(core, job.lane, delivery, with_text=not job.awaited)
    store.after_commit(lambda: log.info("job %s: answered by %s", job.key, job.agent_id))


def broken_off(core: Core, job: Job, delivery: answers.Delivery) -> None:
    """What a turn had produced when it failed or was cancelled."""
    answers.keep_report(core, job.lane, delivery.report)
    if delivery.has_content and core.settings().agent(job.contact, job.agent_id):
        answers.post(core, job.lane, delivery)


def fail(core: Core, job: Job, error: AgentError) -> Job:
    """Stores what the failure leads to, for the job and for the words that were steered into its turn."""
    steered, config, now = _steered_into(core, job), core.settings().config, core.now()
    job = lifecycle.fail(job, error.outcome, _for_status(core, job, error), config, now, error.retry_after)
    for each in (job, *(lifecycle.share_fate(each, job, now) for each in steered)):
        core.store.jobs.save(each)
    return job


def retry_or_set_aside(core: Core, job: Job, error: AgentError) -> None:
    """The daemon's way with a failure. The user hears of each kind of trouble once."""
    settings, steered = core.settings(), _steered_into(core, job)
    job = fail(core, job, error)
    core.store.after_commit(
        lambda: log.warning("job %s: %s, now %s", job.key, error.cause.code, job.reason or job.status)
    )
    words = (
        settings.alias(job.agent_id),
        job.text,
        reason_for(core, job.contact, error.cause, error.detail, error.retry_after),
    )
    also = about_jobs.with_steered(len(steered))
    if job.status is Status.HELD:
        tell(core, job, about_jobs.held(*words) + also, Offer.RETRY)
    elif job.status is Status.DEAD:
        tell(core, job, about_jobs.set_aside(*words) + also, Offer.RETRY)
    elif job.attempts == 1:
        tell(core, job, (about_jobs.will_read_again if job.task_id else about_jobs.will_retry)(*words))


def report_only(core: Core, job: Job, error: AgentError) -> None:
    """The terminal's way: the person is there, so the failure is shown and nothing waits."""
    for each in (job._replace(last_error=_for_status(core, job, error)), *_steered_into(core, job)):
        core.store.jobs.save(lifecycle.bury(each, Reason.REJECTED, core.now()))
    reason = about_jobs.why(error.cause, error.detail)
    tell(core, job, about_jobs.failed(core.settings().alias(job.agent_id), job.text, reason))


def bury(core: Core, job: Job, reason: Reason) -> None:
    core.store.jobs.save(lifecycle.bury(job, reason, core.now()))
    core.store.after_commit(lambda: log.warning("job %s: dead letter %s", job.key, reason))
    if reason is Reason.AGENT_REMOVED:
        tell(core, job, about_jobs.agent_gone(core.settings().alias(job.agent_id), job.text))
    else:
        text = about_jobs.set_aside(core.settings().alias(job.agent_id), job.text, about_jobs.gave_up(reason))
        tell(core, job, text, Offer.RETRY)


def reason_for(core: Core, contact: str, cause: Cause, detail: str, retry_after: float = 0) -> str:
    """Guests get no detail: it can name paths and programs on this computer."""
    detail = "" if core.settings().role(contact) is Role.GUEST else clip(detail, _DETAIL_CHARS)
    return about_jobs.why(cause, detail, core.now() + retry_after if retry_after > 60 else None)


def tell(core: Core, job: Job, text: str, offer: Offer = Offer.NOTHING) -> None:
    if core.settings().role(job.contact):
        core.post(Reply(job.contact, ReplyKind.NOTICE, text, job.agent_id, track=job.track))
        if offer:
            core.store.contacts.update(job.contact, offer=offer)


def _steered_into(core: Core, job: Job) -> list[Job]:
    return [each for each in core.store.jobs.joined_to(job.key) if lifecycle.phase(each) is lifecycle.Phase.STEERED]


def _for_status(core: Core, job: Job, error: AgentError) -> str:
    """Agents echo the prompt in their errors, and `status` shows errors."""
    detail = clip(error.detail, _DETAIL_CHARS)
    if error.cause not in _OUR_OWN_DETAIL:
        history = core.store.conversations.history(job.lane, _history_of(core, job))
        said = (job.text, job.quoted, *(text for turn in history for text in (turn.user, turn.assistant)))
        for private in (*said, *(each.text for each in _steered_into(core, job))):
            detail = without_echoes(detail, private)
    return printable(well_formed(str(AgentError(error.outcome, error.cause, detail))))


def _history_of(core: Core, job: Job) -> int:
    return core.store.conversations.get(job.conversation_id).history_id if job.conversation_id else 0
