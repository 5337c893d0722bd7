"""A job's answer: the job's end, its turn, its place in the history and its replies commit together."""

from collections.abc import Sequence

from exf_weixin.base.text import well_formed
from exf_weixin.engine.core.context import Context, Tx
from exf_weixin.engine.lanes.prompts import Prompt
from exf_weixin.engine.queue import effects, outcomes
from exf_weixin.engine.turns import delivery, foreign_text
from exf_weixin.engine.turns.delivery import Delivery
from exf_weixin.engine.turns.scope import TurnScope
from exf_weixin.model import Answer, Ending, Exchange, Job, Origin
from exf_weixin.phrases import for_agents


def answered(tx: Tx, job: Job, scope: TurnScope, prompt: Prompt, gathered: Delivery) -> None:
    turns, answer = tx.store.turns, gathered.answer
    jobs, turn = outcomes.done(tx, job), scope.save_end(tx, gathered)
    for key in scope.calls.heard:
        tx.store.jobs.set_awaited(key, False)
    if any(foreign_text.is_brought(tx, each) for each in jobs):
        turns.mark_foreign_text(turn.id, [url for call in tx.store.calls.of(job.key) for url in call.result.sources])
    if job.awaited or _has_nothing_to_say(jobs, answer):  # its answer may never reach the phone
        effects.tell(tx, job)
    gathered = gathered._replace(lines=(*gathered.lines, *tx.store.calls.take_lines(job.key)))
    tx.store.calls.remove(job.key)
    if prompt.last_briefing:
        tx.store.briefings.remove(scope.conversation.id, prompt.last_briefing)
    if prompt.last_run_told:
        turns.mark_told(job.lane, prompt.last_run_told)
    if _has_nothing_to_say(jobs, answer):
        if not (gathered.extras or answer.edited):
            return
        gathered = gathered._replace(answer=answer._replace(text=""))  # its files are news all the same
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


def _has_nothing_to_say(jobs: Sequence[Job], answer: Answer) -> bool:
    """The last message counts, since agents talk as they work. Words that a person has added are owed an answer."""
    is_a_whole_run = [job.origin for job in jobs] == [Origin.SCHEDULE] and answer.ending is Ending.FINISHED
    return is_a_whole_run and (answer.last_message or answer.text).strip(' \n`*"。.') == for_agents.NO_REPLY


def _exchange(context: Context, jobs: Sequence[Job], framing: str, answer: Answer) -> Exchange:
    asked = "\n\n".join(filter(None, (framing, *(job.text for job in jobs))))
    paths = (context.store.attachments.get(id).path for job in jobs for id in job.attachments)
    thinking = well_formed(answer.thinking)
    return Exchange(asked, answer.text, answer.steps, thinking, tuple(filter(None, paths)))
