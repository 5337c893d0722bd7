"""Where a person's own words go."""

from exf_weixin.engine.chat import choosing, submitting
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.conversations import finding
from exf_weixin.engine.conversations.mentions import Unknown
from exf_weixin.model import Lane, Offer, Reason
from exf_weixin.phrases import about_files, for_agents


def route(
    message: Message,
    text: str,
    quoted: str = "",
    *,
    spoken: bool = False,
    later: bool = False,
    addressed: tuple[Lane, ...] = (),
) -> None:
    """Queue `text` for the conversations that it mentions or quotes, or else for the current one."""
    if isinstance(found := message.read_mentions(text, spoken=spoken), Unknown):
        if not (message.is_owner and message.agents and found.text.strip()):
            raise message.unknown(found.name)
        message.writes_into += () if later else message.meant  # the name may be a slip for the current one
        kept = submitting.keep_unaddressed(message, found.text, quoted, own_words=text, later=later)
        choosing.ask_for_a_name(message, kept, found.name)
        return
    mentioned, words = found.mentioned or addressed, found.text
    if not (mentioned or message.quoted.lane or message.quoted.missing) and (choices := choosing.doubt(message)):
        message.writes_into += () if later else choices  # an objection cannot wait for the choice
        if choosing.adds_something(message, words):
            kept = submitting.keep_unaddressed(message, words, quoted, own_words=text, later=later)
        else:
            kept = []
        choosing.ask_which(message, kept, choices)
        return
    recipients = message.turn_to(mentioned)
    if not words:
        message.require_quote()
    if message.quoted.from_a_session and [each.lane for each in recipients] == [_quoted_host(message)]:
        quoted = ""
    if not words and not quoted:
        message.say_switched(next(iter(mentioned), recipients[0].lane))
    elif message.quoted.missing and not mentioned and _has_a_choice(message):
        # The quote alone would have said who this is for, and a guess could run it in the wrong place.
        others = quoted.replace(for_agents.QUOTE_MISSING, "").strip()  # a draft can have several
        submitting.submit(message, recipients, words, others, Reason.QUOTE_UNRESOLVED, own_words=text, later=later)
        message.say(about_files.QUOTE_UNRESOLVED, Offer.RETRY)
    else:
        quoted, files = choosing.settle(message, words, quoted)
        for job in submitting.submit(message, recipients, words, quoted, own_words=text, later=later):
            if files:
                message.store.jobs.set_attachments(job.key, (*files, *job.attachments))
        if message.quoted.missing:
            message.say(about_files.QUOTE_LEFT_OUT)
        elif message.quoted.lost_its_part:
            message.say(about_files.QUOTE_PART_LOST)


def _quoted_host(message: Message) -> Lane | None:
    return message.quoted.lane and message.host_of(message.quoted.lane)


def _has_a_choice(message: Message) -> bool:
    return len(message.agents) > 1 or bool(finding.reachable(message.tx, message.sender))
