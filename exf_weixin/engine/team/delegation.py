"""One agent's task for another. It is a job like any other, and its answer goes back to the turn that asked."""

import uuid

from exf_weixin.agents.spec import AgentSpec
from exf_weixin.base.errors import UserError
from exf_weixin.base.setting_rules import plain_alias
from exf_weixin.base.text import fold
from exf_weixin.engine.core.context import Core
from exf_weixin.engine.lanes.attempts import Attempt
from exf_weixin.engine.lanes.results import Results
from exf_weixin.engine.queue import entrance
from exf_weixin.model import Job, Lane, Origin, Question, Reply, ReplyKind, Role, Status, Topic, Verdict
from exf_weixin.phrases import about_team, for_agents

MOST_LEVELS = 2
MOST_TASKS = 5


async def ask_agent(core: Core, results: Results, turn: Attempt, name: str, text: str) -> str:
    """Raises UserError, in words for the agent that asked."""
    contact, teammate = turn.job.contact, _teammate(core, turn.job, name)
    if turn.task_count >= MOST_TASKS:
        raise UserError("too_many", f"The limit is {MOST_TASKS} tasks for teammates in one turn. Do the rest yourself.")
    turn.task_count += 1
    is_owner = core.settings().role(contact) is Role.OWNER
    if core.settings().role(contact) is Role.SCRIPT:
        raise UserError("no_answer", "This needs the user's yes, and a script runs this turn. Do it yourself.")
    if not (is_owner and teammate.id in turn.steering.named):
        await require_yes(turn, Question(Topic.DELEGATION, about_team.task_for(teammate.alias), text))
    key = f"task-{uuid.uuid4().hex[:12]}"

    def submit() -> None:
        if not turn.still_wanted():
            raise UserError("no_turn", "The turn has ended.")
        context = for_agents.task_from(turn.spec.alias, (turn.directory or "") if is_owner else "")
        lane = Lane(contact, teammate.id, f"{Origin.DELEGATION}:{key}")
        entrance.submit(
            core,
            key,
            lane,
            text,
            Origin.DELEGATION,
            quoted=context,
            named=sorted(turn.steering.named),
            asker=turn.job.key,
        )
        core.post(
            Reply(contact, ReplyKind.NOTICE, about_team.asked(turn.spec.alias, teammate.alias, text), turn.spec.id)
        )

    try:
        await core.commit(submit)
    except entrance.QueueFull:
        raise UserError("queue_full", "Too many messages wait. Try later.") from None
    result = _result(teammate, *await results.of(key))
    turn.tasks_heard.append(key)
    return result


async def require_yes(turn: Attempt, question: Question) -> None:
    decision = await turn.ask(question._replace(takes_reason=True))
    if decision.verdict is Verdict.NO:
        raise UserError("denied", f"The user said no. {decision.text}".strip())
    if decision.verdict is not Verdict.YES:
        raise UserError("no_answer", "The user did not answer, so nothing was done.")


def _teammate(core: Core, job: Job, name: str) -> AgentSpec:
    agents, wanted = core.settings().agents_for(job.contact).values(), fold(plain_alias(name))
    by_alias = (spec for spec in agents if wanted in map(fold, spec.names))
    if not (teammate := next(by_alias, None) or next((spec for spec in agents if wanted == fold(spec.id)), None)):
        raise UserError(
            "unknown_agent", f"There is no such teammate. There are: {', '.join(spec.alias for spec in agents)}."
        )
    chain = [job]
    while chain[-1].asker and (asker := core.store.jobs.get(chain[-1].asker)):
        chain.append(asker)
    if teammate.id in (each.agent_id for each in chain):
        raise UserError("circle", f"That would go in a circle: {teammate.alias} is you, or is waiting for your answer.")
    if len(chain) > MOST_LEVELS:
        raise UserError("too_deep", f"The limit is {MOST_LEVELS} levels of asking. Do it yourself.")
    return teammate


def _result(teammate: AgentSpec, task: Job, answer: str | None) -> str:
    if task.status is Status.DONE:
        return answer or f"{teammate.alias} finished without a word."
    if task.status is Status.HELD:
        raise UserError(
            "held", f"{teammate.alias} broke off, and may have done a part. The user was told: do not ask again."
        )
    cause = (task.last_error or task.reason or task.status).partition(" (")[0]
    raise UserError("failed", f"{teammate.alias} gave no answer: {cause}. The user knows.")
