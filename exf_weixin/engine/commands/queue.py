"""Commands about a contact's own running, waiting and failed messages."""

import asyncio
from collections import defaultdict

from exf_weixin import phrases
from exf_weixin.engine import lifecycle, operator
from exf_weixin.engine.commands.parts import Parts, misuse, name_before_number
from exf_weixin.engine.speaker import Refused, Speaker
from exf_weixin.model import MAX_WAITING_PER_CONTACT, Invoke, Job, Lane, Offer, Reason, Status
from exf_weixin.routing.commands import number, plain

_MENU = "jobs"
_MENU_SIZE = 20
_RECENT_SECONDS = 86_400
_ALL = ("all", "全部")


def _by_agent(speaker: Speaker) -> dict[str, list[Job]]:
    lanes = defaultdict(list)
    for job in speaker.store.jobs.live_of(speaker.id):
        lanes[job.agent_id].append(job)
    return lanes


def status(speaker: Speaker, argument: str, parts: Parts) -> None:
    store, lanes = speaker.store, _by_agent(speaker)
    lines = [
        phrases.status_lane(speaker.settings.alias(id), _progress(jobs[0], parts), len(jobs) - 1)
        for id, jobs in lanes.items()
    ]
    requests = [request.number for request in store.approvals.open_for(speaker.id)]
    dead = store.jobs.count_retriable(speaker.id) - sum(jobs[0].status is Status.HELD for jobs in lanes.values())
    current = speaker.current.alias if speaker.current else None
    speaker.say(phrases.status(current, lines, requests, dead, store.drafts.size(speaker.id)))


def _progress(job: Job, parts: Parts) -> str:
    if job.status is Status.HELD:
        return phrases.status_held(job.text)
    if (attempt := parts.lanes.attempt(job.lane)) and attempt.job.key == job.key:
        seconds = asyncio.get_running_loop().time() - attempt.started_at
        return phrases.status_running(job.text, seconds, attempt.last_step)
    return phrases.status_waiting(job.text, job.attempts)


def cancel(speaker: Speaker, argument: str, parts: Parts) -> None:
    store = speaker.store
    if not argument and store.drafts.size(speaker.id) is not None:
        store.drafts.take(speaker.id)
        store.attachments.claim(speaker.id)
        speaker.say(phrases.DRAFT_DROPPED)
        return
    first, _, after = argument.partition(" ")
    all_first = plain(first) in _ALL
    spec, rest = speaker.agent_and_rest(after.strip() if all_first else argument)
    if plain(rest) not in ("", *_ALL):
        raise misuse("cancel")
    lanes = _by_agent(speaker)
    jobs = lanes.pop(spec.id, [])
    doomed = [job for job in (jobs if all_first or plain(rest) else jobs[:1]) if job.status is Status.QUEUED]
    if not doomed:
        busy = [speaker.settings.alias(id) for id, others in lanes.items() if others[0].status is Status.QUEUED]
        speaker.say(phrases.nothing_to_cancel(spec.alias, busy, held=bool(jobs)))
        return
    for job in doomed:
        store.jobs.save(lifecycle.cancel(job, speaker.core.now()))
    speaker.wake(Lane(speaker.id, spec.id))
    runs_on = spec.kind == "exflower" and doomed[0].invoke in (Invoke.CALLING, Invoke.ACCEPTED)
    speaker.say(phrases.cancelled(spec.alias, len(doomed), runs_on=runs_on))


def retry(speaker: Speaker, argument: str, parts: Parts) -> None:
    if speaker.is_stale:
        raise Refused("stale", phrases.STALE_COMMAND)
    candidates, rest = _narrowed(speaker, speaker.store.jobs.retriable(speaker.id, MAX_WAITING_PER_CONTACT), argument)
    if not candidates:
        raise Refused("nothing_to_retry", phrases.NOTHING_TO_RETRY)
    chosen = _recent(speaker, candidates) if plain(rest) in _ALL else _chosen(speaker, candidates, rest, "retry")
    if not chosen or any(_failed_since_written(speaker, job) for job in chosen):
        entries = _offer(speaker, candidates[-_MENU_SIZE:])
        speaker.say(phrases.retry_menu(entries, len(candidates) - len(entries)), Offer.RETRY)
        return
    possible = [job for job in chosen if job.agent_id in speaker.agents or job.reason is Reason.UNDELIVERABLE]
    if not possible:
        raise Refused("agent_removed", phrases.cannot_retry(chosen[0].text))
    room = MAX_WAITING_PER_CONTACT - speaker.store.jobs.count_live(speaker.id)
    held, dead = ([job for job in possible if job.status is wanted] for wanted in (Status.HELD, Status.DEAD))
    if not (retried := held + dead[: max(room, 0)]):
        raise Refused("queue_full", phrases.QUEUE_FULL)
    speaker.say(phrases.retrying([_shown(job) for job in retried], len(chosen) - len(retried)))
    for job in retried:
        operator.requeue(speaker.core, job.key)
        speaker.wake(job.lane)


def skip(speaker: Speaker, argument: str, parts: Parts) -> None:
    held = [job for job in speaker.store.jobs.live_of(speaker.id) if job.status is Status.HELD]
    candidates, rest = _narrowed(speaker, held, argument)
    if not candidates:
        raise Refused("nothing_to_skip", phrases.NOTHING_TO_SKIP)
    chosen = _chosen(speaker, candidates, rest, "skip")
    if not chosen:
        speaker.say(phrases.skip_menu(_offer(speaker, candidates)), Offer.RETRY)
    for job in chosen:
        speaker.store.jobs.save(lifecycle.bury(job, Reason.SKIPPED, speaker.core.now()))
        speaker.wake(job.lane)
        speaker.say(phrases.skipped(job.text))


def _narrowed(speaker: Speaker, jobs: list[Job], argument: str) -> tuple[list[Job], str]:
    """The jobs that the sender can have meant: all, or those of the agent that they name."""
    agent_id, rest = name_before_number(speaker, argument)
    return [job for job in jobs if agent_id in (None, job.agent_id)], rest


def _chosen(speaker: Speaker, candidates: list[Job], argument: str, command: str) -> list[Job]:
    """Empty when the list must be shown. A number means what it meant in the last list, whatever has changed since."""
    if not plain(argument):
        return candidates if len(candidates) == 1 else []
    if (position := number(argument)) is None:
        raise misuse(command)
    menu = speaker.store.contacts.menu(speaker.id, _MENU) or [job.key for job in candidates[-_MENU_SIZE:]]
    key = menu[position - 1] if 1 <= position <= len(menu) else None
    return [job for job in candidates if job.key == key]


def _recent(speaker: Speaker, candidates: list[Job]) -> list[Job]:
    """What `all` means: not what they chose to skip, nor an old dead letter that they have not been shown again."""
    listed, since = speaker.store.contacts.menu(speaker.id, _MENU), speaker.core.now() - _RECENT_SECONDS
    return [
        job
        for job in candidates
        if job.reason is not Reason.SKIPPED and (not job.reason or (job.ended_at or 0) > since or job.key in listed)
    ]


def _failed_since_written(speaker: Speaker, job: Job) -> bool:
    """Then the sender cannot have meant it. A time in the future only shows that the clock was set back."""
    return speaker.message.written_at < (job.ended_at or 0) <= speaker.core.now()


def _offer(speaker: Speaker, jobs: list[Job]) -> list[str]:
    speaker.store.contacts.set_menu(speaker.id, _MENU, [job.key for job in jobs])
    return [phrases.retry_entry(speaker.settings.alias(job.agent_id), _shown(job), job.reason) for job in jobs]


def _shown(job: Job) -> str:
    """Words that WeChat refused would get this reply refused too."""
    return "" if job.reason is Reason.UNDELIVERABLE else job.text
