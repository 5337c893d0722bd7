"""Finds the replies of ours that a quote points at. Every look-up is within one contact's own bubbles."""

from exf_weixin.channels.weixin.selection import selected_in
from exf_weixin.model import Incoming
from exf_weixin.store import Store

LAST_QUOTE = "last_quote"  # how it was found, for `doctor --live`
_TIME_BITS = 22
_SLACK_SECONDS = 1


def with_quote_found(store: Store, message: Incoming, skew: float) -> Incoming:
    if not (quote := message.quote):
        return message
    delivery, contact, id = store.delivery, message.contact, quote.message_id or ""
    how, bubble = "id", delivery.bubble_with_id(contact, id)
    if not bubble and quote.text:
        how, bubble = "text", delivery.bubble_with_text(contact, quote.text)
    # A repeated send may get an id that the phone never saw. But an id has its time in it.
    if not bubble and id.isascii() and id.isdigit() and len(id) <= 20 and not store.meta.has_seen(id):
        at = (int(id) >> _TIME_BITS) / 1000 + skew
        near = delivery.bubbles_sent_around(contact, at, 0) or delivery.bubbles_sent_around(contact, at, _SLACK_SECONDS)
        how, bubble = "time", near[0] if len(near) == 1 else None
    store.meta.set(LAST_QUOTE, how if bubble else "not found")
    reply_ids = tuple(reply.id for reply in store.outbox.in_bubble(bubble)) if bubble else ()
    if selection := quote.selection:
        own = store.jobs.get(id)
        texts = (
            delivery.text_of(bubble) if bubble else "",
            quote.text,
            own.text if own and own.contact == contact else "",
        )
        if part := next(filter(None, (selected_in(text, selection) for text in texts)), ""):
            quote = quote._replace(part=part, selection=None)
    return message._replace(quote=quote._replace(reply_ids=reply_ids))
