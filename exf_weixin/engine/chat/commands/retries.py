"""/retry and /skip: deciding about held messages and dead letters."""

from collections.abc import Callable

from exf_weixin.engine.chat import choosing
from exf_weixin.engine.chat.arguments import ALL, name_before_number, number, plain
from exf_weixin.engine.chat.message import ANSWERS, Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.retrying import doubts, failures, needless, repeats, retry_list
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.table import Start, command, misuse
from exf_weixin.engine.queue import entrance
from exf_weixin.model import MAX_WAITING_PER_CONTACT, Job, Offer, Reason, Status
from exf_weixin.phrases import about_commands, about_jobs, about_schedules, about_shell

_FRESH_SECONDS = 600
_RECENT_SECONDS = 86_400


def _names_one_with_no_failure(message: Message) -> bool:
    failed = message.store.jobs.retriable(message.sender, MAX_WAITING_PER_CONTACT)
    named = [*message.singled_out, *map(message.host_of, message.singled_out)]
    return bool(named) and not any(failures.belongs_to(job, lane) for job in failed for lane in named)


def _is_for_a_model_that_failed(message: Message) -> bool:
    """A model never saw the messages that failed, and someone who only speaks cannot fall back on /retry."""
    models = [lane for lane in message.meant if (spec := message.agents.get(lane.agent_id)) and spec.is_model]
    return any(failures.belongs_to(job, lane) for lane in models for job in failures.unsettled(message))


def _counts_as(name: str) -> Callable[[Message, Services], bool]:
    """After a notice; and while the conversation is held or the word is repeated, since its agent would obey it too."""

    def counts(message: Message, services: Services) -> bool:
        if name == "retry" and not message.in_draft and needless.may_be(message):
            return True
        is_repeated = repeats.is_repeated(message, name)
        if message.contact.offer is Offer.RETRY:
            # A 跳过 in doubt advises adding a name to reach an agent. A 重试 that reached one could run work twice.
            is_sent_again = is_repeated and (name == "retry" or repeats.adds_nothing(message, name))
            return is_sent_again or not _names_one_with_no_failure(message)
        is_about_ours = name == "retry" and _is_for_a_model_that_failed(message)
        return not message.in_draft and (failures.is_held(message) or is_repeated or is_about_ours)

    return counts


@command(
    "retry",
    "[NAME] [N | all]",
    unspaced=Start.NUMBER,
    timely_words=("重试", "重试一下", *repeats.WORDS_FOR_ALL),
    when=_counts_as("retry"),
    daily=True,
    help="重试没办成的消息",
    manual="Run a held message again, or one set aside in the last ten minutes; older ones are listed. "
    "The word counts right after a notice, while the conversation is held or retries by itself, "
    "while a model has dead letters, and when it is repeated at once. "
    "Where it [could be an answer](unattended.md#going-on), it shows the list.",
)
def retry(message: Message, argument: str, services: Services) -> None:
    message.require_fresh("retry")
    candidates, rest = _narrowed(
        message, message.store.jobs.retriable(message.sender, MAX_WAITING_PER_CONTACT), argument
    )
    if needless.may_be(message, argument) and not (candidates := needless.others_meant(message, candidates)):
        _say_that_it_is_needless(message, argument)
        return
    if not candidates:
        raise Refused("nothing_to_retry", about_jobs.NOTHING_TO_RETRY)
    if message.word in repeats.WORDS_FOR_ALL or plain(rest) in ALL:
        chosen = _recent(message, candidates)
    else:
        meant = candidates if plain(rest) else [job for job in candidates if _is_fresh(message, job)]
        if not plain(rest):  # words that were only kept give way to what has failed
            meant = [job for job in meant if job.reason is not Reason.UNADDRESSED] or meant
        chosen = _chosen(message, meant, rest, "retry")
    if not chosen or any(doubts.is_in_doubt(message, job, "retry") for job in chosen):
        shown = candidates[-retry_list.SIZE :]
        is_a_repeat = any(repeats.is_second_copy(message, job, "retry") for job in chosen)
        text = about_jobs.retry_menu(_lines(message, shown), len(candidates) - len(shown), is_a_repeat=is_a_repeat)
        retry_list.show(message, "retry", text, shown)
        return
    if chosen[0].reason is Reason.UNADDRESSED:
        choosing.ask_for_a_name(message, [message.store.jobs.get(chosen[0].key) or chosen[0]], None)
        return
    retried, obstacle = [], None
    for listed in sorted(chosen, key=lambda job: job.status is not Status.HELD):
        job = message.store.jobs.get(listed.key) or listed
        if found := entrance.obstacle(message.tx, job):
            obstacle = found
        else:
            entrance.requeue(message.tx, job)
            retried.append(job)
    if obstacle and not retried:
        raise Refused(obstacle, _why_not(message, chosen[0], obstacle), offer=Offer.RETRY)
    repeats.note_use(message, "retry")
    about = retried[0].lane if len(retried) == 1 else None  # so that a 停 right after it finds that work
    message.say_after_notices(
        about_jobs.retrying([_shown(job) for job in retried], len(chosen) - len(retried)), about=about
    )


def _say_that_it_is_needless(message: Message, argument: str) -> None:
    repeats.note_use(message, "retry")
    if job := needless.tried_again_anyway(message, argument):
        phrase = about_jobs.tried_again_anyway if job.attempts else about_jobs.got_through
        message.say_after_notices(phrase(message.name_at(job.lane), job.text), about=job.lane)
    else:
        message.say(about_jobs.NOTHING_TO_RETRY)


@command(
    "skip",
    "[NAME] [N]",
    unspaced=Start.NUMBER,
    timely_words=("跳过",),
    when=_counts_as("skip"),
    help="跳过没办成的消息",
    manual="Set a held message aside. With none, stop counting the dead letters. "
    "The word counts right after a notice or a list, and while the conversation is held.",
)
def skip(message: Message, argument: str, services: Services) -> None:
    jobs = message.store.jobs
    held = [job for job in jobs.retriable(message.sender, MAX_WAITING_PER_CONTACT) if job.status is Status.HELD]
    candidates, rest = _narrowed(message, held, argument)
    if not (candidates or plain(rest)) and _skip_dead_letters(message, argument):
        return
    if not candidates:
        raise Refused("nothing_to_skip", about_jobs.NOTHING_TO_SKIP)
    chosen = _chosen(message, candidates, rest, "skip")
    if not chosen or any(doubts.is_in_doubt(message, job, "skip") for job in chosen):
        retry_list.show(message, "skip", about_jobs.skip_menu(_lines(message, candidates)), candidates)
        return
    for job in chosen:
        steered = entrance.skip(message.tx, job)
        repeats.note_use(message, "skip")
        message.say_after_notices(about_jobs.skipped(job.text) + about_jobs.skipped_with_it(steered))


def _skip_dead_letters(message: Message, argument: str) -> bool:
    """False if there are none, or the word has only been sent again."""
    listed, _ = _narrowed(message, failures.unsettled(message), argument)
    if any(doubts.may_be_an_answer(message, job) or failures.failed_since_written(message, job) for job in listed):
        named = next(map(message.name_at, message.singled_out), "")
        answered = (each.lane for each in reversed(message.timeline) if each.kind in ANSWERS and each.lane)
        text = about_jobs.skip_in_doubt(named, named or next(map(message.name_at, answered), ""))
        repeats.note_list(message, "skip")  # so that a second copy skips nothing else
        message.say(text, Offer.RETRY)
        return True
    is_a_repeat = message.word and repeats.is_repeated(message, "skip")
    if is_a_repeat and all(repeats.is_second_copy(message, job, "skip") for job in listed):
        return False
    if count := _dismiss(message, listed, is_narrowed=bool(message.singled_out or plain(argument))):
        repeats.note_use(message, "skip")
        message.say(about_jobs.dismissed(count))
    return bool(count)


def _dismiss(message: Message, listed: list[Job], *, is_narrowed: bool) -> int:
    """Stops counting the dead letters of those who are named or quoted, or else all. Returns how many they were."""
    jobs = message.store.jobs
    if not is_narrowed:
        count = jobs.count_set_aside(message.sender)
        jobs.dismiss(message.sender)
        return count
    for job in filter(None, (jobs.get(each.key) for each in listed)):
        jobs.save(job._replace(dismissed=True))
    return len(listed)


def _narrowed(message: Message, jobs: list[Job], argument: str) -> tuple[list[Job], str]:
    """The jobs that the sender can have meant: all, or those of the conversations that they name or quote."""
    named, rest = name_before_number(message, argument)
    if not named and message.quoted.lane and number(rest) is None:
        named = message.quoted.lane
    lanes = message.mentioned or tuple(filter(None, [named]))
    return [job for job in jobs if not lanes or any(failures.belongs_to(job, lane) for lane in lanes)], rest


def _chosen(message: Message, candidates: list[Job], argument: str, command: str) -> list[Job]:
    """Empty when the list must be shown. A number means what it meant in the last list, whatever has changed since."""
    if not plain(argument):
        if len(message.mentioned) > 1:
            has_one_each = all(
                sum(failures.belongs_to(job, lane) for job in candidates) == 1 for lane in message.mentioned
            )
            return candidates if has_one_each else []
        return candidates if len(candidates) == 1 and not doubts.may_be_for_another(message, candidates[0]) else []
    if (position := number(argument)) is None:
        raise message.unknown(argument) if message.closed_session(argument) else misuse(command)
    key = retry_list.key_at(message, position, candidates)
    return [job for job in candidates if job.key == key]


def _is_fresh(message: Message, job: Job) -> bool:
    """Whether a bare /retry can mean it: held, or set aside a moment ago in the conversation that still goes on."""
    if job.status is Status.HELD:
        return True
    conversations = message.store.conversations
    current = conversations.current(job.lane)
    same = (
        not (job.conversation_id and current)
        or job.track
        or conversations.get(job.conversation_id).history_id == current.history_id
    )
    return bool(same) and not job.dismissed and 0 <= message.tx.now() - (job.ended_at or 0) <= _FRESH_SECONDS


def _recent(message: Message, candidates: list[Job]) -> list[Job]:
    """What `all` means: not what they skipped, a stray yes, or an old dead letter that was not listed again."""
    listed = retry_list.keys_seen(message)
    since = message.tx.now() - _RECENT_SECONDS
    if len(listed) < retry_list.SIZE:
        candidates = [job for job in candidates if job.key in listed or not _was_left_off_the_list(message, job)]
    return [
        job
        for job in candidates
        if job.reason not in (Reason.SKIPPED, Reason.SET_ASIDE, Reason.UNADDRESSED)
        and not job.dismissed
        and (not job.reason or (job.ended_at or 0) > since or job.key in listed)
    ]


def _was_left_off_the_list(message: Message, job: Job) -> bool:
    """The list that the message answers may be of one conversation alone. A later failure was not left off it."""
    if not (shown := message.last_list) or shown.command != "retry":
        return False
    return message.store.outbox.came_after(shown.reply_id, job.ended_at or 0, message.tx.now())


def _why_not(message: Message, job: Job, obstacle: str) -> str:
    if obstacle in about_shell.OBSTACLES:
        return about_shell.refused(message.name_at(job.lane), obstacle)
    if obstacle == "running":
        return about_schedules.would_overlap(job.text)
    return about_commands.QUEUE_FULL if obstacle == "queue_full" else about_jobs.cannot_retry(_shown(job))


def _lines(message: Message, jobs: list[Job]) -> list[str]:
    return [about_jobs.retry_entry(message.name_at(job.lane), _shown(job), job.reason) for job in jobs]


def _shown(job: Job) -> str:
    """Words that WeChat refused would get this reply refused too."""
    return "" if job.reason is Reason.UNDELIVERABLE else job.text
