"""Commands about whom one talks to, and how."""

from exf_weixin.engine.chat.arguments import plain
from exf_weixin.engine.chat.mentions import Address
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.table import command, misuse
from exf_weixin.engine.conversations import opening
from exf_weixin.model import Report
from exf_weixin.phrases import about_agents, about_commands, for_agents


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
    message.say_switched(spec)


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
    opening.start_afresh(message.store, message.sender, spec)
    message.store.after_commit(services.sessions.drop_outdated)
    dropped = not message.in_draft and message.store.attachments.claim(message.sender)
    moved = message.directory(spec) if message.directory(spec) != spec.cwd else ""
    message.say(about_commands.cleared(spec.alias, files_dropped=bool(dropped)) + about_agents.works_in(moved))
    message.wants_agent_ready = True


@command(
    "more",
    help="接收剩下的回复",
    manual="Reopen the send budget",
)
def more(message: Message, argument: str, services: Services) -> None:
    # Any message reopens the budget; this one only has no other effect. It may be what fetches a notice.
    message.store.contacts.update(message.sender, offer=message.contact.offer)
    message.store.contacts.set_open_menu(message.sender, message.open_list)
    if not message.store.outbox.count_waiting(message.sender):
        message.say(about_commands.NOTHING_MORE)


@command(
    "pass",
    "ALIAS [TEXT]",
    help="把上一条回答转给另一位助手",
    manual="Hand the latest or the quoted answer to another agent, with its task, directory and changed files",
)
def pass_on(message: Message, argument: str, services: Services) -> None:
    agent_ids, text = _named(message, argument, "pass")
    specs, store = message.turn_to(agent_ids), message.store
    message.require_quote()
    author, context = message.quoted.agent_id, message.quoted.context
    if not context:
        # The terminal's outbox lasts for one command only, but its history stays.
        reply = store.outbox.latest_answer(message.sender)
        if not (latest := (reply.agent_id, reply.text) if reply else store.conversations.latest_answer(message.sender)):
            raise Refused("nothing_to_pass", about_commands.NOTHING_TO_PASS)
        author, context = latest[0], for_agents.quoted(message.settings.alias(latest[0]), latest[1])
    message.submit(specs, text, "\n".join(filter(None, (author and _circumstances(message, author), context))))


def _circumstances(message: Message, author: str) -> str:
    """What the answer's turn was asked, where it worked and what it changed. Only the last turn's are kept."""
    store, alias = message.store, message.settings.alias(author)
    if not (report := store.reports.last(message.sender, author)):
        return ""
    latest, quote = store.outbox.latest_answer(message.sender, author), message.incoming.quote
    if quote and not (latest and latest.id in quote.reply_ids):
        report = Report(cwd=report.cwd)
    if not message.is_owner:
        report = Report(report.asked)
    return for_agents.handed_over(alias, report.asked, report.cwd, report.edited[:100])


def _named(message: Message, argument: str, name: str) -> Address:
    """The agents at the start of `argument`, with or without an @, or else those mentioned before the command."""
    if message.mentioned and not message.names.leading(argument)[0]:
        return Address(message.mentioned, argument)
    if not argument:
        raise misuse(name)
    if message.names.leading(argument)[0] is None and message.names.match(bare := argument.lstrip("给到 @＠")):
        argument = bare
    return message.address("@" + argument.lstrip("@＠"))
