"""From a message's words to its jobs."""

from collections.abc import Sequence

from exf_weixin.base.errors import Cause
from exf_weixin.engine.chat import attachments, pasted_keys
from exf_weixin.engine.chat.addressees import Addressee
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.conversations.mentions import named_in
from exf_weixin.engine.lanes.prompts import is_slash_command
from exf_weixin.engine.queue import entrance, going_on, in_turn
from exf_weixin.model import Conversation, Job, Lane, Offer, Origin, Reason
from exf_weixin.phrases import about_commands, about_going_on, about_jobs, about_team


def submit(
    message: Message,
    recipients: Sequence[Addressee],
    text: str,
    quoted: str,
    set_aside: Reason | None = None,
    *,
    own_words: str = "",
    later: bool = False,
) -> list[Job]:
    """One job for each recipient, so that one failing never repeats another.

    `own_words` are what the person typed or spoke, where that is more than this message, as for a draft.
    """
    is_only_a_command = is_slash_command(text) and len(text.split(maxsplit=1)) == 1  # unlike /data 别删
    if not later and set_aside is not Reason.SET_ASIDE and not is_only_a_command:
        message.writes_into += [each.lane for each in recipients]
    if message.is_stale and not set_aside:
        set_aside = Reason.STALE
        message.stale_texts.append(text)
    places = [each.conversation for each in recipients]
    sharing = in_turn.sharing(message.tx, places)
    jobs = _add(message, places, text, quoted, set_aside, own_words=own_words, later=later, waiting=sharing[1:])
    if sharing and not set_aside:
        message.say(about_team.in_turn([each.name for each in recipients if each.conversation in sharing]))
    for each in () if set_aside else recipients:
        message.sent_to.append(each)
        if message.store.jobs.is_held(each.lane):
            message.say(behind_held(message, each), Offer.RETRY, about=each.lane)
        elif (head := message.store.jobs.head(each.lane)) and head.cause == Cause.NO_BALANCE.code:
            message.say(about_jobs.behind_an_empty_balance(each.name), about=each.lane)
    return jobs


def behind_held(message: Message, addressee: Addressee) -> str:
    held = message.store.jobs.head(addressee.lane)
    if held and going_on.waits_for_a_limit(held):
        return about_going_on.behind_a_limit(addressee.name, about_going_on.waiting(held.text, held.next_retry_at))
    can_go_on = going_on.broken_off(message.tx, addressee.lane)
    return about_jobs.behind_held(addressee.name) + (about_going_on.how_to(addressee.name) if can_go_on else "")


def keep_unaddressed(message: Message, text: str, quoted: str, *, own_words: str, later: bool) -> list[Job]:
    nowhere = Lane(message.sender, "")
    return _add(message, [nowhere], text, quoted, Reason.UNADDRESSED, own_words=own_words, later=later)


def _add(
    message: Message,
    places: Sequence[Conversation | Lane],
    text: str,
    quoted: str,
    set_aside: Reason | None,
    *,
    own_words: str,
    later: bool,
    waiting: Sequence[Conversation] = (),
) -> list[Job]:
    """The words for those that are `waiting` for their turn enter no turn that is running."""
    lanes = [place if isinstance(place, Lane) else place.lane for place in places]
    pasted_keys.refuse(message, text, (lane.agent_id for lane in lanes))
    incoming, jobs = message.incoming, []
    files = () if set_aside is Reason.SET_ASIDE else attachments.take(message.tx, message.sender)
    mentioned = named_in(own_words or incoming.text, message.names, spoken=incoming.spoken)
    is_foreign = bool(quoted) and message.quotes_foreign_text
    for position, (place, lane) in enumerate(zip(places, lanes, strict=True)):
        try:
            job = entrance.submit(
                message.tx,
                f"{incoming.key}:{lane.track or lane.agent_id}" if position else incoming.key,
                place,
                text,
                Origin.MESSAGE,
                quoted=quoted,
                attachments=files,
                named=[each.agent_id for each in mentioned if not each.track],
                later=later or place in waiting,
                written_at=incoming.written_at,
                message_key=incoming.key,
                set_aside=set_aside,
                quotes_foreign_text=is_foreign,
            )
        except entrance.QueueFull:
            raise Refused("queue_full", about_commands.QUEUE_FULL) from None
        jobs.append(job)
    return list(filter(None, jobs))
