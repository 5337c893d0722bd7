"""Collecting several messages into one."""

from exf_weixin.engine.chat import routing
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.table import command
from exf_weixin.model import MAX_TEXT_BYTES
from exf_weixin.phrases import about_commands, about_files


@command(
    "begin",
    "[TEXT]",
    help="开始把几条消息攒成一条",
    manual="Collect messages and files into one prompt; `/cancel` drops them",
)
def begin(message: Message, argument: str, services: Services) -> None:
    size = message.store.drafts.size(message.sender)
    if size is None:
        message.store.drafts.add(message.sender)
        if not argument and (message.mentioned or message.quoted.lane):
            message.turn_to(message.mentioned)
    if argument:
        collect(message, argument)
    else:
        message.say(about_commands.collected(size) if size else about_commands.BEGUN)


def collect(message: Message, text: str) -> None:
    drafts = message.store.drafts
    if drafts.bytes(message.sender) + len(text.encode()) > MAX_TEXT_BYTES:
        raise Refused("too_large", about_commands.TEXT_TOO_LONG)
    if not drafts.size(message.sender):
        # The first part says whom the whole is for. An unknown name is refused now, while it is easy to mend.
        message.turn_to(message.address(text, spoken=message.incoming.spoken).mentioned or message.mentioned)
    drafts.add(message.sender, text, message.quoted.context)
    message.say(about_commands.collected(drafts.size(message.sender) or 0))
    if message.quoted.missing:
        message.say(about_files.QUOTE_LEFT_OUT)


@command(
    "done",
    "[TEXT]",
    help="提交攒下的消息",
    manual="Send what was collected, with any further words",
)
def done(message: Message, argument: str, services: Services) -> None:
    if not message.in_draft:
        raise Refused("not_collecting", about_commands.NOT_BEGUN)
    collected = message.store.drafts.take(message.sender)
    if argument:
        collected.append((argument, message.quoted.context))
    if not collected:
        message.say(about_commands.EMPTY_DRAFT)
        return
    texts, quotes = zip(*collected, strict=True)
    routing.route(message, "\n\n".join(texts), "\n".join(filter(None, quotes)), addressed=message.mentioned)
