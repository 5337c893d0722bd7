"""Commands about whom one talks to, and how."""

from exf_weixin.chat.mentions import Address
from exf_weixin.chat.message import Message
from exf_weixin.chat.parsing import plain
from exf_weixin.chat.refusals import Refused
from exf_weixin.chat.services import Services, misuse
from exf_weixin.model import MAX_TEXT_BYTES
from exf_weixin.phrases import about_agents, about_commands, about_files, for_agents
from exf_weixin.queue import conversations


def show_help(message: Message, argument: str, services: Services) -> None:
    message.say(about_agents.help_text(next(iter(message.aliases), None), owner=message.is_owner))


def list_agents(message: Message, argument: str, services: Services) -> None:
    message.say(about_agents.agent_list(message.aliases, message.current.alias if message.current else None))


def use(message: Message, argument: str, services: Services) -> None:
    if not argument:
        raise misuse("use")
    (agent_id, *others), rest = _named(message, argument)
    if others or plain(rest):
        raise message.unknown(argument)
    message.switch_to(spec := message.agent(agent_id))
    message.say(about_agents.switched(spec.alias))


def new(message: Message, argument: str, services: Services) -> None:
    spec, rest = message.agent_and_rest(argument)
    if plain(rest):
        raise message.unknown(argument)
    conversations.start_afresh(message.store, message.sender, spec)
    message.store.after_commit(services.sessions.drop_outdated)
    message.say(about_commands.cleared(spec.alias))


def more(message: Message, argument: str, services: Services) -> None:
    # Any message reopens the budget; this one only has no other effect. It may be what fetches a notice.
    message.store.contacts.update(message.sender, offer=message.contact.offer, lapsed=message.contact.lapsed)
    if not message.store.outbox.count_waiting(message.sender):
        message.say(about_commands.NOTHING_MORE)


def pass_on(message: Message, argument: str, services: Services) -> None:
    if not argument:
        raise misuse("pass")
    agent_ids, text = _named(message, argument)
    specs, store = message.turn_to(agent_ids), message.store
    message.require_quote()
    if not (context := message.quoted.context):
        # The terminal's outbox lasts for one command only, but its history stays.
        latest = store.outbox.latest_answer(message.sender) or store.conversations.latest_answer(message.sender)
        if not latest:
            raise Refused("nothing_to_pass", about_commands.NOTHING_TO_PASS)
        context = for_agents.quoted(message.settings.alias(latest[0]), latest[1])
    message.submit(specs, text, context)


def begin(message: Message, argument: str, services: Services) -> None:
    size = message.store.drafts.size(message.sender)
    if size is None:
        message.store.drafts.add(message.sender)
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
        message.turn_to(message.address(text, spoken=message.incoming.spoken).agent_ids)
    drafts.add(message.sender, text, message.quoted.context)
    message.say(about_commands.collected(drafts.size(message.sender) or 0))
    if message.quoted.missing:
        message.say(about_files.QUOTE_LEFT_OUT)


def done(message: Message, argument: str, services: Services) -> None:
    if message.store.drafts.size(message.sender) is None:
        raise Refused("not_collecting", about_commands.NOT_BEGUN)
    collected = message.store.drafts.take(message.sender)
    if not collected:
        message.say(about_commands.EMPTY_DRAFT)
        return
    texts, quotes = zip(*collected, strict=True)
    message.route("\n\n".join(filter(None, (*texts, argument))), "\n".join(filter(None, quotes)))


def _named(message: Message, argument: str) -> Address:
    """The agents at the start of `argument`, with or without an @."""
    return message.address("@" + argument.lstrip("@＠"))
