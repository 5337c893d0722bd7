"""/try, /keep and /drop."""

from exf_weixin.base.text import excerpt
from exf_weixin.engine.chat import addressees, looking, submitting
from exf_weixin.engine.chat.addressees import Addressee
from exf_weixin.engine.chat.arguments import plain
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.table import Start, command, misuse
from exf_weixin.engine.chat.trials import copies, dropping, keeping
from exf_weixin.engine.conversations import names, opening
from exf_weixin.engine.conversations.mentions import Names
from exf_weixin.model import Conversation, Lane
from exf_weixin.model.snapshots import Gap
from exf_weixin.model.trials import MOST_TRIALS, Trial
from exf_weixin.phrases import about_trials

_TASK_CHARS = 200


@command(
    "try",
    "[@NAME @NAME] TEXT",
    unspaced=Start.CHINESE,
    owner_only=True,
    help="让助手各自在项目的副本里试做，做完再挑",
    manual="Each does the task in [a copy of its own](workspace.md#trials)",
)
def try_(message: Message, argument: str, services: Services) -> None:
    mentioned, text = message.address(argument)
    message.require_quote()
    if not (text.strip() or message.quoted.context):
        raise misuse("try")
    message.require_fresh("try")
    recipients = message.recipients((*message.mentioned, *mentioned))
    sources = list({each.lane: each for each in (_source(message, services, each) for each in recipients)}.values())
    if len(open := _open_trials(message)) + len(sources) > MOST_TRIALS:
        raise Refused("too_many_trials", about_trials.too_many(list(open)))
    begun, batch = [], f"{message.sender}:{message.incoming.key}"
    for source, name in zip(
        sources, names.for_trials(message.tx, [each.conversation for each in sources]), strict=True
    ):
        conversation = opening.trial(message.tx, source.conversation, name)
        message.store.trials.add(Trial(conversation.lane, batch, source.conversation.id, text[:_TASK_CHARS]))
        begun.append(Addressee(conversation, source.spec, name))
        services.slow_commands.add(message, begun[-1], copies.make)
    submitting.submit(message, begun, text, message.quoted.context)


def _source(message: Message, services: Services, named: Addressee) -> Addressee:
    """A trial stands for the conversation that it came from."""
    if trial := message.store.trials.get(named.lane):
        named = addressees.of(message.tx, message.store.conversations.get(trial.source_id)) or named
    looking.directory_of(named)
    if not services.turns.directories.are_wanted(named.conversation):
        raise Refused("no_snapshot", about_trials.not_made(named.name, [], Gap.OFF), named.lane)
    return named


@command(
    "keep",
    "[NAME]",
    for_each=True,
    owner_only=True,
    help="把一份试做的改动合并进项目",
    manual="Merge a trial's changes into the project, uncommitted, or change nothing if they conflict",
)
def keep(message: Message, argument: str, services: Services) -> None:
    trial, *others = _trials_meant(message, argument, "keep")
    if others:
        raise Refused("usage", about_trials.ONE_AT_A_TIME)
    services.slow_commands.store(message.tx, trial.lane, trial.id, keeping.keep)


@command(
    "drop",
    "NAME",
    for_each=True,
    owner_only=True,
    help="删掉一份试做",
    manual="Remove a trial's copy, after a yes if it has changes. It takes several names.",
)
def drop(message: Message, argument: str, services: Services) -> None:
    services.slow_commands.confirmations.note_command(message)
    for trial in _trials_meant(message, argument, "drop"):
        services.slow_commands.store(message.tx, trial.lane, trial.id, dropping.drop)


def _trials_meant(message: Message, argument: str, name: str) -> list[Conversation]:
    """Also those whose agent has been removed, or their work could be neither kept nor dropped."""
    message.require_fresh(name)
    open = _open_trials(message)
    known, lanes, rest = Names(open.items()), list(message.mentioned), argument
    while plain(rest):
        if not (found := known.match(rest := rest.lstrip("@＠,，、 \t\n\u3000"))):
            raise Refused("no_trial", about_trials.which(name, excerpt(rest), list(open)))
        lanes.append(found[0])
        rest = rest[found[1] :]
    if not lanes:
        message.require_quote()
    usual = next(iter(open.values())) if name == "keep" and len(open) == 1 else message.current
    for lane in (meant := dict.fromkeys(lanes or filter(None, [message.quoted.lane or usual]))):
        if lane not in open.values():
            named = message.name_at(lane) if lanes or message.quoted.lane else ""
            raise Refused("no_trial", about_trials.which(name, named, list(open)))
        if copies.is_in_use(message.tx, lane):
            raise Refused("busy", about_trials.still_working(message.name_at(lane)), lane)
    if not meant:
        raise Refused("no_trial", about_trials.which(name, "", list(open)))
    return [opening.outline_at(message.tx, lane) for lane in meant]


def _open_trials(message: Message) -> dict[str, Lane]:
    return {message.name_at(each.lane): each.lane for each in message.store.trials.of(message.sender)}
