"""Stores how a job ended, together with what its sender is told."""

import logging
from collections.abc import Callable

from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.base.masking import mask
from exf_weixin.base.text import clip, printable, well_formed, without_echoes
from exf_weixin.engine.conversations.names import name_at
from exf_weixin.engine.core.context import Context, Tx
from exf_weixin.engine.queue import effects, going_on, lifecycle
from exf_weixin.model import Invoke, Job, Lane, Offer, Reason, Reply, ReplyKind, Role, Status
from exf_weixin.phrases import about_going_on, about_jobs

log = logging.getLogger(__name__)

OnFailure = Callable[[Tx, Job, AgentError], object]

_DETAIL_CHARS = 500
_OUR_OWN_DETAIL = (
    *(Cause.UNREACHABLE, Cause.MISSING_KEY, Cause.MISSING_PROGRAM, Cause.MISSING_DIRECTORY),
    *(Cause.TOO_OLD, Cause.HOST_UNREACHABLE, Cause.HOST_LOST),
)


def done(tx: Tx, job: Job) -> list[Job]:
    """Returns the job and those that were steered into its turn, which end with it."""
    for each in (turn := [job, *_steered_into(tx, job)]):
        tx.store.jobs.save(lifecycle.answer(each, tx.now()))
    tx.store.meta.count_processed(len(turn))
    tx.after_commit(lambda: log.info("job %s: answered by %s", job.key, job.agent_id))
    return turn


def fail(tx: Tx, job: Job, error: AgentError) -> Job:
    """Stores what the failure leads to, for the job and for the words that were steered into its turn."""
    steered, config, now = _steered_into(tx, job), tx.settings().config, tx.now()
    job = job._replace(cause=error.cause.code)
    job = lifecycle.fail(job, error.outcome, _for_status(tx, job, error), config, now, error.retry_after)
    for each in (job, *(lifecycle.share_fate(each, job, now) for each in steered)):
        tx.store.jobs.save(each)
    if job.status is not Status.QUEUED or job.attempts > lifecycle.QUICK_RETRIES or error.cause is Cause.NO_BALANCE:
        effects.tell(tx, job)
    return job


def retry_or_set_aside(tx: Tx, job: Job, error: AgentError) -> None:
    """The daemon's way with a failure. The user hears of each kind of trouble once."""
    has_begun = lifecycle.phase(job) is lifecycle.Phase.CALLING and error.outcome is not Outcome.NOT_STARTED
    if error.cause is Cause.USAGE_LIMIT and error.retry_after > 0 and has_begun and going_on.turn_of(tx, job):
        _hold_for_the_limit(tx, job, error)
        return
    also = about_jobs.with_steered(len(_steered_into(tx, job)))
    job = fail(tx, job, error)
    tx.after_commit(lambda: log.warning("job %s: %s, now %s", job.key, error.cause.code, job.reason or job.status))
    host = tx.store.conversations.get(job.conversation_id).host if job.conversation_id else ""
    why = reason_for(tx, job.lane, error.cause, error.detail, error.retry_after, host)
    words = name_at(tx, job.lane), job.text, why
    go_on = going_on.how_to(tx, job)
    if job.status is Status.HELD:
        _tell(tx, job, about_jobs.held(*words, go_on) + also, Offer.RETRY)
    elif job.status is Status.DEAD:
        _tell(tx, job, about_jobs.set_aside(*words, go_on) + also, Offer.RETRY)
    elif job.attempts == 1 and tx.store.calls.of(job.key):
        _tell(tx, job, about_jobs.will_finish(*words))
    elif job.attempts == 1:
        _tell(tx, job, (about_jobs.will_read_again if job.task_id else about_jobs.will_retry)(*words))


def _hold_for_the_limit(tx: Tx, job: Job, error: AgentError) -> None:
    """Its lane then asks the owner. A yes in advance answers that question too, but only once."""
    job = fail(tx, job, AgentError(Outcome.UNCERTAIN, error.cause, error.detail))
    job = job._replace(resets_at=tx.now() + error.retry_after, auto=job.auto and not job.goes_on)
    tx.store.jobs.save(job := lifecycle.go_on_after_the_limit(job) if job.auto else job)
    if job.next_retry_at:
        _tell(tx, job, about_going_on.will_go_on(name_at(tx, job.lane), job.text, job.next_retry_at))


def lapse(tx: Tx, job: Job) -> None:
    """Stops the turn of a request that nobody has answered. Its agent is not told "no"."""
    set_aside_unfinished(tx, job, Reason.LAPSED, about_going_on.lapsed)


def set_aside_unfinished(tx: Tx, job: Job, reason: Reason, why: Callable[[str, str], str]) -> None:
    """`why` words the notice from the conversation's name and the task."""
    _, *steered = tx.store.jobs.with_its_turn(job)
    for each in (job, *steered):
        tx.store.jobs.save(lifecycle.bury(each, reason, tx.now())._replace(invoke=Invoke.UNCERTAIN))
    tx.wake(job.lane)
    effects.tell(tx, job)
    go_on = going_on.how_to(tx, job)
    text = f"{why(name_at(tx, job.lane), job.text)}\n{go_on}{about_jobs.FROM_THE_START}"
    _tell(tx, job, text + about_jobs.with_steered(len(steered)), Offer.RETRY)


def report_only(tx: Tx, job: Job, error: AgentError) -> None:
    """The way of `chat` and `ask`: the person is there, so the failure is shown and nothing waits."""
    failed = job._replace(last_error=_for_status(tx, job, error), cause=error.cause.code)
    for each in (failed, *_steered_into(tx, job)):
        tx.store.jobs.save(lifecycle.bury(each, Reason.REJECTED, tx.now()))
    effects.tell(tx, job)
    _tell(tx, job, about_jobs.failed(name_at(tx, job.lane), job.text, about_jobs.why(error.cause, mask(error.detail))))


def bury(tx: Tx, job: Job, reason: Reason) -> None:
    tx.store.jobs.save(lifecycle.bury(job, reason, tx.now()))
    effects.tell(tx, job)
    tx.after_commit(lambda: log.warning("job %s: dead letter %s", job.key, reason))
    name = name_at(tx, job.lane)
    if reason is Reason.AGENT_REMOVED:
        _tell(tx, job, about_jobs.agent_gone(name, job.text))
    else:
        _tell(tx, job, about_jobs.set_aside(name, job.text, about_jobs.gave_up(reason)), Offer.RETRY)


def reason_for(context: Context, lane: Lane, cause: Cause, detail: str, retry_after: float = 0, host: str = "") -> str:
    """Guests get no detail: it can name paths and programs on this computer."""
    settings = context.settings()
    if settings.role(lane.contact) is Role.GUEST:
        if cause in about_jobs.FOR_THE_OWNER_TO_MEND:
            return about_jobs.FOR_THE_OWNER_TO_MEND[cause]
        detail = host = ""
    resets_at = context.now() + retry_after if retry_after > 60 else None
    spec = settings.agents_for(lane.contact).get(lane.agent_id)
    keyed_agent, is_model = spec.id if spec and spec.key_name else "", bool(spec and spec.is_model)
    detail = clip(mask(detail), _DETAIL_CHARS)
    return about_jobs.why(cause, detail, resets_at, host, keyed_agent=keyed_agent, is_model=is_model)


def _tell(tx: Tx, job: Job, text: str, offer: Offer = Offer.NOTHING) -> None:
    if tx.settings().role(job.contact):
        tx.post(Reply.of(job.lane, ReplyKind.NOTICE, text))
        if offer:
            tx.store.contacts.update(job.contact, offer=offer)


def _steered_into(context: Context, job: Job) -> list[Job]:
    joined = context.store.jobs.joined_to(job.key)
    return [each for each in joined if lifecycle.phase(each) is lifecycle.Phase.STEERED]


def _for_status(context: Context, job: Job, error: AgentError) -> str:
    """Agents echo the prompt in their errors, and `status` shows errors."""
    store, detail = context.store, clip(mask(error.detail), _DETAIL_CHARS)
    if error.cause not in _OUR_OWN_DETAIL:
        history = store.turns.history(store.conversations.get(job.conversation_id)) if job.conversation_id else []
        said = (job.text, job.quoted, *(text for turn in history for text in (turn.user, turn.assistant)))
        for private in (*said, *(each.text for each in _steered_into(context, job))):
            detail = without_echoes(detail, private)
    return printable(well_formed(str(AgentError(error.outcome, error.cause, detail))))
