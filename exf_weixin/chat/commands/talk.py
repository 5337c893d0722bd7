"""Commands about whom one talks to, and how."""

from exf_weixin.chat.arguments import plain
from exf_weixin.chat.mentions import Address
from exf_weixin.chat.message import Message
from exf_weixin.chat.refusals import Refused
from exf_weixin.chat.services import Services
from exf_weixin.chat.table import command, misuse
from exf_weixin.phrases import about_agents, about_commands, for_agents
from exf_weixin.queue import conversations


@command(
    "agents",
    daily=True,
    help="看有哪些助手",
    manual="The agents",
)
def list_agents(message: Message, argument: str, services: Services) -> None:
    message.say(about_agents.agent_list(message.aliases, message.current.alias if message.current else None))


@command(
    "use",
    "ALIAS",
    help="切换助手",
    manual="Switch to that agent",
)
def use(message: Message, argument: str, services: Services) -> None:
    (agent_id, *others), rest = _named(message, argument, "use")
    if others or plain(rest):
        raise message.unknown(argument)
    message.switch_to(spec := message.agent(agent_id))
    message.say(about_agents.switched(spec.alias))


@command(
    "new",
    "[ALIAS]",
    slashes=("/clear",),
    words=("新对话",),
    daily=True,
    help="开始新对话",
    manual="Clear the history and the session, and drop the files that wait for words. Messages already waiting keep "
    "the old conversation.",
)
def new(message: Message, argument: str, services: Services) -> None:
    spec, rest = message.agent_and_rest(argument)
    if plain(rest):
        raise message.unknown(argument)
    conversations.start_afresh(message.store, message.sender, spec)
    message.store.after_commit(services.sessions.drop_outdated)
    message.say(about_commands.cleared(spec.alias))


@command(
    "more",
    help="接收剩下的回复",
    manual="Reopen the send budget",
)
def more(message: Message, argument: str, services: Services) -> None:
    # Any message reopens the budget; this one only has no other effect. It may be what fetches a notice.
    message.store.contacts.update(message.sender, offer=message.contact.offer, lapsed=message.contact.lapsed)
    message.store.contacts.set_open_menu(message.sender, message.open_list)
    if not message.store.outbox.count_waiting(message.sender):
        message.say(about_commands.NOTHING_MORE)


@command(
    "pass",
    "ALIAS [TEXT]",
    help="把上一条回答转给另一位助手",
    manual="Hand the latest answer, or the quoted one, to another agent",
)
def pass_on(message: Message, argument: str, services: Services) -> None:
    agent_ids, text = _named(message, argument, "pass")
    specs, store = message.turn_to(agent_ids), message.store
    message.require_quote()
    if not (context := message.quoted.context):
        # The terminal's outbox lasts for one command only, but its history stays.
        latest = store.outbox.latest_answer(message.sender) or store.conversations.latest_answer(message.sender)
        if not latest:
            raise Refused("nothing_to_pass", about_commands.NOTHING_TO_PASS)
        context = for_agents.quoted(message.settings.alias(latest[0]), latest[1])
    message.submit(specs, text, context)


def _named(message: Message, argument: str, name: str) -> Address:
    """The agents at the start of `argument`, with or without an @, or else those mentioned before the command."""
    if message.mentioned and not message.names.leading(argument)[0]:
        return Address(message.mentioned, argument)
    if not argument:
        raise misuse(name)
    return message.address("@" + argument.lstrip("@＠"))
