"""Commands about a contact's own running and waiting messages."""

import asyncio
from collections import defaultdict

from exf_weixin.chat.arguments import ALL, plain
from exf_weixin.chat.message import Message
from exf_weixin.chat.services import Services
from exf_weixin.chat.table import command, misuse
from exf_weixin.model import Invoke, Job, Lane, Status
from exf_weixin.phrases import about_commands
from exf_weixin.queue import lifecycle


def _by_agent(message: Message) -> dict[str, list[Job]]:
    lanes = defaultdict(list)
    for job in message.store.jobs.live_of(message.sender):
        lanes[job.agent_id].append(job)
    return lanes


@command(
    "status",
    words=("查状态",),
    daily=True,
    help="看进度",
    manual="What runs, waits or is held",
)
def status(message: Message, argument: str, services: Services) -> None:
    store, lanes = message.store, _by_agent(message)
    lines = [
        about_commands.status_lane(message.settings.alias(id), _progress(jobs[0], services), len(jobs) - 1)
        for id, jobs in lanes.items()
    ]
    requests = [request.number for request in store.approvals.open_for(message.sender)]
    dead = store.jobs.count_retriable(message.sender) - sum(jobs[0].status is Status.HELD for jobs in lanes.values())
    current = message.current.alias if message.current else None
    message.say(about_commands.status(current, lines, requests, dead, store.drafts.size(message.sender)))


def _progress(job: Job, services: Services) -> str:
    if job.status is Status.HELD:
        return about_commands.status_held(job.text)
    if (attempt := services.lanes.attempt(job.lane)) and attempt.job.key == job.key:
        seconds = asyncio.get_running_loop().time() - attempt.started_at
        return about_commands.status_running(job.text, seconds, attempt.last_step)
    return about_commands.status_waiting(job.text, job.attempts)


@command(
    "cancel",
    "[ALIAS] [all]",
    slashes=("/acp-cancel",),
    daily=True,
    help="停止当前任务",
    manual="Stop the running turn; with `all`, drop the waiting ones too. ExFlower cannot be stopped: we only stop "
    "waiting for its answer.",
)
def cancel(message: Message, argument: str, services: Services) -> None:
    store = message.store
    if not argument and store.drafts.size(message.sender) is not None:
        store.drafts.take(message.sender)
        store.attachments.claim(message.sender)
        message.say(about_commands.DRAFT_DROPPED)
        return
    first, _, after = argument.partition(" ")
    all_first = plain(first) in ALL
    spec, rest = message.agent_and_rest(after.strip() if all_first else argument)
    if plain(rest) not in ("", *ALL):
        raise misuse("cancel")
    lanes = _by_agent(message)
    jobs = lanes.pop(spec.id, [])
    doomed = [job for job in (jobs if all_first or plain(rest) else jobs[:1]) if job.status is Status.QUEUED]
    if not doomed:
        busy = [message.settings.alias(id) for id, others in lanes.items() if others[0].status is Status.QUEUED]
        message.say(about_commands.nothing_to_cancel(spec.alias, busy, held=bool(jobs)))
        return
    for job in doomed:
        store.jobs.save(lifecycle.cancel(job, message.core.now()))
    message.wake(Lane(message.sender, spec.id))
    runs_on = spec.has_task_ids and doomed[0].invoke in (Invoke.CALLING, Invoke.ACCEPTED)
    message.say(about_commands.cancelled(spec.alias, len(doomed), runs_on=runs_on))
