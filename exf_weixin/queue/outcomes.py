"""Stores how a turn ended, together with what its sender is told. Each function runs inside a transaction."""

import logging
from collections.abc import Sequence
from typing import Protocol

from exf_weixin.core.context import Core
from exf_weixin.errors import AgentError, Cause
from exf_weixin.model import HISTORY_CHARS, Answer, Exchange, Job, Offer, Reason, Reply, ReplyKind, Role, Status
from exf_weixin.phrases import about_files, about_jobs
from exf_weixin.queue import lifecycle
from exf_weixin.text import clip, well_formed, without_echoes

log = logging.getLogger(__name__)

_THOUGHT_CHARS = 3000  # one bubble: thoughts must not spend the budget that the answer needs
_DETAIL_CHARS = 500
_OUR_OWN_DETAIL = (Cause.UNREACHABLE, Cause.MISSING_KEY, Cause.MISSING_PROGRAM, Cause.MISSING_DIRECTORY)


class OnFailure(Protocol):
    def __call__(self, core: Core, job: Job, error: AgentError) -> None: ...


def answered(core: Core, job: Job, context: str, answer: Answer, extras: Sequence[Reply]) -> None:
    """The answer, its history turn and its replies commit together. `extras` are its files, or why they stay."""
    store, settings = core.store, core.settings()
    store.jobs.save(lifecycle.answer(job, core.now()))
    store.meta.count_processed()
    if not job.track:
        _remember(core, job, context, answer)

    alias = settings.alias(job.agent_id)
    reply = Reply(job.contact, ReplyKind.ASIDE, agent_id=job.agent_id, label=settings.label(job.agent_id))
    if settings.config.show_thoughts and answer.thinking.strip():
        cut = "…" if len(answer.thinking) > _THOUGHT_CHARS else ""
        core.post(reply._replace(text=about_files.thoughts(cut + answer.thinking[-_THOUGHT_CHARS:].strip())))
    if job.awaited:
        store.jobs.keep_result(job.key, well_formed(answer.text))
    elif answer.text.strip():
        core.post(reply._replace(kind=ReplyKind.ANSWER, text=answer.text))
    elif not extras:
        core.post(
            reply._replace(kind=ReplyKind.NOTICE, text=about_jobs.warning(alias, about_jobs.EMPTY_ANSWER), label="")
        )
    for extra in extras:
        core.post(extra)
    if settings.config.show_diffs and answer.diffs.strip():
        core.post(reply._replace(text=about_files.diffs(answer.diffs.strip("\n"))))
    store.after_commit(lambda: log.info("job %s: answered by %s", job.key, job.agent_id))


def _remember(core: Core, job: Job, context: str, answer: Answer) -> None:
    assert job.conversation_id
    conversations = core.store.conversations
    conversation = conversations.get(job.conversation_id)
    if answer.text.strip():
        # A long quote gives way, so that the person's own words are kept.
        room = HISTORY_CHARS - len(job.text) - 2
        asked = "\n\n".join(filter(None, (clip(context, room) if room > 0 else "", job.text)))
        said, thought = (well_formed(text[:HISTORY_CHARS]) for text in (answer.text, answer.thinking))
        conversations.remember(job.lane, conversation.history_id, Exchange(asked, said, answer.steps, thought))
    if conversations.current(job.lane) != conversation:
        conversations.forget_cleared(job.lane)


def retry_or_set_aside(core: Core, job: Job, error: AgentError) -> None:
    """The daemon's way with a failure. The user hears of each kind of trouble once."""
    settings = core.settings()
    job = lifecycle.fail(job, error.outcome, _for_status(job, error), settings.config, core.now(), error.retry_after)
    core.store.jobs.save(job)
    core.store.after_commit(
        lambda: log.warning("job %s: %s, now %s", job.key, error.cause.code, job.reason or job.status)
    )
    words = (settings.alias(job.agent_id), job.text, reason_for(core, job.contact, error.cause, error.detail))
    if job.status is Status.HELD:
        tell(core, job, about_jobs.held(*words), Offer.RETRY)
    elif job.status is Status.DEAD:
        tell(core, job, about_jobs.set_aside(*words), Offer.RETRY)
    elif job.attempts == 1:
        tell(core, job, (about_jobs.will_read_again if job.task_id else about_jobs.will_retry)(*words))


def report_only(core: Core, job: Job, error: AgentError) -> None:
    """The terminal's way: the person is there, so the failure is shown and nothing waits."""
    core.store.jobs.save(lifecycle.bury(job._replace(last_error=_for_status(job, error)), Reason.REJECTED, core.now()))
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


def reason_for(core: Core, contact: str, cause: Cause, detail: str) -> str:
    """Guests get no detail: it can name paths and programs on this computer."""
    return about_jobs.why(cause, "" if core.settings().role(contact) is Role.GUEST else clip(detail, _DETAIL_CHARS))


def tell(core: Core, job: Job, text: str, offer: Offer = Offer.NOTHING) -> None:
    if core.settings().role(job.contact):
        core.post(Reply(job.contact, ReplyKind.NOTICE, text, job.agent_id))
        if offer:
            core.store.contacts.update(job.contact, offer=offer)


def _for_status(job: Job, error: AgentError) -> str:
    """Agents echo the prompt in their errors, and `status` shows errors."""
    detail = clip(error.detail, _DETAIL_CHARS)
    if error.cause not in _OUR_OWN_DETAIL:
        detail = without_echoes(detail, job.text)
    return well_formed(str(AgentError(error.outcome, error.cause, detail)))
