"""A job's life as a table of states, and the retry policy. No I/O."""

from enum import Enum, auto
from typing import Any

from exf_weixin.base.errors import Cause, Outcome
from exf_weixin.config import Config
from exf_weixin.model import Invoke, Job, Reason, Status

MAX_BACKOFF_SECONDS = 60
QUICK_RETRIES = 2  # after these, an answer may be long in coming
_AFTER_A_LIMIT_SECONDS = 180  # the service's clock may be behind ours
_LONGEST_PAUSE_SECONDS = 3600  # that a server can ask for
_WAITS_FOR_THE_DESK = (Cause.OPEN_ELSEWHERE.code, Cause.STOPPED_AT_DESK.code, Cause.WRITER_BUSY.code)
_WAITS_FOR_MONEY = (Cause.NO_BALANCE.code, Cause.FREE_QUOTA_SPENT.code)
_MAY_ASK_FOR_A_PAUSE = (Cause.RATE_LIMITED.code, Cause.USAGE_LIMIT.code, Cause.SERVER_ERROR.code)


class Phase(Enum):
    WAITING = auto()  # certainly not started
    CALLING = auto()  # the prompt may be reaching the agent
    STEERED = auto()  # its words may be entering another job's turn
    ACCEPTED = auto()  # the agent has it, under a task id
    HELD = auto()  # it may have run, so a person must decide
    DEAD = auto()
    DISCARDED = auto()
    DONE = auto()
    CANCELLED = auto()


class Move(Enum):
    START = auto()
    STEER = auto()
    ACCEPT = auto()
    ANSWER = auto()
    MISS = auto()  # the words certainly did not reach the agent
    LOSE_TRACK = auto()  # they may have
    BURY = auto()
    CANCEL = auto()
    RETRY = auto()  # this and the next two are made only at a person's word
    ATTACH = auto()
    DISCARD = auto()


_ENDINGS = {Move.ANSWER: Phase.DONE, Move.BURY: Phase.DEAD, Move.CANCEL: Phase.CANCELLED}
_REPAIRS = {Move.RETRY: Phase.WAITING, Move.ATTACH: Phase.ACCEPTED, Move.DISCARD: Phase.DISCARDED}

NEXT: dict[Phase, dict[Move, Phase]] = {
    # An agent with no side effects answers, or fails, without ever being marked as called.
    Phase.WAITING: {
        Move.START: Phase.CALLING,
        Move.STEER: Phase.STEERED,
        Move.MISS: Phase.WAITING,
        Move.LOSE_TRACK: Phase.WAITING,
        Move.RETRY: Phase.WAITING,
        Move.DISCARD: Phase.DISCARDED,
        **_ENDINGS,
    },
    Phase.CALLING: {Move.ACCEPT: Phase.ACCEPTED, Move.MISS: Phase.WAITING, Move.LOSE_TRACK: Phase.HELD, **_ENDINGS},
    Phase.STEERED: {Move.MISS: Phase.WAITING, Move.LOSE_TRACK: Phase.HELD, **_ENDINGS},
    Phase.ACCEPTED: {
        Move.MISS: Phase.ACCEPTED,
        Move.LOSE_TRACK: Phase.ACCEPTED,
        Move.ATTACH: Phase.ACCEPTED,
        Move.DISCARD: Phase.DISCARDED,
        **_ENDINGS,
    },
    Phase.HELD: {Move.BURY: Phase.DEAD, **_REPAIRS},
    Phase.DEAD: {Move.CANCEL: Phase.CANCELLED, **_REPAIRS},  # its writer can take back words that were only kept
    Phase.DISCARDED: {},
    Phase.DONE: {},
    Phase.CANCELLED: {},
}

# How each phase is stored. Where no `invoke` is given, the job keeps the one that it ended with.
_COLUMNS: dict[Phase, dict[str, Any]] = {
    Phase.WAITING: {"status": Status.QUEUED, "invoke": Invoke.NEW, "joined": None},
    Phase.CALLING: {"status": Status.QUEUED, "invoke": Invoke.CALLING},
    Phase.STEERED: {"status": Status.QUEUED, "invoke": Invoke.STEERED},
    Phase.ACCEPTED: {"status": Status.QUEUED, "invoke": Invoke.ACCEPTED, "joined": None},
    Phase.HELD: {"status": Status.HELD, "invoke": Invoke.UNCERTAIN},
    Phase.DEAD: {"status": Status.DEAD},
    Phase.DISCARDED: {"status": Status.DISCARDED},
    Phase.DONE: {"status": Status.DONE},
    Phase.CANCELLED: {"status": Status.CANCELLED},
}
_UNDER_WAY = {Invoke.CALLING: Phase.CALLING, Invoke.STEERED: Phase.STEERED, Invoke.ACCEPTED: Phase.ACCEPTED}


class IllegalMove(Exception):
    pass


def phase(job: Job) -> Phase:
    return _UNDER_WAY.get(job.invoke, Phase.WAITING) if job.status is Status.QUEUED else Phase[job.status.name]


def _move(job: Job, move: Move, **changes: Any) -> Job:
    if not (target := NEXT[phase(job)].get(move)):
        raise IllegalMove(f"{move.name} from {phase(job).name}")
    return job._replace(**{"next_retry_at": None, "resets_at": None, **_COLUMNS[target], **changes})


def start(job: Job) -> Job:
    return _move(job, Move.START)


def steer(job: Job, into: str) -> Job:
    return _move(job, Move.STEER, joined=into)


def miss(job: Job) -> Job:
    """For words that came too late for the turn that they were to enter. That is no failure."""
    return _move(job, Move.MISS)


def accept(job: Job, task_id: str) -> Job:
    return _move(job, Move.ACCEPT, task_id=task_id, attempts=0, last_error=None, cause=None)


def answer(job: Job, now: float) -> Job:
    return _move(job, Move.ANSWER, last_error=None, cause=None, ended_at=now)


def cancel(job: Job, now: float) -> Job:
    return _move(job, Move.CANCEL, reason=None, ended_at=now)


def bury(job: Job, reason: Reason, now: float) -> Job:
    return _move(job, Move.BURY, reason=reason, ended_at=now)


def discard(job: Job, now: float) -> Job:
    reason, ended_at = (job.reason, job.ended_at) if job.reason else (Reason.DISCARDED, now)
    return _move(job, Move.DISCARD, reason=reason, ended_at=ended_at)


def retry(job: Job, now: float) -> Job:
    """A task that the agent accepted is only read again."""
    return attach(job, job.task_id, now) if job.task_id else _requeue(job, Move.RETRY, now)


def attach(job: Job, task_id: str, now: float) -> Job:
    return _requeue(job._replace(task_id=task_id), Move.ATTACH, now)


def _requeue(job: Job, move: Move, now: float) -> Job:
    job = job._replace(attempts=0, last_error=None, cause=None, auto=False, goes_on=False)
    return _move(job, move, reason=None, ended_at=None, queued_at=now, dismissed=False)


def lose_track(job: Job, now: float) -> Job:
    job = _move(job, Move.LOSE_TRACK)
    return job._replace(ended_at=now) if job.status is Status.HELD else job


def fail(job: Job, outcome: Outcome, error: str, policy: Config, now: float, retry_after: float = 0) -> Job:
    """What a failed attempt leads to: another one later, a dead letter, or a wait for a person."""
    job = _move(job, Move.MISS) if outcome in (Outcome.NOT_STARTED, Outcome.REJECTED) else lose_track(job, now)
    job = job._replace(attempts=job.attempts + 1, last_error=error)
    if outcome is Outcome.REJECTED:
        return bury(job, Reason.REJECTED, now)._replace(invoke=Invoke.REJECTED, task_id=None)
    if job.status is Status.HELD:
        return job
    pause = max(backoff(job.attempts), min(retry_after, _LONGEST_PAUSE_SECONDS))
    job = job._replace(invoke=Invoke.ACCEPTED if job.task_id else Invoke.FAILED, next_retry_at=now + pause)
    reason = exhausted(job, policy, now)
    return bury(job, reason, now) if reason else job


def go_on_after_the_limit(held: Job) -> Job:
    """It stays held until then, so that any other decision about it replaces this one."""
    return held._replace(next_retry_at=(held.resets_at or 0) + _AFTER_A_LIMIT_SECONDS)


def share_fate(steered: Job, failed: Job, now: float) -> Job:
    """Words that entered a turn are held, set aside or run again with that turn's job."""
    if failed.status is Status.HELD:
        return lose_track(steered, now)
    if failed.reason:
        return bury(steered, failed.reason, now)
    return steered if failed.goes_on else miss(steered)


def exhausted(job: Job, policy: Config, now: float) -> Reason | None:
    """Only a job that has failed can run out: waiting its turn, however long, is no failure."""
    waits_for_a_person = job.cause in (*_WAITS_FOR_THE_DESK, *_WAITS_FOR_MONEY)
    if job.attempts >= policy.pending_max_attempts and not waits_for_a_person:
        return Reason.MAX_ATTEMPTS
    if job.attempts and now - job.queued_at >= policy.pending_max_age_hours * 3600:
        return Reason.MAX_AGE
    return None


def backoff(failures: int) -> float:
    return float(min(2 ** min(failures - 1, 10), MAX_BACKOFF_SECONDS))


def wait_before(job: Job, now: float) -> float:
    """Seconds until the next attempt. A clock that was set back cannot stretch them past the longest pause."""
    if job.next_retry_at is None:
        return 0
    seconds = job.next_retry_at - now
    longest = _LONGEST_PAUSE_SECONDS if job.cause in _MAY_ASK_FOR_A_PAUSE else MAX_BACKOFF_SECONDS
    return max(0, seconds) if seconds <= longest else backoff(job.attempts)
