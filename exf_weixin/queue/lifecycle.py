"""A job's life as a table of legal moves, and the retry policy. No I/O."""

from enum import Enum, auto
from typing import Any

from exf_weixin.config import Config
from exf_weixin.errors import Outcome
from exf_weixin.model import Invoke, Job, Reason, Status

MAX_BACKOFF_SECONDS = 60


class Phase(Enum):
    WAITING = auto()  # certainly not started
    CALLING = auto()  # the prompt may be reaching the agent
    ACCEPTED = auto()  # the agent has it, under a task id
    HELD = auto()
    DEAD = auto()
    DISCARDED = auto()
    FINISHED = auto()


class Move(Enum):
    START = auto()
    ACCEPT = auto()
    ANSWER = auto()
    FAIL = auto()
    HOLD = auto()
    BURY = auto()
    CANCEL = auto()
    RETRY = auto()  # this and the next two are made only at a person's word
    ATTACH = auto()
    DISCARD = auto()


LEGAL: dict[Phase, set[Move]] = {
    # An agent with no side effects answers without ever being marked as called.
    Phase.WAITING: {Move.START, Move.ANSWER, Move.FAIL, Move.BURY, Move.CANCEL, Move.RETRY, Move.DISCARD},
    Phase.CALLING: {Move.ACCEPT, Move.ANSWER, Move.FAIL, Move.HOLD, Move.BURY, Move.CANCEL},
    Phase.ACCEPTED: {Move.ANSWER, Move.FAIL, Move.BURY, Move.CANCEL, Move.RETRY, Move.ATTACH, Move.DISCARD},
    Phase.HELD: {Move.BURY, Move.RETRY, Move.ATTACH, Move.DISCARD},
    Phase.DEAD: {Move.RETRY, Move.ATTACH, Move.DISCARD},
    Phase.DISCARDED: set(),
    Phase.FINISHED: set(),
}


class IllegalMove(Exception):
    pass


def phase(job: Job) -> Phase:
    if job.status is Status.QUEUED:
        return {Invoke.CALLING: Phase.CALLING, Invoke.ACCEPTED: Phase.ACCEPTED}.get(job.invoke, Phase.WAITING)
    ended = {Status.HELD: Phase.HELD, Status.DEAD: Phase.DEAD, Status.DISCARDED: Phase.DISCARDED}
    return ended.get(job.status, Phase.FINISHED)


def _move(job: Job, move: Move, **changes: Any) -> Job:
    if move not in LEGAL[phase(job)]:
        raise IllegalMove(f"{move.name} from {phase(job).name}")
    return job._replace(next_retry_at=None)._replace(**changes)


def start(job: Job) -> Job:
    return _move(job, Move.START, invoke=Invoke.CALLING)


def accept(job: Job, task_id: str) -> Job:
    return _move(job, Move.ACCEPT, invoke=Invoke.ACCEPTED, task_id=task_id, attempts=0, last_error=None)


def answer(job: Job, now: float) -> Job:
    return _move(job, Move.ANSWER, status=Status.DONE, last_error=None, ended_at=now)


def cancel(job: Job, now: float) -> Job:
    return _move(job, Move.CANCEL, status=Status.CANCELLED, ended_at=now)


def bury(job: Job, reason: Reason, now: float) -> Job:
    return _move(job, Move.BURY, status=Status.DEAD, reason=reason, ended_at=now)


def discard(job: Job, now: float) -> Job:
    reason, ended_at = (job.reason, job.ended_at) if job.reason else (Reason.DISCARDED, now)
    return _move(job, Move.DISCARD, status=Status.DISCARDED, reason=reason, ended_at=ended_at)


def retry(job: Job, now: float) -> Job:
    """A task that the agent accepted is only read again."""
    return _requeue(job, Move.RETRY, job.task_id, now)


def attach(job: Job, task_id: str, now: float) -> Job:
    return _requeue(job, Move.ATTACH, task_id, now)


def _requeue(job: Job, move: Move, task_id: str | None, now: float) -> Job:
    afresh = {"attempts": 0, "last_error": None, "reason": None, "ended_at": None, "queued_at": now}
    invoke = Invoke.ACCEPTED if task_id else Invoke.NEW
    return _move(job, move, status=Status.QUEUED, invoke=invoke, task_id=task_id, **afresh)


def fail(job: Job, outcome: Outcome, error: str, policy: Config, now: float) -> Job:
    """What a failed attempt leads to: another one later, a dead letter, or a wait for a person."""
    job = _move(job, Move.FAIL, attempts=job.attempts + 1, last_error=error)
    if outcome is Outcome.REJECTED:
        return bury(job, Reason.REJECTED, now)._replace(invoke=Invoke.REJECTED, task_id=None)
    if phase(job) is Phase.CALLING and outcome is not Outcome.NOT_STARTED:
        return _move(job, Move.HOLD, status=Status.HELD, invoke=Invoke.UNCERTAIN, ended_at=now)
    invoke = Invoke.ACCEPTED if job.task_id else Invoke.FAILED
    job = _move(job, Move.FAIL, invoke=invoke, next_retry_at=now + backoff(job.attempts))
    reason = exhausted(job, policy, now)
    return bury(job, reason, now) if reason else job


def exhausted(job: Job, policy: Config, now: float) -> Reason | None:
    """Only a job that has failed can run out: waiting its turn, however long, is no failure."""
    if job.attempts >= policy.pending_max_attempts:
        return Reason.MAX_ATTEMPTS
    if job.attempts and now - job.queued_at >= policy.pending_max_age_hours * 3600:
        return Reason.MAX_AGE
    return None


def backoff(failures: int) -> float:
    return float(min(2 ** min(failures - 1, 10), MAX_BACKOFF_SECONDS))


def wait_before(job: Job, now: float) -> float:
    """Seconds until the next attempt. A clock that was set back cannot stretch them."""
    return 0 if job.next_retry_at is None else max(0, min(job.next_retry_at - now, backoff(job.attempts)))
