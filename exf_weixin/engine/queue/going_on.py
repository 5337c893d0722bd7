"""Going on with a turn that broke off: in its own session, and without its words being sent again."""

from exf_weixin.base.errors import Cause
from exf_weixin.engine.conversations import finding, names
from exf_weixin.engine.core.context import Context, Tx
from exf_weixin.engine.queue import lifecycle
from exf_weixin.model import Ending, Job, Lane, Origin, Reason, Report, Role, Status, TurnRecord
from exf_weixin.phrases import about_going_on

# The turn was sound, and something outside it gave way.
_PASSING = {cause.code for cause in (Cause.USAGE_LIMIT, Cause.RATE_LIMITED, Cause.SERVER_ERROR, Cause.NO_BALANCE)}


def turn_of(context: Context, job: Job) -> TurnRecord | None:
    """The job's turn, if that is its conversation's latest and has a session to go on in."""
    settings, conversations = context.settings(), context.store.conversations
    turn = context.store.turns.latest(job.lane)
    if not turn or turn.job_key != job.key or settings.role(job.contact) is not Role.OWNER:
        return None
    conversation = conversations.get(turn.conversation_id)
    spec = settings.agent_of(conversation)
    return turn if spec and spec.local and conversation.session_id else None


def broken_off(context: Context, lane: Lane) -> Job | None:
    """The job of the lane's latest turn, if one can go on with that."""
    turn = context.store.turns.latest(lane)
    job = context.store.jobs.get(turn.job_key) if turn and turn.job_key else None
    if not turn or not job or not turn_of(context, job):
        return None
    if job.status is Status.HELD:
        return None if _may_wake_another_task(context, job, turn) else job
    can_resume = job.reason is Reason.LAPSED or (job.reason is Reason.REJECTED and job.cause in _PASSING)
    current = context.store.conversations.current(lane)
    is_latest = current and current.id == job.conversation_id and not context.store.jobs.head(lane)
    return job if job.status is Status.DEAD and can_resume and is_latest else None


def _may_wake_another_task(context: Context, job: Job, turn: TurnRecord) -> bool:
    """If its words never arrived, the agent would go on with an earlier task that was stopped or given up."""
    if job.goes_on or waits_for_a_limit(job) or shows_work(turn.report):
        return False
    before = context.store.turns.of_the_job_before(turn)
    return bool(before and before.ending is not Ending.FINISHED)


def go_on(tx: Tx, job: Job, *, keeps_grant: bool = False) -> str:
    """Words that were steered into the turn stay a part of it. Returns what the owner must be told of those, if any.

    Claude and Codex keep such words in memory until their current step ends, so the session may lack them.
    """
    jobs, now = tx.store.jobs, tx.now()
    _, *steered = jobs.with_its_turn(job)
    keeps_grant = keeps_grant and not jobs.next_to_steer(job.lane)  # words written during the wait steer the turn
    jobs.save(lifecycle.retry(job, now)._replace(goes_on=True, auto=job.auto and keeps_grant))
    for each in steered:
        jobs.save(lifecycle.steer(lifecycle.retry(each, now), job.key))
    names.claim(tx, tx.store.conversations.get(job.conversation_id or 0))
    tx.wake(job.lane)
    return about_going_on.may_have_missed([each.text for each in steered])


def how_to(context: Context, job: Job) -> str:
    """For a notice: what the turn had done, and the words that go on with it. Empty if none do."""
    if not broken_off(context, job.lane) or not (turn := turn_of(context, job)):
        return ""
    if job.origin is Origin.SCHEDULE:  # its name passes to the schedule's next run
        return about_going_on.done_so_far(turn.report) + about_going_on.HOW_TO_BY_QUOTING
    is_current = finding.current(context, context.store.contacts.get(job.contact)) == job.lane
    name = "" if is_current else names.name_at(context, job.lane)
    return about_going_on.done_so_far(turn.report) + about_going_on.how_to(name)


def waits_for_a_limit(job: Job) -> bool:
    """Its owner is being asked what to do, or has said that it is to go on when the limit ends."""
    return job.status is Status.HELD and job.resets_at is not None


def asks_about_a_limit(job: Job) -> bool:
    return waits_for_a_limit(job) and job.next_retry_at is None


def shows_work(report: Report) -> bool:
    """Then the turn's words have certainly reached its agent."""
    return bool(report.steps or report.plan or report.granted or report.not_granted)
