"""What a quote points at. Every look-up is within one contact's own messages."""

from typing import NamedTuple

from exf_weixin.agents.desk_spec import DeskSpec
from exf_weixin.engine.core.outgoing import shown_name
from exf_weixin.engine.core.settings import Settings
from exf_weixin.model import Incoming, Lane, Media, Reply, ReplyKind
from exf_weixin.phrases import for_agents
from exf_weixin.store import Store


class Quoted(NamedTuple):
    context: str = ""  # worded for the agent
    agent_id: str | None = None  # who wrote it
    question: int | None = None  # the one that it put, or was about
    media: tuple[Media, ...] = ()  # files that it carries and that we do not have
    missing: bool = False
    from_desk: bool = False  # that session knows its own words, which would only clutter its window


def resolve(store: Store, settings: Settings, message: Incoming) -> Quoted:
    if not (quote := message.quote):
        return Quoted()
    if replies := [reply for reply in map(store.outbox.get, quote.reply_ids) if reply]:
        return _into_its_session(store, settings, message, _of_replies(settings, replies, quote.part))
    if quote.message_id and store.attachments.offer_again(message.contact, quote.message_id, message.written_at):
        return Quoted()
    if quote.text or quote.media:
        return Quoted(for_agents.quoted(None, quote.text, quote.part) if quote.text else "", media=quote.media)
    own = store.jobs.get(quote.message_id) if quote.message_id else None
    if own and own.contact == message.contact:
        return Quoted(for_agents.quoted(None, own.text, quote.part))
    return Quoted(for_agents.QUOTE_MISSING, missing=True)


def _into_its_session(store: Store, settings: Settings, message: Incoming, quoted: Quoted) -> Quoted:
    """A terminal's session may have been picked for a configured agent since, whose process then has it open."""
    if desk := DeskSpec.from_id(quoted.agent_id or ""):
        for agent_id in settings.agents_for(message.contact):
            current = store.conversations.current(Lane(message.contact, agent_id))
            if current and current.session_id == desk.session_id:
                return quoted._replace(agent_id=agent_id, from_desk=True)
    return quoted._replace(from_desk=bool(desk))


def _of_replies(settings: Settings, replies: list[Reply], part: str) -> Quoted:
    answers = [reply for reply in replies if reply.kind in (ReplyKind.ANSWER, ReplyKind.DESK)]
    text = "\n\n".join(reply.text or shown_name(reply.file or "") for reply in answers or replies)
    agent_id = replies[0].agent_id or None
    author = settings.alias(agent_id) if agent_id and answers else None
    return Quoted(for_agents.quoted(author, text, part), agent_id, replies[0].question or None)
