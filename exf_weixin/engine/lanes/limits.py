"""A turn that met a usage limit is held, and its owner is asked. The job stores that, so a restart asks again."""

import asyncio
import uuid
from functools import partial

from exf_weixin.agents.spec import AgentSpec
from exf_weixin.base.tasks import wait_for_event
from exf_weixin.engine.conversations import names, opening
from exf_weixin.engine.core.context import Context, Tx
from exf_weixin.engine.questions.askers import Asker
from exf_weixin.engine.queue import entrance, going_on, lifecycle, outcomes
from exf_weixin.engine.turns.scope import Turns
from exf_weixin.model import (
    Choice,
    Conversation,
    Decision,
    Job,
    Origin,
    Question,
    Reason,
    Reply,
    ReplyKind,
    Report,
    Topic,
)
from exf_weixin.phrases import about_going_on, about_jobs, for_agents

_WAIT = ""  # the id of that choice; the others are teammates' ids
_TEAMMATES_OFFERED = 8


async def wait_out(turns: Turns, job: Job, woken: asyncio.Event) -> None:
    """Returns once the job, which is the head of its lane, has changed."""
    core = turns.core

    def is_unchanged() -> bool:
        """A teammate's asker stops waiting at about this time, which is no reason to ask again."""
        head = core.store.jobs.head(job.lane)
        return bool(head and head._replace(awaited=job.awaited) == job)

    def stored() -> Job:
        return core.store.jobs.get(job.key) or job

    if job.next_retry_at is not None:
        # By the wall clock at every wake, since a timer stands still while the computer sleeps.
        while is_unchanged() and (seconds := job.next_retry_at - core.now()) > 0:
            woken.clear()
            await wait_for_event(woken, seconds)
        await core.commit(lambda tx: _go_on_unless_overtaken(tx, stored()) if is_unchanged() else None)
        return

    conversation = core.store.conversations.get(job.conversation_id or 0)
    name, ending = names.name_of(core, conversation), about_going_on.ASKED_AGAIN_LATER
    asker = Asker(name, conversation, holds_up=(job.lane,), ending=ending, still_waits=is_unchanged)
    asking = asyncio.create_task(turns.questions.ask(asker, _question(core, job)))
    asking.add_done_callback(lambda _: woken.set())
    try:
        while is_unchanged() and not asking.done():
            woken.clear()
            await woken.wait()
    finally:
        asking.cancel()
    if is_unchanged():
        await core.commit(lambda tx: _carry_out(tx, stored(), asking.result()) if is_unchanged() else None)


def _go_on_unless_overtaken(tx: Tx, job: Job) -> None:
    if tx.store.turns.any_asked_since(job.key, job.conversation_id or 0):
        outcomes.set_aside_unfinished(tx, job, Reason.REJECTED, about_going_on.overtaken_at_the_desk)
    elif in_doubt := going_on.go_on(tx, job, keeps_grant=True):
        text = about_going_on.gone_on_by_itself(names.name_at(tx, job.lane), job.text) + in_doubt
        tx.post(Reply.of(job.lane, ReplyKind.NOTICE, text))


def _question(context: Context, job: Job) -> Question:
    choices = [Choice(_WAIT, about_going_on.WHEN_IT_ENDS)]
    source = context.store.conversations.get(job.conversation_id or 0)
    for spec in _teammates(context, job, source):
        is_elsewhere = bool(source.cwd) and spec.local and spec.host != source.host
        choices.append(Choice(spec.id, about_going_on.hand_to(spec.alias, is_elsewhere=is_elsewhere)))
    title = about_going_on.limit_met(job.text, job.resets_at or 0)
    detail = about_going_on.done_so_far(_report(context, job)) + about_going_on.OTHER_WAYS
    detail += about_jobs.with_steered(len(context.store.jobs.joined_to(job.key)))
    return Question(Topic.CHOICE, title, detail, choices=tuple(choices))


def _teammates(context: Context, job: Job, source: Conversation) -> list[AgentSpec]:
    """Those that can work in a directory come first, and of them those on the same computer."""
    others = (spec for spec in context.settings().agents_for(job.contact).values() if spec.id != job.agent_id)
    return sorted(others, key=lambda spec: (not spec.local, spec.host != source.host))[:_TEAMMATES_OFFERED]


def _carry_out(tx: Tx, job: Job, decision: Decision) -> None:
    if decision.choices == (_WAIT,):
        tx.store.jobs.save(lifecycle.go_on_after_the_limit(job))
    elif teammate := next(filter(None, map(partial(tx.settings().agent, job.contact), decision.choices)), None):
        _hand_over(tx, job, teammate)
    else:
        outcomes.set_aside_unfinished(tx, job, Reason.REJECTED, about_going_on.not_gone_on)


def _hand_over(tx: Tx, job: Job, teammate: AgentSpec) -> None:
    """In the directory that has the work so far, unless the teammate is on another computer."""
    source, report = tx.store.conversations.get(job.conversation_id or 0), _report(tx, job)
    turn = entrance.cancel_held(tx, job)
    cwd = for_agents.directory(source.host, source.cwd, [teammate.host])
    facts = for_agents.taken_over(names.name_at(tx, job.lane), cwd, report)
    entrance.submit(
        tx,
        f"handed-{uuid.uuid4().hex[:12]}",
        opening.task_for(tx, job.contact, teammate, source),
        "\n\n".join(filter(None, (each.text for each in turn))),
        Origin.MESSAGE,
        quoted="\n".join(filter(None, (facts, *(each.quoted for each in turn)))),
        attachments=[id for each in turn for id in each.attachments],
        quotes_foreign_text=any(each.quotes_foreign_text for each in turn),
    )


def _report(context: Context, job: Job) -> Report:
    turn = going_on.turn_of(context, job)
    return turn.report if turn else Report()
