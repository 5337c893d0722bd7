"""Commands about a contact's own running and waiting messages."""

import asyncio
from collections import defaultdict

from exf_weixin.agents.desk_spec import DeskSpec
from exf_weixin.agents.spec import AgentSpec
from exf_weixin.engine.chat.arguments import ALL, plain
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.table import command, misuse
from exf_weixin.engine.conversations import opening
from exf_weixin.engine.queue import entrance
from exf_weixin.engine.terminals.session import TerminalSession
from exf_weixin.model import Invoke, Job, Lane, Origin, Status
from exf_weixin.phrases import about_commands, about_desk, about_jobs, about_turns

_STOPPED = "stopped"


def _by_lane(message: Message) -> dict[Lane, list[Job]]:
    """The chat's lanes first. A message that was steered into a turn counts as part of that turn."""
    lanes = defaultdict(list)
    for job in sorted(message.store.jobs.live_of(message.sender), key=lambda job: bool(job.track)):
        if not job.joined or job.lane not in lanes:
            lanes[job.lane].append(job)
    return lanes


@command(
    "status", words=("查状态",), daily=True, help="看进度", manual="What runs, waits or is held, and who asked whom"
)
def status(message: Message, argument: str, services: Services) -> None:
    store, settings, lines = message.store, message.settings, []
    for lane, (head, *behind) in _by_lane(message).items():
        asker = store.jobs.get(head.asker) if head.asker else None
        name = settings.label(*lane[1:]) if head.origin is Origin.SCHEDULE else settings.alias(lane.agent_id)
        sent_by = settings.alias(asker.agent_id) if asker else ""
        lines.append(about_commands.status_lane(name, _progress(message, head, services), len(behind), sent_by))
    questions = [open.number for open in services.questions.open_for(message.sender)]
    current, dead = message.current.alias if message.current else None, store.jobs.count_set_aside(message.sender)
    text = about_commands.status(current, lines, questions, dead, store.drafts.size(message.sender))
    message.say(text)


def _progress(message: Message, job: Job, services: Services) -> str:
    if job.status is Status.HELD:
        return about_commands.status_held(job.text)
    if (attempt := services.lanes.attempt(job.lane)) and attempt.job.key == job.key:
        seconds = asyncio.get_running_loop().time() - attempt.started_at
        return about_commands.status_running(job.text, seconds, attempt.last_step if message.is_owner else "")
    return about_commands.status_waiting(job.text, job.attempts)


@command(
    "log",
    "[ALIAS]",
    owner_only=True,
    help="看这一轮做了哪些步骤、同意过什么",
    manual="The steps of the running or last turn, and what was granted",
)
def log(message: Message, argument: str, services: Services) -> None:
    spec, rest = message.agent_and_rest(argument)
    if plain(rest):
        raise message.unknown(argument)
    lanes = [lane for lane in _by_lane(message) if lane.agent_id == spec.id]
    attempt = next(filter(None, map(services.lanes.attempt, lanes)), None)
    report = attempt.report() if attempt else message.store.reports.last(message.sender, spec.id)
    message.say(
        about_turns.log(spec.alias, report, running=bool(attempt)) if report else about_turns.no_log(spec.alias)
    )


@command("later", "TEXT", help="等这一轮做完再发，不插话", manual="A message that waits for the running turn's end")
def later(message: Message, argument: str, services: Services) -> None:
    if not argument:
        raise misuse("later")
    message.route(argument, message.quoted.context, later=True, addressed=message.mentioned)
    for agent_id in message.sent_to:
        lane = Lane(message.sender, agent_id)
        if message.store.jobs.count_in(lane) > 1 and not message.store.jobs.is_held(lane):
            message.say(about_turns.later(message.settings.alias(agent_id)))


def _working_at_desk(message: Message, spec: AgentSpec, services: Services) -> TerminalSession | None:
    """The agent's session, if a turn that was started in its terminal is running."""
    held = (
        spec.session_id
        if isinstance(spec, DeskSpec)
        else opening.current(message.store, message.sender, spec).session_id
    )
    found = services.desk.reachable().get(held or "") if message.is_owner else None
    return found if found and found.busy_since is not None else None


def _has_a_turn(message: Message, services: Services) -> bool:
    """Otherwise 算了 is just something that people say."""
    agent_ids = message.mentioned or (message.quoted.agent_id or (message.current.id if message.current else None),)
    if message.in_draft:
        return False
    match message.store.contacts.menu(message.sender, _STOPPED):
        case [agent_id, at] if agent_id in agent_ids and message.incoming.written_at < at <= message.core.now():
            return True  # 停, said twice while the turn still ran
    specs = filter(None, (message.settings.agent(message.sender, id or "") for id in agent_ids))
    return any(_working_at_desk(message, spec, services) for spec in specs) or any(
        job.agent_id in agent_ids and job.status is Status.QUEUED and job.origin is not Origin.SCHEDULE
        for job in message.store.jobs.live_of(message.sender)
    )


@command(
    "cancel",
    "[ALIAS] [all]",
    slashes=("/stop", "/acp-cancel"),
    words=("停", "停止", "取消", "算了", "停下", "停一下", "停停", "停停停"),
    when=_has_a_turn,
    daily=True,
    help="停止当前任务，说「停」也行",
    manual="Stop the running turn and its teammates' tasks; with `all`, drop the waiting ones too. The words count "
    "only while that agent has a turn. ExFlower cannot be stopped: we only stop waiting for its answer.",
)
def cancel(message: Message, argument: str, services: Services) -> None:
    store = message.store
    if not argument and not message.addressed and message.in_draft:
        store.drafts.take(message.sender)
        store.attachments.claim(message.sender)
        message.say(about_commands.DRAFT_DROPPED)
        return
    first, _, after = argument.partition(" ")
    all_first = plain(first) in ALL
    spec, rest = message.agent_and_rest(after.strip() if all_first else argument)
    if plain(rest) not in ("", *ALL):
        raise misuse("cancel")
    lanes = _by_lane(message)
    own = [jobs for lane, jobs in lanes.items() if lane.agent_id == spec.id]
    wanted = [job for jobs in own for job in (jobs if all_first or plain(rest) else jobs[:1])]
    doomed = [job for job in wanted if job.status is Status.QUEUED][: None if all_first or plain(rest) else 1]
    if not doomed and (at_desk := _working_at_desk(message, spec, services)) and (way_in := at_desk.way_in):
        store.after_commit(lambda: services.desk.tasks.spawn(way_in.abort(at_desk.spec.session_id)))
        message.say(about_jobs.warning(spec.alias, about_desk.STOPPED))
        return
    if not doomed:
        busy = [
            message.settings.alias(lane.agent_id) for lane, jobs in lanes.items() if jobs[0].status is Status.QUEUED
        ]
        message.say(about_commands.nothing_to_cancel(spec.alias, busy, held=bool(own)))
        return
    count = sum(entrance.cancel(message.core, job) for job in doomed)
    store.contacts.set_menu(message.sender, _STOPPED, [spec.id, message.core.now()])
    left = 0 if store.jobs.is_held(doomed[0].lane) else store.jobs.count_in(doomed[0].lane)
    runs_on = spec.has_task_ids and doomed[0].invoke in (Invoke.CALLING, Invoke.ACCEPTED)
    message.say(about_commands.cancelled(spec.alias, count, left, runs_on=runs_on))
