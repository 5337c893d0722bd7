"""Commands about whom one talks to, and how."""

from exf_weixin.engine.chat import routing, submitting
from exf_weixin.engine.chat.arguments import plain
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.table import Start, command, leading_slash, misuse
from exf_weixin.engine.conversations import opening
from exf_weixin.engine.conversations.mentions import Address
from exf_weixin.engine.queue import entrance, going_on
from exf_weixin.model import Lane, TurnRecord
from exf_weixin.phrases import (
    about_agents,
    about_commands,
    about_conversations,
    about_going_on,
    about_jobs,
    about_turns,
    for_agents,
)

_FILES_NAMED = 100


@command("use", "NAME", unspaced=Start.CHINESE, help="切换助手或终端", manual="Make that conversation the current one")
def use(message: Message, argument: str, services: Services) -> None:
    (lane, *others), rest = _named(message, argument, "use")
    if others or plain(rest):
        raise message.unknown(argument)
    message.switch_to(lane)
    message.say_switched(lane)


def _is_for_a_model(message: Message, services: Services) -> bool:
    """To a coding agent, 重新开始 says to do the task again."""
    specs = [message.agents.get(lane.agent_id) for lane in message.meant]
    return bool(specs) and all(spec and spec.is_model for spec in specs) and not message.in_draft


@command(
    "new",
    "[NAME]",
    words=("新对话", "开始新对话", "开个新对话", "清空对话"),
    timely_words=("重新开始",),
    when=_is_for_a_model,
    for_each=True,
    daily=True,
    help="开始新对话，说「新对话」也行",
    manual="Start with no history and a new session, and drop the files that wait for words. Messages already waiting "
    "keep the old conversation. 重新开始 counts only with a model.",
)
def new(message: Message, argument: str, services: Services) -> None:
    old, rest = message.addressee_and_rest(argument, as_named=True)
    if plain(rest):
        raise message.unknown(argument)
    old = old if old.is_chat else message.addressee(old.lane)
    if old.conversation.in_terminal:
        raise Refused("in_a_terminal", about_conversations.only_at_the_desk(old.name, "/clear"), old.lane)
    if old.is_one_off:
        raise Refused("one_off", about_conversations.one_off(old.name, "/new"), old.lane)
    if not old.is_chat and message.store.jobs.head(old.lane):
        raise Refused("busy", about_conversations.still_busy(old.name), old.lane)
    given_up = ""
    if (head := message.store.jobs.head(old.lane)) and going_on.waits_for_a_limit(head):
        # Or it would hold up the new conversation, and go on hours later.
        steered = entrance.stop_held(message.tx, head)
        given_up = about_going_on.wait_ended(old.name, head.text) + about_jobs.skipped_with_it(steered)
    fresh = opening.start_afresh(message.tx, old.conversation)
    if fresh.lane != old.lane and message.current == old.lane:
        message.switch_to(fresh.lane)
    message.tx.after_commit(services.sessions.drop_outdated)
    dropped = not message.in_draft and message.store.attachments.claim(message.sender)
    moved = message.directory(old) if fresh.cwd != old.spec.cwd or not old.is_chat else ""
    cleared = about_commands.cleared(message.name_at(fresh.lane), files_dropped=bool(dropped))
    message.say(cleared + given_up + about_agents.works_in(moved), about=None if old.is_chat else fresh.lane)
    message.wants_agent_ready = True


@command("more", help="接收剩下的回复", manual="Reopen the send budget")
def more(message: Message, argument: str, services: Services) -> None:
    # Any message reopens the budget; this one only has no other effect. It may be what fetches a notice.
    before = message.contact
    message.store.contacts.update(message.sender, offer=before.offer, message_key=before.message_key)
    message.store.contacts.set_open_menu(message.sender, message.open_list)
    if not message.store.outbox.count_waiting(message.sender):
        message.say(about_commands.NOTHING_MORE)


@command(
    "later",
    "TEXT",
    unspaced=Start.CHINESE,
    help="等这一轮做完再发，不插话",
    manual="A message that waits for the running turn's end",
)
def later(message: Message, argument: str, services: Services) -> None:
    if not argument:
        raise misuse("later")
    if inner := leading_slash(message.names_at_the_start(argument)[1]):
        raise Refused("usage", about_turns.command_after_later(inner))  # as a task, /at … would run before its time
    routing.route(message, argument, message.quoted.context, later=True, addressed=message.mentioned)
    for each in message.sent_to:
        waits = message.store.jobs.count_in(each.lane) > 1 or each.lane in services.turns.running
        if waits and not message.store.jobs.is_held(each.lane):
            message.say(about_turns.later(each.name), about=each.lane)


@command(
    "pass",
    "NAME [TEXT]",
    unspaced=Start.CHINESE,
    help="把上一条回答转给另一位助手",
    manual="Hand the latest or the quoted answer to another conversation, with its task, directory and changed files",
)
def pass_on(message: Message, argument: str, services: Services) -> None:
    lanes, text = _named(message, argument, "pass")
    source = message.addressed if lanes != message.mentioned else None  # as in `@admin /pass 红红`
    recipients, turns = message.turn_to(lanes), message.store.turns
    message.require_quote()
    if answer := message.quoted.context:
        turn = turns.get(message.quoted.turn_id) if message.quoted.turn_id else None
    else:
        turn = turns.last_with_output(message.host_of(source)) if source else turns.last_posted(message.sender)
        if not turn or not (said := turns.output(turn.id).answer):
            raise Refused("nothing_to_pass", about_commands.NOTHING_TO_PASS)
        answer = for_agents.quoted(message.name_at(turn.lane), said)
        message.quoted = message.quoted._replace(turn_id=turn.id)
    hosts = [each.conversation.host for each in recipients]
    context = "\n".join(filter(None, (turn and _circumstances(message, turn, hosts), answer)))
    files = message.store.attachments.saved_at(message.sender, turns.latest_files(turn.id) if turn else ())
    for job in submitting.submit(message, recipients, text, context):
        message.store.jobs.set_attachments(job.key, (*(file.id for file in files), *job.attachments))
    if turn and turn.report.answered_in_a_file:
        message.say(about_commands.ONLY_ITS_START_PASSED)
    if files:
        message.say(about_commands.files_passed([file.name for file in files]))


def _circumstances(message: Message, turn: TurnRecord, hosts_of_readers: list[str]) -> str:
    """What the turn was asked and, for the owner, where it worked and what it changed."""
    cwd, edited = (turn.cwd, turn.report.files[:_FILES_NAMED]) if message.is_owner else ("", ())
    if cwd and turn.conversation_id:
        cwd = for_agents.directory(message.store.conversations.get(turn.conversation_id).host, cwd, hosts_of_readers)
    return for_agents.handed_over(message.name_at(turn.lane), turn.task, cwd, edited)


def _named(message: Message, argument: str, name: str) -> Address[Lane]:
    """Those at the start of `argument`, with or without an @, or else those mentioned before the command."""
    if message.mentioned and not message.names.leading(argument)[0]:
        return Address(message.mentioned, argument)
    if not argument and name == "use" and message.quoted.lane:
        return Address((message.quoted.lane,), "")
    if not argument:
        raise misuse(name)
    if message.names.leading(argument)[0] is None and message.names.match(bare := argument.lstrip("给到 @＠")):
        argument = bare
    return message.address("@" + argument.lstrip("@＠"))
