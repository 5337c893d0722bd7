"""Collecting several messages into one."""

from exf_weixin.engine.chat import pasted_keys, routing
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.table import command
from exf_weixin.engine.conversations.mentions import Address
from exf_weixin.model import MAX_TEXT_BYTES, Lane
from exf_weixin.phrases import about_commands, about_files
from exf_weixin.store.contacts import Recipient


@command(
    "begin",
    "[TEXT]",
    help="开始把几条消息攒成一条",
    manual="Collect messages and files into one prompt; `/cancel` drops them, and 停 still stops a turn",
)
def begin(message: Message, argument: str, services: Services) -> None:
    size = message.store.drafts.size(message.sender)
    if size is None:
        message.store.drafts.add(message.sender)
        if not argument:
            _choose(message, message.mentioned)
    if argument:
        collect(message, argument)
    else:
        if _has_a_quote(message):
            _add(message, "")
            size = size and size + 1
        message.say(about_commands.collected(size) if size else about_commands.BEGUN)
        _note_quote(message)


def collect(message: Message, text: str) -> None:
    drafts = message.store.drafts
    # Whom a draft goes to is open until /done.
    pasted_keys.refuse(message, found.text if isinstance(found := message.read_mentions(text), Address) else text, [""])
    if drafts.bytes(message.sender) + len(text.encode()) > MAX_TEXT_BYTES:
        raise Refused("too_large", about_commands.TEXT_TOO_LONG)
    if not drafts.bytes(message.sender):
        # The first words say whom the whole is for. An unknown name is refused now, while it is easy to mend.
        _choose(message, message.address(text, spoken=message.incoming.spoken).mentioned or message.mentioned)
    _add(message, text)
    message.say(about_commands.collected(drafts.size(message.sender) or 0))
    _note_quote(message)


def _add(message: Message, text: str) -> None:
    is_foreign = message.quotes_foreign_text
    message.store.drafts.add(message.sender, text, message.quoted.context, quotes_foreign_text=is_foreign)


def _choose(message: Message, mentioned: tuple[Lane, ...]) -> None:
    if mentioned or message.quoted.lane:
        message.turn_to(mentioned)
        message.store.drafts.set_recipient(message.sender, Recipient.CHOSEN)


def _has_a_quote(message: Message) -> bool:
    return bool(message.quoted.context) and not message.quoted.missing


def _note_quote(message: Message) -> None:
    drafts = message.store.drafts
    if message.quoted.missing:
        message.say(about_files.QUOTE_LOST_IN_DRAFT)
        if drafts.recipient(message.sender) is Recipient.CURRENT:
            drafts.set_recipient(message.sender, Recipient.IN_DOUBT)
    elif message.quoted.lost_its_part:
        message.say(about_files.QUOTE_PART_LOST)


@command(
    "done",
    "[TEXT]",
    help="提交攒下的消息",
    manual="Send what was collected, with any further words",
)
def done(message: Message, argument: str, services: Services) -> None:
    if not message.in_draft:
        raise Refused("not_collecting", about_commands.NOT_BEGUN)
    is_in_doubt = message.store.drafts.recipient(message.sender) is Recipient.IN_DOUBT
    message.takes_over_foreign_text = message.store.drafts.quotes_foreign_text(message.sender)
    collected = message.store.drafts.take(message.sender)
    if collected:
        pasted_keys.refuse(message, argument, [""])
    if any(quoted for _, quoted in collected):
        # A session is spared only its own words, and these quotes may be anybody's.
        message.quoted = message.quoted._replace(from_a_session=False)
    if argument or (collected and _has_a_quote(message)):
        collected.append((argument, message.quoted.context))
    if not collected:
        message.say(about_commands.EMPTY_DRAFT)
        return
    texts, quotes = zip(*collected, strict=True)
    words = "\n\n".join(filter(None, texts))
    if not (message.current or message.mentioned or message.quoted.lane or message.address(words).mentioned):
        raise Refused("no_agent", about_commands.DRAFT_NEEDS_A_NAME)  # which also puts the draft back
    if is_in_doubt and not message.quoted.lane:
        message.quoted = message.quoted._replace(missing=True)
    routing.route(message, words, "\n".join(filter(None, quotes)), addressed=message.mentioned)
