"""Whether a conversation holds text that none of its people wrote: a page, a search result, a document or a picture.

Such text can be worded as an order, and a model may obey it.
"""

from exf_weixin.engine.core.context import Context
from exf_weixin.model import Conversation, Job


def is_brought(context: Context, job: Job) -> bool:
    """By the job's own turn, so far."""
    store = context.store
    if job.attachments or job.quotes_foreign_text or any(call.result.is_untrusted for call in store.calls.of(job.key)):
        return True
    return not job.track and any(run.took_in_text for run in store.turns.untold(job.lane))


def is_held(context: Context, job: Job, conversation: Conversation) -> bool:
    return is_brought(context, job) or any(turn.took_in_text for turn in context.store.turns.in_history(conversation))


def was_held(context: Context, turn_id: int) -> bool:
    """When that turn's answer was written, which may therefore repeat it."""
    if not (turn := context.store.turns.get(turn_id)):
        return True  # it has been deleted, so nobody knows
    history = context.store.turns.in_history(context.store.conversations.get(turn.conversation_id), up_to=turn_id)
    return turn.took_in_text or any(each.took_in_text for each in history)
