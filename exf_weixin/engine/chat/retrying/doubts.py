"""When a 重试 or 跳过 may not mean the job that it picks. The list is then shown, and nothing is done."""

from exf_weixin.engine.chat import choosing
from exf_weixin.engine.chat.message import ANSWERS, Message
from exf_weixin.engine.chat.retrying import failures, repeats, retry_list
from exf_weixin.model import Job, Offer, ReplyKind, Status

_MAY_LIST_IT = (ReplyKind.NOTICE, ReplyKind.COMMAND, ReplyKind.BOARD)


def is_in_doubt(message: Message, job: Job, command: str) -> bool:
    """Whether the sender may not have meant to settle this job, though it is the one that their message picks."""
    is_too_early = failures.failed_since_written(message, job)
    return is_too_early or may_be_an_answer(message, job) or repeats.is_second_copy(message, job, command)


def may_be_an_answer(message: Message, job: Job) -> bool:
    return message.may_answer not in (None, job.lane) or _may_answer_its_agent(message, job)


def _may_answer_its_agent(message: Message, job: Job) -> bool:
    """A run, a task or a job that was set aside holds up no chat, where its agent may since have asked 要重试吗？"""
    if not message.word:
        return False
    quoted, above = message.quoted, message.bubble_above
    if quoted_turn := message.store.turns.get(quoted.turn_id or 0):
        return quoted_turn.job_key != job.key
    shows_it = above and above.kind in _MAY_LIST_IT and (not above.lane or failures.belongs_to(job, above.lane))
    if quoted.lane or shows_it:
        return False
    since = (each.lane for each in message.timeline if each.kind in ANSWERS and each.at > (job.ended_at or 0))
    held = job.lane if job.status is Status.HELD else None  # an answer there is what the job itself had said
    answered = [lane for lane in since if lane and lane.chat == job.lane.chat and lane != held]
    return bool(answered) and not (answered == [job.lane] and _only_its_notice_offers_the_word(message, job))


def _only_its_notice_offers_the_word(message: Message, job: Job) -> bool:
    """For a model, whose user may only speak. Its one answer to the rest of a burst lands below the notice."""
    spec, turns = message.agents.get(job.agent_id), message.store.turns
    if not (spec and spec.is_model and message.contact.offer is Offer.RETRY) or failures.has_another_failed_since(
        message, job
    ):
        return False
    last = turns.last_with_output(job.lane)
    return not (last and any(word in turns.output(last.id).answer for word in ("重试", "再试", "跳过")))


def may_be_for_another(message: Message, job: Job) -> bool:
    """A bare word under a list or another's notice; or with no notice: under an unknown quote, or after another."""
    if not message.word or message.singled_out:
        return False
    above = message.bubble_above
    if above and above.kind is ReplyKind.NOTICE:
        if above.lane and not failures.belongs_to(job, above.lane):
            return True
    elif message.last_list and message.last_list.command == "retry" and set(retry_list.keys_seen(message)) - {job.key}:
        return True
    if message.contact.offer is Offer.RETRY:
        return failures.has_another_failed_since(message, job)
    return not failures.is_held(message) or message.quoted.missing or bool(choosing.doubt(message))
