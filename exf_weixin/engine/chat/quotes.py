"""What a quote points at. Every look-up is within one contact's own messages."""

from typing import NamedTuple

from exf_weixin.engine.conversations.names import name_at
from exf_weixin.engine.core.context import Context, Tx
from exf_weixin.engine.core.outgoing import shown_name
from exf_weixin.model import ConversationKind, Incoming, Lane, Media, Quote, Reply, ReplyKind
from exf_weixin.phrases import for_agents


class Quoted(NamedTuple):
    context: str = ""  # worded for the agent
    lane: Lane | None = None  # of the conversation that it came from
    question: int | None = None  # the one that it put, or was about
    turn_id: int | None = None  # the turn whose answer it was
    media: tuple[Media, ...] = ()  # files that it carries and that we do not have
    missing: bool = False
    lost_its_part: bool = False  # the words selected in it were not found, so all of it goes on
    from_a_session: bool = False  # which knows its own words, and whose window they would only clutter


def resolve(tx: Tx, message: Incoming) -> Quoted:
    if not (quote := message.quote):
        return Quoted()
    if not quote.selection:
        return _resolve(tx, message, quote)
    found = _resolve(
        tx, message, quote._replace(part=for_agents.unknown_part(quote.selection.start, quote.selection.end))
    )
    return found._replace(lost_its_part=not found.missing)


def _resolve(tx: Tx, message: Incoming, quote: Quote) -> Quoted:
    store = tx.store
    if replies := [reply for reply in map(store.outbox.get, quote.reply_ids) if reply]:
        return _of_replies(tx, replies, quote.part)
    if quote.message_id and store.attachments.offer_again(message.contact, quote.message_id, message.written_at):
        return Quoted()
    if quote.text or quote.media:
        return Quoted(for_agents.quoted(None, quote.text, quote.part) if quote.text else "", media=quote.media)
    own = store.jobs.get(quote.message_id) if quote.message_id else None
    if own and own.contact == message.contact:
        return Quoted(for_agents.quoted(None, own.text, quote.part))
    return Quoted(for_agents.QUOTE_MISSING, missing=True)


def _of_replies(context: Context, replies: list[Reply], part: str) -> Quoted:
    """They shared a bubble, so they are all of one conversation, or of none."""
    answers = [reply for reply in replies if reply.kind in (ReplyKind.ANSWER, ReplyKind.DESK)]
    text = "\n\n".join(reply.text or shown_name(reply.file or "") for reply in answers or replies)
    lane, questions = replies[0].lane, {reply.question for reply in replies}
    conversation = context.store.conversations.current(lane) if lane and lane.track else None
    is_a_session = bool(conversation and conversation.kind is ConversationKind.SESSION)
    is_a_past_turn = any(reply.kind is ReplyKind.COMMAND and reply.turn_id for reply in replies)  # from /search
    return Quoted(
        for_agents.quoted(name_at(context, lane) if lane and answers else None, text, part),
        lane,
        (questions.pop() or None) if len(questions) == 1 else None,
        (answers or replies)[-1].turn_id,
        from_a_session=is_a_session and not part and not is_a_past_turn,
    )
