"""One agent's task for another. It is a job like any other, and its answer goes back to the turn that asked.

A task belongs to its asker's job, so an asker that is retried finds the tasks that it gave before.
"""

import uuid
from functools import partial

from exf_weixin.agents.spec import AgentSpec
from exf_weixin.base.errors import UserError
from exf_weixin.base.setting_rules import plain_alias
from exf_weixin.base.text import fold
from exf_weixin.engine.conversations import opening
from exf_weixin.engine.core import workspaces
from exf_weixin.engine.core.context import Context, Tx
from exf_weixin.engine.queue import entrance
from exf_weixin.engine.tools.call import Call
from exf_weixin.engine.turns.scope import TurnScope
from exf_weixin.model import Conversation, Invoke, Job, Origin, Question, Reply, ReplyKind, Result, Role, Status, Topic
from exf_weixin.phrases import about_team, for_agents

MOST_LEVELS = 2
MOST_TASKS = 5


async def ask_agent(call: Call, name: str, text: str) -> Result:
    """Raises UserError, in words for the agent that asked."""
    core, turn, job = call.core, call.turn, call.job
    may_be_misled = call.spec.is_model and call.holds_foreign_text
    if may_be_misled:
        call.refuse_a_guest()
    teammate, calls, role = _teammate(core, job, name), turn.calls, core.settings().role(job.contact)
    if calls.task_count >= MOST_TASKS:
        raise UserError("too_many", f"The limit is {MOST_TASKS} tasks for teammates in one turn. Do the rest yourself.")
    calls.task_count += 1
    if role is Role.SCRIPT:
        raise UserError("no_answer", "This needs the user's yes, and a script runs this turn. Do it yourself.")
    earlier = _earlier_tasks(core, turn, job, teammate)
    same = next((task for task in reversed(earlier) if _is_same(task.text, text)), None)
    if same and same.status is Status.DONE and core.store.changes.any_undone((job.key, same.key), same.queued_at):
        await call.require_yes(Question(Topic.DELEGATION, about_team.task_for(teammate.alias), about_team.undone(text)))
        same = None  # its answer would tell of work that may be gone
    elif same and same.status in (Status.QUEUED, Status.DONE):
        pass  # it gets that task's answer, and nothing runs again
    elif in_doubt := [same] if same else [each for each in earlier if not _is_awaited_here(each, turn)]:
        detail = about_team.after_earlier(text, [(task.text, task.status) for task in in_doubt], is_same=bool(same))
        await call.require_yes(Question(Topic.DELEGATION, about_team.task_for(teammate.alias), detail))
    elif may_be_misled or not (role is Role.OWNER and teammate.id in calls.named):
        await call.require_yes(Question(Topic.DELEGATION, about_team.task_for(teammate.alias), text))
    try:
        key = await core.commit(partial(_give, call, teammate, text, same))
    except entrance.QueueFull:
        raise UserError("queue_full", "Too many messages wait. Try later.") from None
    calls.tasks.add(key)
    task, answer = await call.results.of(key)
    if task.status in (Status.DONE, Status.DEAD) and task.invoke is not Invoke.UNCERTAIN:
        calls.outcomes[key] = task.status
    result = _result(teammate, task, answer)
    calls.heard.append(key)
    if turn.recording:
        turn.recording.helpers.add(task.lane)
    its_turn = core.store.turns.latest(task.lane)
    return Result(result, is_untrusted=bool(its_turn and its_turn.took_in_text))


def _earlier_tasks(context: Context, turn: TurnScope, job: Job, teammate: AgentSpec) -> list[Job]:
    """The job's tasks for this teammate, but for those whose fate this very turn has learned for certain."""
    tasks, known = context.store.jobs.asked_by(job.key), turn.calls.outcomes
    return [task for task in tasks if task.agent_id == teammate.id and known.get(task.key) is not task.status]


def _is_awaited_here(task: Job, turn: TurnScope) -> bool:
    return task.key in turn.calls.tasks and task.status is Status.QUEUED


def _is_same(one: str, other: str) -> bool:
    return one.split() == other.split()


def _give(call: Call, teammate: AgentSpec, text: str, same: Job | None, tx: Tx) -> str:
    """Returns the task's key. The earlier one may have been retried while the owner was being asked."""
    turn, job = call.turn, call.job
    call.require_its_turn()
    jobs = tx.store.jobs
    task = jobs.get(same.key) if same else None
    if task and task.status is Status.DONE:
        return task.key
    if task and task.status in (Status.QUEUED, Status.HELD, Status.DEAD):
        jobs.set_awaited(task.key, True)
        if task.status is not Status.QUEUED:
            entrance.requeue(tx, task)
        return task.key
    is_owner, key = tx.settings().role(job.contact) is Role.OWNER, f"task-{uuid.uuid4().hex[:12]}"
    cwd = for_agents.directory(turn.conversation.host, turn.conversation.cwd, [teammate.host])
    framing = for_agents.task_from(turn.asker.name, cwd if is_owner else "")
    conversation = opening.task_for(tx, job.contact, teammate, _copy_for(tx, turn.conversation, teammate))
    named = sorted(turn.calls.named)
    entrance.submit(
        tx,
        key,
        conversation,
        text,
        Origin.DELEGATION,
        quoted=framing,
        named=named,
        asker=job.key,
        quotes_foreign_text=call.holds_foreign_text,
    )
    tx.post(Reply.of(job.lane, ReplyKind.EXTRA, about_team.asked(turn.asker.name, teammate.alias, text)))
    return key


def _copy_for(context: Context, asker: Conversation, teammate: AgentSpec) -> Conversation | None:
    """A trial leaves its project alone, so a teammate of that project helps in the trial's copy."""
    conversations, usual = context.store.conversations, Conversation(cwd=teammate.cwd, host=teammate.host)
    for trial in context.store.trials.of(asker.lane.contact):
        is_its_copy = (copy := conversations.current(trial.lane)) and (copy.host, copy.cwd) == (asker.host, asker.cwd)
        if is_its_copy and workspaces.overlap(context, conversations.get(trial.source_id), usual):
            return asker
    return None


def _teammate(context: Context, job: Job, name: str) -> AgentSpec:
    agents, wanted = context.settings().agents_for(job.contact).values(), fold(plain_alias(name))
    by_alias = (spec for spec in agents if wanted in map(fold, spec.names))
    if not (teammate := next(by_alias, None) or next((spec for spec in agents if wanted == fold(spec.id)), None)):
        raise UserError(
            "unknown_agent", f"There is no such teammate. There are: {', '.join(spec.alias for spec in agents)}."
        )
    chain = [job]
    while chain[-1].asker and (asker := context.store.jobs.get(chain[-1].asker)):
        chain.append(asker)
    conversations = (context.store.conversations.get(each.conversation_id or 0) for each in chain)
    if teammate.id in (each.lane.agent_id for each in conversations if not each.program):
        raise UserError("circle", f"That would go in a circle: {teammate.alias} is you, or is waiting for your answer.")
    if len(chain) > MOST_LEVELS:
        raise UserError("too_deep", f"The limit is {MOST_LEVELS} levels of asking. Do it yourself.")
    return teammate


def _result(teammate: AgentSpec, task: Job, answer: str | None) -> str:
    if task.status is Status.DONE and answer is None:  # release 2.0.0 kept no answer that had gone to the phone
        return f"{teammate.alias} has done this, and the user has its answer, which is no longer stored."
    if task.status is Status.DONE:
        return answer or f"{teammate.alias} finished without a word."
    if task.status is Status.HELD:
        raise UserError(
            "held", f"{teammate.alias} broke off, and may have done a part. The user was told: do not ask again."
        )
    raise UserError(
        "failed", f"{teammate.alias} gave no answer: {task.cause or task.reason or task.status}. The user knows."
    )
