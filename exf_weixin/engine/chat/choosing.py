"""Asks the owner whom their words are for. Until they say, the words are kept as a dead letter."""

import itertools
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from exf_weixin.engine.chat import addressees, attachments, submitting
from exf_weixin.engine.chat.arguments import plain, position_in
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.conversations import finding, opening
from exf_weixin.engine.conversations.mentions import Unknown
from exf_weixin.engine.questions import reading
from exf_weixin.engine.queue import entrance, shell_jobs
from exf_weixin.model import (
    MAX_WAITING_PER_CONTACT,
    ConversationKind,
    Event,
    Job,
    Lane,
    Moment,
    Offer,
    Origin,
    Reason,
    ReplyKind,
    Status,
)
from exf_weixin.phrases import about_commands, about_conversations, about_shell

_MENU = "which"
_OPEN_SECONDS = 1800
_MOST_CHOICES = 20
_NEVER_MIND = ("算了", "取消", "不发了", "不用了", "都不是", "/cancel")
_SPEAKING = (ReplyKind.ANSWER, ReplyKind.DESK, ReplyKind.REQUEST)


class _Asked(NamedTuple):
    """As it is stored."""

    keys: list[str]  # of the kept words
    choices: list[list[str]]  # lanes
    at: float
    insists: bool  # further words that name nobody are just as much in doubt
    message_key: str  # of the message that was answered with the question
    reply_id: int = 0  # of the question


def doubt(message: Message) -> list[Lane]:
    """The conversations that words which name nobody could be for. Empty if they are for the current one."""
    if not message.is_owner or not (current := message.current):
        return []
    if (asked := _asked(message)) and asked.insists:
        return [Lane(*each) for each in asked.choices]
    host, written_at = message.host_of(current), message.incoming.written_at
    spoken = [each for each in _since_the_last_message(message) if each.event is Event.SHOWN and each.kind in _SPEAKING]
    for bubble in spoken:
        if not bubble.lane:
            continue
        if (other := message.host_of(bubble.lane)) == host:
            if bubble.at <= written_at:
                return []
            continue
        # Its receipt can come long after the phone showed it, as over a restart.
        may_have_been_read = bubble.may_have_shown_by(written_at - message.tx.channel.longest_lag)
        if may_have_been_read and not _is_its_schedule(message, other, host):
            return [other, current] if _could_do_harm(message, other, host) else []
    return []


def _since_the_last_message(message: Message) -> Iterable[Moment]:
    """The latest first. A look at what was answered does not count, nor does the second copy of a yes or no."""
    written = [each for each in message.timeline if each.event.is_written and each.event is not Event.LOOKED]
    while len(written) > 1 and _is_second_copy(written[-2], written[-1], message.tx.channel.longest_lag):
        written.pop()
    last = written[-1] if written else None
    return itertools.takewhile(lambda each: each is not last, reversed(message.timeline))


def _is_second_copy(first: Moment, second: Moment, lag: float) -> bool:
    return first.event.is_answer and second.event.is_answer and second.at - first.at < lag


def adds_something(message: Message, words: str) -> bool:
    """A repeat, a stray number or a grunt after the question is no further message."""
    if not (asked := _asked(message)) or not asked.insists:
        return True
    is_repeat = any(_is_same(job.text, words) for job in _kept(message, asked))
    return not (is_repeat or reading.is_bare(words) or position_in(words) is not None)


def ask_which(message: Message, kept: Sequence[Job], choices: Sequence[Lane]) -> None:
    asked = _asked(message)
    kept = [*(_kept(message, asked) if asked and asked.insists else ()), *kept]
    entries = _entries(message, choices)
    _ask(message, kept, choices, about_conversations.which([job.text for job in kept], entries), insists=True)


def ask_for_a_name(message: Message, kept: Sequence[Job], name: str | None) -> None:
    """`name` is the one that was written, which matches nothing or has closed."""
    closed = message.closed_session(name) if name else None
    chats = [Lane(message.sender, id) for id in message.agents]
    others = [each.lane for each in reversed(finding.reachable(message.tx, message.sender))]
    choices = [*([closed] if closed and not message.is_removed_trial(closed) else []), *chats, *others][:_MOST_CHOICES]
    text = about_conversations.which_name(name, kept[0].text, _entries(message, choices), has_closed=bool(closed))
    _ask(message, kept, choices, text, insists=False)


def take_choice(message: Message) -> Lane | None:
    """If the message answers the question with a number or a name, send the kept words there."""
    if not (asked := _asked(message, however_old=True)) or message.quoted.lane or message.quoted.question:
        return None
    is_open = _was_just_asked(message, asked) or (asked.insists and not _is_old(message, asked))
    if not is_open or not (lane := _chosen(message, asked)):
        return None
    if _is_old(message, asked) and position_in(message.incoming.text) is None:
        return None  # a name alone only changes the conversation
    if message.is_stale or _is_old(message, asked):
        raise Refused("stale", about_conversations.CHOICE_TOO_LATE)
    message.switch_to(lane)
    attachments.join_their_words(message.tx, message.sender)
    chosen, kept = message.addressee(lane), _kept(message, asked)
    if message.store.jobs.count_live(message.sender) + len(kept) > MAX_WAITING_PER_CONTACT:
        raise Refused("queue_full", about_commands.QUEUE_FULL)
    for job in kept:
        if job.origin is Origin.SHELL and (obstacle := shell_jobs.obstacle(message.tx, chosen.conversation)):
            entrance.take_back(message.tx, job)
            message.say(about_shell.refused(chosen.name, obstacle), about=chosen.lane)
        else:
            entrance.address(message.tx, job, chosen.conversation)
    _close(message)
    if not (kept := [job for job in kept if job.origin is not Origin.SHELL]):  # a command answers for itself
        return lane
    message.sent_to.append(chosen)
    if any(job.may_steer for job in kept):
        message.writes_into.append(chosen.lane)
    held = submitting.behind_held(message, chosen) if message.store.jobs.is_held(chosen.lane) else ""
    sent = about_conversations.sent([job.text for job in kept], chosen.name)
    message.say(sent + held, Offer.RETRY if held else Offer.NOTHING, about=chosen.lane)
    return lane


def take_never_mind(message: Message) -> bool:
    if not (asked := _asked(message)) or not _was_just_asked(message, asked):
        return False
    if plain(message.incoming.text[:20]) not in _NEVER_MIND or message.quoted.lane:
        return False
    attachments.join_their_words(message.tx, message.sender)
    for job in (kept := _kept(message, asked)):
        entrance.take_back(message.tx, job)
    _close(message)
    message.say(about_conversations.dropped([job.text for job in kept], _count_files(kept)))
    return True


def settle(message: Message, words: str, quoted: str) -> tuple[str, tuple[int, ...]]:
    """Other words are on their way, so the question is over. If they repeat the kept ones, they take their place.

    Returns the quote for these words, and the files that they take over.
    """
    if not (asked := _asked(message)):
        return quoted, ()
    kept = _kept(message, asked)
    same = next((job for job in kept if _is_same(job.text, words)), None)
    if same:
        entrance.take_back(message.tx, same)
        message.takes_over_foreign_text |= same.quotes_foreign_text and not quoted
    left = [job for job in kept if job is not same]
    may_think_them_sent = asked.insists or position_in(words[:100]) is not None or _count_files(left)
    if left and may_think_them_sent:
        _say_left_unsent(message, left)
    _close(message)
    return (quoted or same.quoted, same.attachments) if same else (quoted, ())


def settle_after_a_switch(message: Message) -> None:
    """However the message has chosen a conversation, that ends a question which it has not answered."""
    if not (asked := _asked(message)) or asked.message_key == message.incoming.key:
        return
    if message.store.contacts.get(message.sender).bound_at != message.contact.bound_at:
        attachments.join_their_words(message.tx, message.sender)
        settle(message, "", "")


def _replace_the_question(message: Message, kept: Sequence[Job]) -> None:
    """Words that are written again take the place of the earlier ones, with their files. The rest is told of."""
    asked, keys, left = _asked(message), {job.key for job in kept}, []
    for earlier in (job for job in (_kept(message, asked) if asked else ()) if job.key not in keys):
        again = next((job for job in kept if _is_same(job.text, earlier.text) and job.origin is earlier.origin), None)
        if again and earlier.quoted in ("", again.quoted):
            entrance.take_back(message.tx, earlier)
            message.store.jobs.set_attachments(again.key, (*earlier.attachments, *again.attachments))
        else:
            left.append(earlier)
    if left:
        _say_left_unsent(message, left)


def _say_left_unsent(message: Message, left: Sequence[Job]) -> None:
    message.say(about_conversations.left_unsent([job.text for job in left], _count_files(left)))


def _ask(message: Message, kept: Sequence[Job], choices: Sequence[Lane], text: str, *, insists: bool) -> None:
    keys, lanes = [job.key for job in kept], [list(lane) for lane in choices]
    _replace_the_question(message, kept)
    message.say(text)
    asked = _Asked(keys, lanes, message.tx.now(), insists, message.incoming.key, message.store.outbox.latest_id())
    message.store.contacts.set_menu(message.sender, _MENU, asked)


def _asked(message: Message, *, however_old: bool = False) -> _Asked | None:
    stored = message.store.contacts.menu(message.sender, _MENU) if message.is_owner else None
    if not stored or (_is_old(message, asked := _Asked(*stored)) and not however_old):
        return None
    # A conversation that was chosen since then leaves no doubt.
    return asked if (message.contact.bound_at or 0) <= asked.at and _kept(message, asked) else None


def _is_old(message: Message, asked: _Asked) -> bool:
    return abs(message.incoming.written_at - asked.at) > _OPEN_SECONDS


def _close(message: Message) -> None:
    message.store.contacts.set_menu(message.sender, _MENU, [])


def _kept(message: Message, asked: _Asked) -> list[Job]:
    jobs = filter(None, map(message.store.jobs.get, asked.keys))
    return [job for job in jobs if job.status is Status.DEAD and job.reason is Reason.UNADDRESSED]


def _count_files(jobs: Sequence[Job]) -> int:
    return sum(len(job.attachments) for job in jobs)


def _was_just_asked(message: Message, asked: _Asked) -> bool:
    return message.contact.message_key == asked.message_key


def _chosen(message: Message, asked: _Asked) -> Lane | None:
    text = message.incoming.text[:100]
    if (position := position_in(text)) is not None:
        if asked.reply_id and not message.store.outbox.may_have_been_shown(asked.reply_id):
            return None  # its writer has not seen what the number stands for
        is_quoted = message.incoming.quote and asked.reply_id in message.incoming.quote.reply_ids
        if asked.reply_id and not is_quoted and message.store.timeline.is_superseded(message.sender, asked.reply_id):
            return None
        is_ours = not message.open_list and message.incoming.written_at >= asked.at - message.tx.channel.longest_lag
        return Lane(*asked.choices[position - 1]) if is_ours and 1 <= position <= len(asked.choices) else None
    for name in (bare := plain(text).lstrip("@ "), re.sub(r"^发?给\s*@?", "", bare)):
        found = message.read_mentions(f"@{name}")
        if not isinstance(found, Unknown) and len(found.mentioned) == 1 and not found.text:
            return found.mentioned[0]
        if (closed := message.closed_session(name)) and list(closed) in asked.choices:
            return closed
    return None


def _is_same(one: str, other: str) -> bool:
    return plain(one).split() == plain(other).split()


def _entries(message: Message, choices: Sequence[Lane]) -> list[str]:
    def entry(lane: Lane) -> str:
        conversation = opening.outline_at(message.tx, lane)
        directory, has_closed = conversation.place, bool(lane.track and not conversation.holds_name)
        name, is_current = message.name_at(lane), lane == message.current
        return about_conversations.choice(name, directory, is_current=is_current, has_closed=has_closed)

    return list(map(entry, choices))


def _is_its_schedule(message: Message, other: Lane, current: Lane) -> bool:
    run = message.store.conversations.current(other)
    return bool(run and run.kind is ConversationKind.SCHEDULE and not run.program and other.chat == current)


def _could_do_harm(message: Message, other: Lane, current: Lane) -> bool:
    """Words that land in the wrong chat only puzzle it. In the wrong directory they change files."""
    there, here = addressees.at(message.tx, other), addressees.at(message.tx, current)
    return bool(there and here and (there.conversation.cwd or here.conversation.cwd))
