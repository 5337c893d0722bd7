"""What each conversation is called. No two of a contact's hold the same name at once."""

import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from exf_weixin import phrases
from exf_weixin.base.text import fold, printable
from exf_weixin.engine.core.context import Context, Tx
from exf_weixin.model import Conversation, ConversationKind, Lane

_LONGEST = 30
_KEPT_SECONDS = 86_400  # for so long a session that nobody uses keeps its name from a newcomer


def name_of(context: Context, conversation: Conversation) -> str:
    if conversation.kind is ConversationKind.CHAT:
        return context.settings().alias(conversation.lane.agent_id)
    return conversation.name or _natural(context, conversation)


def name_at(context: Context, lane: Lane) -> str:
    conversation = context.store.conversations.current(lane) if lane.track else None
    return name_of(context, conversation) if conversation else context.settings().alias(lane.agent_id)


def label_at(context: Context, lane: Lane) -> str:
    """The name on an answer. It goes without saying in the chat with the only agent, while there is no session."""
    if lane.track or len(context.settings().config.agents) > 1:
        return name_at(context, lane)
    others = context.store.conversations.named(lane.contact)
    return name_at(context, lane) if any(each.is_session for each in others) else ""


def owner_of(context: Context, one_off: Conversation) -> str:
    """The name of the agent or terminal whose run or task this is."""
    return _folder(one_off) if one_off.program else context.settings().alias(one_off.lane.agent_id)


def agents_names(context: Context, contact: str) -> set[str]:
    specs = context.settings().agents_for(contact).values()
    return {fold(name) for spec in specs for name in (spec.id, *spec.names)}


def claim(tx: Tx, conversation: Conversation) -> Conversation:
    """Call whenever it is put to use. It keeps the name that it had, if that is still free."""
    if conversation.kind is ConversationKind.CHAT:
        return conversation
    conversations, contact = tx.store.conversations, conversation.lane.contact
    holders = {
        fold(each.name): each for each in conversations.named(contact) if each.conversation_id != conversation.id
    }
    of_agents = agents_names(tx, contact)

    def is_free(name: str) -> bool:
        holder = holders.get(fold(name))
        if fold(name) in of_agents:
            return False
        return not holder or _gives_way(tx, conversations.get(holder.conversation_id), conversation)

    name = next(filter(is_free, _candidates(conversation.name, _natural(tx, conversation))))
    for holder in holders.values():
        if fold(holder.name) == fold(name) or holder.lane == conversation.lane:
            release(tx, conversations.get(holder.conversation_id))
    conversations.update(conversation.id, name=name, holds_name=True, used_at=tx.now())
    return conversations.get(conversation.id)


def for_trials(context: Context, sources: Sequence[Conversation]) -> list[str]:
    """Each one's name with the first number that is free for all of them."""
    contact = sources[0].lane.contact
    taken = agents_names(context, contact) | {fold(each.name) for each in context.store.conversations.named(contact)}
    numbered = ([f"{name_of(context, each)}-{number}" for each in sources] for number in itertools.count(1))
    return next(names for names in numbered if taken.isdisjoint(map(fold, names)))


def release(tx: Tx, conversation: Conversation) -> None:
    tx.store.conversations.update(conversation.id, holds_name=False, used_at=tx.now())


def yield_to_agents(tx: Tx, contact: str) -> None:
    """An agent that was added under a conversation's name gets that name, and the conversation another."""
    of_agents = agents_names(tx, contact)
    for holder in tx.store.conversations.named(contact):
        if fold(holder.name) in of_agents:
            claim(tx, tx.store.conversations.get(holder.conversation_id))


def _gives_way(context: Context, holder: Conversation, newcomer: Conversation) -> bool:
    if holder.lane == newcomer.lane:
        return True
    if holder.in_terminal or holder.kind is ConversationKind.TRIAL or context.store.jobs.head(holder.lane):
        return False
    if newcomer.in_terminal and holder.program and holder.cwd == newcomer.cwd:
        return True  # a folder's name belongs to its open terminal, not to a closed one
    return holder.kind is not ConversationKind.SESSION or context.now() - holder.used_at > _KEPT_SECONDS


def _candidates(former: str, natural: str) -> Iterator[str]:
    yield from filter(None, (former, natural))
    joint = "-" if natural[-1].isdigit() else ""  # or the second `web1` would read as `web12`
    yield from (f"{natural}{joint}{number}" for number in itertools.count(2))


def _natural(context: Context, conversation: Conversation) -> str:
    if conversation.kind is ConversationKind.SESSION:
        return _folder(conversation)
    if conversation.kind is ConversationKind.TRIAL:
        return conversation.name
    return phrases.apart(owner_of(context, conversation), scheduled=conversation.kind is ConversationKind.SCHEDULE)


def _folder(conversation: Conversation) -> str:
    """As it can be typed after an @, and shown between brackets."""
    folder = printable(PurePath(conversation.cwd or "").name)
    return re.sub(r"[\s@＠【】]+", "-", folder)[:_LONGEST].strip("-.") or conversation.lane.agent_id
