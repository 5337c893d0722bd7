"""A job's answer: the job's end, its turn, its place in the history and its replies commit together."""

from collections.abc import Sequence

from exf_weixin.base.text import well_formed
from exf_weixin.engine.core.context import Context, Tx
from exf_weixin.engine.lanes.prompts import Prompt
from exf_weixin.engine.queue import outcomes
from exf_weixin.engine.turns import delivery
from exf_weixin.engine.turns.delivery import Delivery
from exf_weixin.engine.turns.scope import TurnScope
from exf_weixin.model import HISTORY_CHARS, Answer, Exchange, Job, Origin


def answered(tx: Tx, job: Job, scope: TurnScope, prompt: Prompt, gathered: Delivery) -> None:
    turns, answer = tx.store.turns, gathered.answer
    jobs, turn = outcomes.done(tx, job), scope.save_end(tx, gathered)
    for key in scope.calls.heard:
        tx.store.jobs.set_awaited(key, False)
    if prompt.last_run_told:
        turns.mark_told(job.lane, prompt.last_run_told)
    if answer.text.strip():
        turns.remember(turn.id, scope.conversation.history_id, _exchange(tx, jobs, prompt.turn.context, answer))
        if job.origin is Origin.SCHEDULE and not scope.conversation.program:
            turns.mark_untold(turn.id)
    if job.asker:
        tx.store.jobs.keep_result(job.key, well_formed(gathered.text))
    # Words that a person has added are owed an answer on the phone, even if the task's asker gets it too.
    if job.awaited and len(jobs) == 1:
        delivery.post_extras(tx, turn, gathered)
    else:
        tx.store.jobs.set_awaited(job.key, False)
        delivery.post(tx, turn, gathered)


def _exchange(context: Context, jobs: Sequence[Job], framing: str, answer: Answer) -> Exchange:
    asked = "\n\n".join(filter(None, (framing, *(job.text for job in jobs))))
    paths = (context.store.attachments.get(id).path for job in jobs for id in job.attachments)
    thinking = well_formed(answer.thinking[:HISTORY_CHARS])
    return Exchange(asked, answer.text, answer.steps, thinking, tuple(filter(None, paths)))
